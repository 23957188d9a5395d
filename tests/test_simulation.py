from itertools import permutations

import numpy as np
import pytest
from scipy import stats

import rankknn_lite as rk


@pytest.mark.parametrize("temperature", [0.5, 1])
def test_orders_follow_plackett_luce_in_two_dimensions(temperature):
    items, draws = np.array([[0.1, 0], [0.6, 0.8], [-1, 1]]), 30_000
    rankings = rk.rank_items(np.zeros((draws, 2)), items, temperature=temperature, rng=0)
    theta = np.exp(-np.linalg.norm(items, axis=1) / temperature)
    chances = [
        theta[a] / theta.sum() * theta[b] / (theta[b] + theta[c])
        for a, b, c in permutations(range(3))
    ]
    counts = np.unique(rankings.indices.reshape(draws, 3), axis=0, return_counts=True)[1]
    assert stats.chisquare(counts, draws * np.array(chances)).pvalue > 0.001


def test_without_noise_items_are_sorted_by_distance_and_equal_ones_tie():
    assert rk.rank_items([0], [0.9, -0.5, 0.1, 0.5], temperature=0).order(0) == [2, {1, 3}, 0]


def test_positions_and_observation_follow_their_distributions():
    uniform = rk.simulate(2000, 50, d=2, p=0.3, c=2, rng=0)
    assert stats.kstest(uniform.agents.ravel(), stats.uniform(-2, 4).cdf).pvalue > 0.001
    assert stats.binomtest(uniform.rankings.size, 100_000, 0.3).pvalue > 0.001
    tilted = rk.simulate(4000, 2, distribution="near-uniform", rng=0).agents.ravel()
    assert stats.kstest(tilted, lambda x: (x + 1) / 2 + (x**2 - 1) / 8).pvalue > 0.001


def test_a_seed_repeats():
    first, second, third = (rk.simulate(5, 9, rng=seed).rankings.indices for seed in (1, 1, 2))
    assert first.tolist() == second.tolist() != third.tolist()


@pytest.mark.parametrize(
    ("name", "value"),
    [("n", 0), ("m", 2.5), ("d", True), ("p", 0), ("p", 1.1), ("p", "1"), ("c", np.nan),
     ("temperature", -1), ("distribution", "normal"), ("rng", -1)],
)  # fmt: skip
def test_a_bad_argument_is_named_with_its_range(name, value):
    with pytest.raises(ValueError, match=rf"^{name} must be (an integer of|a number in|one of)"):
        rk.simulate(**{"n": 3, "m": 3, name: value})
