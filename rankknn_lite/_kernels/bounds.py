"""A lower bound on the anchor distance, from a sketch of each agent in two bytes an anchor.

The distance is Σ v·w·|f - g| / Σ v·w. A processor handles four times as many bytes at once as
single-precision numbers, but cannot multiply three of them. Three steps get round that, and each
can only lower the result:

1. A weight is written as v = (the agent's scale) · (the anchor's scale) · x, with x near 1. As
   (x + y - 2)² ≥ 0, the product x·y is at least h(x) + h(y), where h(x) = 1 - (2 - x)² / 2. The
   two are nearly equal near 1, and an undefined feature, with x = 0, makes the sum at most 0.
2. Features are multiplied by the square of the anchor's scale and rounded to a byte. The most that
   rounding can have added is taken off again.
3. By the Cauchy-Schwarz inequality, which also bounds that rounding, Σ v·w is at most ‖v‖·‖w‖.
   That is far off for an agent with unusual weights, whose sums are computed in full.

Any scales give a true bound, and good ones a close one.
"""

from itertools import product
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core.cgutils import get_or_insert_function

from rankknn_lite._kernels.anchor import Profiles
from rankknn_lite._kernels.lanes import LANES, loop, saturating, step, variable
from rankknn_lite._kernels.runtime import aligned, kernel, single, vector_kernel
from rankknn_lite._support.blocks import spans
from rankknn_lite._support.threads import single_blas_thread, threaded

_ONE = 63  # a weight of 1, so that the largest, 2, fits in a signed byte
_LARGEST = 127  # the largest feature in a signed byte
_TYPICAL = 24  # the mean size of a rounded feature: fine steps, yet few features are clipped
_MARGIN = 1e-4  # above the floating-point errors of the bound and of the distance itself
_SAMPLE = 64  # agents from whom the anchors' scales are estimated
_UNUSUAL = 0.95  # below this cosine with the anchors' scales, step 3 would lose over a twentieth
_TINY = single(1e-9)  # keeps an anchor that nobody in the sample knows from 0 / 0

_BYTES = 2 * LANES  # in a vector
_RUN = 8 * _BYTES  # anchors whose products, for typical features, add up within 16-bit lanes
_HEIGHT = 2  # this many agents are compared with `_WIDTH` others, all within sixteen registers
_WIDTH = 3
_CHUNK = 1024  # anchors per pass, so that those five sketches stay in the first cache
_TILE = 96  # agents that stay in the second cache; a multiple of `_HEIGHT` and of `_WIDTH`
_PRODUCT_ROWS = 384  # agents per side of a product of weights: enough to repay copying them


class _Tile(NamedTuple):
    """The sketches of up to `_TILE` agents.

    ``codes[chunk, agent]`` holds a row of rounded features, and a row of ``_ONE * (1 - h(x))``.
    """

    codes: np.ndarray
    gains: np.ndarray  # the agent's scale over ‖v‖, in the unit of the rounded features
    sizes: np.ndarray  # ‖x‖
    errors: np.ndarray  # ‖x · the features' rounding errors‖
    cosines: np.ndarray  # between v and the anchors' scales


