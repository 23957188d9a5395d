"""The steps of the sorting network, which hold eight rows of a table in vector registers.

Numba has no vectors, so the steps are written for LLVM, which finds the instructions on any CPU.
Loops written with `for` run while compiling, and those written with `loop` run in the kernel.
"""

from collections.abc import Callable
from functools import reduce
from itertools import accumulate
from typing import Any

import numba
from llvmlite import ir
from numba.core.cgutils import alloca_once_value as variable
from numba.core.cgutils import for_range_slice as loop
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

from rankknn_lite._kernels.runtime import CPU_FEATURES

LANES = 32 if "+avx512bw" in CPU_FEATURES else 16  # so that eight rows fit in the registers
PIECE = 256  # rows per step: they stay in the cache, and their positions add up within 16 bits

_INT = ir.IntType(64)
_MASK = ir.IntType(LANES)  # a bit for each lane
# The pairs of rows that Batcher's networks compare, in order.
_THREE_STAGES = [(i, i + gap) for gap in (4, 2, 1) for i in range(8) if not i & gap]
_PAIRS_PER_STAGE = 4
_SORT_FOUR = [(0, 1), (2, 3), (0, 2), (1, 3), (1, 2)]
_MERGE_FOURS = [(0, 4), (1, 5), (2, 6), (3, 7), (2, 4), (3, 5), (1, 2), (3, 4), (5, 6)]
_SORT_EIGHT = _SORT_FOUR + [(i + 4, j + 4) for i, j in _SORT_FOUR] + _MERGE_FOURS


def step(write: Callable[..., Any]) -> Any:
    """Let kernels call a function that writes instructions; an array arrives as its address."""

    def generate(context: Any, code: Any, signature: Any, packed: Any) -> Any:
        arguments = []
        for i, kind in enumerate(signature.args[0]):
            value = code.extract_value(packed[0], i)
            if isinstance(kind, numba.types.Array):
                arguments.append(context.make_array(kind)(context, code, value).data)
            else:
                arguments.append(context.cast(code, value, kind, numba.int64))
        return write(code, *arguments) or _INT(0)

    def typed(typing_context: Any, *kinds: Any) -> tuple:
        return numba.int64(numba.types.StarArgTuple(kinds)), generate

    return intrinsic(typed)


def saturating(code: Any, operation: str, a: Any, b: Any) -> Any:
    """Add ("uadd") or subtract ("usub") vectors, and stop at the ends of their type's range."""
    name = f"llvm.{operation}.sat.v{a.type.count}i{a.type.element.width}"
    signature = ir.FunctionType(a.type, [a.type, b.type])
    return code.call(get_or_insert_function(code.module, signature, name), [a, b])


def _row(code: Any, table: Any, *offsets: Any) -> Any:
    """Return the address of the row at the sum of `offsets`, as a vector."""
    address = code.bitcast(table, ir.VectorType(table.type.pointee, LANES).as_pointer())
    for offset in offsets:
        address = code.gep(address, [offset], inbounds=True)
    return address


def _repeat(code: Any, number: Any, vector: Any) -> Any:
    """Return a `vector` with `number` in every lane."""
    first = code.insert_element(vector(None), code.trunc(number, vector.element), _INT(0))
    return code.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _add(code: Any, address: Any, value: Any) -> None:
    code.store(code.add(code.load(address), code.zext(value, address.type.pointee)), address)


def _add_all(code: Any, address: Any, values: list) -> None:
    """Add the sum of `values` in one step, so that a loop's rounds hardly wait for each other.

    Nothing overflows. The addition is the saturating kind only because LLVM never regroups that.
    """
    code.store(saturating(code, "uadd", code.load(address), reduce(code.add, values)), address)


def _order(code: Any, rows: list, pairs: list[tuple[int, int]]) -> None:
    """For each pair of rows in turn, put the smaller value of every lane in the first."""
    for i, j in pairs:
        first = rows[i]
        second = rows[j]
        swap = code.icmp_unsigned(">", first, second)
        rows[i] = code.select(swap, second, first)
        rows[j] = code.select(swap, first, second)


def _tally(code: Any, flags: list, offset: Any, number: Any, positions: Any) -> None:
    """Add up the `number` of set flags and their `positions`, for eight rows from `offset`."""
    *later, here = accumulate(reversed(flags), code.add)
    _add_all(code, number, [here])
    _add_all(code, positions, [*later, code.mul(here, _repeat(code, offset, here.type))])


def _add_positions(code: Any, total: Any, start: Any, number: Any, positions: Any) -> None:
    """Add to a wide `total` the narrow positions that were tallied in the piece from `start`."""
    wide = total.type.pointee
    _add(code, total, code.load(positions))
    _add(code, total, code.mul(code.zext(code.load(number), wide), _repeat(code, start, wide)))


def _store_marked(code: Any, rows: list, paths: Any, top: Any, size: Any, height: Any) -> None:
    """Store eight rows, with the lowest bit set if their run of `size` is next a right half."""
    low_bit = _repeat(code, _INT(1), rows[0].type)
    other_bits = code.not_(low_bit)
    is_odd = code.icmp_unsigned("!=", code.and_(top, size), _INT(0))
    is_last = code.icmp_unsigned(">=", code.add(code.and_(top, code.neg(size)), size), height)
    with code.if_else(code.or_(is_odd, is_last)) as (right, left):
        for half, mark, mask in (right, code.or_, low_bit), (left, code.and_, other_bits):
            with half:
                for i, row in enumerate(rows):
                    code.store(mark(row, mask), _row(code, paths, top, _INT(i)))


