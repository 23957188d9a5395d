"""A test for the Kendall drift that needs no known positions. Ours, not the paper's."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.linalg import svds

from rankknn_lite._support.checks import Seed, generator, whole
from rankknn_lite._support.intervals import split_interval
from rankknn_lite._support.progress import progress
from rankknn_lite.evaluation.predictions import fit_arguments, hub_counts
from rankknn_lite.methods import Method
from rankknn_lite.models import fit
from rankknn_lite.rankings import Rankings

_FEWEST_ITEMS = 12  # per agent; half of fewer can neither find neighbours nor measure extremity
_FEWEST_AGENTS = 20  # the control for ties and gaps alone fits up to 13 numbers
_NEGLIGIBLE = 0.1  # standard deviations; even noiseless rankings drift by about half of this


def drift_test(
    rankings: Rankings,
    methods: Sequence[Method] = ("kt", "anchor"),
    *,
    k: int = 20,
    splits: int = 10,
    max_agents: int = 1500,
    rng: Seed = 0,
    **options: Any,
) -> pd.DataFrame:
    """Test whether a method's neighbours hold more extreme tastes than the agents they serve.

    A random half of the items finds the neighbours, and the other half measures extremity. What
    an agent's share of ties and number of items explain is left out.

    Parameters
    ----------
    rankings : Rankings
        The data. Agents with fewer than 12 items take no part.
    methods : sequence of str or function
        As in `fit`.
    k : int
        Neighbours per agent; at most a fifth of the agents are used.
    splits : int
        How many times the items are halved.
    max_agents : int
        Each split samples at most this many agents.
    rng : int or numpy.random.Generator
        Source of randomness.
    **options
        As in `evaluate`. ``shrink=False`` tests the paper's plain distances.

    Returns
    -------
    pandas.DataFrame
        method; drift, in standard deviations of extremity; its 95% interval, low and high; and a
        verdict: "drift" if the interval lies above 0.1, "no drift" if it lies below, "cannot
        tell", "too few items" or "too few agents".
    """
    chosen, rng, k = fit_arguments(rankings, methods, options), generator(rng), whole("k", k, 1)
    terms: dict[str, dict[int, pd.Series]] = {name: {} for name in chosen}
    halves = _halves(rankings, whole("splits", splits, 2), max_agents, rng)
    for split, (first, second) in enumerate(progress(halves, "splits", splits)):
        habits, seed = _habits(first, second), int(rng.integers(2**32))
        extremity = _unexplained(_extremity(second, rng), habits)
        for name, arguments in chosen.items():
            neighbors = fit(first, rng=seed, **arguments).neighbors(min(k, len(first) // 5))
            lists = hub_counts(neighbors, first.agents).reindex(first.agents)
            # One term per listed agent, not per list, so that a shared neighbour counts once.
            terms[name][split] = _unexplained(lists / lists.mean(), habits) * extremity
    rows = []
    for name, by_split in terms.items():
        drift = low = high = np.nan
        verdict = "too few agents" if len(rankings) < _FEWEST_AGENTS else "too few items"
        if len(by_split) > 1:
            drift, low, high = split_interval(pd.concat(by_split, names=["split", "agent"]))
            verdict = "no drift" if high < _NEGLIGIBLE else "cannot tell"
        rows.append((name, drift, low, high, "drift" if low > _NEGLIGIBLE else verdict))
    return pd.DataFrame(rows, columns=["method", "drift", "low", "high", "verdict"])


def _halves(
    rankings: Rankings, splits: int, max_agents: int, rng: np.random.Generator
) -> Iterator[tuple[Rankings, Rankings]]:
    """Yield two halves of the items, for sampled agents that prefer something in both."""
    ordered, size = rankings.sorted(), whole("max_agents", max_agents, _FEWEST_AGENTS)
    eligible = np.flatnonzero(ordered.lengths >= _FEWEST_ITEMS)
    for _ in range(splits):
        sample = ordered.take(np.sort(rng.permutation(eligible)[:size]))
        in_first = rng.permutation(len(sample.items))[sample.indices] % 2 == 0
        first, second = sample.keep(in_first), sample.keep(~in_first)
        usable = (first.depths > 1) & (second.depths > 1)
        if usable.sum() >= _FEWEST_AGENTS:
            yield first.take(usable), second.take(usable)


def _extremity(rankings: Rankings, rng: np.random.Generator) -> np.ndarray:
    """Return each agent's distance from the centre along the two main directions of taste."""
    standings = pd.Series(rankings.standings)
    tastes = (standings - standings.groupby(rankings.indices).transform("mean")).to_numpy()
    tastes = tastes / np.sqrt(rankings.lengths[rankings.rows])  # long rankings are not extreme
    if np.allclose(tastes, 0):  # everyone agrees
        return np.zeros(len(rankings))
    agents, strengths, _ = svds(rankings.sparse(tastes), 2, v0=rng.normal(size=min(rankings.shape)))
    lengths = np.linalg.norm(agents * strengths, axis=1)
    return lengths / max(lengths.std(), 1e-6)  # two equal camps differ only by rounding


def _habits(*halves: Rankings) -> np.ndarray:
    """Return cubic curves in each agent's share of tied pairs and number of items, as columns."""
    columns = []
    for half in halves:
        pairs = half.lengths * (half.lengths - 1)
        tied = np.bincount(half.rows, half.tie_counts()[1] - 1) / pairs
        columns += [np.vander(tied, 4), np.vander(half.lengths**-0.5, 4)]
    return np.hstack(columns)


def _unexplained(values: Any, habits: np.ndarray) -> Any:
    return values - habits @ np.linalg.lstsq(habits, values)[0]
