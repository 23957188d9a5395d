"""Kendall distances between two sets of rankings, in tiles, by the cheapest of three kernels."""

from itertools import combinations_with_replacement, product
from types import ModuleType
from typing import Any

import numpy as np

from rankknn_lite._kernels import bits, network, tally
from rankknn_lite._kernels.runtime import COMPILING, CPU_FEATURES, aligned, kernel
from rankknn_lite._support.blocks import spans
from rankknn_lite._support.threads import threaded
from rankknn_lite.rankings import Rankings

_TASK_NS = 35e6  # short enough to share out evenly, and to stop on Ctrl-C
_SMALLEST_TILE = 128  # fewer agents do not repay preparing a tile
_LARGEST_TILE = 512  # and more overflow the cache
_MOST_LANES = 32  # a tile is a multiple of this, so that no lane of `network` is idle
_BITS_TILE = 288  # no power of two, whose rows would compete for the same places in the cache
_PACKED_BYTES = 512e6  # the most that `bits` may hold
_BYTES_PER_WORD = 16  # it keeps two words for every 64 pairs of items
_SMALL_TABLE = 1e6  # agents x agents x items; so few cost less than compiling `network`

# Rough nanoseconds per step. A poor estimate costs time, never correctness.
_PAIR_NS = {network: 8, tally: 3, bits: 2}  # per pair of agents, whatever they ranked
_ROW_NS = 11  # in `network`, per item, for all lanes together
_SHARED_NS = 0.6  # in `tally`, per item that two agents share
_CELL_NS = 0.2  # in `tally`, per pair of levels
_WORD_NS = 0.07 if "+avx512vpopcntdq" in CPU_FEATURES else 0.35  # in `bits`, per 64 pairs of items
_PREPARE_NS = {network: 2, tally: 3, bits: 2}  # per observation, or in `bits` per word
_AGENT_NS = 500  # in `kendall_pairs`, per agent


def choose(a: Rankings, b: Rankings) -> tuple[ModuleType, int]:
    """Pick the kernel with the least estimated time, and its tile size."""
    m = len(a.items)
    pairs = len(a) * len(b) / (2 if a is b else 1)
    shared = float(a.item_counts @ b.item_counts.astype(float)) / len(a) / len(b)
    cells = a.depths.mean() * b.depths.max()
    words = m * m / 2 / 64  # a bit for each pair of items
    all_words = words * (len(a) + len(b))
    tied = a.has_ties or b.has_ties
    sorts = 2 if tied else 1
    share_of_words = 1 if tied or shared < m else 0.5  # signs alone, if all pairs are decided
    per_pair = {
        network: sorts * (_PAIR_NS[network] + _ROW_NS / network.LANES * a.size / len(a)),
        tally: _PAIR_NS[tally] + _SHARED_NS * shared + _CELL_NS * cells,
        bits: _PAIR_NS[bits] + _WORD_NS * words * share_of_words,
    }
    if _BYTES_PER_WORD * all_words > _PACKED_BYTES:
        del per_pair[bits]
    if not COMPILING:
        del per_pair[network]  # its steps exist only as machine code

    def cost(design: ModuleType) -> float:
        to_prepare = all_words if design is bits else b.size
        return per_pair[design] * pairs + _PREPARE_NS[design] * to_prepare

    best = min(per_pair, key=cost)
    if best is bits:
        return best, _BITS_TILE
    tile = int(np.clip(np.sqrt(_TASK_NS / per_pair[best]), _SMALLEST_TILE, _LARGEST_TILE))
    return best, tile - tile % _MOST_LANES


def kendall_block(a: Rankings, b: Rankings) -> tuple[np.ndarray, np.ndarray]:
    """Return NK and the number of shared items for each agent of `a` against each of `b`.

    If `a` is `b`, only one triangle is computed.
    """
    distance = np.empty((len(a), len(b)))
    overlap = np.empty(distance.shape, np.int32)
    if distance.size == 0:
        return distance, overlap
    design, tile = choose(a, b)
    mirror = a is b

    def tiles(rankings: Rankings) -> list[tuple[slice, tuple]]:
        parts = spans(len(rankings), tile)
        return threaded(lambda span: (span, design.prepare(*_rows(rankings, span))), parts)

    def compare(task: tuple) -> None:
        (rows, first), (columns, second) = task
        balance = aligned((rows.stop - rows.start, columns.stop - columns.start), np.int64)
        shared = np.zeros(balance.shape, np.int32)
        design.compare(first, second, balance, shared)
        _store(balance, shared, (rows.start, columns.start), mirror, distance, overlap)

    a_tiles = tiles(a)
    tasks = combinations_with_replacement(a_tiles, 2) if mirror else product(a_tiles, tiles(b))
    threaded(compare, list(tasks), "Kendall distances")
    return distance, overlap


def kendall_pairs(a: Rankings, b: Rankings, partners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return NK and the number of shared items for agent i of `a` and ``partners[i]`` of `b`.

    A partner of -1 is nobody, and shares no items.
    """
    if not COMPILING or len(a) * len(b) * len(a.items) < _SMALL_TABLE:
        return _pairs_from_table(a, b, partners)
    balance = np.zeros(partners.shape, np.int64)
    overlap = np.zeros(partners.shape, np.int32)
    everyone = _rows(b, slice(0, len(b)))

    def compare(span: slice) -> None:
        network.compare_with(_rows(a, span), everyone, partners[span], balance[span], overlap[span])

    per_item = _ROW_NS + _PREPARE_NS[network] * partners.shape[1]
    per_agent = _AGENT_NS + per_item * b.size / len(b)
    threaded(compare, spans(len(a), _TASK_NS / per_agent), "Kendall distances")
    with np.errstate(invalid="ignore"):
        return _normalised.py_func(balance, overlap), overlap


def _pairs_from_table(a: Rankings, b: Rankings, partners: np.ndarray) -> tuple:
    distance, overlap = kendall_block(a, b)
    cells = np.arange(len(a))[:, None], partners
    somebody = partners >= 0
    return np.where(somebody, distance[cells], np.nan), overlap[cells] * somebody


def _rows(rankings: Rankings, span: slice) -> tuple:
    indptr = rankings.indptr[span.start : span.stop + 1]
    own = slice(indptr[0], indptr[-1])
    return indptr - indptr[0], rankings.indices[own], rankings.levels[own], len(rankings.items)


@kernel
def _normalised(balance: Any, shared: Any) -> Any:
    twice_pairs = shared * (shared - 1.0)
    return (twice_pairs / 2 - balance) / twice_pairs  # NaN below two shared items, as 0 / 0


@kernel
def _store(
    balance: np.ndarray,
    shared: np.ndarray,
    corner: tuple[int, int],
    mirror: bool,
    distance: np.ndarray,
    overlap: np.ndarray,
) -> None:
    height, width = balance.shape
    top, left = corner
    for i in range(height):
        distances = distance[top + i, left:]
        overlaps = overlap[top + i, left:]
        for j in range(width):
            distances[j] = _normalised(balance[i, j], shared[i, j])
            overlaps[j] = shared[i, j]
    for j in range(width if mirror else 0):
        distances = distance[left + j, top:]
        overlaps = overlap[left + j, top:]
        for i in range(j if top == left else height):
            distances[i] = _normalised(balance[i, j], shared[i, j])
            overlaps[i] = shared[i, j]
