"""From text or a data frame to a sheet: columns of cells, with the line of each row."""

import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from rankknn_lite.readers.options import Doubt, limit

PREVIEW = 60  # rows in which to look for the separator and the header
MAX_CELLS = 500_000_000
MAX_COLUMNS = 100_000
MAX_LINE = 5_000_000  # characters
_SEPARATORS = ["\t", "::", ";", "|", ","]  # where two are equally regular, the earlier wins


@dataclass(frozen=True, eq=False)
class Sheet:
    """Cells as they stand in the input."""

    columns: list[pd.api.extensions.ExtensionArray]
    lines: pd.Index
    names: Sequence[Any] = ()  # of the columns, if the header is not among the rows
    index_levels: int = 0  # the first columns, if they were a data frame's index
    unit: str = "line"  # what messages call a row
    keeps_types: bool = False  # a data frame's labels do; those from a file are text


def from_text(data: bytes) -> Sheet:
    """Split UTF-8 text at the separator that its first lines share."""
    head = [line.decode().rstrip("\n") for line in islice(io.BytesIO(data), PREVIEW)]
    limit(max(map(len, head)), MAX_LINE, "characters in a line")
    separator = _separator(head)
    if hint := re.fullmatch(r"sep=([\t ,;:|])", head[0]):  # for Excel
        separator = hint[1]
    if separator == "::":
        separator = "\t"
        data = data.replace(b"::", b"\t")
    width = _widest_row(data, separator.encode())
    height = data.count(b"\n")
    limit(width, MAX_COLUMNS, "columns")
    limit(width * height, MAX_CELLS, "cells")
    try:
        frame = pd.read_csv(
            io.BytesIO(data),
            sep=separator,
            names=range(width),
            dtype=pd.ArrowDtype(pa.string()),
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        _refuse_broken_quotes(data, separator.encode())
        raise Doubt(f"cannot be split into cells: {error}") from None

    columns = [column.array for _, column in frame.items()]
    for chunk in (chunk for column in columns for chunk in column.__arrow_array__().chunks):
        if chunk.nbytes > MAX_LINE:
            limit(compute.max(compute.utf8_length(chunk)).as_py(), MAX_LINE, "characters in a cell")
    lines = pd.RangeIndex(1, len(frame) + 1)
    if len(frame) < height:  # some cells hold line breaks
        _refuse_broken_quotes(data, separator.encode())
        breaks = frame.apply(lambda column: column.str.count("\n")).sum(axis=1).to_numpy(int)
        lines += breaks.cumsum() - breaks
    return Sheet(columns, lines)


def _separator(head: list[str]) -> str:
    """Return the mark that most lines hold equally often, or else a space if that does."""
    unquoted = re.sub(r'"[^"]*"', '""', "\n".join(head))
    lines = [re.sub(" +", " ", line.strip(" ")) for line in unquoted.split("\n") if line.strip()]

    def regularity(separator: str) -> int:
        counts = Counter(line.count(separator) for line in lines if separator in line)
        return counts.total() + max(counts.values(), default=0)

    best = max(_SEPARATORS, key=regularity)
    is_spaced = regularity(best) < len(lines) < regularity(" ")
    return " " if is_spaced and not re.search("[>≻→]", unquoted) else best


def _widest_row(data: bytes, mark: bytes) -> int:
    """Count the cells of the widest row, which pandas must be told."""
    skeleton = data.translate(None, delete=bytes(set(range(256)) - set(mark + b'"\n')))
    unquoted = re.sub(rb'"[^"]*"', b"", skeleton.replace(b'""', b""))
    breaks = np.flatnonzero(np.frombuffer(unquoted, np.uint8) == ord("\n"))
    return int(np.diff(breaks, prepend=-1).max())


def _refuse_broken_quotes(data: bytes, mark: bytes) -> None:
    """Stop at a quotation that is not closed at the end of a cell, and so swallows lines."""
    edge = re.escape(mark) + rb"\n"
    quotation = rb'(?<![^%b]) *"(?:[^"]++|"")*+(?P<end>" *(?=[%b]))?' % (edge, edge)
    for cell in re.finditer(quotation, data):
        if b"\n" in cell[0] and not cell["end"]:
            line = data.count(b"\n", 0, cell.start()) + 1
            mend = 'close the quotation, and write a " inside one as ""'
            raise Doubt(f"broken quoting; {mend}", where=f"line {line}")


def from_parquet(data: bytes) -> Sheet:
    """Read a Parquet file."""
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(pa.BufferReader(data))
        limit(file.metadata.num_rows * file.metadata.num_columns, MAX_CELLS, "cells")
        frame = file.read().to_pandas(integer_object_nulls=True)
    except (pa.ArrowException, OSError):
        raise Doubt("is not a Parquet file; write it again") from None
    return replace(from_frame(frame), keeps_types=False)


def from_frame(frame: pd.DataFrame) -> Sheet:
    """Read a data frame; the index is its first column, or columns."""
    levels = ["" if name is None or name in frame else name for name in frame.index.names]
    columns = [pd.Series(frame.index.get_level_values(k)).array for k in range(len(levels))]
    columns += [column.array for _, column in frame.items()]
    lines = pd.RangeIndex(len(frame))  # from 0, as iloc counts
    return Sheet(columns, lines, [*levels, *frame], len(levels), "row", keeps_types=True)
