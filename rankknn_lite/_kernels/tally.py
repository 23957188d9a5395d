"""Kendall kernel for ratings on few levels: tally shared items level by level.

Take A's items one level at a time, best first, and count where B put them. Say B gave A's
five-star items {5, 3} stars, and gives A's next item 4. Of its two pairs with the earlier items,
one is concordant (the 5) and one discordant (the 3). Only the counts per level matter, and an
index from items to their raters finds them without touching items that the two do not share.
"""

import numpy as np

from rankknn_lite._kernels.runtime import kernel


@kernel
def by_item(indptr: np.ndarray, indices: np.ndarray, levels: np.ndarray, m: int) -> tuple:
    """Sort the entries by item. Return where each item starts, and each entry's agent and level."""
    starts = np.zeros(m + 1, np.int64)
    for item in indices:
        starts[item + 1] += 1
    starts = np.cumsum(starts)
    free = starts.copy()
    rankers = np.empty((len(indices), 2), np.uint32)
    for agent in range(len(indptr) - 1):
        for entry in range(indptr[agent], indptr[agent + 1]):
            slot = free[indices[entry]]
            rankers[slot, 0] = agent
            rankers[slot, 1] = levels[entry]
            free[indices[entry]] += 1
    return starts, rankers


def prepare(indptr: np.ndarray, indices: np.ndarray, levels: np.ndarray, m: int) -> tuple:
    """List, for each item, the cells of a levels x agents table that its ratings fall in."""
    starts, rankers = by_item(indptr, indices, levels, m)
    cells = rankers[:, 1] * np.uint32(len(indptr) - 1) + rankers[:, 0]
    depth = int(levels.max(initial=-1)) + 1
    return indptr, indices, levels, starts, cells, depth


@kernel
def compare(a: tuple, b: tuple, balance: np.ndarray, overlap: np.ndarray) -> None:
    """Fill in concordant minus discordant pairs, and shared items, for two tiles of agents."""
    indptr, indices, levels = a[:3]
    starts, cells, depth = b[3:]
    n = balance.shape[1]
    flat = np.zeros(depth * n, np.int32)
    current = flat.reshape(depth, n)
    earlier = np.empty((depth, n), np.int32)
    better = np.empty(n, np.int32)
    for i in range(balance.shape[0]):
        total = balance[i]
        shared = overlap[i]
        earlier[:] = 0
        for entry in range(indptr[i], indptr[i + 1]):
            for cell in cells[starts[indices[entry]] : starts[indices[entry] + 1]]:
                flat[cell] += 1
            if entry + 1 < indptr[i + 1] and levels[entry + 1] == levels[entry]:
                continue
            better[:] = 0
            for level in range(depth):
                new = current[level]
                old = earlier[level]
                for j in range(n):
                    worse = shared[j] - better[j] - old[j]
                    total[j] += new[j] * (better[j] - worse)
                    better[j] += old[j]
            for level in range(depth):
                new = current[level]
                old = earlier[level]
                for j in range(n):
                    old[j] += new[j]
                    shared[j] += new[j]
                    new[j] = 0
