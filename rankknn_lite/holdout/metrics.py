"""Scoring predictions of held-out preferences."""

import numpy as np
import pandas as pd

from rankknn_lite.distances import kendall_pairs
from rankknn_lite.rankings import Rankings

METRICS = ("accuracy", "kendall", "spearman", "ndcg@5", "precision@5")
_TOP = 5  # the places that ndcg@5 and precision@5 look at
_DISCOUNTS = 1 / np.log2(np.arange(_TOP) + 2)  # the usual weights of those places in ndcg


def agent_metrics(truth: Rankings, scores: np.ndarray) -> pd.DataFrame:
    """Score one prediction per entry of `truth`, agent by agent.

    Returns
    -------
    pandas.DataFrame
        The columns `METRICS`, which docs/evaluation.md defines, for each agent that holds a strict
        preference. Tied predictions get the credit of breaking the tie at random.
    """
    rows = truth.rows
    guess = Rankings.from_entries(truth.agents, truth.items, rows, truth.indices, scores)
    true_above, true_tied = truth.tie_counts()
    above, tied = guess.tie_counts()
    source = np.empty(truth.size, np.int64)  # for each entry of the guess, the same in the truth
    source[_by_item(guess)] = _by_item(truth)
    gain = truth.standings[source]

    def per_agent(values: np.ndarray) -> np.ndarray:
        return np.bincount(rows, values, minlength=len(truth))

    pairs = truth.lengths * (truth.lengths - 1) / 2
    distances, _ = kendall_pairs(truth, guess, partners=np.arange(len(truth))[:, None])
    balance = pairs * (1 - 2 * distances[:, 0])  # concordant less discordant pairs
    strict = pairs - per_agent((true_tied - 1) / 2)
    decided = pairs - per_agent((tied - 1) / 2)

    centred_truth = gain - 0.5
    centred_guess = guess.standings - 0.5
    covariance = per_agent(centred_truth * centred_guess)
    spread = np.sqrt(per_agent(centred_truth**2) * per_agent(centred_guess**2))

    gained = per_agent(gain * _exposure(_DISCOUNTS, above, tied))
    ideal = per_agent(truth.standings * _exposure(_DISCOUNTS, true_above, true_tied))
    hits = per_agent((true_above[source] < _TOP) * _exposure(np.ones(_TOP), above, tied))

    with np.errstate(invalid="ignore", divide="ignore"):
        columns = {
            "accuracy": 0.5 + balance / strict / 2,
            "kendall": np.where(decided > 0, balance / np.sqrt(strict * decided), 0),
            "spearman": np.where(decided > 0, covariance / spread, 0),
            "ndcg@5": gained / ideal,
            "precision@5": np.where(truth.lengths > _TOP, hits / _TOP, np.nan),
        }
    table = pd.DataFrame(columns, index=truth.agents.rename("agent"))
    return table[strict > 0]


def _by_item(rankings: Rankings) -> np.ndarray:
    """Return the permutation that sorts each agent's entries by item."""
    return np.argsort(rankings.rows * np.int64(len(rankings.items)) + rankings.indices)


def _exposure(weights: np.ndarray, above: np.ndarray, tied: np.ndarray) -> np.ndarray:
    """Average the `weights` of the top places over the places that each entry's tie spans."""
    totals = np.concatenate([[0], np.cumsum(weights)])
    return (totals[np.minimum(above + tied, _TOP)] - totals[np.minimum(above, _TOP)]) / tied
