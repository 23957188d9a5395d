"""A researcher's own distance and noise, through public names only."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import rankknn_lite as rk
from rankknn_lite import experiments, plots


def plain_kendall(rankings):
    return rk.kendall_distances(rankings)


def footrule(rankings):
    return squareform(pdist(rankings.to_matrix(), "cityblock"))


def test_a_function_answers_as_the_method_that_it_copies(population):
    mixed = population.rankings.take(np.random.default_rng(0).permutation(80))
    own, built_in = rk.fit(mixed, plain_kendall), rk.fit(mixed, "kt", shrink=False)
    assert own.method == "plain_kendall"
    assert own.k == built_in.k
    pd.testing.assert_frame_equal(own.neighbors(), built_in.neighbors())
    pd.testing.assert_frame_equal(own.scores(), built_in.scores())


def test_a_function_goes_through_the_studies_and_the_plots(population):
    methods = ["kt", plain_kendall]
    runs = experiments.sweep(experiments.neighbor_trial, {}, n=40, m=30, seeds=2, methods=methods)
    assert experiments.advantage(runs, "neighbor_error", plain_kendall, "kt")["gap"].tolist() == [0]
    scores = rk.evaluate(population.rankings, methods, splits=2, shrink=False)
    means = scores.pivot(index="metric", columns="method", values="mean")
    assert means["plain_kendall"].tolist() == means["kt"].tolist()

    figure, (left, right) = plots.panels(2)
    plots.drift(left, experiments.simulated_drift(population, methods, 5), plain_kendall)
    plots.intervals(right, scores.query("metric == 'accuracy'"), "mean")
    plots.render(figure)
    assert left.get_title() == "plain_kendall"
    assert "plain_kendall" in [label.get_text() for label in right.get_yticklabels()]


def test_each_function_has_its_own_colour():
    names = [f"mine{number}" for number in range(7)]
    colors = plots.palette([*plots.METHODS, *names])
    assert len(set(colors.values())) == len(colors)
    assert plots.palette([footrule])["footrule"] == plots.palette(["kt", "footrule"])["footrule"]


def test_mistakes_get_clear_errors(population):
    def kt(rankings):
        return plain_kendall(rankings)

    rankings = population.rankings
    with pytest.raises(ValueError, match=r"lambda must return .* \(80, 80\).* \(3160,\)"):
        rk.fit(rankings, lambda r: pdist(r.to_matrix()))
    with pytest.raises(ValueError, match="knows only the fitted agents"):
        rk.fit(rankings, plain_kendall).neighbors(agents=rankings.take([0]))
    with pytest.raises(ValueError, match="built-in method 'kt'"):
        rk.fit(rankings, kt)
    with pytest.raises(ValueError, match="two methods are called 'footrule'"):
        experiments.simulated_drift(population, [footrule, partial(footrule)], 3)
    with pytest.warns(UserWarning, match="footrule leaves most agents without any distance"):
        rk.fit(rankings, footrule)


def test_a_noise_function_decides_the_rankings():
    world = rk.simulate(5, 30, noise=lambda utility, rng: -utility, rng=0)
    distances = abs(world.agents - world.items.T)
    assert world.rankings.order(0) == np.argsort(-distances[0]).tolist()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"noise": lambda utility, rng: rng.normal()}, r"noise\(utility, rng\) must return"),
        ({"log_theta": lambda distance: distance * np.nan}, r"log_theta\(distance\) must return"),
        ({"noise": lambda utility, rng: utility, "temperature": 2}, "temperature must stay at 1"),
        ({"temperature": [1, 2]}, "one for each of the 5 agents"),
    ],
)
def test_a_wrong_model_is_named(model, message):
    with pytest.raises(ValueError, match=message):
        rk.simulate(5, 9, **model)
