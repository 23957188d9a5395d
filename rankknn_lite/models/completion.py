"""From neighbours to preferences: shrunk Borda, the pairwise vote and Multi-Rank."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import numpy as np

from rankknn_lite._kernels.tally import by_item
from rankknn_lite._kernels.votes import add_duels, add_standings
from rankknn_lite._support.blocks import spans
from rankknn_lite._support.threads import threaded
from rankknn_lite.rankings import PSEUDO_VOTES, Rankings

_STEP = 1e-12  # keeps a strict preference strict where two scores are equal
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
    for_a = score_a * (1 - score_b)
    for_b = score_b * (1 - score_a)
    prior = for_a / (for_a + for_b)
    cast = np.isfinite(votes).sum(axis=0)
    return (np.nansum(votes, axis=0) + PSEUDO_VOTES * prior) / (cast + PSEUDO_VOTES)


def copeland(own: Rankings, voters: Rankings, k: int) -> np.ndarray:
    """Return each item's share of duels won; a drawn duel counts ½.

    The first `k` voters who ranked both items decide a duel, unless the agent's `own` ranking does.
    """
    m = len(own.items)
    rows = voters.indptr, voters.indices, voters.levels
    rankers = by_item(*rows, m)
    stated = own.dense(own.levels)[0]
    wins = np.zeros(m)

    def duel(items: slice) -> None:
        add_duels(rows, rankers, stated, k, items.start, wins[items])

    threaded(duel, spans(m, _TASK_STEPS / (m + voters.size)), "counting duels")
    return 0.5 + wins / (2 * max(m - 1, 1))


def respect_own_order(scores: np.ndarray, own: Rankings) -> None:
    """Change each agent's scores for the items it ranked until they are in its own order.

    Of all ways to do so, this one lets the fewest of them pass any item that it did not rank.
    """
    rows = own.rows
    predicted = scores[rows, own.indices]
    chain = np.lexsort((-predicted, own.levels, rows))  # the predictions decide within a tie
    values = predicted[chain].tolist()
    fitted = []
    for start, stop in pairwise(own.indptr.tolist()):
        fitted += _falling(values[start:stop])
    place = np.arange(own.size) - own.indptr[rows]
    scores[rows, own.indices[chain]] = np.array(fitted) - _STEP * place


def _falling(values: list[float]) -> list[float]:
    """Return a falling sequence with the least absolute change: isotonic regression in L1."""
    heap: list[float] = []
    best_last = []  # for each prefix, a best value for its last place
    for value in values:
        heapq.heappush(heap, value)
        if heap[0] < value:
            heapq.heapreplace(heap, value)
        best_last.append(heap[0])
    return list(accumulate(reversed(best_last), max))[::-1]
