"""The anchor distance: a weighted mean of absolute differences between rows of features.

For rows f = (0.2, 0.5) and g = (0.3, 0.1) with weights v = (1, 1) and w = (1, 0), it is
Σ v·w·|f - g| / Σ v·w = 0.1 / 1. A weight of zero stands for an undefined feature.

The loop compares one row with four, in single precision, so that the sums fit in sixteen vector
registers. It takes any set of pairs, and a pair's distance does not depend on the others. On
complete rankings all agents have the same weights, and the loop is compiled for one row of them.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rankknn_lite._kernels.runtime import aligned, inline, kernel, single, unsigned, vector_kernel
from rankknn_lite._support.blocks import cached_blocks, spans
from rankknn_lite._support.threads import threaded

_VECTOR = 16  # singles in the widest vector; rows of whole vectors spare the loop ragged ends
_CHUNK = 512  # anchors per pass, so that the rows of a tile stay in the cache
_PARTNERS = 4  # how many rows the loop compares with one
_TILE_ROWS = 48  # their chunks fit in the second cache
_TALL_TILE_ROWS = 384  # where few pairs are wanted, so that a partner is fetched for several
_FEW = 0.25  # of the pairs
_TILE_COLUMNS = 768  # enough that a row has several partners, even if few pairs are wanted
_NO_WEIGHT = 1e-4  # above rounding error, and below the weight of any real anchor


@dataclass(frozen=True)
class Profiles:
    """Agents' features, their weights, and each agent's own column (-1 if it is no anchor).

    If they are `alike`, all have the same weights.
    """

    values: np.ndarray
    weights: np.ndarray
    own: np.ndarray
    alike: bool

    @classmethod
    def blank(cls, own: np.ndarray, anchors: int, alike: bool) -> "Profiles":
        """Make room for the agents with the given `own` columns."""
        values, weights = aligned((2, len(own), anchors + -anchors % _VECTOR), single)
        return cls(values, weights, own.astype(np.int64), alike)

    def __len__(self) -> int:
        return len(self.own)

    @property
    def anchors(self) -> int:
        """How many columns there are, with the weightless ones that fill the last vector."""
        return self.values.shape[1]

    def part(self, rows: Any) -> "Profiles":
        """Return some of the agents."""
        return Profiles(self.values[rows], self.weights[rows], self.own[rows], self.alike)

    def put(self, top: int, left: int, features: Any, overlap: Any, trust: np.ndarray) -> None:
        """Store a block of features. Their weights are ``trust[overlap]``, and 0 for NaN."""

        def store(rows: slice) -> None:
            block = np.ascontiguousarray(features[rows], single)
            shared = np.array(overlap[rows], np.int32, order="C")
            _put(block, shared, trust, (top + rows.start, left), (self.values, self.weights))

        threaded(store, cached_blocks(*features.shape))


@kernel
def _put(features: Any, overlap: Any, trust: np.ndarray, corner: tuple, profiles: tuple) -> None:
    top, left = corner
    for i in range(len(features)):
        values = profiles[0][top + i][left:]
        weights = profiles[1][top + i][left:]
        for j in range(features.shape[1]):
            defined = not np.isnan(features[i, j])
            values[j] = features[i, j] if defined else single(0)
            weights[j] = trust[unsigned(overlap[i, j])] * single(defined)


class Pairs(NamedTuple):
    """Some cells of a table of distances."""

    rows: np.ndarray
    columns: np.ndarray
    distances: np.ndarray


def anchor_pairs(a: Profiles, b: Profiles, wanted: np.ndarray) -> list[Pairs]:
    """Return the `wanted` anchor distances from `a` to `b`, tile by tile; NaN without an anchor."""

    def arrays(profiles: Profiles) -> tuple:
        weights = profiles.weights[0] if a.alike and b.alike else profiles.weights
        return profiles.values, weights, profiles.own

    def compare(tile: tuple[slice, slice]) -> Pairs:
        rows, columns = tile
        fours = _in_fours(np.ascontiguousarray(wanted[tile]))
        # Fours with the same partners follow each other, and so find them in the cache.
        fours = fours.take(np.argsort(fours[:, 1], stable=True), axis=0)
        found = _distances(arrays(a.part(rows)), arrays(b.part(columns)), fours)
        return Pairs(rows.start + found[0], columns.start + found[1], found[2])

    height = _TALL_TILE_ROWS if np.count_nonzero(wanted) < _FEW * wanted.size else _TILE_ROWS
    tiles = [
        (rows, columns)
        for rows in spans(len(a), height)
        for columns in spans(len(b), _TILE_COLUMNS)
        if wanted[rows, columns].any()
    ]
    return threaded(compare, tiles, "anchor distances")


@kernel
def _in_fours(wanted: np.ndarray) -> np.ndarray:
    """List a tile's pairs as a row and four partners, of which the last may repeat."""
    height, width = wanted.shape
    fours = np.empty((height * (1 + width // _PARTNERS), 1 + _PARTNERS), np.uint16)
    count = 0
    for i in range(height):
        seated = _PARTNERS
        for j in range(width):
            if wanted[i, j]:
                if seated == _PARTNERS:
                    fours[count, 0] = i
                    count += 1
                    seated = 0
                seated += 1
                for seat in range(seated, 1 + _PARTNERS):
                    fours[count - 1, seat] = j
    return fours[:count]


@inline
def _weight(weights: np.ndarray, row: int, anchor: int) -> float:
    return weights[anchor] if weights.ndim == 1 else weights[row, anchor]


@inline
def _add(sums: tuple, f: float, v: float, g: float, w: float) -> tuple:
    weight = v * w
    return sums[0] + weight * abs(f - g), sums[1] + weight


@vector_kernel
def _sums(first: tuple, second: tuple, fours: np.ndarray) -> np.ndarray:
    """Return Σ v·w·|f - g| and Σ v·w for each of the pairs in `fours`."""
    a, a_weights, _ = first
    b, b_weights, _ = second
    sums = np.zeros((len(fours), _PARTNERS, 2))
    for start in range(0, a.shape[1], _CHUNK):
        stop = min(start + _CHUNK, a.shape[1])
        for four in range(len(fours)):
            i = fours[four, 0]
            j0 = fours[four, 1]
            j1 = fours[four, 2]
            j2 = fours[four, 3]
            j3 = fours[four, 4]
            sums0 = sums1 = sums2 = sums3 = (single(0), single(0))
            for t in range(unsigned(start), unsigned(stop)):
                f = a[i, t]
                v = _weight(a_weights, i, t)
                sums0 = _add(sums0, f, v, b[j0, t], _weight(b_weights, j0, t))
                sums1 = _add(sums1, f, v, b[j1, t], _weight(b_weights, j1, t))
                sums2 = _add(sums2, f, v, b[j2, t], _weight(b_weights, j2, t))
                sums3 = _add(sums3, f, v, b[j3, t], _weight(b_weights, j3, t))
            for seat, (total, weight) in enumerate((sums0, sums1, sums2, sums3)):
                sums[four, seat, 0] += total
                sums[four, seat, 1] += weight
    return sums


@kernel
def _distances(first: tuple, second: tuple, fours: np.ndarray) -> tuple:
    """Return the row, column and distance of each of the pairs in `fours`."""
    a, a_weights, a_own = first
    b, b_weights, b_own = second
    sums = _sums(first, second, fours)
    rows = np.empty(_PARTNERS * len(fours), np.int32)
    columns = np.empty(len(rows), np.int32)
    distances = np.empty(len(rows))
    count = 0
    for four in range(len(fours)):
        for seat in range(_PARTNERS):
            i = fours[four, 0]
            j = fours[four, 1 + seat]
            if seat and j == fours[four, seat]:
                break
            total = sums[four, seat, 0]
            weight = sums[four, seat, 1]
            # The two agents are not anchors for themselves. Taking their terms out afterwards
            # gives identical agents identical sums, down to the rounding errors.
            for t in (a_own[i], b_own[j]):
                if t >= 0:
                    both = _weight(a_weights, i, t) * _weight(b_weights, j, t)
                    total -= both * abs(a[i, t] - b[j, t])
                    weight -= both
            rows[count] = i
            columns[count] = j
            distances[count] = max(total, 0.0) / weight if weight > _NO_WEIGHT else np.nan
            count += 1
    return rows[:count], columns[:count], distances[:count]