@step
def begin(
    code: Any, table: Any, items: Any, paths: Any, start: Any, count: Any, most: Any, sums: Any
) -> Any:
    """Copy the rows `items` of `table` to `paths` from `start`, in sorted, marked runs of eight.

    Return the number of rows: `count`, or fewer if a lane would hold more than `most` values. The
    three rows of `sums` gain the present values' positions, their number, and the inversions.
    """
    vector = _row(code, paths).type.pointee
    piece = code.bitcast(_row(code, paths, start), paths.type)
    missing = _repeat(code, _INT(2 ** (vector.element.width - 1) - 1), vector)
    present, positions, inversions = (variable(code, vector(None)) for _ in range(3))
    copied = variable(code, count)
    done = code.append_basic_block()
    with loop(code, _INT(0), count, _INT(8)) as (top, _):
        chosen = [code.load(code.gep(items, [code.add(top, _INT(i))])) for i in range(8)]
        rows = [code.load(_row(code, table, item)) for item in chosen]
        flags = [code.zext(code.icmp_signed("<", row, missing), vector) for row in rows]
        held = code.add(code.load(present), reduce(code.add, reversed(flags)))
        full = code.bitcast(code.icmp_signed(">", held, _repeat(code, most, vector)), _MASK)
        with code.if_then(code.icmp_unsigned("!=", full, _MASK(0))):
            code.store(top, copied)
            code.branch(done)
        _tally(code, flags, top, present, positions)
        for i in range(1, 8):
            flipped = [code.icmp_signed(">", earlier, rows[i]) for earlier in rows[:i]]
            _add_all(code, inversions, [code.zext(flag, vector) for flag in flipped])
        _order(code, rows, _SORT_EIGHT)
        _store_marked(code, [code.add(row, row) for row in rows], piece, top, _INT(8), count)
    code.branch(done)
    code.position_at_end(done)
    _add_positions(code, _row(code, sums), start, present, positions)
    _add(code, _row(code, sums, _INT(1)), code.load(present))
    _add(code, _row(code, sums, _INT(2)), code.load(inversions))
    return code.load(copied)


@step
def mark(code: Any, paths: Any, start: Any, stop: Any, bit: Any) -> None:
    """Set the lowest bit of some rows to `bit`."""
    vector = _row(code, paths).type.pointee
    with loop(code, start, stop, _INT(1)) as (top, _):
        cleared = code.and_(code.load(_row(code, paths, top)), _repeat(code, _INT(-2), vector))
        code.store(code.or_(cleared, _repeat(code, bit, vector)), _row(code, paths, top))


@step
def add_values(code: Any, paths: Any, start: Any, stop: Any, sums: Any) -> None:
    """Add the values in some rows, without their marks, to the first row of `sums`."""
    total = variable(code, code.load(_row(code, sums)))
    with loop(code, start, stop, _INT(1)) as (top, _):
        row = code.load(_row(code, paths, top))
        _add(code, total, code.lshr(row, _repeat(code, _INT(1), row.type)))
    code.store(code.load(total), _row(code, sums))


@step
def exchange(code: Any, paths: Any, start: Any, stop: Any, gap: Any, first_stage: Any) -> None:
    """Do three stages of a merge on the sets `start` to `stop` of eight rows that lie `gap` apart.

    A merge's first stage compares mirrored rows, so that both halves can be ascending.
    """
    steps = [code.mul(gap, _INT(i)) for i in range(8)]
    with code.if_else(code.trunc(first_stage, ir.IntType(1))) as branches:
        for branch, mirrored in zip(branches, (True, False), strict=True):
            with branch, loop(code, start, stop, _INT(1)) as (index, _):
                low = code.add(index, code.mul(code.and_(index, code.neg(gap)), _INT(7)))
                high = code.xor(low, code.sub(gap, _INT(1))) if mirrored else low
                places = [_row(code, paths, steps[i], low if i < 4 else high) for i in range(8)]
                rows = [code.load(place) for place in places]
                if mirrored:
                    rows[4:] = reversed(rows[4:])
                _order(code, rows, _THREE_STAGES)
                for row, place in zip(rows, places, strict=True):
                    code.store(row, place)


@step
def finish(
    code: Any, paths: Any, start: Any, stop: Any, size: Any, span: Any, height: Any, sums: Any
) -> None:
    """End a merge by sorting runs of `span`, add the marked positions to `sums`, and mark anew."""
    vector = _row(code, paths).type.pointee
    low_bit = _repeat(code, _INT(1), vector)
    marked, positions = (variable(code, vector(None)) for _ in range(2))
    for stages in (1, 2, 3):
        wanted = code.icmp_unsigned("==", span, _INT(2**stages))
        with code.if_then(wanted), loop(code, start, stop, _INT(8)) as (top, _):
            rows = [code.load(_row(code, paths, top, _INT(i))) for i in range(8)]
            _order(code, rows, _THREE_STAGES[-_PAIRS_PER_STAGE * stages :])
            flags = [code.and_(row, low_bit) for row in rows]
            _tally(code, flags, code.sub(top, start), marked, positions)
            _store_marked(code, rows, paths, top, size, height)
    _add_positions(code, _row(code, sums), start, marked, positions)
