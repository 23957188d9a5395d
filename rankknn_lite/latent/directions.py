"""The main directions in which agents differ."""

import numpy as np
from scipy.sparse import csr_array

from rankknn_lite.rankings import Rankings, popularity


def starting_points(rankings: Rankings, rank: int) -> tuple[np.ndarray, np.ndarray]:
    """Place agents and items along the main directions of the item-centred ranks."""
    residuals = rankings.sparse(rankings.standings - popularity(rankings)[rankings.indices])
    items = leading(residuals, rank)
    agents = residuals @ items
    strengths = np.linalg.norm(agents, axis=0)
    scale = 1 / (2 * max(strengths[0], 1e-12))  # a spread of ½ along the first direction
    # Without this nudge, a group that the main directions miss would stay at one point.
    nudge = np.random.default_rng(0).normal(0, 0.01, (rank, len(items))).T
    items *= strengths * np.sqrt(len(items)) * scale
    return agents * np.sqrt(len(agents)) * scale, items + nudge


def leading(matrix: csr_array | np.ndarray, rank: int) -> np.ndarray:
    """Return the first right singular vectors, padded with zeros to `rank` columns."""
    basis = np.random.default_rng(0).normal(size=(matrix.shape[1], rank + 6))
    for _ in range(6):  # subspace iteration, which no degenerate input can upset
        basis = np.linalg.qr(matrix.T @ (matrix @ basis))[0]
    _, strengths, turn = np.linalg.svd(matrix @ basis, full_matrices=False)
    directions = (basis @ turn.T * (strengths > 1e-9 * strengths[0]))[:, :rank]
    # LAPACK's choice of signs depends on the CPU.
    directions *= np.sign(np.cos(np.arange(len(directions))) @ directions)
    return np.pad(directions, [(0, 0), (0, rank - directions.shape[1])])
