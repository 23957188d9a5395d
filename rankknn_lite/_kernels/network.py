"""Kendall kernel for long rankings: count inversions while merge-sorting for many partners at once.

Agent A ranks a > b > c, and agent B ranks c > a > b. B's levels, read in A's order, are the path
(1, 2, 0), and its two inversions are the discordant pairs. Each of A's partners has one lane (a
column) of a table, and a bitonic network sorts all their paths with only minimum and maximum.

A value's lowest bit marks the right half of a merge. Marked values move left by one place for each
inversion between the halves, so their positions give the count. An item that B did not rank has the
largest value, and the positions of the others tell how many inversions it caused. Such values sort
to the end of each piece of the path, where they are cut off before the long merges.
"""

import math

import numpy as np

from rankknn_lite._kernels.lanes import LANES, PIECE, add_values, begin, exchange, finish, mark
from rankknn_lite._kernels.runtime import aligned, kernel, popcount, unsigned
from rankknn_lite._kernels.tally import by_item

_GAPPY = 0.75  # below this share of items ranked, it pays to drop the gaps after the first merges
_SPARSE = 0.2  # and below this one, never to read them
_STEP = 8  # rows that a step of `lanes` holds; paths are padded to a multiple of this
_STAGES = 3  # of a merge, which a step does at once; `_STEP` is 2 to this power
_NARROW = 2**15  # fewer levels fit in 16 bits with their mark


def prepare(indptr: np.ndarray, indices: np.ndarray, levels: np.ndarray, m: int) -> tuple:
    """Return the rows and, if they are sparse, each item's list of rankers."""
    rows = indptr, indices, levels, m
    sparse = len(indices) < _SPARSE * m * (len(indptr) - 1)
    return rows, by_item(*rows) if sparse else None


def compare(a: tuple, b: tuple, balance: np.ndarray, overlap: np.ndarray) -> None:
    """Fill in concordant minus discordant pairs, and shared items, for two tiles of agents."""
    a_rows, _ = a
    b_rows, rankers = b
    partners = np.tile(np.arange(balance.shape[1]), (len(balance), 1))
    if a is b:  # the caller reads only the upper triangle
        partners[np.tri(len(partners), k=-1, dtype=bool)] = -1
    compare_with(a_rows, b_rows, partners, balance, overlap, rankers)


def compare_with(
    a: tuple,
    b: tuple,
    partners: np.ndarray,
    balance: np.ndarray,
    overlap: np.ndarray,
    rankers: tuple | None = None,
) -> None:
    """Do as `compare` for agent i of `a` against the agents ``partners[i]`` of `b`; -1 is none."""
    indptr, indices, levels, m = a
    lengths = np.diff(indptr)
    b_lengths = np.diff(b[0])
    orders = [indices]
    b_has_ties = _has_ties(b)
    if b_has_ties or _has_ties(a):
        # With A's worst level first, the concordant pairs are the inversions. The pairs that A tied
        # keep their order, and so cancel in the difference.
        worst_first = np.argsort(np.repeat(indptr[1:], lengths) - levels, stable=True)
        orders.append(indices[worst_first])
    longest = int(lengths.max()) + _STEP - 1
    dtype = np.uint16 if max(longest, b_lengths.max()) < _NARROW else np.uint32
    largest = np.iinfo(dtype).max
    paths = aligned(((1 << longest.bit_length()) + PIECE, LANES), dtype, fill=largest)
    run = PIECE // 2 if rankers is None and b_lengths.mean() < _GAPPY * m else PIECE
    complete = lengths.min() == b_lengths.min() == m and not b_has_ties
    items = np.empty(longest, np.int32)
    sums = aligned((3, LANES), np.int64)  # the three that `begin` names
    room = paths, items, sums, run, bool(complete)
    task = indptr, np.stack(orders), np.array(partners, np.int64, order="C"), balance, overlap
    missing = largest // 2  # the other bit is for the mark
    if rankers is None:
        table = aligned((m + 1, LANES), dtype, fill=missing)
        _by_partner(task, b, table, seated=np.full(LANES, -1), room=room)
    else:
        groups = math.ceil(partners.shape[1] / LANES)
        tables = aligned((groups, longest, LANES), dtype, fill=missing)
        _by_item(task, rankers, tables, room)


def _has_ties(rows: tuple) -> bool:
    indptr, indices, levels, _ = rows
    last_entries = indptr[1:][np.diff(indptr) > 0] - 1
    depths = levels[last_entries] + 1
    return depths.sum() < len(indices)


@kernel
def _by_partner(task: tuple, b: tuple, table: np.ndarray, seated: np.ndarray, room: tuple) -> None:
    """Read the paths from an items x lanes table, in which a partner stays while it is needed."""
    starts, orders, partners, _, _ = task
    indptr, indices, levels, m = b
    _, _, sums, _, _ = room
    missing = table[m, 0]
    for left in range(0, partners.shape[1], LANES):
        for i in range(len(partners)):
            anyone = False
            for lane in range(min(LANES, partners.shape[1] - left)):
                old = seated[lane]
                new = partners[i, left + lane]
                anyone |= new >= 0
                if new >= 0 and new != old:
                    if old >= 0 and indptr[new + 1] - indptr[new] < m:
                        for entry in range(unsigned(indptr[old]), unsigned(indptr[old + 1])):
                            table[unsigned(indices[entry]), lane] = missing
                    for entry in range(unsigned(indptr[new]), unsigned(indptr[new + 1])):
                        table[unsigned(indices[entry]), lane] = levels[entry]
                    seated[lane] = new
            for way in range(len(orders) if anyone else 0):
                marked = _sort(table, orders[way, starts[i] : starts[i + 1]], room)
                _record(marked, sums, task, (way, i, left))


