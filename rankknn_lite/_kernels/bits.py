"""Kendall kernel for few items: one bit per pair of items.

For the pairs (ab, ac, bc), the order a > b > c has signs 111, and c > a > b has signs 100. Their
XOR, 011, has two bits set: two discordant pairs. A second word marks the pairs that an agent tied
or did not rank, and those do not count.
"""

import math

import numpy as np

from rankknn_lite._kernels.runtime import aligned, kernel, popcount, unsigned

_WORDS = 8  # per pass over the totals, which would otherwise take longer than the counting
_BYTE = 8  # bits; a byte holds an item's pairs with this many earlier items
_WORD = 64  # bits
_WIDEST = 8  # words in the widest vector, whose loads are fastest from a multiple of this


def prepare(indptr: np.ndarray, indices: np.ndarray, levels: np.ndarray, m: int) -> tuple:
    """Pack the rows into words x agents arrays, so that loops over agents vectorise."""
    n = len(indptr) - 1
    pairs = m * (m - 1) // 2
    bits = sum(item + -item % _BYTE for item in range(m))  # each item's pairs fill whole bytes
    words = math.ceil(bits / _WORD / _WORDS) * _WORDS
    signs, undecided = aligned((2, words, n), np.uint64)
    ranked = np.zeros((math.ceil(m / _WORD), n), np.uint64)
    all_decided = levels.sum() == n * pairs  # as in complete rankings without ties
    packed = signs, undecided, ranked, all_decided, pairs
    # Rankings too long for 16 bits never come to this kernel.
    level_of = aligned((m + _BYTE, n), np.int16, fill=-1)
    _pack((indptr, indices, levels), level_of, np.empty((2, n), np.uint8), packed)
    return packed


@kernel
def _pack(rows: tuple, level_of: np.ndarray, octets: np.ndarray, packed: tuple) -> None:
    indptr, indices, levels = rows
    signs, undecided, ranked, all_decided, _ = packed
    m = len(level_of) - _BYTE
    n = len(indptr) - 1
    for agent in range(n):
        for entry in range(indptr[agent], indptr[agent + 1]):
            item = indices[entry]
            level_of[item, agent] = levels[entry]
            ranked[item // _WORD, agent] |= unsigned(1) << unsigned(item % _WORD)
    place = 0
    for item in range(m):
        for start in range(0, item, _BYTE):
            for agent in range(n):
                ahead = unsure = 0
                for bit in range(_BYTE):
                    x = level_of[unsigned(item), agent]
                    y = level_of[unsigned(start + bit), agent]
                    ahead |= (x < y) << bit
                    if not all_decided:
                        unsure |= ((x == y) | ((x | y) < 0)) << bit
                octets[0, agent] = ahead
                octets[1, agent] = unsure
            word = place // _WORD
            shift = unsigned(place % _WORD)
            used = unsigned((1 << min(item - start, _BYTE)) - 1)
            for agent in range(n):
                signs[word, agent] |= (octets[0, agent] & used) << shift
                if not all_decided:
                    undecided[word, agent] |= (octets[1, agent] & used) << shift
            place += _BYTE


def compare(a: tuple, b: tuple, balance: np.ndarray, overlap: np.ndarray) -> None:
    """Fill in concordant minus discordant pairs, and shared items, for two tiles of agents."""
    _compare(a, b, balance, overlap, upper=a is b)  # the caller then reads only that triangle


@kernel
def _compare(a: tuple, b: tuple, balance: np.ndarray, overlap: np.ndarray, upper: bool) -> None:
    a_signs, a_undecided, a_ranked, a_all_decided, pairs = a
    b_signs, b_undecided, b_ranked, b_all_decided, _ = b
    height, width = balance.shape
    balance[:] = pairs
    for first in range(0, len(a_signs), _WORDS):
        for i in range(height):
            left = i - i % _WIDEST if upper else 0
            for j in range(unsigned(left), unsigned(width)):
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
