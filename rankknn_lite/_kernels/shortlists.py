"""The one rule that picks neighbours: the least distances, and among equal ones the first rows."""

import numpy as np

from rankknn_lite._kernels.runtime import kernel
from rankknn_lite._support.blocks import cached_blocks
from rankknn_lite._support.threads import threaded


class Shortlists:
    """Each agent's `k` nearest among those offered so far, whatever the order of the offers.

    A list is a heap, whose first entry is its worst. `own` is each agent's row among the fitted
    agents, which it never accepts.
    """

    def __init__(self, own: np.ndarray, k: int) -> None:
        self.k = k
        self._own = own.astype(np.int64)
        self._rows = np.full((len(own), k), -1)
        self._distances = np.full((len(own), k), np.inf)

    @property
    def limits(self) -> np.ndarray:
        """The greatest distance that could still enter each list."""
        return self._distances[:, 0]

    def offer(self, agents: np.ndarray, rows: np.ndarray, distances: np.ndarray) -> None:
        """Offer ``rows[i]`` to the list ``agents[i]``. No pair may be offered twice."""
        offers = agents.astype(np.int64), rows.astype(np.int64), distances.astype(float)
        _offer(offers, self._own, self._rows, self._distances)

    def offer_all(self, first: int, block: np.ndarray) -> None:
        """Offer a table of distances from the agents `first` onward to all fitted agents."""

        def offer_part(part: slice) -> None:
            table = block[part]
            close = np.flatnonzero(table <= cutoffs(table, self.k)[:, None])
            agents, rows = np.divmod(close, table.shape[1])
            self.offer(first + part.start + agents, rows, table[agents, rows])

        threaded(offer_part, cached_blocks(*block.shape))

    def finish(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows and distances, nearest first; -1 and NaN once a list runs out."""

        def sort(part: slice) -> None:
            order = np.lexsort((self._rows[part], self._distances[part]))
            for table in (self._rows, self._distances):
                table[part] = np.take_along_axis(table[part], order, axis=1)

        threaded(sort, cached_blocks(*self._rows.shape))
        self._distances[self._rows < 0] = np.nan
        return self._rows, self._distances


def cutoffs(table: np.ndarray, k: int) -> np.ndarray:
    """Return a number for each row that `k` of its entries and the agent itself do not exceed."""
    if k >= table.shape[1]:
        return np.full(len(table), np.inf)
    table = np.array(table, order="C")
    table.partition(k)  # NaN goes last
    return np.where(np.isnan(table[:, k]), np.inf, table[:, k])


@kernel
def _offer(offers: tuple, own: np.ndarray, rows: np.ndarray, distances: np.ndarray) -> None:
    agents, offered_rows, offered_distances = offers
    k = rows.shape[1]
    for offer, agent in enumerate(agents):
        new = offered_distances[offer], offered_rows[offer]
        worst = distances[agent, 0], rows[agent, 0]
        if offered_rows[offer] == own[agent] or not _before(new, worst):
            continue
        place = 0  # the worst entry leaves, and the new one sinks below all that are worse
        while 2 * place + 1 < k:
            left = 2 * place + 1
            right = min(left + 1, k - 1)
            left_entry = distances[agent, left], rows[agent, left]
            right_entry = distances[agent, right], rows[agent, right]
            child = right if _before(left_entry, right_entry) else left
            worse = distances[agent, child], rows[agent, child]
            if not _before(new, worse):
                break
            distances[agent, place], rows[agent, place] = worse
            place = child
        distances[agent, place], rows[agent, place] = new


@kernel
def _before(entry: tuple, other: tuple) -> bool:
    """Compare two (distance, row); NaN is before nothing, unlike in a comparison of tuples."""
    return (entry[0] < other[0]) | ((entry[0] == other[0]) & (entry[1] < other[1]))
