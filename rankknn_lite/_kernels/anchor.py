"""The anchor distance: a weighted mean of absolute differences between rows of features.

For rows f = (0.2, 0.5) and g = (0.3, 0.1) with weights v = (1, 1) and w = (1, 0), it is
Σ v·w·|f - g| / Σ v·w = 0.1 / 1. A weight of zero stands for an undefined feature.

The loop compares two rows with two, in float32: every loaded number is used twice, and the sums
still fit in sixteen vector registers. On complete rankings all agents have the same weights. The
loop is then compiled for a single row of them, which spares it two steps in five.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rankknn_lite._kernels.runtime import aligned, inline, kernel, unsigned, vector_kernel
from rankknn_lite._support.blocks import spans
from rankknn_lite._support.threads import threaded

_CHUNK = 512  # anchors per pass, so that the rows of a tile stay in the cache
_TILE = 128  # agents per side of a task
_NO_WEIGHT = 1e-4  # above rounding error, and below the weight of any real anchor


@dataclass(frozen=True)
class Profiles:
    """Agents' features, their weights, and each agent's own column (-1 if it is no anchor)."""

    values: np.ndarray
    weights: np.ndarray
    own: np.ndarray

    @classmethod
    def blank(cls, own: np.ndarray, anchors: int) -> "Profiles":
        """Make room for the agents with the given `own` columns."""
        # Rows that fill whole vectors spare the loop its ragged ends.
        values, weights = aligned((2, len(own), -(-anchors // 16) * 16), np.float32)
        return cls(values, weights, own.astype(np.int64))

    def part(self, rows: Any) -> "Profiles":
        """Return some of the agents."""
        return Profiles(self.values[rows], self.weights[rows], self.own[rows])

    @cached_property
    def alike(self) -> bool:
        """Whether all agents have the same weights. Ask only after the last `put`."""
        return all((row == self.weights[0]).all() for row in self.weights)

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
def _weight(weights: np.ndarray, row: int, anchor: int) -> float:
    return weights[anchor] if weights.ndim == 1 else weights[row, anchor]


@inline
def _add(sums: tuple, f: float, v: float, g: float, w: float) -> tuple:
    weight = v * w
    return sums[0] + weight * abs(f - g), sums[1] + weight


@inline
def _add_two(sums: tuple, f: tuple, v: tuple, g: float, w: float) -> tuple:
    return _add(sums[0], f[0], v[0], g, w), _add(sums[1], f[1], v[1], g, w)


@vector_kernel
def _sums(a: np.ndarray, a_weights: np.ndarray, b: np.ndarray, b_weights: np.ndarray) -> np.ndarray:
    # A row past the edge repeats the last one, and its sums are never read.
    sums = np.zeros((2, len(a) + 1, len(b) + 1))
    zero, anchors = (np.float32(0), np.float32(0)), a.shape[1]
    for start in range(0, anchors, _CHUNK):
        for i in range(0, len(a), 2):
            i1 = min(i + 1, len(a) - 1)
            for j in range(0, len(b), 2):
                j1 = min(j + 1, len(b) - 1)
                left = right = (zero, zero)
                for t in range(unsigned(start), unsigned(min(start + _CHUNK, anchors))):
                    f = a[i, t], a[i1, t]
                    v = _weight(a_weights, i, t), _weight(a_weights, i1, t)
                    left = _add_two(left, f, v, b[j, t], _weight(b_weights, j, t))
                    right = _add_two(right, f, v, b[j1, t], _weight(b_weights, j1, t))
                for row in range(2):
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
                    both = _weight(a_weights, i, t) * _weight(b_weights, j, t)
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
    alike = a.alike and b.alike and np.array_equal(a.weights[:1], b.weights[:1])

    def rows_of(profiles: Profiles, span: slice) -> tuple:
        part = profiles.part(span)
        return part.values, part.weights[0] if alike else part.weights, part.own

    def compare(task: tuple[slice, slice]) -> None:
        rows, columns = task
        block = _tile(rows_of(a, rows), rows_of(b, columns))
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
