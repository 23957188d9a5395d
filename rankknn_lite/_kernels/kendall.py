"""Kendall distances between two sets of rankings, in tiles, by the cheapest of three kernels."""

from types import ModuleType
from typing import Any

import numpy as np

from rankknn_lite._kernels import bits, network, tally
from rankknn_lite._kernels.runtime import COMPILING, CPU_FEATURES, aligned, kernel
from rankknn_lite._support.blocks import spans
from rankknn_lite._support.threads import threaded
from rankknn_lite.rankings import Rankings

_TASK_NS = 35e6  # short enough to share out evenly, and to stop on Ctrl-C
_TILES = 128, 512  # fewer agents do not repay preparing a tile, and more overflow the cache
_BITS_TILE = 288  # no power of two, whose rows would compete for the same places in the cache
_PACKED_BYTES = 512e6  # the most that `bits` may hold
_WORD_NS = 0.07 if "+avx512vpopcntdq" in CPU_FEATURES else 0.35  # in `bits`, per 64 pairs of items
_ROW_NS = 11  # in `network`, per item, for all lanes together


def choose(a: Rankings, b: Rankings) -> tuple[ModuleType, int]:
    """Pick the kernel with the least estimated time, and its tile size.

    The constants are rough nanoseconds per step. A poor estimate costs time, never correctness.
    """
    m, pairs = len(a.items), len(a) * len(b) / (2 if a is b else 1)
    shared = float(a.item_counts @ b.item_counts.astype(float)) / len(a) / len(b)
    cells = a.depths.mean() * b.depths.max()
    words = m * m / 128
    tied = a.has_ties or b.has_ties
    per_pair = {
        network: (2 if tied else 1) * (8 + _ROW_NS / network.LANES * a.size / len(a)),
        tally: 3 + 0.6 * shared + 0.2 * cells,
        bits: 2 + _WORD_NS * words / (1 if tied or shared < m else 2),
    }
    preparation = {network: 2 * b.size, tally: 3 * b.size, bits: 2 * words * (len(a) + len(b))}
    if 16 * words * (len(a) + len(b)) > _PACKED_BYTES:
        del per_pair[bits]
    if not COMPILING:
        del per_pair[network]  # its steps exist only as machine code
    best = min(per_pair, key=lambda design: per_pair[design] * pairs + preparation[design])
    tile = np.clip(np.sqrt(_TASK_NS / per_pair[best]), *_TILES)
    return best, _BITS_TILE if best is bits else int(tile) // 32 * 32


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
    b_tiles = a_tiles if mirror else tiles(b)
    tasks = [(s, t) for s in a_tiles for t in b_tiles if not mirror or s[0].start <= t[0].start]
    threaded(compare, tasks, "Kendall distances")
    return distance, overlap


def kendall_pairs(a: Rankings, b: Rankings, partners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return NK and the number of shared items for agent i of `a` and ``partners[i]`` of `b`.

    A partner of -1 is nobody, and shares no items.
    """
    if not COMPILING:
        return _pairs_in_python(a, b, partners)
    balance, overlap = np.zeros(partners.shape, np.int64), np.zeros(partners.shape, np.int32)
    everyone = _rows(b, slice(0, len(b)))

    def compare(span: slice) -> None:
        network.compare_with(_rows(a, span), everyone, partners[span], balance[span], overlap[span])

    per_agent = 500 + (_ROW_NS + 2 * partners.shape[1]) * b.size / len(b)
    threaded(compare, spans(len(a), _TASK_NS / per_agent), "Kendall distances")
    with np.errstate(invalid="ignore"):
        return _normalised.py_func(balance, overlap), overlap


def _pairs_in_python(a: Rankings, b: Rankings, partners: np.ndarray) -> tuple:
    """Do as `kendall_pairs` without the sorting network, which needs the compiler."""
    distance = np.full(partners.shape, np.nan)
    overlap = np.zeros(partners.shape, np.int32)
    for i, chosen in enumerate(partners):
        cells = i, chosen >= 0
        distance[cells], overlap[cells] = kendall_block(a.take([i]), b.take(partners[cells]))
    return distance, overlap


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
    (height, width), (top, left) = balance.shape, corner
    for i in range(height):
        distances, overlaps = distance[top + i, left:], overlap[top + i, left:]
        for j in range(width):
            distances[j], overlaps[j] = _normalised(balance[i, j], shared[i, j]), shared[i, j]
    for j in range(width if mirror else 0):
        distances, overlaps = distance[left + j, top:], overlap[left + j, top:]
        for i in range(j if top == left else height):
            distances[i], overlaps[i] = _normalised(balance[i, j], shared[i, j]), shared[i, j]
