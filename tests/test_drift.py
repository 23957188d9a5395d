import numpy as np
import pandas as pd
import pytest

import rankknn_lite as rk
from rankknn_lite.evaluation import drift


def verdicts(rankings, **options):
    return rk.drift_test(rankings, **{"splits": 4} | options)["verdict"].tolist()


def coarse_noise(seed, n=200, m=30):
    """Rate at random, each agent on a scale of its own coarseness."""
    rng = np.random.default_rng(seed)
    return np.round(rng.normal(size=(n, m)) * rng.uniform(0.3, 3, (n, 1)))


def test_it_finds_the_drift_that_the_true_positions_show():
    table = rk.drift_test(rk.simulate(300, 600, rng=0).rankings, rng=0).set_index("method")
    assert table.columns.tolist() == ["drift", "low", "high", "verdict"]
    assert table.loc["kt", "verdict"] == "drift"
    assert table.loc["anchor", "verdict"] != "drift"
    assert table.loc["kt", "low"] > table.loc["anchor", "high"]


@pytest.mark.parametrize("seed", range(3))
def test_it_is_quiet_on_noise_and_without_noise(seed):
    assert "drift" not in verdicts(rk.Rankings.from_scores(coarse_noise(seed)), rng=seed)
    assert "drift" not in verdicts(rk.simulate(200, 30, temperature=0, rng=seed).rankings, rng=seed)


def test_ties_alone_would_look_like_drift_without_the_control(monkeypatch):
    table = np.random.default_rng(0).normal(size=(400, 30))
    table[::2] = abs(table[::2]) > 1.3  # every other agent ties most items
    rankings = rk.Rankings.from_scores(table)
    assert verdicts(rankings, methods="kt", splits=10) == ["no drift"]
    monkeypatch.setattr(drift, "_habits", lambda half, _: np.ones((len(half), 1)))
    assert verdicts(rankings, methods="kt", splits=10) == ["drift"]


def test_it_says_when_there_is_too_little_data():
    assert verdicts(rk.simulate(25, 10, rng=0).rankings) == ["too few items"] * 2
    assert verdicts(rk.simulate(8, 50, rng=0).rankings) == ["too few agents"] * 2
    assert verdicts(rk.Rankings.from_scores(np.ones((30, 20)))) == ["too few items"] * 2


@pytest.mark.parametrize("camps", [1, 2])
def test_camps_of_identical_agents_do_not_drift(camps):
    table = np.outer(np.resize([1, -1][:camps], 40), np.arange(20))
    assert verdicts(rk.Rankings.from_scores(table)) == ["no drift"] * 2


def test_the_order_of_the_rows_does_not_matter(population):
    forward = rk.drift_test(population.rankings, splits=2)
    backward = rk.drift_test(population.rankings.take(np.arange(80)[::-1]), splits=2)
    pd.testing.assert_frame_equal(forward, backward)


@pytest.mark.parametrize("bad", [{"splits": 1}, {"k": 0}, {"max_agents": 5}, {"methods": ["tk"]}])
def test_a_bad_argument_is_named(population, bad):
    with pytest.raises(ValueError, match=next(iter(bad)).removesuffix("s")):
        rk.drift_test(population.rankings, **bad)
