"""Kendall kernel for long rankings: walk one order and count inversions in the other.

Agent A ranks a > b > c, at positions 0, 1, 2. Agent B ranks c > a > b, so walking B's order visits
positions 2, 0, 1. At each step the earlier visits below the current position are concordant pairs
and those above are discordant: (0, 0), (0, 1), (1, 1). The balance is 1 - 2 = -1.

The walk goes in strides of 32 steps. Pairs inside a stride are compared outright, in a few vector
instructions. Visits from earlier strides are bits in 64-bit words, with a running total per word,
so counting those below a position is one look-up and one popcount.
"""

import numpy as np

from rankknn_lite._kernels.runtime import inline, kernel, popcount, unsigned
from rankknn_lite._kernels.tally import by_item

_STRIDE = 32


def prepare(indptr: np.ndarray, indices: np.ndarray, levels: np.ndarray, m: int) -> tuple:
    """Return the rows and, if they are sparse and strict, each item's list of rankers."""
    rows, lengths = (indptr, indices, levels, m), np.diff(indptr)
    strict = (levels[indptr[1:][lengths > 0] - 1] + 1).sum() == len(indices)
    return rows, by_item(*rows) if strict and 5 * len(indices) < m * len(lengths) else None


@inline
def _word(position: int) -> int:
    return unsigned(position) >> unsigned(6)


@inline
def _bit(position: int) -> int:
    return unsigned(1) << unsigned(position & 63)


@inline
def _below(words: np.ndarray, totals: np.ndarray, position: int) -> int:
    word = _word(position)
    return totals[word] + popcount(words[word] & (_bit(position) - unsigned(1)))


@inline
def _visit(words: np.ndarray, totals: np.ndarray, path: np.ndarray, start: int, stop: int) -> None:
    for step in range(unsigned(start), unsigned(stop)):
        words[_word(path[step])] |= _bit(path[step])
    running = 0
    for word in range(len(words)):
        totals[word] = running
        running += popcount(words[word])


@kernel
def _shared(
    position_of: np.ndarray, items: np.ndarray, first: int, last: int, path: np.ndarray
) -> int:
    """Write A's positions of the shared items into `path`, in B's order, and count them."""
    steps = 0
    for entry in range(unsigned(first), unsigned(last)):
        # Always write, and advance only for a shared item: no branch to mispredict.
        position = position_of[np.uint32(items[entry])]
        path[unsigned(steps)] = position
        steps += position >= 0
    return steps


@kernel
def _strict(path: np.ndarray, steps: int, words: np.ndarray, totals: np.ndarray) -> int:
    """Return the balance of a walk without ties."""
    path[steps : steps + _STRIDE] = -1  # below everything, so padding is never concordant
    concordant = 0
    for start in range(0, steps, _STRIDE):
        if start:
            _visit(words, totals, path, start - _STRIDE, start)
            for step in range(unsigned(start), unsigned(min(start + _STRIDE, steps))):
                concordant += _below(words, totals, path[step])
        inside = np.int32(0)
        for later in range(_STRIDE):
            position = path[unsigned(start + later)]
            for k in range(_STRIDE):
                inside = np.int32(inside + ((path[unsigned(start + k)] < position) & (k < later)))
        concordant += int(inside)
    return 2 * concordant - steps * (steps - 1) // 2


@kernel
def _tied(walk: np.ndarray, steps: int, words: np.ndarray, totals: np.ndarray) -> int:
    """Return the balance of a walk with ties. Strides end only where B's level changes."""
    path, low, high, level = walk[0], walk[1], walk[2], walk[3]
    balance = previous = start = 0
    while start < steps:
        stop = min(start + _STRIDE, steps)
        while start < stop < steps and level[stop - 1] == level[stop]:
            stop -= 1
        if stop == start:  # one long tie, with no pair inside it to count
            while stop < steps and level[stop] == level[start]:
                stop += 1
        if start:
            _visit(words, totals, path, previous, start)
            for step in range(unsigned(start), unsigned(stop)):
                above = start - _below(words, totals, high[step])
                balance += _below(words, totals, low[step]) - above
        if level[start] != level[stop - 1]:
            for later in range(start, stop):
                inside = np.int32(0)
                for k in range(_STRIDE):
                    step = unsigned(start + k)
                    sign = np.int32(low[step] < low[later]) - np.int32(low[step] > low[later])
                    earlier = (level[step] < level[later]) & (start + k < later)
                    inside = np.int32(inside + sign * earlier)
                balance += int(inside)
        previous, start = start, stop
    return balance


