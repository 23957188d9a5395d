"""The main directions in which agents differ: in what they prefer, and in what they rank at all."""

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from rankknn_lite.completion import popularity
from rankknn_lite.rankings import Rankings


def singular_vectors(rankings: Rankings, rank: int) -> tuple[np.ndarray, np.ndarray]:
    """Return starting points for agents and items: the main directions of item-centred ranks."""
    residuals = rankings.sparse(rankings.standings - popularity(rankings)[rankings.indices])
    directions, strengths = _leading(residuals, rank)
    n, m = rankings.shape
    scale = 1 / (2 * max(strengths[0], 1e-12))
    return residuals @ directions * np.sqrt(n) * scale, directions * strengths * np.sqrt(m) * scale


def item_company(rankings: Rankings, rank: int) -> np.ndarray:
    """Give each item `rank` coordinates, alike for items that the same agents rank."""
    damping = 1 / np.sqrt(rankings.item_counts + 5)
    directions = _leading(selections(rankings).multiply(damping).tocsr(), rank)[0]
    return directions * damping[:, None] * np.sqrt(len(rankings))


def selections(rankings: Rankings) -> csr_array:
    """Return a unit vector for each agent that marks the items it ranked."""
    return rankings.sparse(1 / np.sqrt(rankings.lengths[rankings.rows]))


def _leading(matrix: csr_array, rank: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the first right singular vectors and values, padded with zeros to `rank`."""
    m = matrix.shape[1]
    basis = np.random.default_rng(0).normal(size=(m, min(rank + 6, m)))
    with threadpool_limits(1):
        for _ in range(8):  # subspace iteration, which no degenerate input can upset
            basis = np.linalg.qr(matrix.T @ (matrix @ basis))[0]
        _, strengths, turn = np.linalg.svd(matrix @ basis, full_matrices=False)
        directions = (basis @ turn.T)[:, :rank]
    used = directions.shape[1]
    directions *= np.sign(directions[abs(directions).argmax(axis=0), np.arange(used)])
    directions *= strengths[:used] > 1e-9 * strengths[0]  # the rest are rounding noise
    padding = 0, rank - used
    return np.pad(directions, [(0, 0), padding]), np.pad(strengths[:used], padding)
