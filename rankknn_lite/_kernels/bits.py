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
    n, pairs, size = len(indptr) - 1, m * (m - 1) // 2, sum((np.arange(m) + 7) // 8)
    signs, undecided = aligned((2, -(-size // (8 * _WORDS)) * _WORDS, n), np.uint64)
    ranked = np.zeros((-(-m // 64), n), np.uint64)
    all_decided = levels.sum() == n * pairs  # as in complete rankings without ties
    packed = signs, undecided, ranked, all_decided, pairs
    level_of = aligned((m + 7, n), np.int16, -1)  # longer rankings never come to this kernel
    _pack((indptr, indices, levels), level_of, np.empty((2, n), np.uint8), packed)
    return packed


@kernel
def _pack(rows: tuple, level_of: np.ndarray, octets: np.ndarray, packed: tuple) -> None:
    (indptr, indices, levels), (signs, undecided, ranked, all_decided, _) = rows, packed
    m, n = len(level_of) - 7, len(indptr) - 1
    for agent in range(n):
        for entry in range(indptr[agent], indptr[agent + 1]):
            item = indices[entry]
            level_of[item, agent] = levels[entry]
            ranked[item >> 6, agent] |= np.uint64(1) << np.uint64(item & 63)
    place = 0
    for item in range(m):
        for start in range(0, item, 8):  # a byte holds an item's pairs with eight earlier ones
            for agent in range(n):
                ahead = unsure = 0
                for bit in range(8):
                    x, y = level_of[unsigned(item), agent], level_of[unsigned(start + bit), agent]
                    ahead |= (x < y) << bit
                    if not all_decided:
                        unsure |= ((x == y) | ((x | y) < 0)) << bit
                octets[0, agent], octets[1, agent] = ahead, unsure
            word, shift = place >> 6, unsigned(place & 63)
            used = unsigned((1 << min(item - start, 8)) - 1)
            for agent in range(n):
                signs[word, agent] |= (octets[0, agent] & used) << shift
                if not all_decided:
                    undecided[word, agent] |= (octets[1, agent] & used) << shift
            place += 8


def compare(a: tuple, b: tuple, balance: np.ndarray, overlap: np.ndarray) -> None:
    """Fill in concordant minus discordant pairs, and shared items, for two tiles of agents."""
    _compare(a, b, balance, overlap, a is b)  # then the caller reads only the upper triangle


@kernel
def _compare(a: tuple, b: tuple, balance: np.ndarray, overlap: np.ndarray, upper: bool) -> None:
    a_signs, a_undecided, a_ranked, a_all_decided, pairs = a
    b_signs, b_undecided, b_ranked, b_all_decided, _ = b
    height, width = balance.shape
    balance[:] = pairs
    for first in range(0, len(a_signs), _WORDS):
        for i in range(height):
            for j in range(unsigned(i & -8 if upper else 0), unsigned(width)):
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
