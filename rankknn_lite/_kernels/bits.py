"""Kendall kernel for few items: one bit per pair of items.

For the pairs (ab, ac, bc), the order a > b > c has signs 111, and c > a > b has signs 100. Their
XOR, 011, has two bits set: two discordant pairs. A second word marks the pairs that an agent
ranked and did not tie, and only pairs marked by both agents count.
"""

import numpy as np

from rankknn_lite._kernels.runtime import kernel, popcount


@kernel
def prepare(indptr: np.ndarray, indices: np.ndarray, levels: np.ndarray, m: int) -> tuple:
    """Pack the rows into words x agents arrays, so that loops over agents vectorise."""
    n = len(indptr) - 1
    level_of = np.full((m, n), -1, np.int32)
    ranked = np.zeros((-(-m // 64), n), np.uint64)
    for agent in range(n):
        for entry in range(indptr[agent], indptr[agent + 1]):
            item = indices[entry]
            level_of[item, agent] = levels[entry]
            ranked[item >> 6, agent] |= np.uint64(1) << np.uint64(item & 63)
    signs = np.zeros((-(-m * (m - 1) // 128) + 1, n), np.uint64)
    decided = np.zeros_like(signs)
    pair = 0
    for first in range(m):
        for second in range(first):
            word, bit = pair >> 6, np.uint64(pair & 63)
            for agent in range(n):
                x, y = level_of[first, agent], level_of[second, agent]
                signs[word, agent] |= np.uint64(x < y) << bit
                decided[word, agent] |= np.uint64((x != y) & (x >= 0) & (y >= 0)) << bit
            pair += 1
    used = -(-pair // 64)
    return signs[:used], decided[:used], ranked


@kernel
def compare(a: tuple, b: tuple, balance: np.ndarray, overlap: np.ndarray) -> None:
    """Fill in concordant minus discordant pairs, and shared items, for two tiles of agents."""
    a_signs, a_decided, a_ranked = a
    b_signs, b_decided, b_ranked = b
    for i in range(balance.shape[0]):
        total, shared = balance[i], overlap[i]
        for word in range(len(a_signs)):
            sign, mask = a_signs[word, i], a_decided[word, i]
            signs, masks = b_signs[word], b_decided[word]
            for j in range(len(total)):
                both = mask & masks[j]
                total[j] += popcount(both) - 2 * popcount((sign ^ signs[j]) & both)
        for word in range(len(a_ranked)):
            mask, masks = a_ranked[word, i], b_ranked[word]
            for j in range(len(shared)):
                shared[j] += popcount(mask & masks[j])
