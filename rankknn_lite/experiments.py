"""Seeded simulation studies, as tidy tables."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.special import expit
from threadpoolctl import threadpool_limits

from rankknn_lite._checks import Seed, generator, one_of, whole, within
from rankknn_lite._kernels.kendall import kendall_pairs
from rankknn_lite._kernels.runtime import spans
from rankknn_lite._progress import progress
from rankknn_lite.distances import anchor_distances, kendall_distances
from rankknn_lite.evaluation import interval
from rankknn_lite.latent.floor import posterior_distances
from rankknn_lite.models import OPTIONS, fit
from rankknn_lite.neighbors import BLOCK_CELLS, Metric, Query, nearest
from rankknn_lite.rankings import Rankings
from rankknn_lite.simulation import Population, rank_by_utility, simulate

PAPER_METHODS = ("kt", "anchor", "cosine", "oracle")


def sweep(
    trial: Callable[..., pd.DataFrame],
    grid: Mapping[str, Iterable[Any]],
    *,
    seeds: int = 5,
    executor: Executor | None = None,
    rng: Seed = 0,
    **fixed: Any,
) -> pd.DataFrame:
    """Run a trial for every combination of settings and every seed.

    Parameters
    ----------
    trial : callable
        Takes the settings and `rng` as keywords, and returns a table; `neighbor_trial` is one.
    grid : mapping
        The values of each setting that varies.
    seeds : int
        Repeats of each combination. All combinations use the same seeds.
    executor : concurrent.futures.Executor, optional
        Where to run the trials, such as a Dask client's ``get_executor()``. The numbers are the
        same with any executor, or none.
    rng : int or numpy.random.Generator
        Draws the seeds.
    **fixed
        The settings that do not vary.

    Returns
    -------
    pandas.DataFrame
        The trials' rows, with a column for each setting in `grid`, and seed.
    """
    drawn = generator(rng).integers(2**32, size=whole("seeds", seeds, 1)).tolist()
    tasks = [
        (dict(zip(grid, values, strict=True)), seed)
        for values in product(*grid.values())
        for seed in drawn
    ]
    if not tasks:
        raise ValueError("grid must give at least one value for each setting")
    with threadpool_limits(1):  # so that trials on threads cannot undo each other's limits
        tables = (executor.map if executor else map)(partial(_run, trial, fixed), tasks)
        return pd.concat(progress(tables, "trials", len(tasks)), ignore_index=True)


def _run(trial: Callable[..., pd.DataFrame], fixed: dict[str, Any], task: tuple) -> pd.DataFrame:
    settings, seed = task
    with threadpool_limits(1):
        table = trial(**fixed, **settings, rng=seed)
    return table.assign(
        **{name: [value] * len(table) for name, value in settings.items()}, seed=seed
    )


def summarize(table: pd.DataFrame, by: Sequence[str], value: str) -> pd.DataFrame:
    """Return the mean of `value` in each group, and its 95% t interval as low and high."""
    rows = [(*key, *interval(group[value])) for key, group in table.groupby(list(by), sort=False)]
    return pd.DataFrame(rows, columns=[*by, value, "low", "high"])


def advantage(
    table: pd.DataFrame, value: str, method: str, rival: str, by: Sequence[str] = ("k",)
) -> pd.DataFrame:
    """Return by how much `value` is lower for `method` than for `rival`, paired by seed."""
    wide = table.pivot_table(index=[*by, "seed"], columns="method", values=value)
    return summarize((wide[rival] - wide[method]).rename("gap").reset_index(), by, "gap")


def find_neighbors(population: Population, method: str, k: int, **options: Any) -> np.ndarray:
    """Return an (n, k) array of each simulated agent's neighbours; -1 where it has too few.

    `method` is one of `fit`'s, or "floor" or "random". The paper's methods use the paper's plain
    distances unless ``shrink=True`` is among the `options` for `fit`.
    """
    one_of("method", method, [*OPTIONS, "floor", "random"])
    rankings, n = population.rankings, len(population.rankings)
    if method == "floor":
        return _nearest(rankings, posterior_distances(population), k)
    if method == "random":
        return _nearest(rankings, generator(0).random((n, n)), k)
    defaults = {"oracle": {"positions": population.agents}, "latent": {}}
    model = fit(rankings, method, **defaults.get(method, {"shrink": False}) | options)
    return _nearest(model.rankings, model.metric, k)


def _each_method(
    population: Population, methods: Sequence[str], k: int, options: Mapping[str, Any]
) -> Iterator[tuple[str, np.ndarray]]:
    """Run `find_neighbors` for each method, but let the paper's two share their Kendall matrix."""
    rankings, tables = population.rankings, {}
    if {"kt", "anchor"} <= set(methods) - set(options) and len(rankings) ** 2 <= BLOCK_CELLS:
        features = kendall_distances(rankings)
        tables = {"kt": features, "anchor": anchor_distances(features).round(6)}
    for method in methods:
        if method in tables:
            yield method, _nearest(rankings, tables[method], k)
        else:
            yield method, find_neighbors(population, method, k, **options.get(method, {}))


