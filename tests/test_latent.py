from itertools import combinations

import numpy as np
import oracles
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.special import gammaln, logsumexp
from scipy.stats import norm

import rankknn_lite as rk
from rankknn_lite import experiments, holdout
from rankknn_lite._kernels.gaussian import posteriors
from rankknn_lite.latent import factors, selection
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
    loadings, hints = rng.normal(size=(2, 7, factors.RANK))
    means, noise, usual = rng.normal(size=7), rng.uniform(0.5, 1, 7), rng.normal(size=factors.RANK)
    items = np.column_stack([loadings, np.ones(7), means])
    moments = np.array([np.outer(item, item)[np.triu_indices(len(item))] for item in items])
    known = factors.Factors(items, moments, noise, hints, usual)
    agent = rk.Rankings.from_scores([[7, 6, 5, 4, np.nan, np.nan, np.nan]])

    prior = means + loadings @ (hints[:4].sum(axis=0) / np.sqrt(4) - usual)
    covariance = loadings @ loadings.T + 10 + np.diag(noise)  # 10 is the offset's variance
    residual = norm.ppf([7 / 8, 5 / 8, 3 / 8, 1 / 8]) - prior[:4]
    expected = prior[4:] + covariance[4:, :4] @ np.linalg.solve(covariance[:4, :4], residual)
    np.testing.assert_allclose((known.agents(agent) @ items.T)[0, 4:], expected)


def test_the_posterior_kernel_agrees_with_numpy():
    rng, upper = np.random.default_rng(0), np.triu_indices(5)
    roots, evidence, prior = rng.normal(size=(4, 5, 3)), rng.normal(size=(4, 5)), rng.random(5)
    precisions = roots @ roots.transpose(0, 2, 1)
    covariances = np.linalg.inv(precisions + np.diag(prior))
    expected = np.einsum("ijk,ik->ij", covariances, evidence)
    means, moments = posteriors(precisions[:, *upper].copy(), evidence, prior)
    np.testing.assert_allclose(means, expected)
    second = covariances + expected[:, :, None] * expected[:, None]
    np.testing.assert_allclose(moments, second[:, *upper])


def test_the_choice_of_items_informs_predictions():
    """Two camps disagree on a and b, and differ otherwise only in what they care to rank."""
    camps = [["a", "x", "b"], ["b", "y", "a"]]
    model = rk.fit(rk.Rankings.from_orders({agent: camps[agent % 2] for agent in range(200)}))
    knows_x, knows_y = (rk.Rankings.from_orders({"new": [item]}) for item in "xy")
    assert model.prob(knows_x, "a", "b") > 0.7
    assert model.prob(knows_y, "a", "b") < 0.3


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


@pytest.mark.parametrize(("n", "m", "used"), [(4000, 20, 4000), (9000, 20, 5000), (900, 300, 900)])
def test_only_a_large_survey_is_sampled_to_choose_settings(n, m, used):
    survey = rk.Rankings.from_scores(np.random.default_rng(0).random((n, m)))
    assert len(selection.Validation(survey, 0.2, 0).train) == pytest.approx(used, rel=0.05)


def test_an_unconverged_fit_is_reported(population):
    with pytest.warns(RuntimeWarning, match="not converged.*max_iter"):
        assert not rk.fit(population.rankings, max_iter=1).converged


@pytest.mark.parametrize("per_agent", [5, 9])  # five leave too few for a validation split
def test_without_personal_signal_it_is_no_worse_than_popularity(per_agent):
    rng = np.random.default_rng(0)
    stars = (rng.normal(0, 0.5, 300) + rng.normal(size=(2000, 300))).round().clip(-2, 2)
    seen = rng.random(stars.shape).argsort(axis=1) < per_agent
    sparse = rk.Rankings.from_scores(np.where(seen, stars, np.nan))
    assert rk.evaluate(sparse, ["latent"], splits=3)["gain"].iloc[0] > -0.005


def test_probabilities_are_close_to_the_truth():
    population = rk.simulate(200, 150, temperature=0.5, rng=0)
    model = rk.fit(holdout.split(population.rankings, rng=0)[0])
    agents, a, b = np.random.default_rng(0).integers(150, size=(3, 500))
    x, y = population.agents[:, 0], population.items[:, 0]
    truth = rk.theory.preference_probability(x[agents], y[a], y[b], 0.5)
    assert abs(model.prob(agents, a, b) - truth).mean() < 0.05
