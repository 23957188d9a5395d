"""Time the distance kernels beside their peers, and check that the results agree.

Usage: python benchmarks/distances.py [kendall] [anchors] [threads]

All is warm and, but for `threads`, CPU time on one thread. Our times include preparation and
cover all pairs; peers are timed on a sample of pairs and scaled up. Ours and the peer alternate,
and each keeps its best round, because a shared machine changes speed from one second to the next.
"""

import math
import os
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np
import pandas as pd
import surprise
from hyper_corr import kendalltau_noties, kendalltau_ties
from scipy.spatial.distance import pdist, squareform
from scipy.stats import kendalltau
from threadpoolctl import threadpool_limits
from workloads import chosen_parts, ratings, surprise_trainset

import rankknn_lite as rk

SCIPY_PAIRS = 200  # the slow peers get smaller samples
PANDAS_AGENTS = 20
NUMPY_AGENTS = 4


def race(
    *runs: Callable[[], Any], rounds: int = 3, clock: Callable = time.process_time
) -> list[tuple[float, Any]]:
    """Return the best time and the result of each function. The first round also warms up."""
    best = [(np.inf, None)] * len(runs)
    for _ in range(rounds):
        for index, run in enumerate(runs):
            best[index] = best[index][0], None  # frees the last result's memory for this round
            start = clock()
            result = run()
            best[index] = (min(best[index][0], clock() - start), result)
            del result
    return best


def report(workload: str, ours: float, peer: str, theirs: float, **more: float) -> None:
    """Print one comparison."""
    others = "".join(f", {name} {seconds:,.0f} s" for name, seconds in more.items())
    ratio = f"{theirs / ours:.2f}x"
    print(f"{workload}: {ours:.3g} s, {peer} {theirs:.3g} s ({ratio}){others}", flush=True)


@numba.njit
def hyper_corr_loop(x: np.ndarray, y: np.ndarray, ends: np.ndarray, tied: bool) -> np.ndarray:
    """Run hyper-corr at its best: compiled loop, aligned and presorted pairs, no p-values."""
    taus = np.empty(len(ends) - 1)
    for k in range(len(taus)):
        a = x[ends[k] : ends[k + 1]]
        b = y[ends[k] : ends[k + 1]]
        if tied:
            taus[k] = kendalltau_ties(a, b, len(a), False)[0]
        else:
            taus[k] = kendalltau_noties(a, b, len(a), False)[0]
    return taus


def untied_share(levels: np.ndarray) -> float:
    """Return the share of pairs that are not tied, which converts tau-b into tau-a."""
    counts = np.bincount(levels)
    return 1 - (counts @ (counts - 1)) / (len(levels) * (len(levels) - 1))


def kendall_line(workload: str, rankings: rk.Rankings, sample: int) -> None:
    """Compare all-pairs Kendall distances with hyper-corr, scipy and pandas."""
    n = len(rankings)
    all_pairs = n * (n - 1) / 2
    table = rankings.dense(rankings.levels)
    rng = np.random.default_rng(0)
    pairs = []
    xs = []
    ys = []
    for _ in range(sample):
        i, j = rng.choice(n, 2, replace=False)
        x, y = table[[i, j]][:, ~np.isnan(table[i] + table[j])].astype(np.int32)
        if len(set(x)) > 1 and len(set(y)) > 1:  # the peers get the other pairs for free
            order = np.argsort(x, kind="stable")
            pairs.append((i, j))
            xs.append(x[order])
            ys.append(y[order])
    x = np.concatenate(xs)
    y = np.concatenate(ys)
    ends = np.cumsum([0, *map(len, xs)])
    tied = rankings.has_ties
    few = slice(SCIPY_PAIRS)
    corner = slice(PANDAS_AGENTS)
    (ours, distances), (hyper, taus), (scipy, scipy_taus), (pandas, frame) = race(
        lambda: rk.kendall_distances(rankings),
        lambda: hyper_corr_loop(x, y.copy(), ends, tied),
        lambda: [kendalltau(a, b).statistic for a, b in zip(xs[few], ys[few], strict=True)],
        lambda: pd.DataFrame(table[corner].T).corr("kendall", min_periods=2),
    )
    to_tau_a = np.sqrt([untied_share(a) * untied_share(b) for a, b in zip(xs, ys, strict=True)])
    our_taus = 1 - 2 * distances[tuple(np.transpose(pairs))]
    np.testing.assert_allclose(our_taus, taus * to_tau_a, atol=1e-9)
    np.testing.assert_allclose(our_taus[few], scipy_taus * to_tau_a[few], atol=1e-9)
    if not tied:
        np.testing.assert_allclose(1 - 2 * distances[corner, corner], frame, atol=1e-9)
    others = {
        "scipy": scipy / SCIPY_PAIRS * len(pairs) / sample * all_pairs,
        "pandas": pandas / math.comb(PANDAS_AGENTS, 2) * all_pairs,
    }
    report(workload, ours, "hyper-corr", hyper / sample * all_pairs, **others)