def _nearest(rankings: Rankings, distances: Metric | np.ndarray, k: int) -> np.ndarray:
    n = len(rankings)
    if whole("k", k, 1) >= n:
        raise ValueError(f"k must be an integer in [1, {n - 1}], got {k}")
    metric = distances if callable(distances) else lambda query: distances[query.rows]
    return nearest(metric, Query(rankings, np.arange(n)), n, k)[0]


def neighbor_errors(population: Population, neighbors: np.ndarray) -> np.ndarray:
    """Return the true distance from each agent to each of its `neighbors`; NaN for none."""
    gaps = population.agents[neighbors] - population.agents[:, None]
    return np.where(neighbors >= 0, np.linalg.norm(gaps, axis=2), np.nan)


def vote_errors(
    population: Population, neighbors: np.ndarray, ks: Sequence[int], *, rng: Seed = 0
) -> np.ndarray:
    """Return, for each k and agent, the mean error of the first k neighbours' vote on P(a ≻ b).

    The mean is over 200 random pairs of items. Where no neighbour ranked both, the vote is ½.
    """
    rankings, rng = population.rankings, generator(rng)
    m = len(rankings.items)
    a = rng.integers(m, size=200)
    b = (a + rng.integers(1, m, size=200)) % m
    levels = rankings.dense(rankings.levels)
    votes = np.vstack([(1 + np.sign(levels[:, b] - levels[:, a])) / 2, np.full(200, np.nan)])
    cast, votes = ~np.isnan(votes), np.nan_to_num(votes)  # the last row answers for neighbour -1
    distances = [cdist(population.agents, population.items[items]) for items in (a, b)]
    truth = expit((distances[1] - distances[0]) / max(population.temperature, 1e-12))
    total, count, errors = np.zeros(truth.shape), np.zeros(truth.shape), {}
    for k, column in enumerate(neighbors.T, 1):
        total += votes[column]
        count += cast[column]
        if k in ks:
            errors[k] = abs(np.where(count, total / np.maximum(count, 1), 0.5) - truth).mean(axis=1)
    return np.array([errors[k] for k in ks])


def neighbor_trial(
    *,
    methods: Sequence[str] = PAPER_METHODS,
    ks: Sequence[int] = (20,),
    options: Mapping[str, Mapping[str, Any]] | None = None,
    make: Callable[..., Population] = simulate,
    rng: Seed = 0,
    **world: Any,
) -> pd.DataFrame:
    """Simulate one population with ``make(**world)``, and measure each method's neighbours.

    `options` maps a method to its keywords for `fit`.

    Returns
    -------
    pandas.DataFrame
        method, k, neighbor_error (the mean true distance to the k neighbours) and vote_error.
    """
    population, rows = make(**world, rng=rng), []
    for method, neighbors in _each_method(population, methods, max(ks), options or {}):
        errors = neighbor_errors(population, neighbors)
        votes = vote_errors(population, neighbors, ks)
        for k, vote in zip(ks, votes, strict=True):
            rows.append((method, k, np.nanmean(errors[:, :k]), vote.mean()))
    return pd.DataFrame(rows, columns=["method", "k", "neighbor_error", "vote_error"])


def kendall_samples(
    x_i: float, x: float, m: int, repeats: int, p: float = 1.0, temperature: float = 1.0,
    *, rng: Seed = 0,
) -> np.ndarray:  # fmt: skip
    """Draw NK between agents at `x_i` and `x` on [-1, 1], with new items and noise each time."""
    rng, m, repeats = generator(rng), whole("m", m, 2), whole("repeats", repeats, 1)
    samples = []
    for span in spans(repeats, 1e6 / m):
        items = rng.uniform(-1, 1, (span.stop - span.start, m))
        noise = within("temperature", temperature, 0) * rng.gumbel(size=(2, *items.shape))
        first, second = (
            rank_by_utility([own - abs(items - agent)], p, rng)
            for agent, own in zip((x_i, x), noise, strict=True)
        )
        samples.append(kendall_pairs(first, second, np.arange(len(items))[:, None])[0][:, 0])
    return np.concatenate(samples)


def simulated_drift(population: Population, methods: Sequence[str], k: int) -> pd.DataFrame:
    """Return method, position, neighbor_position (their mean) and error for agents on a line."""
    x, tables = population.agents[:, 0], []
    for method, neighbors in _each_method(population, methods, k, {}):
        places = pd.DataFrame(np.where(neighbors >= 0, x[neighbors], np.nan))
        error = places.sub(x, axis=0).abs().mean(axis=1)
        columns = {"position": x, "neighbor_position": places.mean(axis=1), "error": error}
        tables.append(pd.DataFrame({"method": method, **columns}))
    return pd.concat(tables, ignore_index=True)


def drift(neighbors: pd.DataFrame, positions: pd.Series) -> pd.DataFrame:
    """Return position and neighbor_position (their mean) for the agents with known positions.

    `neighbors` comes from `Model.neighbors`. The column extremity is the neighbours' mean distance
    from the mean of all `positions`.
    """
    places = neighbors["neighbor"].map(positions)
    if len(places) and places.isna().all():
        raise ValueError("positions names none of the neighbours; use the labels of the rankings")
    table = pd.DataFrame({"neighbor_position": places, "extremity": abs(places - positions.mean())})
    means = table.groupby(neighbors["agent"], sort=False).mean()
    return means.assign(position=means.index.map(positions)).dropna()
