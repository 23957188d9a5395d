"""Comparing methods on held-out preferences."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from rankknn_lite._checks import Seed, generator, one_of, whole, within
from rankknn_lite._progress import progress
from rankknn_lite.holdout import METRICS, agent_metrics, sample_pairs, split
from rankknn_lite.models import OPTIONS, Model, fit
from rankknn_lite.rankings import Rankings, require_rankings

METHODS = ("latent", "anchor", "kt", "cosine")
BASELINE = "popularity"
_FEWEST_AGENTS = 10  # for a verdict; with fewer, a t interval is not to be trusted


class NothingToHoldOut(ValueError):
    """The rankings are too short, or too tied, to test predictions on."""


def evaluate(
    rankings: Rankings,
    methods: Sequence[str] = METHODS,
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
    methods : sequence of str
        As in `fit`. The baseline is always added.
    splits : int
        How many random splits.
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
    scores = held_out_scores(
        rankings, methods, splits=splits, test_share=test_share, test_agents=test_agents, rng=rng,
        **options,
    )  # fmt: skip
    return compare(scores)


def held_out_scores(
    rankings: Rankings, methods: Sequence[str] = METHODS, *, splits: int = 5,
    test_share: float = 0.3, test_agents: int = 2000, rng: Seed = 0, **options: Any,
) -> pd.DataFrame:  # fmt: skip
    """Return the metrics of each split, method and agent. Takes the arguments of `evaluate`."""
    require_rankings(rankings)
    methods = [methods] if isinstance(methods, str) else methods
    methods = list(dict.fromkeys([*methods, BASELINE]))
    for method in methods:
        one_of("methods", method, OPTIONS)
    for name in options:
        one_of("an option", name, dict.fromkeys(o for method in methods for o in OPTIONS[method]))
    tables = []
    parts = train_test_splits(rankings, splits, test_share, test_agents, rng)
    for number, (train, test, seed) in enumerate(progress(parts, "splits", splits)):
        for method in methods:
            own = {name: value for name, value in options.items() if name in OPTIONS[method]}
            table = agent_metrics(test, fit(train, method, rng=seed, **own).predict(test))
            tables.append(table.reset_index().assign(split=number, method=method))
    scores = pd.concat(tables, ignore_index=True)
    if scores.empty:
        raise NothingToHoldOut(
            "every held-out pair was a tie; raise splits or test_share, or add data"
        )
    return scores


def train_test_splits(
    rankings: Rankings, splits: int, test_share: float, test_agents: int, rng: Seed
) -> Iterator[tuple[Rankings, Rankings, int]]:
    """Yield training rankings, the test rankings of the sampled agents, and a seed for `fit`."""
    within("test_share", test_share, 0, 1, "()")
    whole("test_agents", test_agents, 1)
    ordered, rng = rankings.sorted(), generator(rng)
    if not ((ordered.lengths > 2) & (ordered.depths > 1)).any():
        raise NothingToHoldOut(
            "to evaluate, some agent must rank three or more items, not all tied"
        )
    original_order = ordered.agents.get_indexer(rankings.agents)
    for _ in range(whole("splits", splits, 1)):
        train, test = split(ordered, test_share, rng=rng)
        scored = np.sort(rng.permutation(np.flatnonzero(test.depths > 1))[:test_agents])
        yield train.take(original_order), test.take(scored), int(rng.integers(2**32))


def compare(scores: pd.DataFrame, baseline: str = BASELINE) -> pd.DataFrame:
    """Summarise `held_out_scores` against a baseline.

    Splits of one data set are not independent, so each agent's results are first averaged over the
    splits, and the 95% t intervals run over agents.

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
        by_agent = scores.groupby(["agent", "method"], sort=False)[metric].mean().unstack().dropna()
        for method in methods if len(by_agent) else []:
            gain, low, high = interval(by_agent[method] - by_agent[baseline])
            verdict = "baseline" if method == baseline else "cannot tell"
            if len(by_agent) >= _FEWEST_AGENTS and (low > 0 or high < 0):
                verdict = "better" if low > 0 else "worse"
            result = *interval(by_agent[method]), gain, low, high, len(by_agent), verdict
            rows.append((metric, method, *result))
    names = "metric method mean low high gain gain_low gain_high agents verdict"
    return pd.DataFrame(rows, columns=names.split())


def verdicts(scores: pd.DataFrame) -> str:
    """Say in words how the methods in `held_out_scores` compare on pairwise accuracy."""
    table = compare(scores).query("metric == 'accuracy'").set_index("method")
    phrases = {"better": "better than", "worse": "worse than", "cannot tell": "cannot be told from"}
    lines = [
        f"Share of held-out pairs in the right order, over {table['agents'].iloc[0]:,} agents:"
    ]
    for method, row in table.iterrows():
        line = f"  {method:<10} {row['mean']:.3f}"
        if method != BASELINE:
            gain = f"{row['gain']:+.3f} [{row['gain_low']:+.3f}, {row['gain_high']:+.3f}]"
            line += f"  {gain}  {phrases[row['verdict']]} {BASELINE}"
        lines.append(line)
    best = table["mean"].idxmax()
    close = compare(scores, best).query("metric == 'accuracy' and verdict == 'cannot tell'")
    if len(close):
        lines.append(
            f"{best} leads, but the data cannot tell it from {', '.join(close['method'])}."
        )
    else:
        lines.append(f"{best} is ahead of every other method.")
    return "\n".join(lines)


def interval(values: Any) -> tuple[float, float, float]:
    """Return a mean and its 95% t interval; NaN ends for a single value."""
    values = np.asarray(values, float)
    mean, count = values.mean(), len(values)
    half = stdtrit(count - 1, 0.975) * values.std(ddof=1) / np.sqrt(count) if count > 1 else np.nan
    return mean, mean - half, mean + half


def calibration(model: Model, test: Rankings, *, bins: int = 10, rng: Seed = 0) -> pd.DataFrame:
    """Check `Model.prob` on pairs of held-out items, of which a tie counts ½.

    Returns
    -------
    pandas.DataFrame
        For each bin of probability: predicted and observed means, and the number of pairs.
    """
    pairs = sample_pairs(test, 20, rng)
    first, second = (test.items[test.indices[entries]] for entries in pairs[:2])
    predicted = model.prob(test.agents[test.rows[pairs.first]], first, second)
    table = pd.DataFrame({"predicted": predicted, "observed": pairs.outcome})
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
