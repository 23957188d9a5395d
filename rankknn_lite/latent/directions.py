"""The main directions in which agents differ."""

from typing import Any

import numpy as np

from rankknn_lite.rankings import Rankings, popularity

_FIRST_SPREAD = 0.5  # of the starting points along the first direction, as in the paper's model
_NUDGE = 0.01  # without it, a group that the main directions miss would stay at one point
_SPARE = 6  # directions beyond those wanted, which speed up the convergence of the last ones
_ITERATIONS = 6  # enough for directions that stand clear of the noise
_ROUNDING = 1e-9  # a strength this far below the first is rounding error
_MOST_PATTERNS = 12  # further ones change neighbours little, and cost time


def starting_points(rankings: Rankings, rank: int) -> tuple[np.ndarray, np.ndarray]:
    """Place agents and items along the main directions of the item-centred ranks."""
    residuals = rankings.sparse(rankings.standings - popularity(rankings)[rankings.indices])
    items = leading(residuals, rank)
    agents = residuals @ items
    strengths = np.linalg.norm(agents, axis=0)
    scale = _FIRST_SPREAD / max(strengths[0], _ROUNDING)
    agents *= np.sqrt(len(agents)) * scale
    items *= strengths * np.sqrt(len(items)) * scale
    nudge = np.random.default_rng(0).normal(0, _NUDGE, (rank, len(items))).T
    return agents, items + nudge


def leading(matrix: Any, rank: int) -> np.ndarray:
    """Return the first right singular vectors, padded with zeros to `rank` columns."""
    basis = np.random.default_rng(0).normal(size=(matrix.shape[1], rank + _SPARE))
    for _ in range(_ITERATIONS):  # subspace iteration, which no degenerate input can upset
        basis, _ = np.linalg.qr(matrix.T @ (matrix @ basis))
    _, strengths, turn = np.linalg.svd(matrix @ basis, full_matrices=False)
    real = strengths > _ROUNDING * strengths[0]
    directions = (basis @ turn.T * real)[:, :rank]
    # LAPACK's choice of signs depends on the CPU.
    directions *= np.sign(np.cos(np.arange(len(directions))) @ directions)
    return np.pad(directions, [(0, 0), (0, rank - directions.shape[1])])


def patterns(matrix: Any, row_squares: np.ndarray, column_squares: np.ndarray) -> np.ndarray:
    """Return the directions of `matrix` that are stronger than chance, each scaled by its excess.

    With random signs, a table's largest singular value is about the length of its longest row plus
    that of its longest column (Bandeira and van Handel, 2016). The last two arguments are the
    squares of all such lengths.
    """
    by_chance = np.sqrt(row_squares.max(initial=0)) + np.sqrt(column_squares.max(initial=0))
    directions = leading(matrix, _MOST_PATTERNS)
    strengths = np.linalg.norm(matrix @ directions, axis=0)
    strong = strengths > by_chance + _ROUNDING
    return directions[:, strong] * np.sqrt(1 - (by_chance / strengths[strong]) ** 2)