class Sketches:
    """The sketches of some agents, ready to be compared with others."""

    def __init__(self, profiles: Profiles) -> None:
        self._profiles = profiles
        self._scales = _scales(profiles.part(slice(None, None, 1 + len(profiles) // _SAMPLE)))
        self._spans = spans(len(profiles), _TILE)
        self._tiles = threaded(lambda rows: self._sketch(profiles.part(rows)), self._spans)

    def bounds(self, others: Profiles) -> np.ndarray:
        """Return a lower bound on the distance to each of `others`; NaN means there is none."""
        bounds = np.empty((len(self._profiles), len(others)), single)
        mirror = others is self._profiles

        def compare(columns: slice) -> np.ndarray:
            theirs = self._sketch(others.part(columns))
            for rows, mine in zip(self._spans, self._tiles, strict=True):
                if mirror and rows.start < columns.start:
                    continue
                bounds[rows, columns] = _compare(tuple(mine), tuple(theirs), others.anchors)
                if mirror:
                    bounds[columns, rows] = bounds[rows, columns].T
            return theirs.cosines

        cosines = threaded(compare, spans(len(others), _TILE), "anchor distances")
        unusual = np.concatenate([tile.cosines for tile in self._tiles]) < _UNUSUAL
        _sharpen(bounds, (self._profiles, unusual), (others, np.concatenate(cosines) < _UNUSUAL))
        bounds -= _MARGIN
        return bounds

    def _sketch(self, profiles: Profiles) -> _Tile:
        chunks = len(spans(profiles.anchors, _CHUNK))
        width = min(_CHUNK, profiles.anchors + -profiles.anchors % _RUN)
        rows = len(profiles) + -len(profiles) % (_HEIGHT * _WIDTH)  # blank ones are never read out
        tile = _Tile(aligned((chunks, rows, 2, width), np.int8), *np.empty((4, len(profiles))))
        _draw((profiles.values, profiles.weights, profiles.own), self._scales, tuple(tile))
        return tile


def _sharpen(bounds: np.ndarray, first: tuple, second: tuple) -> None:
    """Divide by Σ v·w in place of ‖v‖·‖w‖, for each pair with an agent that is marked unusual."""
    a, a_unusual = first
    b, b_unusual = second

    def groups(unusual: np.ndarray) -> list[np.ndarray]:
        kinds = np.flatnonzero(unusual), np.flatnonzero(~unusual)
        return [rows[span] for rows in kinds for span in spans(len(rows), _PRODUCT_ROWS)]

    def weights_of(profiles: Profiles, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weights = profiles.weights[rows]
        own = profiles.own[rows]
        weights[own >= 0, own[own >= 0]] = 0
        return weights, np.sqrt(np.vecdot(weights, weights))

    def divide(task: tuple[np.ndarray, np.ndarray]) -> None:
        rows, columns = task
        v, v_norms = weights_of(a, rows)
        w, w_norms = weights_of(b, columns)
        sums = v @ w.T
        sums[sums == 0] = np.nan  # no anchor in common
        sharper = bounds[np.ix_(rows, columns)] * np.outer(v_norms, w_norms) / sums
        bounds[np.ix_(rows, columns)] = sharper
        if a is b:
            bounds[np.ix_(columns, rows)] = sharper.T

    tasks = [
        (rows, columns)
        for rows, columns in product(groups(a_unusual), groups(b_unusual))
        if a_unusual[rows[0]] or b_unusual[columns[0]]
        if a is not b or rows[0] <= columns[0]
    ]
    if tasks:
        with single_blas_thread():
            threaded(divide, tasks, "anchor distances")


def _scales(sample: Profiles) -> tuple[np.ndarray, np.ndarray, float]:
    """Return each anchor's scale and mean feature, and the step in which features are rounded."""
    totals = sample.weights.sum(axis=0) + _TINY
    scales = (sample.weights**2).sum(axis=0) / totals + _TINY
    centres = (sample.weights * sample.values).sum(axis=0) / totals
    sizes = abs(sample.values - centres) * scales**2
    mean_size = (sizes * sample.weights).sum() / totals.sum()
    return scales, centres, float(mean_size + _TINY) / _TYPICAL


@vector_kernel
def _draw(profiles: tuple, shared: tuple, tile: tuple) -> None:
    features, all_weights, own = profiles
    scales, centres, unit = shared
    codes, gains, sizes, errors, cosines = tile
    scale_squares = 0.0
    for scale in scales:
        scale_squares += scale * scale
    per_unit = single(1 / unit)
    for agent in range(len(own)):
        weights = all_weights[agent].copy()
        if own[agent] >= 0:
            weights[own[agent]] = 0
        squares = along_scales = single(0)
        for t in range(len(scales)):
            squares += weights[t] * weights[t]
            along_scales += weights[t] * scales[t]
        own_scale = (squares + _TINY) / (along_scales + _TINY)

        x_squares = error_squares = 0.0
        for chunk in range(len(codes)):
            part = slice(chunk * _CHUNK, (chunk + 1) * _CHUNK)
            x_part, error_part = _round(
                (features[agent][part], weights[part]),
                (scales[part], centres[part], own_scale, per_unit),
                codes[chunk, agent],
            )
            x_squares += x_part
            error_squares += error_part
        gains[agent] = own_scale * np.sqrt(unit / squares) if squares else np.nan
        sizes[agent] = np.sqrt(x_squares)
        errors[agent] = np.sqrt(error_squares)
        cosines[agent] = along_scales / np.sqrt(squares * scale_squares)


@vector_kernel
def _round(profile: tuple, shared: tuple, codes: np.ndarray) -> tuple[float, float]:
    """Fill in one agent's `codes` for a chunk. Return Σ x² and Σ (x · rounding error)²."""
    features, weights = profile
    scales, centres, own_scale, per_unit = shared
    x_squares = error_squares = single(0)
    for t in range(len(scales)):
        x = min(weights[t] / (own_scale * scales[t]), single(2))  # beyond 2, h would fall again
        shortfall = single(2) - x
        value = (features[t] - centres[t]) * scales[t] * scales[t] * per_unit
        value = min(max(value, single(-_LARGEST)), single(_LARGEST))
        error = x * (value - np.rint(value))
        codes[0, t] = np.int32(np.rint(value))
        codes[1, t] = np.int32(np.ceil(single(_ONE / 2) * shortfall * shortfall))
        x_squares += x * x
        error_squares += error * error
    return x_squares, error_squares


@kernel
def _compare(first: tuple, second: tuple, anchors: int) -> np.ndarray:
    a_codes, a_gains, a_sizes, a_errors, _ = first
    b_codes, b_gains, b_sizes, b_errors, _ = second
    width = a_codes.shape[3]
    sums = np.zeros((_TILE, _TILE))
    part = np.empty((_HEIGHT, _WIDTH), np.uint32)
    for chunk in range(len(a_codes)):
        count = min(_CHUNK, anchors - chunk * _CHUNK)
        for j in range(0, len(b_gains), _WIDTH):
            for i in range(0, len(a_gains), _HEIGHT):
                _sum_products(a_codes[chunk, i], b_codes[chunk, j], width, count, part)
                for row in range(_HEIGHT):
                    for column in range(_WIDTH):
                        sums[i + row, j + column] += part[row, column]
    bounds = np.empty((len(a_gains), len(b_gains)), single)
    for i in range(len(a_gains)):
        for j in range(len(b_gains)):
            rounding = a_sizes[i] * b_errors[j] + a_errors[i] * b_sizes[j]
            bounds[i, j] = a_gains[i] * b_gains[j] * (sums[i, j] / _ONE - rounding)
    return bounds


def _every_other(code: Any, vector: Any, first: int) -> Any:
    places = list(range(first, vector.type.count, 2))
    return code.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), len(places))(places))


def _products(code: Any, gaps: Any, weights: Any) -> Any:
    """Multiply bytes and add adjacent products, in the form that LLVM makes one instruction."""
    wide = ir.VectorType(ir.IntType(32), LANES)
    halves = []
    for first in (0, 1):
        gap = code.zext(_every_other(code, gaps, first), wide)
        weight = code.sext(_every_other(code, weights, first), wide)
        halves.append(code.mul(gap, weight))
    total = code.add(*halves)
    for beyond, end in ((">", 2**15 - 1), ("<", -(2**15))):
        ends = wide([end] * LANES)
        total = code.select(code.icmp_signed(beyond, total, ends), ends, total)
    return code.trunc(total, ir.VectorType(ir.IntType(16), LANES))


@step
def _sum_products(code: Any, a: Any, b: Any, width: Any, count: Any, sums: Any) -> None:
    """Store Σ max(h(x) + h(y), 0)·|f - g| over `count` anchors, for `_HEIGHT` x `_WIDTH` pairs.

    `a` and `b` point to the first agents' codes. A number that overflows gets smaller in size, so
    the bound holds.
    """
    index = count.type
    octets = ir.VectorType(ir.IntType(8), _BYTES)
    shorts = ir.VectorType(ir.IntType(16), LANES)
    longs = ir.VectorType(ir.IntType(32), LANES // 2)
    totals = [variable(code, longs(None)) for _ in range(_HEIGHT * _WIDTH)]
    runs = [variable(code, shorts(None)) for _ in totals]

    def load(codes: Any, row: int, anchor: Any) -> Any:
        address = code.gep(codes, [code.add(code.mul(width, index(row)), anchor)])
        return code.load(code.bitcast(address, octets.as_pointer()))

    with loop(code, index(0), count, index(_RUN)) as (start, _):
        for run in runs:
            code.store(shorts(None), run)
        with loop(code, start, code.add(start, index(_RUN)), index(_BYTES)) as (anchor, _):
            features = [load(a, 2 * i, anchor) for i in range(_HEIGHT)]
            two = octets([2 * _ONE] * _BYTES)
            one_plus_h = [code.sub(two, load(a, 2 * i + 1, anchor)) for i in range(_HEIGHT)]
            for j in range(_WIDTH):
                theirs = load(b, 2 * j, anchor)
                one_minus_h = load(b, 2 * j + 1, anchor)
                for i in range(_HEIGHT):
                    gaps = code.sub(features[i], theirs)
                    negative = code.icmp_signed("<", gaps, octets(None))
                    gaps = code.select(negative, code.neg(gaps), gaps)
                    weights = saturating(code, "usub", one_plus_h[i], one_minus_h)
                    run = runs[i * _WIDTH + j]
                    code.store(code.add(code.load(run), _products(code, gaps, weights)), run)
        for total, run in zip(totals, runs, strict=True):
            both = code.bitcast(code.load(run), longs)
            low = code.and_(both, longs([2**16 - 1] * longs.count))
            high = code.lshr(both, longs([16] * longs.count))
            code.store(code.add(code.load(total), code.add(low, high)), total)

    name = f"llvm.vector.reduce.add.v{longs.count}i32"
    add_up = get_or_insert_function(code.module, ir.FunctionType(longs.element, [longs]), name)
    for pair, total in enumerate(totals):
        code.store(code.call(add_up, [code.load(total)]), code.gep(sums, [index(pair)]))
