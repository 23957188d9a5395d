import numba
import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import kendalltau

import rankknn_lite as rk
from rankknn_lite._kernels import bits, kendall, runtime, tally, walk

KERNELS = pytest.mark.parametrize("design", [walk, bits, tally], ids=["walk", "bits", "tally"])


def assert_naive(table):
    rankings, expected = rk.Rankings.from_scores(table), oracles.kendall_matrix(table)
    np.testing.assert_allclose(rk.kendall_distances(rankings), expected, atol=1e-12)
    last, overlap = kendall.kendall_block(rankings.take([-1]), rankings)
    np.testing.assert_allclose(last[0, :-1], expected[-1, :-1], atol=1e-12)
    np.testing.assert_array_equal(overlap[0], oracles.overlaps(table)[-1])


@KERNELS
@given(table=oracles.tables, tile=st.integers(1, 5))
def test_each_kernel_is_naive_on_ties_and_gaps(design, table, tile, monkeypatch):
    monkeypatch.setattr(kendall, "choose", lambda a, b: (design, tile))
    assert_naive(table)


@KERNELS
@given(
    m=st.sampled_from([11, 12, 31, 32, 33, 63, 64, 65, 128, 129, 300]),
    levels=st.lists(st.sampled_from([None, 1, 2, 5, 40, 1000]), min_size=2, max_size=4),
    p=st.sampled_from([0.15, 0.3, 0.9, 1]),
)
def test_each_kernel_is_naive_at_word_and_stride_edges(design, m, levels, p, monkeypatch):
    monkeypatch.setattr(kendall, "choose", lambda a, b: (design, 8))
    assert_naive(np.vstack([oracles.random_table(2, m, k, p, s) for s, k in enumerate(levels)]))


@pytest.mark.parametrize(("levels", "p"), [(None, 1), (5, 0.5), (None, 0.1)])
def test_both_sides_of_each_change_of_kernel_are_naive(levels, p):
    def choice(table):
        rankings = rk.Rankings.from_scores(table)
        return kendall.choose(rankings, rankings)[0]

    sizes = np.unique(np.geomspace(3, 700, 50).astype(int))
    tables = [oracles.random_table(24, m, levels, p) for m in sizes]
    changes = [i for i in range(1, len(sizes)) if choice(tables[i]) is not choice(tables[i - 1])]
    assert changes
    for i in changes:
        assert_naive(tables[i - 1])
        assert_naive(tables[i])


@pytest.mark.parametrize("p", [0.02, 0.19, 0.21])
def test_the_walk_is_naive_on_sparse_strict_rankings(p, monkeypatch):
    monkeypatch.setattr(kendall, "choose", lambda a, b: (walk, 8))
    table = oracles.random_table(13, 2000, p=p)
    table[3] = np.nan
    assert_naive(table)


def test_long_rankings_match_scipy_and_do_not_overflow():
    table = np.vstack([np.arange(70_000), -np.arange(70_000), oracles.random_table(1, 70_000)])
    distances = rk.kendall_distances(rk.Rankings.from_scores(table))
    assert distances[0, 1] == 1
    assert distances[0, 2] == pytest.approx((1 - kendalltau(table[0], table[2]).statistic) / 2)


@given(oracles.tables)
def test_anchor_distances_are_naive(table):
    features = oracles.kendall_matrix(table)
    expected = oracles.anchor_matrix(features)
    np.testing.assert_allclose(rk.anchor_distances(features), expected, atol=1e-6)


@pytest.mark.parametrize("p", [0.8, 0.99995, 1])
@pytest.mark.parametrize("n", [127, 129, 515])
def test_anchor_distances_across_tiles_and_chunks(n, p):
    features = oracles.random_table(n, n, p=p)
    distances = rk.anchor_distances(features)
    np.fill_diagonal(features, np.nan)
    for i in (0, n // 2, n - 1):
        expected = np.nanmean(abs(features - features[i]), axis=1)
        np.testing.assert_allclose(distances[i], expected, atol=1e-6)
    np.testing.assert_array_equal(distances, distances.T)


def test_results_do_not_depend_on_the_thread_count(monkeypatch):
    rankings, results = rk.simulate(600, 120, p=0.9, rng=0).rankings, []
    for threads in (1, 3):
        monkeypatch.setattr(numba, "get_num_threads", lambda threads=threads: threads)
        latent = rk.fit(rankings, d=2, penalty=1, bias_penalty=1).scores()
        results.append(np.hstack([rk.anchor_distances(rk.kendall_distances(rankings)), latent]))
    np.testing.assert_array_equal(*results)


def test_an_interrupt_cancels_the_waiting_tasks():
    started = []

    def work(task):
        started.append(task)
        if task == 0:
            raise KeyboardInterrupt
        np.linalg.eigvals(np.random.default_rng(task).random((150, 150)))

    with pytest.raises(KeyboardInterrupt):
        runtime.threaded(work, range(2000))
    assert len(started) < 2000


def test_impossible_requests_are_refused_with_size_and_remedy():
    crowd = rk.simulate(1_000_000, 2, rng=0).rankings
    with pytest.raises(MemoryError, match=r"12,000.0 GB.*neighbors"):
        rk.kendall_distances(crowd)
    with pytest.raises(MemoryError, match="lower n, m or p"):
        rk.simulate(10**7, 10**7)
    with pytest.raises(ValueError, match="square"):
        rk.anchor_distances(np.zeros((2, 3)))
