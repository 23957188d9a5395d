"""Measure CPU time on one thread, and peak memory, with each workload in a process of its own.

Usage: python benchmarks/scale.py [items] [agents] [growth] [calls] [latent] [files] [sampling]

With NETFLIX=1 in the environment, `files` also reads 100 million ratings, which needs 10 GB.
"""

import math
import multiprocessing
import os
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from workloads import ONE_THREAD, SURVEYS, chosen_parts, gigabytes, ratings, survey

import rankknn_lite as rk
from rankknn_lite import experiments

WARM_UP = 400  # agents: enough to compile the kernels that many need
NETFLIX_MOVIES = 17_770
NETFLIX_RATINGS_PER_USER = 200


def neighbors(n: int, m: int, method: str, agents: Any = None, **options: Any) -> Callable:
    """Prepare to find ten neighbours."""
    rk.fit(rk.simulate(WARM_UP, m, rng=0).rankings, method, **options).neighbors()
    rankings = rk.simulate(n, m, rng=0).rankings
    return lambda: rk.fit(rankings, method, **options).neighbors(10, agents)


def survey_neighbors(n: int, kind: str) -> Callable:
    """Prepare to find everyone's ten anchor neighbours in a survey."""
    rk.fit(survey(WARM_UP, kind), "anchor").neighbors()
    rankings = survey(n, kind)
    return lambda: rk.fit(rankings, "anchor", anchors=n).neighbors(10)


def latent_fit(millions: float) -> Callable:
    """Prepare to fit the default method, with selection, and to predict for one agent."""
    rankings = ratings(int(6000 * millions), size=int(1e6 * millions))
    return lambda: rk.fit(rankings).scores([0])


def completing(rule: str) -> Callable:
    """Prepare to complete one agent's order of 2,000 items."""
    model = rk.fit(rk.simulate(500, 2000, p=0.5, rng=0).rankings, "kt", k=20)
    model.complete(0, rule="vote")
    return partial(model.complete, 1, rule=rule)


def simulating() -> Callable:
    """Prepare to simulate the largest population of the notebooks."""
    return partial(rk.simulate, 1200, 6000, rng=0)


def reading(path: Path) -> Callable:
    """Prepare to read a file."""
    return partial(rk.read, path, better="higher" if path.stem == "wide" else None)