def compare(a: tuple, b: tuple, balance: np.ndarray, overlap: np.ndarray) -> None:
    """Fill in concordant minus discordant pairs, and shared items, for two tiles of agents."""
    height, width = balance.shape
    partners = np.tile(np.arange(width), (height, 1))
    if a is b:
        partners[np.tril_indices(height, -1)] = -1
    (a_rows, a_index), (b_rows, b_index) = a, b
    if a_index and b_index:
        _compare_by_item(a_rows, b_rows, b_index, partners, balance, overlap)
    else:
        compare_with(a_rows, b_rows, partners, balance, overlap)
    if a is b:
        balance += np.triu(balance, 1).T
        overlap += np.triu(overlap, 1).T


@kernel
def _compare_by_item(
    a: tuple, b: tuple, index: tuple, partners: np.ndarray, balance: np.ndarray, overlap: np.ndarray
) -> None:
    """Lay one agent's paths through all of `b` at once, from each item's list of rankers.

    That touches only shared items, which pays when most of a ranking is not shared.
    """
    a_indptr, a_indices, b_indptr = a[0], a[1], b[0]
    starts, rankers = index
    longest = np.diff(b_indptr).max()
    paths = np.empty((len(b_indptr) - 1, longest + _STRIDE), np.int32)
    words, totals = np.empty(longest // 64 + 1, np.uint64), np.empty(longest // 64 + 1, np.int32)
    for i in range(len(a_indptr) - 1):
        steps = np.zeros(len(paths), np.uint32)
        for item in a_indices[a_indptr[i] : a_indptr[i + 1]]:
            for slot in range(unsigned(starts[item]), unsigned(starts[item + 1])):
                ranker = rankers[slot, 0]
                paths[ranker, steps[ranker]] = rankers[slot, 1]
                steps[ranker] += 1
        for j in range(len(paths)):
            if partners[i, j] >= 0:
                words[:] = 0
                overlap[i, j] = steps[j]
                balance[i, j] = _strict(paths[j], overlap[i, j], words, totals)


@kernel
def compare_with(
    a: tuple, b: tuple, partners: np.ndarray, balance: np.ndarray, overlap: np.ndarray
) -> None:
    """Do as `compare` for agent i of `a` against the agents ``partners[i]`` of `b`; -1 is none."""
    a_indptr, a_indices, a_levels, m = a
    b_indptr, b_indices, b_levels, _ = b
    position_of = np.full(m, -1, np.int32)
    for i in range(len(a_indptr) - 1):
        own = slice(a_indptr[i], a_indptr[i + 1])
        items, levels = a_indices[own], a_levels[own]
        if len(items) == 0:
            continue
        level_starts = np.full(levels[-1] + 2, len(items), np.int32)
        for position in range(len(items) - 1, -1, -1):
            position_of[unsigned(items[position])] = position
            level_starts[unsigned(levels[position])] = position
        a_strict = levels[-1] == len(levels) - 1
        walk = np.zeros((4, len(items) + _STRIDE), np.int32)
        path = walk[0]
        words = np.empty(len(items) // 64 + 1, np.uint64)
        totals = np.empty(len(words), np.int32)

        for j, partner in enumerate(partners[i]):
            if partner < 0:
                continue
            first, last = b_indptr[partner], b_indptr[partner + 1]
            shared = _shared(position_of, b_indices, first, last, path)
            overlap[i, j] = shared
            words[:] = 0
            if shared < 2:
                continue
            if a_strict and b_levels[last - 1] == last - first - 1:
                balance[i, j] = _strict(path, shared, words, totals)
                continue
            step = 0
            for entry in range(unsigned(first), unsigned(last)):
                walk[3, unsigned(step)] = b_levels[entry]
                step += position_of[unsigned(b_indices[entry])] >= 0
            for step in range(shared):
                level = levels[path[step]]
                walk[1, step], walk[2, step] = level_starts[level], level_starts[level + 1]
            balance[i, j] = _tied(walk, shared, words, totals)
        position_of[items] = -1
