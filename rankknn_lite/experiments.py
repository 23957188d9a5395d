"""Seeded simulation studies, as tidy tables."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from rankknn_lite._kernels.kendall import kendall_block, kendall_pairs
from rankknn_lite._support.blocks import blocks, spans
from rankknn_lite._support.checks import Seed, generator, whole, within
from rankknn_lite._support.intervals import interval
from rankknn_lite._support.progress import progress
from rankknn_lite._support.threads import single_blas_thread
from rankknn_lite.latent.floor import posterior_distances
from rankknn_lite.methods import Method, name_of, named
from rankknn_lite.models import fit
from rankknn_lite.neighbors import AnchorMetric, KendallMetric, Query, nearest
from rankknn_lite.rankings import ballots, offsets
from rankknn_lite.simulation import Population, rank_by_utility, simulate

_PAIRS = 200  # pairs of items on which a vote is judged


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
    tables = (executor.map if executor else map)(partial(_run, trial, fixed), tasks)
    return pd.concat(progress(tables, "trials", len(tasks)), ignore_index=True)


def _run(trial: Callable[..., pd.DataFrame], fixed: dict[str, Any], task: tuple) -> pd.DataFrame:
    settings, seed = task
    with single_blas_thread():
        table = trial(**fixed, **settings, rng=seed)
    shown = {name: name_of(value) if callable(value) else value for name, value in settings.items()}
    return table.assign(**{name: [value] * len(table) for name, value in shown.items()}, seed=seed)


def summarize(table: pd.DataFrame, by: Sequence[str], value: str) -> pd.DataFrame:
    """Return the mean of `value` in each group, and its 95% t interval as low and high."""
    rows = [(*key, *interval(group[value])) for key, group in table.groupby(list(by), sort=False)]
    return pd.DataFrame(rows, columns=[*by, value, "low", "high"])


def advantage(
    table: pd.DataFrame, value: str, method: Method, rival: Method, by: Sequence[str] = ("k",)
) -> pd.DataFrame:
    """Return by how much `value` is lower for `method` than for `rival`, paired by seed."""
    wide = table.pivot_table(index=[*by, "seed"], columns="method", values=value)
    gaps = wide[name_of(rival)] - wide[name_of(method)]
    return summarize(gaps.rename("gap").reset_index(), by, "gap")


def find_neighbors(
    population: Population, method: Method, k: int, *, rng: Seed = 0, **options: Any
) -> np.ndarray:
    """Return an (n, k) array of each simulated agent's neighbours, by row; -1 for too few.

    `method` is one that `fit` takes, or "floor" or "random". The paper's methods use the paper's
    plain distances unless ``shrink=True`` is among the `options` for `fit`.
    """
    return next(_each_method(population, [method], k, {name_of(method): options}, rng))[1]


def _each_method(
    population: Population, methods: Sequence[Method], k: int, options: Mapping, rng: Seed = 0
) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each method's name and neighbours. The paper's two share their Kendall matrix."""
    rankings, n = population.rankings, len(population.rankings)
    if whole("k", k, 1) >= n:
        raise ValueError(f"k must be an integer in [1, {n - 1}], got {k}")
    shared_kendall = cache(kendall_block) if len(blocks(n, n)) == 1 else kendall_block
    for name, method in named(methods).items():
        if method in ("floor", "random"):
            yield name, _yardstick(population, name, k, rng)
            continue
        settings: dict[str, Any] = {"rng": rng, "shrink": method == "latent"}
        if method == "oracle":
            settings["positions"] = population.agents
        settings |= options.get(name, options.get(method, {}))
        model = fit(rankings, method, **settings)
        if isinstance(model.metric, KendallMetric | AnchorMetric) and not settings["shrink"]:
            model.metric.kendall = shared_kendall
        yield name, model.neighbor_rows(k)


def _yardstick(population: Population, name: str, k: int, rng: Seed) -> np.ndarray:
    """Return the best neighbours that rankings allow, or random ones."""
    n = len(population.rankings)
    if name == "floor":
        distances = posterior_distances(population)
    else:  # a stream of its own, because the same seed may have drawn the positions
        distances = generator(rng).spawn(1)[0].random((n, n))
    everyone = Query(population.rankings, np.arange(n))
    return nearest(lambda query: distances[query.rows], everyone, n, k)[0]


def neighbor_errors(population: Population, neighbors: np.ndarray) -> np.ndarray:
    """Return the true distance from each agent to each of its `neighbors`; NaN for none."""
    gaps = population.agents[neighbors] - population.agents[:, None]
    return np.where(neighbors >= 0, np.linalg.norm(gaps, axis=2), np.nan)


def vote_errors(
    population: Population, neighbors: np.ndarray, ks: Sequence[int], *, rng: Seed = 0
) -> np.ndarray:
    """Return, for each k and agent, the mean error of the first k neighbours' vote on P(a ≻ b).

    The mean is over 200 random pairs of items. Where no neighbour ranked both, the vote is ½. The
    errors are NaN if the population's true probabilities are unknown.
    """
    votes, truth = _poll(population, rng)
    return np.array([_misses(votes, neighbors[:, :k], truth) for k in ks])


def _poll(population: Population, rng: Seed) -> tuple[np.ndarray, np.ndarray]:
    """Return everyone's ballots on random pairs of items, and their true probabilities."""
    rng, m = generator(rng), whole("m", len(population.items), 2)
    a = rng.integers(m, size=_PAIRS)
    b = (a + rng.integers(1, m, size=_PAIRS)) % m
    return ballots(population.rankings, a, b), population.probabilities(a, b)


def _misses(answers: np.ndarray, neighbors: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Return how far the mean of the neighbours' `answers` is from each agent's `truth`."""
    found = neighbors >= 0
    starts = offsets(found.sum(axis=1))
    asked = csr_array((np.ones(found.sum()), neighbors[found], starts), (len(truth), len(truth)))
    total, given = asked @ np.nan_to_num(answers), np.isfinite(answers)
    count = found.sum(axis=1, keepdims=True) if given.all() else asked @ given
    return abs(np.where(count, total / np.maximum(count, 1), 0.5) - truth).mean(axis=1)


def neighbor_trial(
    *,
    methods: Sequence[Method] = ("kt", "anchor", "cosine", "oracle"),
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
        method, k, neighbor_error (the mean true distance to the k neighbours), vote_error (see
        `vote_errors`), vote_bias (the error that remains if the neighbours report their true
        probabilities) and coin_error (that of always answering ½). The last three are NaN if the
        population's true probabilities are unknown.
    """
    population, rows = make(**world, rng=rng), []
    votes, truth = _poll(population, rng=0)
    most = max(whole("each of ks", k, 1) for k in ks)
    for name, neighbors in _each_method(population, methods, most, options or {}, rng):
        errors = neighbor_errors(population, neighbors)
        for k in ks:
            row = {"method": name, "k": k, "neighbor_error": np.nanmean(errors[:, :k])}
            row["vote_error"] = _misses(votes, neighbors[:, :k], truth).mean()
            row["vote_bias"] = _misses(truth, neighbors[:, :k], truth).mean()
            rows.append(row)
    return pd.DataFrame(rows).assign(coin_error=abs(truth - 0.5).mean())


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


def simulated_drift(population: Population, methods: Sequence[Method], k: int) -> pd.DataFrame:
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
