from itertools import combinations

import numpy as np
import oracles
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.special import gammaln, logsumexp

import rankknn_lite as rk
from rankknn_lite import experiments, holdout
from rankknn_lite.latent import factors
from rankknn_lite.latent.floor import posterior_distances
from rankknn_lite.latent.geometry import Likelihood


def naive_loss(table, agents, items):
    total = 0
    for scores, x in zip(table, agents, strict=True):
        utility = items[:, -1] - np.sqrt(((x - items[:, :-1]) ** 2).sum(axis=1) + 0.01)
        order = [j for j in np.argsort(-scores) if not np.isnan(scores[j])]
        if len(set(scores[order])) == len(order):
            total += sum(logsumexp(utility[order[t:]]) - utility[j] for t, j in enumerate(order))
            total -= gammaln(len(order) + 1)
        else:
            pairs = [(a, b) for a, b in combinations(order, 2) if scores[a] > scores[b]]
            losses = [np.logaddexp(0, utility[b] - utility[a]) for a, b in pairs]
            total += 2 / (len(order) - 1) * sum(losses)
    return total


@pytest.mark.parametrize(("m", "levels"), [(9, None), (120, None), (9, 3), (48, 5), (120, 5)])
def test_the_loss_and_its_gradient(m, levels):
    table, rng = oracles.random_table(5, m, levels, p=0.8), np.random.default_rng(0)
    likelihood = Likelihood(rk.Rankings.from_scores(table))
    point = rng.normal(size=10 + 3 * m)

    def unpack(values):
        return values[:10].reshape(5, 2), values[10:].reshape(m, 3)

    loss, *gradients = likelihood(*unpack(point))
    sampled = levels and m > 49
    assert loss == pytest.approx(naive_loss(table, *unpack(point)), rel=0.05 if sampled else 1e-9)
    numeric = approx_fprime(point, lambda values: likelihood(*unpack(values))[0], 1e-7)
    np.testing.assert_allclose(np.concatenate([g.ravel() for g in gradients]), numeric, atol=1e-4)


def test_factor_posteriors_are_gaussian_conditioning():
    rng = np.random.default_rng(0)
    loadings, noise = rng.normal(size=(7, factors.RANK + 1)), rng.uniform(0.5, 1, 7)
    known = factors.Factors(loadings, factors._moments(loadings, 0), noise)
    agent = rk.Rankings.from_scores([[7, 6, 5, 4, np.nan, np.nan, np.nan]])
    covariance = loadings[:, :-1] @ loadings[:, :-1].T + np.diag(noise)
    residual = factors._normal_scores(agent) - loadings[:4, -1]
    expected = loadings[4:, -1] + covariance[4:, :4] @ np.linalg.solve(covariance[:4, :4], residual)
    np.testing.assert_allclose((known.agents(agent) @ loadings.T)[0, 4:], expected)


def test_the_floor_predicts_its_own_error():
    population = rk.simulate(300, 100, rng=0)
    found = experiments.find_neighbors(population, "floor", 10)
    promised = np.take_along_axis(posterior_distances(population), found, axis=1).mean()
    assert experiments.neighbor_errors(population, found).mean() == pytest.approx(promised, rel=0.1)
    with pytest.raises(ValueError, match="d = 1"):
        posterior_distances(rk.simulate(3, 3, d=2))


def test_the_fit_comes_near_the_floor_and_beats_anchors():
    methods, options = ["floor", "latent", "anchor"], {"latent": {"d": 1}}
    table = experiments.neighbor_trial(n=300, m=200, methods=methods, options=options, rng=0)
    floor, latent, anchor = table["neighbor_error"]
    assert latent < 1.15 * floor < anchor


@pytest.mark.parametrize("d", [1, 2, 4])
def test_the_dimension_is_found(d):
    model = rk.fit(rk.simulate(150, 300, d=d, rng=0).rankings)
    assert (model.settings.d, model.converged) == (d, True)
    assert model.agent_positions.shape == (150, d)
    assert model.item_positions.shape == (300, d)


def test_item_biases_are_recovered():
    base, quality = rk.simulate(200, 50, rng=0), np.random.default_rng(1).normal(size=50)
    rankings = rk.rank_items(base.agents, base.items, log_theta=lambda d: quality - d, rng=2)
    assert np.corrcoef(rk.fit(rankings, d=1).item_biases, quality)[0, 1] > 0.95


def test_only_the_order_of_ratings_is_used():
    table = oracles.random_table(60, 20, levels=5, p=0.7)
    warped = np.exp(table) * np.arange(1, 61)[:, None]
    first, second = (rk.fit(rk.Rankings.from_scores(t)).scores() for t in (table, warped))
    pd.testing.assert_frame_equal(first, second, check_exact=True)


def test_a_newcomer_lands_where_its_double_is(population):
    model, double = rk.fit(population.rankings), population.rankings.take([4, 9])
    np.testing.assert_allclose(
        model.positions(double), model.agent_positions.loc[[4, 9]], atol=0.02
    )


def test_an_unconverged_fit_is_reported(population):
    with pytest.warns(RuntimeWarning, match="not converged.*max_iter"):
        assert not rk.fit(population.rankings, max_iter=1).converged


def test_without_personal_signal_it_is_no_worse_than_popularity():
    rng = np.random.default_rng(0)
    stars = (rng.normal(0, 0.5, 300) + rng.normal(size=(1500, 300))).round().clip(-2, 2)
    sparse = rk.Rankings.from_scores(np.where(rng.random(stars.shape) < 0.03, stars, np.nan))
    assert rk.evaluate(sparse, ["latent"], splits=3)["gain"].iloc[0] > -0.005


def test_probabilities_are_close_to_the_truth():
    population = rk.simulate(200, 150, temperature=0.5, rng=0)
    model = rk.fit(holdout.split(population.rankings, rng=0)[0])
    agents, a, b = np.random.default_rng(0).integers(150, size=(3, 500))
    x, y = population.agents[:, 0], population.items[:, 0]
    truth = rk.theory.preference_probability(x[agents], y[a], y[b], 0.5)
    assert abs(model.prob(agents, a, b) - truth).mean() < 0.05
