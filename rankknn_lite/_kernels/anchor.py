"""The anchor distance: a weighted mean of absolute differences between rows of features.

For rows f = (0.2, 0.5) and g = (0.3, 0.1) with weights v = (1, 1) and w = (1, 0), it is
Σ v·w·|f - g| / Σ v·w = 0.1 / 1. A weight of zero stands for an undefined feature.

Loading the numbers costs more than the arithmetic, so the loop compares four rows with two at a
time, in float32, and uses every loaded number several times.
"""

from typing import Any, NamedTuple

import numpy as np

from rankknn_lite._kernels.runtime import inline, kernel, spans, threaded, unsigned, vector_kernel

_CHUNK = 512  # anchors per pass, so that the rows of a tile stay in the cache
_TILE = 128
_NO_WEIGHT = 1e-4  # above rounding error, and below the weight of any real anchor


class Profiles(NamedTuple):
    """Agents' features, their weights, and each agent's own column (-1 if it is no anchor)."""

    values: np.ndarray
    weights: np.ndarray
    own: np.ndarray

    @classmethod
    def blank(cls, own: np.ndarray, anchors: int) -> "Profiles":
        """Make room for the agents with the given `own` columns."""
        # Rows that start on a cache line and fill whole vectors spare the loop its ragged ends.
        shape = 2, len(own), -(-anchors // 16) * 16
        spare = np.zeros(np.prod(shape) + 16, np.float32)
        values, weights = spare[-spare.ctypes.data % 64 // 4 :][: np.prod(shape)].reshape(shape)
        return cls(values, weights, own.astype(np.int64))

    def part(self, rows: Any) -> "Profiles":
        """Return some of the agents."""
        return Profiles(*(array[rows] for array in self))

    def put(self, top: int, left: int, features: np.ndarray, weights: Any = 1) -> None:
        """Store a block of features and their `weights`; a NaN feature gets the weight 0."""
        weights = np.broadcast_to(weights, features.shape)

        def store(rows: slice) -> None:
            block = features[rows]
            cells = slice(top + rows.start, top + rows.stop), slice(left, left + block.shape[1])
            defined = block == block
            self.values[cells] = np.where(defined, block, 0)
            self.weights[cells] = defined * weights[rows]

        threaded(store, spans(len(features), 250_000 / max(features.shape[1], 1)))


@inline
def _add(sums: tuple, f: float, v: float, g: float, w: float) -> tuple:
    weight = v * w
    return sums[0] + weight * abs(f - g), sums[1] + weight


@inline
def _add_four(sums: tuple, f: tuple, v: tuple, g: float, w: float) -> tuple:
    return (
        _add(sums[0], f[0], v[0], g, w),
        _add(sums[1], f[1], v[1], g, w),
        _add(sums[2], f[2], v[2], g, w),
        _add(sums[3], f[3], v[3], g, w),
    )


@vector_kernel
def _sums(a: np.ndarray, a_weights: np.ndarray, b: np.ndarray, b_weights: np.ndarray) -> np.ndarray:
    # Rows past the edge repeat the last one, and their sums are never read.
    sums = np.zeros((2, len(a) + 3, len(b) + 1))
    zero = (np.float32(0), np.float32(0))
    last, anchors = len(a) - 1, a.shape[1]
    for start in range(0, anchors, _CHUNK):
        for i in range(0, len(a), 4):
            i1, i2, i3 = min(i + 1, last), min(i + 2, last), min(i + 3, last)
            for j in range(0, len(b), 2):
                j1 = min(j + 1, len(b) - 1)
                left = right = (zero, zero, zero, zero)
                for t in range(unsigned(start), unsigned(min(start + _CHUNK, anchors))):
                    f = a[i, t], a[i1, t], a[i2, t], a[i3, t]
                    v = a_weights[i, t], a_weights[i1, t], a_weights[i2, t], a_weights[i3, t]
                    left = _add_four(left, f, v, b[j, t], b_weights[j, t])
                    right = _add_four(right, f, v, b[j1, t], b_weights[j1, t])
                for row in range(4):
                    for which in range(2):
                        sums[which, i + row, j] += left[row][which]
                        sums[which, i + row, j + 1] += right[row][which]
    return sums


@kernel
def _tile(first: tuple, second: tuple) -> np.ndarray:
    a, a_weights, a_own = first
    b, b_weights, b_own = second
    sums = _sums(a, a_weights, b, b_weights)
    distances = np.empty((len(a), len(b)))
    for i in range(len(a)):
        for j in range(len(b)):
            total, weight = sums[0, i, j], sums[1, i, j]
            # The two agents are not anchors for themselves. Taking their terms out afterwards
            # gives identical agents identical sums, down to the rounding errors.
            for t in (a_own[i], b_own[j]):
                if t >= 0:
                    both = a_weights[i, t] * b_weights[j, t]
                    total -= both * abs(a[i, t] - b[j, t])
                    weight -= both
            distances[i, j] = max(total, 0.0) / weight if weight > _NO_WEIGHT else np.nan
    return distances


def anchor_block(a: Profiles, b: Profiles) -> np.ndarray:
    """Return the anchor distance from each agent of `a` to each of `b`; NaN without an anchor.

    If `a` is `b`, only one triangle of tiles is computed.
    """
    distances = np.empty((len(a.own), len(b.own)))
    mirror = a is b

    def compare(task: tuple[slice, slice]) -> None:
        rows, columns = task
        block = _tile(tuple(a.part(rows)), tuple(b.part(columns)))
        if mirror and rows == columns:
            block = np.triu(block) + np.triu(block, 1).T
        distances[rows, columns] = block
        if mirror:
            distances[columns, rows] = block.T

    tasks = [
        (rows, columns)
        for rows in spans(len(a.own), _TILE)
        for columns in spans(len(b.own), _TILE)
        if not mirror or rows.start <= columns.start
    ]
    threaded(compare, tasks, "anchor distances")
    return distances