def write_ratings(folder: Path, size: int) -> list[Path]:
    """Write the same ratings as MovieLens and as Netflix files, with Netflix's proportions."""
    rng = np.random.default_rng(0)
    per_movie = math.ceil(size / NETFLIX_MOVIES)
    paths = [folder / name for name in ("ratings.csv", "ratings.dat", "combined_data_1.txt")]
    with paths[0].open("w") as csv, paths[1].open("w") as dat, paths[2].open("w") as netflix:
        csv.write("userId,movieId,rating,timestamp\n")
        for movie in range(1, NETFLIX_MOVIES + 1):
            users = rng.choice(size // NETFLIX_RATINGS_PER_USER, per_movie, replace=False).tolist()
            pairs = list(zip(users, rng.integers(1, 6, len(users)).tolist(), strict=True))
            text = "".join(f"{user},{movie},{stars},{10**9 + user}\n" for user, stars in pairs)
            csv.write(text)
            dat.write(text.replace(",", "::"))
            netflix.write(f"{movie}:\n" + "".join(f"{u},{s},2005-09-06\n" for u, s in pairs))
    return paths


def write_tables(folder: Path) -> list[Path]:
    """Write 200,000 orders of 10 items in three layouts, and 60 rows of 6,000 ratings."""
    rng = np.random.default_rng(0)
    users = pd.Index([f"u{k}" for k in range(200_000)], name="user")
    orders = rng.permuted(np.tile([f"item {k}" for k in range(10)], (len(users), 1)), axis=1)
    places = pd.DataFrame(orders, users, pd.RangeIndex(1, 11, name="rank"))
    tables = {
        "places": places.add_prefix("choice "),
        "long": places.stack().rename("item"),
        "arrows": pd.Series(map(" > ".join, orders), users, name="order"),
        "wide": pd.DataFrame(rng.integers(1, 6, (60, 6000)), users[:60]).add_prefix("item"),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv")
    return [folder / f"{name}.csv" for name in tables]


def timed(prepare: Callable[[], Callable]) -> tuple[float, float]:
    """Return the seconds of the prepared work, and the whole process's peak in GB."""
    work = prepare()
    start = time.process_time()
    work()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.process_time() - start, gigabytes(peak)


def measure(name: str, prepare: Callable, *arguments: Any, **options: Any) -> None:
    """Print one measurement."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        seconds, peak = pool.submit(timed, partial(prepare, *arguments, **options)).result()
    print(f"{name:<58} {seconds:7.2f} s {peak:6.2f} GB", flush=True)


def sampling() -> None:
    """Print what sampled anchors lose against all anchors."""
    rows = []
    for m, seed in product([100, 2000], range(3)):
        population = rk.simulate(2000, m, rng=seed)
        exact = experiments.find_neighbors(population, "anchor", 10)
        for anchors in (32, 128, 512, 2000):
            found = experiments.find_neighbors(population, "anchor", 10, anchors=anchors)
            recall = (found[:, :, None] == exact[:, None]).any(axis=2).mean()
            error = experiments.neighbor_errors(population, found).mean()
            rows.append((m, anchors, recall, error))
    table = pd.DataFrame(rows, columns=["m", "anchors", "recall@10", "neighbour error"])
    print(table.groupby(["m", "anchors"]).mean().round(4))


def items() -> None:
    """Find everyone's neighbours among long rankings."""
    for n, m in [(500, 2000), (5000, 2000), (500, 20_000), (1200, 6000)]:
        measure(f"anchor, n = {n:,}, m = {m:,}", neighbors, n, m, "anchor")


def agents() -> None:
    """Find neighbours among 50,000 agents who rank 100 items."""
    crowd = neighbors, 50_000, 100
    measure("anchor, n = 50,000, m = 100, 512 anchors", *crowd, "anchor", anchors=512)
    measure("the same for one agent", *crowd, "anchor", [0], anchors=512)
    measure("the same for one agent, all anchors", *crowd, "anchor", [0])
    measure("kt, n = 50,000, m = 100", *crowd, "kt")
    measure("the same for one agent", *crowd, "kt", [0])


def growth() -> None:
    """Find exact anchor neighbours in ever larger surveys."""
    for n, kind in product([2000, 5000, 10_000, 20_000], SURVEYS):
        measure(f"anchor, {kind} survey, n = {n:,}", survey_neighbors, n, kind)


def calls() -> None:
    """Simulate, and complete an order by each rule."""
    measure("simulate, n = 1,200, m = 6,000", simulating)
    for rule in ("score", "vote", "multirank"):
        measure(f"complete by {rule}, n = 500, m = 2,000, p = 0.5", completing, rule)


def latent() -> None:
    """Fit the default method to many ratings."""
    for size in (0.25, 1, 2):
        measure(f"latent, {size} million ratings", latent_fit, size)


def files() -> None:
    """Read ten million ratings in each format, and large tables in each layout."""
    with tempfile.TemporaryDirectory() as folder:
        for path in write_ratings(Path(folder), 10**7):
            measure(f"read ten million ratings from {path.name}", reading, path)
        with ProcessPoolExecutor(1) as pool:  # so that this process stays small
            tables = pool.submit(write_tables, Path(folder)).result()
        for path in tables:
            measure(f"read {path.name}", reading, path)
        if os.environ.get("NETFLIX"):
            measure("read 100 million ratings", reading, write_ratings(Path(folder), 10**8)[-1])


if __name__ == "__main__":
    os.environ |= ONE_THREAD  # for the processes that measure
    # A child's peak memory starts from its parent's, so `sampling`, which runs here, comes last.
    for part in chosen_parts([items, agents, growth, calls, latent, files, sampling]):
        part()
