"""Distance matrices between all agents."""

from collections.abc import Callable
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from rankknn_lite import _kernels
from rankknn_lite._support import blocks
from rankknn_lite._support.checks import fits_in_memory
from rankknn_lite.rankings import Rankings, require_rankings

_IN_BLOCKS = "fit(rankings, method=...).neighbors(k) works in blocks, and anchors=512 makes it fast"


def kendall_block(a: Rankings, b: Rankings) -> tuple[np.ndarray, np.ndarray]:
    """Return NK and the number of shared items for each agent of `a` against each of `b`.

    If `a` is `b`, this takes half the time.
    """
    return _kernels.kendall.kendall_block(a, b)


def kendall_pairs(a: Rankings, b: Rankings, partners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return NK and the number of shared items for agent i of `a` and ``partners[i]`` of `b`.

    A partner of -1 is nobody, and shares no items.
    """
    return _kernels.kendall.kendall_pairs(a, b, partners)


def kendall_distances(rankings: Rankings) -> np.ndarray:
    """Compute the normalised Kendall distance NK between all agents.

    NK is the share of discordant pairs among the items that both agents ranked. A pair tied in
    either ranking counts ½, which is our extension of the paper's definition.

    Returns
    -------
    numpy.ndarray
        Shape (n, n), in the order of ``rankings.agents``, with a zero diagonal. NaN where two
        agents share fewer than two items.

    Examples
    --------
    >>> kendall_distances(Rankings.from_orders({"u": list("abcd"), "v": list("bcda")}))
    array([[0. , 0.5],
           [0.5, 0. ]])
    """
    require_rankings(rankings)
    n = len(rankings)
    fits_in_memory(f"Kendall distances of {n:,} x {n:,} agents", 12 * n * n, _IN_BLOCKS)
    distances, _ = kendall_block(rankings, rankings)
    np.fill_diagonal(distances, 0)
    return distances


def anchor_distances(features: Any) -> np.ndarray:
    """Compute the anchor distance D of the paper's Algorithm 2 between all agents.

    D(i, j) is the mean of ``|F[i, t] - F[j, t]|`` over the anchors t, other than i and j, for which
    both entries are defined. It is computed in single precision, to about 1e-7.

    Parameters
    ----------
    features : array_like
        The square matrix F from `kendall_distances`.

    Returns
    -------
    numpy.ndarray
        Shape (n, n), with a zero diagonal. NaN where two agents have no anchor in common.
    """
    features = np.asarray(features)
    if features.ndim != 2 or len(features) != features.shape[1] or features.dtype.kind not in "iuf":
        raise ValueError(f"features must be a square matrix of numbers, got shape {features.shape}")
    n = len(features)
    fits_in_memory(f"anchor distances of {n:,} x {n:,} agents", 17 * n * n, _IN_BLOCKS)
    if np.isinf(features).any():
        raise ValueError("features must be finite, or NaN where undefined")
    everyone = mutual_profiles(n, lambda rows, columns: (features[rows, columns], np.ones(1)))
    # The diagonal never counts, so whatever it holds, it need not make the weights differ.
    np.fill_diagonal(everyone.values, 0)
    np.fill_diagonal(everyone.weights, 1)
    distances = _kernels.anchor.anchor_block(everyone, everyone)
    np.fill_diagonal(distances, 0)
    return distances


def mutual_profiles(
    n: int, features: Callable[[slice, slice], tuple], symmetric: bool = False
) -> "_kernels.anchor.Profiles":
    """Gather the profiles of `n` agents who are all each other's anchors.

    `features` returns a block of the matrix F, and its weights. If F is `symmetric`, it is asked
    for one triangle of blocks only.
    """
    profiles = _kernels.anchor.Profiles.blank(np.arange(n), n)
    # Small blocks reuse the same memory, where large ones would spend their time in page faults.
    parts = blocks.spans(n, (blocks.BLOCK_CELLS / 8) ** 0.5 if symmetric else n)
    for rows, columns in combinations_with_replacement(parts, 2):
        values, weights = features(rows, columns)
        profiles.put(rows.start, columns.start, values, weights)
        if rows != columns:
            profiles.put(columns.start, rows.start, values.T, weights.T)
    return profiles