def anchor_lines(n: int = 5000, sample: int = 1000) -> None:
    """Compare anchor distances with scipy, and with numpy where features are missing."""
    all_pairs = n * (n - 1) / 2
    full = rk.kendall_distances(rk.simulate(n, 100, rng=0).rankings)
    (ours, distances), (theirs, sums) = race(
        lambda: rk.anchor_distances(full), lambda: pdist(full[:sample], "cityblock")
    )
    without_selves = (squareform(sums) - 2 * full[:sample, :sample]) / (n - 2)
    np.testing.assert_allclose(distances[:sample, :sample], without_selves, atol=1e-6)
    report(f"anchors, n = {n}", ours, "scipy pdist", theirs / len(sums) * all_pairs)

    gappy = rk.kendall_distances(rk.simulate(n, 100, p=0.15, rng=0).rankings)
    np.fill_diagonal(gappy, np.nan)
    (ours, distances), (theirs, means) = race(
        lambda: rk.anchor_distances(gappy),
        lambda: [np.nanmean(np.abs(gappy - row), axis=1) for row in gappy[:NUMPY_AGENTS]],
    )
    np.testing.assert_allclose(distances[:NUMPY_AGENTS], means, atol=1e-6)
    report("the same with NaN", ours, "numpy", theirs / (NUMPY_AGENTS * n) * all_pairs)


def surprise_line(rankings: rk.Rankings) -> None:
    """Compare both of our matrices with Surprise's one."""
    rk.anchor_distances(rk.kendall_distances(rankings.take(slice(600))))  # warm up
    peer = surprise.KNNBasic(sim_options={"name": "cosine"}, verbose=False)
    peer.trainset = surprise_trainset(rankings)
    (ours, _), (theirs, _) = race(
        lambda: rk.anchor_distances(rk.kendall_distances(rankings)),
        peer.compute_similarities,
        rounds=1,
    )
    report("1M ratings, Kendall plus anchors", ours, "Surprise cosine", theirs)


def thread_line(workload: str, run: Callable[[], np.ndarray]) -> None:
    """Compare two threads with one."""

    def on(threads: int) -> np.ndarray:
        os.environ["NUMBA_NUM_THREADS"] = str(threads)
        return run()

    (two, first), (one, second) = race(
        partial(on, 2), partial(on, 1), rounds=3, clock=time.perf_counter
    )
    np.testing.assert_array_equal(first, second)
    report(f"two threads, {workload}", two, "one thread", one)


def kendall() -> None:
    """Time Kendall matrices of long, short and tied rankings."""
    for n, m, p, sample in [
        (1200, 6000, 1.0, 2000),
        (1200, 6000, 0.3, 5000),
        (1200, 6000, 0.1, 10000),
        (5000, 100, 1.0, 20000),
        (5000, 10, 1.0, 50000),
    ]:
        rankings = rk.simulate(n, m, p=p, rng=0).rankings
        kendall_line(f"n = {n}, m = {m}, p = {p:g}", rankings, sample)
    for levels in (5, 10):
        kendall_line(f"1M ratings, {levels} levels", ratings(levels=levels), 20000)


def anchors() -> None:
    """Time anchor distances."""
    anchor_lines()
    surprise_line(ratings())


def threads() -> None:
    """Time two threads against one by the wall clock, which needs two idle cores."""
    long = rk.simulate(1200, 6000, p=0.3, rng=0).rankings
    features = rk.kendall_distances(rk.simulate(5000, 100, rng=0).rankings)
    thread_line("Kendall, p = 0.3", partial(rk.kendall_distances, long))
    thread_line("anchors", partial(rk.anchor_distances, features))


if __name__ == "__main__":
    threadpool_limits(1)
    for part in chosen_parts([kendall, anchors, threads]):
        os.environ["NUMBA_NUM_THREADS"] = "1"
        part()
