"""From each agent's scores to intervals, verdicts and sentences."""

import pandas as pd

from rankknn_lite._support.checks import one_of
from rankknn_lite._support.intervals import split_interval
from rankknn_lite.holdout import METRICS

BASELINE = "popularity"
CHANCE = "random"
_FEWEST_AGENTS = 10  # for a verdict; with fewer, a t interval is not to be trusted
_COLUMNS = "metric method mean low high gain gain_low gain_high agents verdict"
_PHRASES = {"better": "better than", "worse": "worse than", "cannot tell": "cannot be told from"}


def compare(scores: pd.DataFrame, baseline: str = BASELINE) -> pd.DataFrame:
    """Summarise `held_out_scores` or `neighbor_scores` against a baseline.

    The intervals are those of `split_interval`.

    Returns
    -------
    pandas.DataFrame
        metric, method, mean, low, high; the paired gain over the baseline, gain_low, gain_high; the
        number of agents; and a verdict: "better", "worse", "cannot tell" or "baseline".
    """
    methods = scores["method"].unique().tolist()
    one_of("baseline", baseline, methods)
    metrics = [metric for metric in (*METRICS, "taste") if metric in scores]
    wide = scores.pivot(index=["agent", "split"], columns="method", values=metrics)
    rows = []
    for metric in metrics:
        table = wide[metric].dropna()
        agents = len(table.index.unique("agent"))
        if agents == 0:
            continue
        for method in methods:
            gain, low, high = split_interval(table[method] - table[baseline])
            verdict = "baseline" if method == baseline else _verdict(low, high, agents)
            own = split_interval(table[method])
            rows.append((metric, method, *own, gain, low, high, agents, verdict))
    return pd.DataFrame(rows, columns=_COLUMNS.split())


def _verdict(low: float, high: float, agents: int) -> str:
    if agents >= _FEWEST_AGENTS and low > 0:
        return "better"
    if agents >= _FEWEST_AGENTS and high < 0:
        return "worse"
    return "cannot tell"


def verdicts(scores: pd.DataFrame) -> str:
    """Say in words how the methods compare in `held_out_scores` or in `neighbor_scores`."""
    if "taste" in scores:
        metric = "taste"
        baseline = CHANCE
        heading = "Neighbours. How far they share a person's taste in hidden items, from -1 to 1"
    else:
        metric = "accuracy"
        baseline = BASELINE
        heading = "Predictions. Share of held-out pairs in the right order"
    scores = scores[["agent", "split", "method", metric]]
    table = compare(scores, baseline).set_index("method")

    lines = [f"{heading}, over {table['agents'].max():,} agents:"]
    for method, row in table.iterrows():
        line = f"  {method:<10} {row['mean']:.3f}"
        if method != baseline:
            line += f"  {row['gain']:+.3f}"
            if pd.notna(row["gain_low"]):
                line += f" [{row['gain_low']:+.3f}, {row['gain_high']:+.3f}]"
            line += f"  {_PHRASES[row['verdict']]} {baseline}"
        lines.append(line)

    best = table["mean"].idxmax()
    close = compare(scores, best).query("verdict == 'cannot tell'")
    if scores["split"].nunique() == 1:
        lines.append(f"{best} leads, but one split cannot tell skill from luck; use several.")
    elif len(close):
        rivals = ", ".join(close["method"])
        lines.append(f"{best} leads, but the data cannot tell it from {rivals}.")
    else:
        lines.append(f"{best} is ahead of every other method.")
    return "\n".join(lines)
