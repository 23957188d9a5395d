"""Kendall distances between two sets of rankings, in tiles, by the cheapest of three kernels."""

from types import ModuleType

import numpy as np

from rankknn_lite._kernels import bits, tally, walk
from rankknn_lite._kernels.runtime import kernel, spans, threaded
from rankknn_lite.rankings import Rankings

_TASK_NS = 35e6
_PACKED_BYTES = 512e6


def choose(a: Rankings, b: Rankings) -> tuple[ModuleType, int]:
    """Pick the kernel with the least estimated time, and its tile size.

    The constants are rough nanoseconds per step. A poor estimate costs time, never correctness.
    """
    m, pairs = len(a.items), max(len(a) * len(b), 1)
    shared = float(a.item_counts @ b.item_counts.astype(float)) / pairs
    cells = a.depths.mean() * b.depths.max()
    words = m * m / 128
    tied = a.has_ties or b.has_ties
    per_pair = {
        walk: 50 + 0.6 * b.size / len(b) + (7 if tied else 3) * shared,
        tally: 3 + 0.6 * shared + 0.3 * cells,
        bits: 2 + 0.3 * words,
    }
    preparation = {
        walk: 0.0,
        tally: 3.0 * (a.size + b.size),
        bits: 12 * words * (len(a) + len(b)),
    }
    if 16 * words * (len(a) + len(b)) > _PACKED_BYTES:
        del per_pair[bits]
    best = min(per_pair, key=lambda design: per_pair[design] * pairs + preparation[design])
    tile = int(np.sqrt(_TASK_NS / per_pair[best])) // 8 * 8
    return best, int(np.clip(tile, 8, 256 if best is bits else 512))


def kendall_block(a: Rankings, b: Rankings) -> tuple[np.ndarray, np.ndarray]:
    """Return NK and the number of shared items for each agent of `a` against each of `b`.

    If `a` is `b`, only one triangle of tiles is computed.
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
        balance = np.zeros((rows.stop - rows.start, columns.stop - columns.start), np.int64)
        shared = np.zeros(balance.shape, np.int32)
        design.compare(first, second, balance, shared)
        _store(balance, shared, rows.start, columns.start, mirror, distance, overlap)

    a_tiles = tiles(a)
    b_tiles = a_tiles if mirror else tiles(b)
    tasks = [(s, t) for s in a_tiles for t in b_tiles if not mirror or s[0].start <= t[0].start]
    threaded(compare, tasks, "Kendall distances")
    return distance, overlap


def kendall_pairs(a: Rankings, b: Rankings, partners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return NK and the number of shared items for agent i of `a` and ``partners[i]`` of `b`."""
    balance, overlap = np.zeros(partners.shape, np.int64), np.zeros(partners.shape, np.int32)
    everyone = _rows(b, slice(0, len(b)))

    def compare(span: slice) -> None:
        chosen = np.array(partners[span], np.int64, order="C")
        walk.compare_with(_rows(a, span), everyone, chosen, balance[span], overlap[span])

    per_agent = 500 + 3 * partners.shape[1] * b.size / len(b)
    threaded(compare, spans(len(a), _TASK_NS / per_agent), "Kendall distances")
    distance = np.empty(partners.shape)
    _store(balance, overlap, 0, 0, False, distance, overlap)
    return distance, overlap


def _rows(rankings: Rankings, span: slice) -> tuple:
    indptr = rankings.indptr[span.start : span.stop + 1]
    own = slice(indptr[0], indptr[-1])
    return indptr - indptr[0], rankings.indices[own], rankings.levels[own], len(rankings.items)


@kernel
def _store(
    balance: np.ndarray, shared: np.ndarray, top: int, left: int, mirror: bool,
    distance: np.ndarray, overlap: np.ndarray,
) -> None:  # fmt: skip
    height, width = balance.shape
    for i in range(height):
        distances, overlaps = distance[top + i, left:], overlap[top + i, left:]
        for j in range(width):
            twice_pairs = shared[i, j] * (shared[i, j] - 1.0)
            # Below two shared items this is 0 / 0, the NaN that we want.
            distances[j] = (twice_pairs / 2 - balance[i, j]) / twice_pairs
            overlaps[j] = shared[i, j]
    if mirror and top != left:
        for j in range(width):
            distances, overlaps = distance[left + j, top:], overlap[left + j, top:]
            for i in range(height):
                distances[i] = distance[top + i, left + j]
                overlaps[i] = shared[i, j]
