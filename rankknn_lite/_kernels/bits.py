"""Kendall kernel for few items: one bit per pair of items.

For the pairs (ab, ac, bc), the order a > b > c has signs 111, and c > a > b has signs 100. Their
XOR, 011, has two bits set: two discordant pairs. A second word marks the pairs that an agent tied
or did not rank, and those do not count.
"""

import numpy as np

from rankknn_lite._kernels.runtime import aligned, kernel, popcount, unsigned

_WORDS = 8  # per pass over the totals, which would otherwise take longer than the counting


def prepare(indptr: np.ndarray, indices: np.ndarray, levels: np.ndarray, m: int) -> tuple:
    """Pack the rows into words x agents arrays, so that loops over agents vectorise."""
    n, pairs = len(indptr) - 1, m * (m - 1) // 2
    signs, undecided = aligned((2, -(-pairs // (64 * _WORDS)) * _WORDS, n), np.uint64)
    ranked = np.zeros((-(-m // 64), n), np.uint64)
    all_decided = levels.sum() == n * pairs  # as in complete rankings without ties
    packed = signs, undecided, ranked, all_decided, pairs
    _pack(indptr, indices, levels, np.full((m, n), -1, np.int32), packed)
    return packed


@kernel
def _pack(
    indptr: np.ndarray, indices: np.ndarray, levels: np.ndarray, level_of: np.ndarray, packed: tuple
) -> None:
    signs, undecided, ranked, all_decided, _ = packed
    m, n = level_of.shape
    for agent in range(n):
        for entry in range(indptr[agent], indptr[agent + 1]):
            item = indices[entry]
            level_of[item, agent] = levels[entry]
            ranked[item >> 6, agent] |= np.uint64(1) << np.uint64(item & 63)
    pair = 0
    for first in range(m):
        for second in range(first):
            word, bit = pair >> 6, np.uint64(1) << np.uint64(pair & 63)
            for agent in range(n):
                x, y = level_of[first, agent], level_of[second, agent]
                signs[word, agent] |= bit * (x < y)
                if not all_decided:
                    undecided[word, agent] |= bit * ((x == y) | ((x | y) < 0))
            pair += 1


@kernel
def compare(a: tuple, b: tuple, balance: np.ndarray, overlap: np.ndarray) -> None:
    """Fill in concordant minus discordant pairs, and shared items, for two tiles of agents."""
    a_signs, a_undecided, a_ranked, a_all_decided, pairs = a
    b_signs, b_undecided, b_ranked, b_all_decided, _ = b
    height, width = balance.shape
    balance[:] = pairs
    for first in range(0, len(a_signs), _WORDS):
        for i in range(height):
            for j in range(width):
                lost = 0
                for offset in range(_WORDS):
                    word = unsigned(first + offset)
                    differ = a_signs[word, i] ^ b_signs[word, j]
                    if a_all_decided & b_all_decided:
                        lost += 2 * popcount(differ)
                    else:
                        undecided = a_undecided[word, i] | b_undecided[word, j]
                        lost += popcount(undecided) + 2 * popcount(differ & ~undecided)
                balance[i, j] -= lost
    for word in range(len(a_ranked)):
        for i in range(height):
            for j in range(width):
                overlap[i, j] += popcount(a_ranked[word, i] & b_ranked[word, j])
