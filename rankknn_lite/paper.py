"""The paper in plain NumPy: the Kendall distance, Algorithms 1 and 2, and the vote.

`ranks` is an array with a row for each agent and a column for each item, as `Rankings.to_matrix`
gives: 1 is best, and NaN is unobserved. This module is for reading and for small examples. The
rest of the library finds the same answers faster, and the tests hold it to them.
"""

import numpy as np


def kendall(a: np.ndarray, b: np.ndarray) -> float:
    """Return NK: the share of pairs, among the items that both ranked, that two agents flip.

    A tied pair counts ½ (ours). With fewer than two shared items, the result is NaN.
    """
    a = np.asarray(a, float)
    b = np.asarray(b, float)
    shared = ~np.isnan(a) & ~np.isnan(b)
    if shared.sum() < 2:
        return np.nan
    a = a[shared]
    b = b[shared]
    first, second = np.triu_indices(len(a), 1)  # every pair of items, once
    agreement = np.sign(a[first] - a[second]) * np.sign(b[first] - b[second])  # +1, -1 or 0
    return float(np.mean((1 - agreement) / 2))


def nearest(distances: np.ndarray, i: int, k: int) -> np.ndarray:
    """Return the `k` agents other than `i` with the least distances, nearest first."""
    order = np.argsort(np.round(distances, 12), kind="stable")  # so that equal distances tie
    return order[(order != i) & ~np.isnan(distances[order])][:k]


def kt_knn(ranks: np.ndarray, i: int, k: int) -> np.ndarray:
    """Algorithm 1, KT-kNN: return the `k` agents whose rankings are closest to agent i's."""
    distances = np.array([kendall(ranks[i], other) for other in ranks])
    return nearest(distances, i, k)


def anchor_distance(features: np.ndarray, i: int, j: int) -> float:
    """Return D(i, j): by how much two agents differ in their distances to third agents."""
    gaps = np.abs(features[i] - features[j])
    gaps[[i, j]] = np.nan  # neither is an anchor for this pair
    return np.nan if np.isnan(gaps).all() else float(np.nanmean(gaps))


def anchor_knn(ranks: np.ndarray, i: int, k: int) -> np.ndarray:
    """Algorithm 2, Anchor-kNN: return the `k` agents who relate to the others as agent i does."""
    features = np.array([[kendall(agent, anchor) for anchor in ranks] for agent in ranks])
    distances = np.array([anchor_distance(features, i, j) for j in range(len(ranks))])
    return nearest(distances, i, k)


def vote(ranks: np.ndarray, neighbors: np.ndarray, a: int, b: int) -> float:
    """Estimate P(a ≻ b): of the `neighbors` who ranked both items, the share who put `a` first.

    A tie counts ½. If none of them ranked both, the estimate is ½.
    """
    ballots = (1 + np.sign(ranks[neighbors, b] - ranks[neighbors, a])) / 2  # 1, 0, ½ or NaN
    return 0.5 if np.isnan(ballots).all() else float(np.nanmean(ballots))
