"""From neighbours to preferences: shrunk Borda, the pairwise vote and Multi-Rank."""

from collections.abc import Iterator, Sequence

import numpy as np

from rankknn_lite._kernels.runtime import threaded
from rankknn_lite._kernels.tally import by_item
from rankknn_lite._kernels.votes import add_duels, add_standings
from rankknn_lite._support.blocks import spans
from rankknn_lite.rankings import PSEUDO_VOTES, Rankings

_TASK_STEPS = 1e7  # about ten milliseconds


def borda(
    rankings: Rankings, neighbors: np.ndarray, prior: np.ndarray, ks: Sequence[int]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the first k neighbours' mean normalised ranks, shrunk toward `prior`, for rising k.

    Each result is an agents x items array of scores and one of the numbers of votes behind them.
    """
    totals, votes = np.zeros((2, len(neighbors), len(rankings.items)))
    source = rankings.indptr, rankings.indices, rankings.standings

    def add(task: tuple[slice, slice]) -> None:
        agents, places = task
        add_standings(*source, neighbors[agents, places].copy(), totals[agents], votes[agents])

    for done, k in zip([0, *ks], ks, strict=False):
        step = _TASK_STEPS / (1 + (k - done) * rankings.size / len(rankings))
        threaded(add, [(agents, slice(done, k)) for agents in spans(len(neighbors), step)])
        yield (totals + PSEUDO_VOTES * prior) / (votes + PSEUDO_VOTES), votes


def pairwise_vote(votes: np.ndarray, score_a: np.ndarray, score_b: np.ndarray) -> np.ndarray:
    """Return the share of `ballots` for a, with pseudo-votes at the odds of the Borda scores."""
    for_a, for_b = score_a * (1 - score_b), score_b * (1 - score_a)
    prior = for_a / (for_a + for_b)
    cast = np.isfinite(votes).sum(axis=0)
    return (np.nansum(votes, axis=0) + PSEUDO_VOTES * prior) / (cast + PSEUDO_VOTES)


def copeland(own: Rankings, voters: Rankings, k: int) -> np.ndarray:
    """Return each item's share of duels won; a drawn duel counts ½.

    The first `k` voters who ranked both items decide a duel, unless the agent's `own` ranking does.
    """
    m = len(own.items)
    rows = voters.indptr, voters.indices, voters.levels
    rankers, stated, wins = by_item(*rows, m), own.dense(own.levels)[0], np.zeros(m)

    def duel(items: slice) -> None:
        add_duels(rows, rankers, stated, k, items.start, wins[items])

    threaded(duel, spans(m, _TASK_STEPS / (m + voters.size)), "counting duels")
    return 0.5 + wins / (2 * max(m - 1, 1))


def respect_own_order(scores: np.ndarray, own: Rankings) -> None:
    """Deal each agent's scores for the items it ranked back out to them in its own order."""
    for row in range(len(own)):
        entries = slice(own.indptr[row], own.indptr[row + 1])
        items, levels = own.indices[entries], own.levels[entries]
        predicted = scores[row, items]
        # The tiny step keeps a strict preference strict where two predictions are equal.
        dealt = np.sort(predicted)[::-1] - 1e-12 * levels
        scores[row, items[np.lexsort((-predicted, levels))]] = dealt
