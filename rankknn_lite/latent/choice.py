"""What agents chose to rank, whatever they then thought of it."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from rankknn_lite.latent.directions import patterns
from rankknn_lite.latent.scores import ranked_table, unit_rows
from rankknn_lite.rankings import Rankings


class Choices:
    """Turns who ranked what into short vectors, which are empty if the gaps look random."""

    def __init__(self, rankings: Rankings) -> None:
        n, m = rankings.shape
        self.shares = rankings.item_counts / rankings.size
        self.directions = np.zeros((m, 0))
        if rankings.size < n * m:
            self.directions = patterns(self._surprises(rankings), *self._squares(rankings))

    def __call__(self, rankings: Rankings) -> np.ndarray:
        """Return a vector for each agent."""
        if not self.directions.size:
            return np.zeros((len(rankings), 0))
        return self._surprises(rankings) @ self.directions

    def _surprises(self, rankings: Rankings) -> LinearOperator:
        """Return the table of ranked items less what each item's fame would predict, over √length.

        It is a sparse table minus an outer product, and is never written out.
        """
        roots = aslinearoperator(np.sqrt(rankings.lengths)[:, None])
        expected = roots @ aslinearoperator(self.shares[None])
        return aslinearoperator(unit_rows(ranked_table(rankings))) - expected

    def _squares(self, rankings: Rankings) -> tuple[np.ndarray, np.ndarray]:
        """Return the squared lengths of the rows and of the columns of `_surprises`."""
        ranked = ranked_table(rankings)
        lengths = rankings.lengths
        rows = (lengths > 0) - 2 * ranked @ self.shares + lengths * (self.shares @ self.shares)
        columns = ranked.T @ (1 / np.maximum(lengths, 1)) - self.shares * rankings.item_counts
        return rows, columns


def groups(rankings: Rankings) -> tuple[np.ndarray, np.ndarray]:
    """Number the agents' and the items' groups, between which no chain of preferences runs."""
    n, m = rankings.shape
    links = rankings.keep((rankings.depths > 1)[rankings.rows])
    # The graph's first n nodes are the agents, and the others are the items.
    indptr = np.pad(links.indptr, (0, m), mode="edge")
    graph = csr_array((np.ones(links.size), links.indices + n, indptr), shape=(n + m, n + m))
    _, labels = connected_components(graph)
    return labels[:n], labels[n:]
