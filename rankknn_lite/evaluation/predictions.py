"""Comparing methods on held-out preferences."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rankknn_lite._support.checks import Seed, generator, one_of, whole, within
from rankknn_lite._support.intervals import split_interval
from rankknn_lite._support.progress import progress
from rankknn_lite.holdout import METRICS, agent_metrics, split
from rankknn_lite.methods import COMPARED, Method, labelled_options, named, options_of
from rankknn_lite.models import Model, fit
from rankknn_lite.rankings import Rankings, require_rankings, vote

BASELINE = "popularity"
_FEWEST_AGENTS = 10  # for a verdict; with fewer, a t interval is not to be trusted
_PAIRS_PER_AGENT = 20  # for calibration; equally many, so that long rankings do not dominate


class NothingToHoldOut(ValueError):
    """The rankings are too short, or too tied, to test predictions on."""


def evaluate(
    rankings: Rankings,
    methods: Sequence[Method] = COMPARED,
    *,
    splits: int = 5,
    test_share: float = 0.3,
    test_agents: int = 2000,
    rng: Seed = 0,
    **options: Any,
) -> pd.DataFrame:
    """Compare methods with the popularity baseline on held-out preferences.

    Each split hides a share of every agent's items. The methods see only the rest, and choose their
    settings on a validation split inside it.

    Parameters
    ----------
    rankings : Rankings
        The data.
    methods : sequence of str or function
        As in `fit`. The baseline is always added.
    splits : int
        How many random splits. An interval needs two, and more make it narrower.
    test_share : float
        The share of each agent's items to hide.
    test_agents : int
        Score at most this many sampled agents per split. All agents are used for training.
    rng : int or numpy.random.Generator
        Source of randomness.
    **options
        Passed to `fit` for the methods that take them, such as ``anchors=512``.

    Returns
    -------
    pandas.DataFrame
        One row per metric and method: see `compare`.
    """
    options |= {"splits": splits, "test_share": test_share, "test_agents": test_agents}
    return compare(held_out_scores(rankings, methods, rng=rng, **options))


def held_out_scores(
    rankings: Rankings,
    methods: Sequence[Method] = COMPARED,
    *,
    splits: int = 5,
    test_share: float = 0.3,
    test_agents: int = 2000,
    rng: Seed = 0,
    **options: Any,
) -> pd.DataFrame:
    """Return the metrics of each split, method and agent. Takes the arguments of `evaluate`."""
    chosen = fit_arguments(rankings, [*named(methods).values(), BASELINE], options)
    tables = []
    parts = train_test_splits(rankings, splits, test_share, test_agents, rng)
    for number, (train, test, seed) in enumerate(progress(parts, "splits", splits)):
        for name, arguments in chosen.items():
            table = agent_metrics(test, fit(train, rng=seed, **arguments).predict(test))
            tables.append(table.reset_index().assign(split=number, method=name))
    scores = pd.concat(tables, ignore_index=True)
    if scores.empty:
        raise NothingToHoldOut("every held-out pair was a tie; raise splits or test_share")
    return scores


def fit_arguments(rankings: Rankings, methods: Sequence[Method], options: dict) -> dict[str, dict]:
    """Return, by name, each method with those of the `options` that it takes."""
    require_rankings(rankings)
    options, chosen = labelled_options(rankings, options), named(methods)
    for key in options:
        one_of("an option", key, sorted({o for m in chosen.values() for o in options_of(m)}))
    return {
        name: {key: options[key] for key in options_of(m) if key in options} | {"method": m}
        for name, m in chosen.items()
    }


def train_test_splits(
    rankings: Rankings, splits: int, test_share: float, test_agents: int, rng: Seed
) -> Iterator[tuple[Rankings, Rankings, int]]:
    """Yield training rankings, the test rankings of the sampled agents, and a seed for `fit`."""
    within("test_share", test_share, 0, 1, "()")
    whole("test_agents", test_agents, 1)
    ordered, rng = rankings.sorted(), generator(rng)
    if not ((ordered.lengths > 2) & (ordered.depths > 1)).any():
        raise NothingToHoldOut("some agent must rank three or more items, not all tied")
    for _ in range(whole("splits", splits, 1)):
        train, test = split(ordered, test_share, rng=rng)
        scored = np.sort(rng.permutation(np.flatnonzero(test.depths > 1))[:test_agents])
        yield train, test.take(scored), int(rng.integers(2**32))


def compare(scores: pd.DataFrame, baseline: str = BASELINE) -> pd.DataFrame:
    """Summarise `held_out_scores` against a baseline, with the intervals of `split_interval`.

    Returns
    -------
    pandas.DataFrame
        metric, method, mean, low, high; the paired gain over the baseline, gain_low, gain_high; the
        number of agents; and a verdict: "better", "worse", "cannot tell" or "baseline".
    """
    methods = scores["method"].unique().tolist()
    one_of("baseline", baseline, methods)
    rows = []
    for metric in METRICS:
        table = scores.pivot(index=["agent", "split"], columns="method", values=metric).dropna()
        agents = len(table.index.unique("agent"))
        for method in methods if agents else []:
            gain, low, high = split_interval(table[method] - table[baseline])
            verdict = "baseline" if method == baseline else "cannot tell"
            if agents >= _FEWEST_AGENTS and (low > 0 or high < 0):
                verdict = "better" if low > 0 else "worse"
            own = split_interval(table[method])
            rows.append((metric, method, *own, gain, low, high, agents, verdict))
    names = "metric method mean low high gain gain_low gain_high agents verdict"
    return pd.DataFrame(rows, columns=names.split())


def verdicts(scores: pd.DataFrame) -> str:
    """Say in words how the methods in `held_out_scores` compare on pairwise accuracy."""
    table = compare(scores).query("metric == 'accuracy'").set_index("method")
    phrases = {"better": "better than", "worse": "worse than", "cannot tell": "cannot be told from"}
    lines = [f"Share of held-out pairs in the right order, over {table['agents'].max():,} agents:"]
    for method, row in table.iterrows():
        line = f"  {method:<10} {row['mean']:.3f}"
        if method != BASELINE:
            gain = f"{row['gain']:+.3f} [{row['gain_low']:+.3f}, {row['gain_high']:+.3f}]"
            line += f"  {gain}  {phrases[row['verdict']]} {BASELINE}"
        lines.append(line.replace(" [+nan, +nan]", ""))
    best = table["mean"].idxmax()
    close = compare(scores, best).query("metric == 'accuracy' and verdict == 'cannot tell'")
    if scores["split"].nunique() == 1:
        lines.append(f"{best} leads, but one split cannot tell skill from luck; use several.")
    elif len(close):
        rivals = ", ".join(close["method"])
        lines.append(f"{best} leads, but the data cannot tell it from {rivals}.")
    else:
        lines.append(f"{best} is ahead of every other method.")
    return "\n".join(lines)


def calibration(model: Model, test: Rankings, *, bins: int = 10, rng: Seed = 0) -> pd.DataFrame:
    """Check `Model.prob` on pairs of held-out items, of which a tie counts ½.

    Returns
    -------
    pandas.DataFrame
        For each bin of probability: predicted and observed means, and the number of pairs.
    """
    rng, rows = generator(rng), np.repeat(np.flatnonzero(test.lengths > 1), _PAIRS_PER_AGENT)
    lengths = test.lengths[rows]
    place = rng.integers(lengths)
    pairs = test.indptr[rows] + np.array([place, (place + rng.integers(1, lengths)) % lengths])
    predicted = model.prob(test.agents[rows], *(test.items[side] for side in test.indices[pairs]))
    table = pd.DataFrame({"predicted": predicted, "observed": vote(*test.levels[pairs])})
    groups = table.groupby(np.minimum(predicted * whole("bins", bins, 1) // 1, bins - 1))
    return groups.mean().assign(pairs=groups.size()).reset_index(drop=True)


def hub_counts(neighbors: pd.DataFrame, agents: pd.Index) -> pd.Series:
    """Count the neighbour lists that each agent appears in, most first."""
    counts = neighbors["neighbor"].value_counts().reindex(agents, fill_value=0)
    return counts.sort_values(ascending=False, kind="stable").rename("lists")


def overlap_summary(rankings: Rankings, *, rng: Seed = 0) -> pd.DataFrame:
    """Give quantiles of items per agent, agents per item, and items shared by sampled pairs."""
    n, rng = len(rankings), generator(rng)
    rows = rng.permutation(n)[:1000]
    ranked = rankings.take(rows).sparse(np.ones(rankings.lengths[rows].sum()))
    counts = {
        "items per agent": rankings.lengths,
        "agents per item": rankings.item_counts,
        "items that two agents share": (ranked @ ranked.T).toarray()[np.triu_indices(len(rows), 1)],
    }
    table = {name: pd.Series(c).quantile([0, 0.1, 0.5, 0.9, 1]) for name, c in counts.items()}
    return pd.DataFrame(table).T.set_axis(["least", "10%", "median", "90%", "most"], axis=1)
