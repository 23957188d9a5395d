"""Scoring predictions of held-out preferences."""

import numpy as np
import pandas as pd

from rankknn_lite.distances import kendall_pairs
from rankknn_lite.rankings import Rankings

METRICS = ("accuracy", "kendall", "spearman", "ndcg@5", "precision@5")
_TOP = 5


def agent_metrics(truth: Rankings, scores: np.ndarray) -> pd.DataFrame:
    """Score one prediction per entry of `truth`, agent by agent.

    Returns
    -------
    pandas.DataFrame
        The columns `METRICS`, which docs/evaluation.md defines, for each agent that holds a strict
        preference. Tied predictions get the credit of breaking the tie at random.
    """
    n, rows, lengths = len(truth), truth.rows, truth.lengths
    guess = Rankings.from_entries(truth.agents, truth.items, rows, truth.indices, scores)

    def per_agent(values: np.ndarray) -> np.ndarray:
        return np.bincount(rows, values, minlength=n)

    # Line the true values up with the entries of the guess.
    by_item = [np.argsort(rows * np.int64(len(r.items)) + r.indices) for r in (truth, guess)]
    source = np.empty(truth.size, np.int64)
    source[by_item[1]] = by_item[0]
    (true_above, true_tied), (above, tied) = truth.tie_counts(), guess.tie_counts()
    gain = truth.standings[source]

    pairs = lengths * (lengths - 1) / 2
    balance = pairs * (1 - 2 * kendall_pairs(truth, guess, np.arange(n)[:, None])[0][:, 0])
    strict, decided = (pairs - per_agent((sizes - 1) / 2) for sizes in (true_tied, tied))

    def exposure(weights: np.ndarray, start: np.ndarray, size: np.ndarray) -> np.ndarray:
        """Average the weights of the top places over the places that a tie spans."""
        totals = np.concatenate([[0], np.cumsum(weights)])
        return (totals[np.minimum(start + size, _TOP)] - totals[np.minimum(start, _TOP)]) / size

    discounts = 1 / np.log2(np.arange(_TOP) + 2)
    ideal = per_agent(truth.standings * exposure(discounts, true_above, true_tied))
    hits = per_agent((true_above[source] < _TOP) * exposure(np.ones(_TOP), above, tied))
    x, y = gain - 0.5, guess.standings - 0.5
    with np.errstate(invalid="ignore", divide="ignore"):
        columns = [
            0.5 + balance / strict / 2,
            np.where(decided > 0, balance / np.sqrt(strict * decided), 0),
            np.where(decided > 0, per_agent(x * y) / np.sqrt(per_agent(x**2) * per_agent(y**2)), 0),
            per_agent(gain * exposure(discounts, above, tied)) / ideal,
            np.where(lengths > _TOP, hits / _TOP, np.nan),
        ]
    table = pd.DataFrame(dict(zip(METRICS, columns, strict=True)), truth.agents.rename("agent"))
    return table[strict > 0]
