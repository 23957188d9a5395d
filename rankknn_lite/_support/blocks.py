"""Cutting work into blocks that fit in memory."""

BLOCK_CELLS = 16_000_000  # numbers in the largest temporary table: 128 MB
_CACHED_CELLS = 125_000  # a table of this size stays in the processor's cache


def spans(total: int, step: float) -> list[slice]:
    """Cut ``range(total)`` into slices of `step`."""
    step = max(int(step), 1)
    return [slice(start, min(start + step, total)) for start in range(0, total, step)]


def blocks(rows: int, width: float) -> list[slice]:
    """Cut `rows` into blocks that take at most `BLOCK_CELLS` numbers, at `width` numbers a row."""
    return spans(rows, BLOCK_CELLS / max(width, 1))


def cached_blocks(rows: int, width: float) -> list[slice]:
    """Cut `rows` into blocks that stay in the processor's cache, at `width` numbers a row."""
    return spans(rows, _CACHED_CELLS / max(width, 1))
