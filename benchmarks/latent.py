"""Measure the latent method against the floor, against anchors, and against tuned Surprise.

Usage: python benchmarks/latent.py [WIDE_TABLE ...], where higher values are better in each table.
"""

import multiprocessing
import sys
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import surprise
from workloads import ratings, surprise_trainset

import rankknn_lite as rk
from rankknn_lite import evaluation, experiments, holdout

SVD = partial(surprise.SVD, n_epochs=80, lr_all=0.007, init_std_dev=0.03, random_state=0)
KNN = partial(surprise.KNNBaseline, verbose=False)


def peers(n: int) -> dict[str, list[Any]]:
    """List the settings to tune over. Surprise's own defaults would be a straw man."""

    def similarity(by_user: bool) -> dict[str, Any]:
        return {"name": "pearson_baseline", "user_based": by_user}

    sides = [False, True] if n <= 3000 else [False]  # by user, larger data is too slow
    return {
        "SVD": [SVD(reg_all=penalty) for penalty in (0.02, 0.035, 0.05, 0.075, 0.1, 0.15)],
        "KNNBaseline": [KNN(k=k, sim_options=similarity(by)) for by in sides for k in (20, 80)],
    }


def peer_metrics(algorithm: Any, train: rk.Rankings, test: rk.Rankings) -> pd.DataFrame:
    """Fit a Surprise algorithm to standardised ratings, and score it."""
    standardised = (train.ratings - train.ratings.mean()) / train.ratings.std()
    algorithm.fit(surprise_trainset(train, standardised))
    rows = train.agents.get_indexer(test.agents)[test.rows]
    entries = zip(rows.tolist(), test.indices.tolist(), strict=True)
    scores = np.array([algorithm.predict(*entry).est for entry in entries])
    vars(algorithm).pop("sim", None)  # an n x n matrix
    return holdout.agent_metrics(test, scores)


def one_split(split: tuple[rk.Rankings, rk.Rankings, int]) -> pd.DataFrame:
    """Score every method. Surprise is tuned on the latent method's own validation split."""
    train, test, seed = split
    tables = {
        method: holdout.agent_metrics(test, rk.fit(train, method, rng=seed).predict(test))
        for method in (*evaluation.METHODS, "popularity")
    }
    # On a large survey our method uses only a sample of this split. Surprise gets all of it.
    inner_seed = int(np.random.default_rng(seed).integers(2**32))
    inner = holdout.validation_split(train.sorted(), 0.2, inner_seed)
    for name, candidates in peers(len(train)).items():
        best = max(candidates, key=lambda a: peer_metrics(a, *inner).accuracy.mean())
        tables[name] = peer_metrics(best, train, test)
    return pd.concat(tables, names=["method"]).reset_index()


def real_data(name: str, rankings: rk.Rankings, pool: Executor) -> None:
    """Print each method's accuracy over five splits, and its paired gap to the latent method."""
    splits = evaluation.train_test_splits(rankings, 5, 0.3, len(rankings), 0)
    table = evaluation.compare(pd.concat(pool.map(one_split, splits)), "latent")
    table = table.query("metric == 'accuracy'").drop(columns="metric")
    print(f"\n{name}: {rankings}\n{table.round(4).to_string(index=False)}", flush=True)


def simulations(pool: Executor) -> None:
    """Print the error in multiples of the floor, and against anchors with nothing given."""
    run = partial(experiments.sweep, experiments.neighbor_trial, executor=pool, n=500)
    for m, p in [(200, 1), (2000, 1), (2000, 0.3)]:
        runs = run(
            {},
            seeds=10,
            m=m,
            p=p,
            methods=["floor", "latent", "anchor"],
            options={"latent": {"d": 1}},
        )
        errors = runs.pivot(index="seed", columns="method", values="neighbor_error")
        for method in ("latent", "anchor"):
            ratio = "{:.3f} [{:.3f}, {:.3f}]".format(
                *evaluation.interval(errors[method] / errors["floor"])
            )
            print(f"m = {m}, p = {p}: {method} is at {ratio} times the floor", flush=True)
    runs = run({"d": [1, 2, 5, 10]}, m=2000, methods=["latent", "anchor"])
    print(runs.pivot_table(index="d", columns="method", values="neighbor_error").round(4))
    print(
        experiments.advantage(runs, "neighbor_error", "latent", "anchor", ["d"]).round(4),
        flush=True,
    )


if __name__ == "__main__":
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as workers:
        simulations(workers)
        real_data("MovieLens", rk.datasets.movielens(), workers)
        real_data("GSS", rk.datasets.gss_spending(), workers)
        real_data("sparse, no personal taste", ratings(3000, 1000, 20_000, taste=0), workers)
        for path in sys.argv[1:]:
            real_data(path, rk.read(path, better="higher"), workers)
