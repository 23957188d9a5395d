"""`paper` against known answers and scipy, and the fast paths against `paper`."""

import numpy as np
import oracles
import pytest
from hypothesis import given
from scipy import stats

import rankknn_lite as rk
from rankknn_lite import experiments, paper


def test_known_answers():
    assert paper.kendall([1, 2, 3, 4], [2, 1, 4, 3]) == 2 / 6
    assert paper.kendall([1, 2, np.nan, 3], [3, 2, 1, np.nan]) == 1
    assert paper.kendall([1, 2, 3], [2, 2, 2]) == 0.5
    assert np.isnan(paper.kendall([1, np.nan], [1, 2]))
    ranks = np.array([[1, 2, 3], [3, 2, 1], [1, 3, 2], [np.nan, 1, np.nan]])
    assert paper.kt_knn(ranks, 0, 3).tolist() == [2, 1]
    assert paper.vote(ranks, np.array([0, 1, 2, 3]), 0, 1) == pytest.approx(2 / 3)
    assert paper.vote(ranks, np.array([3]), 0, 1) == 0.5


def test_kendall_is_scipys_tau_on_another_scale():
    a, b = oracles.random_table(2, 50)
    assert paper.kendall(a, b) == pytest.approx((1 - stats.kendalltau(a, b).statistic) / 2)


@given(oracles.tables)
def test_the_matrix_of_ranks_is_scipys(table):
    expected = stats.rankdata(-table, axis=1, nan_policy="omit")
    np.testing.assert_array_equal(rk.Rankings.from_scores(table).to_matrix(), expected)


@given(oracles.tables)
def test_the_fast_distances_are_the_papers(table):
    rankings = rk.Rankings.from_scores(table)
    ranks, others = rankings.to_matrix(), ~np.eye(len(table), dtype=bool)
    features = np.array([[paper.kendall(a, b) for b in ranks] for a in ranks])
    rows = range(len(ranks))
    anchor = np.array([[paper.anchor_distance(features, i, j) for j in rows] for i in rows])
    fast = rk.kendall_distances(rankings)
    np.testing.assert_allclose(fast[others], features[others])
    np.testing.assert_allclose(rk.anchor_distances(fast)[others], anchor[others], atol=1e-6)


@pytest.mark.parametrize("p", [0.5, 1])
@pytest.mark.parametrize(("method", "plain"), [("kt", paper.kt_knn), ("anchor", paper.anchor_knn)])
def test_the_fast_neighbours_are_the_papers(method, plain, p):
    world = rk.simulate(15, 60, p=p, rng=0)
    ranks, fast = world.rankings.to_matrix(), experiments.find_neighbors(world, method, 4)
    assert fast.tolist() == [plain(ranks, i, 4).tolist() for i in range(15)]


def test_the_fast_vote_is_the_papers():
    world = rk.simulate(25, 2, p=0.7, rng=0)
    found, ranks = experiments.find_neighbors(world, "oracle", 3), world.rankings.to_matrix()
    truth = rk.theory.preference_probability(world.agents[:, 0], *world.items[:, 0])
    votes = [paper.vote(ranks, neighbors, 0, 1) for neighbors in found]
    table = experiments.neighbor_trial(make=lambda rng: world, methods=["oracle"], ks=[3])
    assert table["vote_error"].item() == pytest.approx(abs(votes - truth).mean())