@kernel
def _by_item(task: tuple, index: tuple, tables: np.ndarray, room: tuple) -> None:
    """Lay an agent's paths through a whole tile at once, and touch only the shared items."""
    starts, orders, partners, _, _ = task
    item_starts, rankers = index
    _, _, sums, _, _ = room
    cells = tables.reshape(-1)
    missing = tables[0, 0, 0]
    rows = np.arange(tables.shape[1], dtype=np.int32)
    everyone = np.arange(partners.shape[1])
    first = (everyone // LANES * tables[0].size + everyone % LANES).astype(np.uint32)
    for i in range(len(partners)):
        for way in range(len(orders)):
            free = first.copy()
            for item in orders[way, starts[i] : starts[i + 1]]:
                for slot in range(unsigned(item_starts[item]), unsigned(item_starts[item + 1])):
                    ranker = rankers[slot, 0]
                    cells[free[ranker]] = rankers[slot, 1]
                    free[ranker] += LANES
            for group, table in enumerate(tables):
                left = group * LANES
                height = (free[left : left + LANES].max() - first[left]) // LANES
                if partners[i, left : left + LANES][-1] >= 0:
                    marked = _sort(table, rows[:height], room)
                    _record(marked, sums, task, (way, i, left))
                table[:height] = missing


@kernel
def _record(marked: int, sums: np.ndarray, task: tuple, place: tuple) -> None:
    """Turn what `_sort` counted in each lane into its pair's results."""
    _, orders, partners, balance, overlap = task
    way, i, left = place
    for lane in range(min(LANES, partners.shape[1] - left)):
        j = unsigned(left + lane)
        shared = sums[1, lane]
        if partners[i, j] >= 0:
            pairs = shared * (shared - 1) // 2
            inversions = sums[2, lane] + marked + pairs - sums[0, lane]
            if len(orders) == 1:
                balance[i, j] = pairs - 2 * inversions
            else:
                balance[i, j] += inversions if way else -inversions
            overlap[i, j] = shared


@kernel
def _sort(table: np.ndarray, order: np.ndarray, room: tuple) -> int:
    """Sort the rows `order` of `table`. Return the sum of the marks' first positions."""
    paths, items, sums, run, complete = room
    length = (len(order) + _STEP - 1) & -_STEP
    for step in range(length):  # the table's last row is always missing
        items[step] = order[step] if step < len(order) else len(table) - 1
    for lane in range(LANES):
        sums[0, lane] = sums[1, lane] = sums[2, lane] = 0
    read = height = marked = 0
    while read < length:  # sort a piece, and keep one run of it: the rest is missing in all lanes
        rows = begin(table, items[read:], paths, height, min(PIECE, length - read), run, sums)
        mark(paths, height + rows - _STEP, height + rows, 1)
        marked += _merge(paths[height:], rows, np.int64(_STEP), 2 * rows, sums)
        read += rows
        if read < length and not height & run:
            mark(paths, height, height + run, 0)
        height += min(rows, run)
    # The last merge would move each value of a complete ranking to the row of that number.
    foreseen = complete and height > run
    marked += _merge(paths, height, run, height if foreseen else 2 * height, sums)
    if foreseen:
        while 2 * run < height:
            run *= 2
        add_values(paths, run, len(order), sums)
        for padding in range(len(order), height):  # which stays where it is
            marked -= padding
    for row in range(height):
        for lane in range(LANES):
            paths[row, lane] = -1  # the largest value, which never moves
    return marked


@kernel
def _merge(paths: np.ndarray, height: int, run: int, limit: int, sums: np.ndarray) -> int:
    """Merge sorted runs into longer ones, all shorter than `limit`, and return as `_sort` does."""
    for first in range(0, height, PIECE):
        end = min(first + PIECE, height)
        size = 2 * run  # depth first, to stay in the cache: do every merge whose halves are sorted
        while size < limit and (end == height or end & (size - 1) == 0):
            until = min(end, (end - 1 + size // 2) & -size)  # leave out a run with no right half
            for start in range(first & -size, until, PIECE):
                stop = min(start + PIECE, until)
                span = size
                while span > _STEP:
                    if start & (span - 1) == 0:
                        gap = span >> _STAGES
                        last = (stop - 1) & -span
                        sets = (last >> _STAGES) + min(gap, until - last)
                        exchange(paths, start >> _STAGES, sets, gap, span == size)
                    span >>= _STAGES
                finish(paths, start, stop, size, span, height, sums)
            size *= 2
    marked = 0
    for top in range(0, height, _STEP):
        positions = _STEP * top + _STEP * (_STEP - 1) // 2
        # A row starts in a right half once for each set bit of `top`.
        marked += positions * popcount(unsigned(top & -run))
    return marked
