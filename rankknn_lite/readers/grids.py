"""Rows of cells, with their line numbers, from delimited text, workbooks and data frames."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from rankknn_lite._checks import suggest
from rankknn_lite._kernels.runtime import spans
from rankknn_lite.readers.bulk import Chunk, Irregular, frame_chunks, frame_columns, text_chunks
from rankknn_lite.readers.options import (
    MAX_OBSERVATIONS,
    MAX_WORKBOOK_BYTES,
    InputError,
    at,
    refuse_above,
)

Rows: TypeAlias = Iterator[tuple[int, list[Any]]]
PREVIEW = 60
_FRAME_ROWS = 250_000


class Grid(NamedTuple):
    """A table's rows, and perhaps a faster way to some columns of those under its header.

    `bulk` takes the header's line, its width and the columns, and may raise `Irregular`.
    """

    rows: Rows
    bulk: Callable[[int, int, list[int]], Iterator[Chunk]] | None = None


def text_grid(reopen: Callable[[], io.TextIOBase], name: str) -> Grid:
    """Split lines at the separator that the first of them share: tab, ``;``, ``|`` or ``,``."""
    lines = reopen()
    head = list(islice(lines, PREVIEW))
    if any("\0" in line for line in head):
        raise InputError(f"{name}: is not a text table; save it as CSV (UTF-8), xlsx or Parquet")

    def regularity(separator: str) -> tuple[int, int]:
        unquoted = re.sub(r'"[^"]*"', "", "".join(head)).split("\n")
        widths = Counter(line.count(separator) for line in unquoted if separator in line)
        return widths.total(), max(widths.values(), default=0)

    separator = max("\t;|,", key=regularity)
    if head and re.fullmatch(r"sep=.\n?", head[0]):  # Excel's hint
        separator, head[0] = head[0][4], "\n"
    if separator == '"':
        raise InputError(f"{at(name, 1)}: a quotation mark cannot separate cells; use commas")

    def bulk(header: int, width: int, columns: list[int]) -> Iterator[Chunk]:
        def plain(block: str) -> str:
            if f'{separator} "' in block:  # only the csv module looks past the space
                raise Irregular(header, "")
            return block

        text = reopen()
        list(islice(text, header))
        return text_chunks(text, separator, width, columns, header + 1, plain)

    return Grid(_split(chain(head, lines), separator, name), bulk)


def _split(lines: Iterable[str], separator: str, name: str) -> Rows:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ", strict=True)
    start = 1
    try:
        for row in reader:
            yield start, row
            start = reader.line_num + 1
    except csv.Error as error:
        mend = 'close the quotation, and write a " inside one as ""'
        raise InputError(f"{at(name, start)}: broken quoting ({error}); {mend}") from None


def workbook_rows(data: bytes, name: str, sheet: str | None) -> Rows:
    """Read the named sheet of an xlsx workbook, or the only one that holds a table."""
    import openpyxl

    refuse_above(name, len(data), MAX_WORKBOOK_BYTES, "bytes for a workbook (CSV has more room)")
    try:
        values, formulas = (
            openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=computed)
            for computed in (True, False)
        )
    except (zipfile.BadZipFile, KeyError, OSError, ValueError, SyntaxError):
        raise InputError(f"{name}: is not an xlsx workbook; save it again as xlsx or CSV") from None
    for page in (*values.worksheets, *formulas.worksheets):
        page.reset_dimensions()  # some programs record a wrong size
    if sheet is None:
        tables = [
            page.title
            for page in values.worksheets
            if page.sheet_state == "visible"
            and sum(len(row) - row.count(None) > 1 for row in islice(page.values, PREVIEW)) > 1
        ]
        if len(tables) > 1:
            raise InputError(f"{name}: has tables in the sheets {tables}; pick one with --sheet")
        sheet = tables[0] if tables else values.worksheets[0].title
    if sheet not in values.sheetnames:
        raise InputError(f"{name}: has no sheet {sheet!r}. {suggest(sheet, values.sheetnames)}")
    both = zip(values[sheet].values, formulas[sheet].iter_rows(), strict=False)
    for line, (row, sources) in enumerate(both, 1):
        cells = list(zip(row, sources, strict=False))
        if any(v is None and c.data_type == "f" and '""' not in str(c.value) for v, c in cells):
            mend = "open and save the file in a spreadsheet program"
            raise InputError(f"{at(name, line)}: a formula has no stored result; {mend}")
        yield line, [_shown(value, source) for value, source in cells]


def _shown(value: Any, cell: Any) -> str:
    """Return a cell as text, with the leading zeros that its format shows."""
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return as_cell(value)


def as_cell(value: Any) -> str:
    """Write a typed value as a CSV file would."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        value = int(value)
    return "" if value is None else str(value)


def parquet_grid(data: bytes, name: str) -> Grid:
    """Read a Parquet file in batches."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    def frames() -> Iterator[pd.DataFrame]:
        try:
            file, done = pq.ParquetFile(pa.BufferReader(data)), 0
            refuse_above(name, file.metadata.num_rows, MAX_OBSERVATIONS, "rows")
            index = (file.schema_arrow.pandas_metadata or {}).get("index_columns") or [None]
            span = index[0] if isinstance(index[0], dict) else {"start": 0, "step": 1, "name": None}
            for batch in file.iter_batches(_FRAME_ROWS):
                frame = batch.to_pandas()
                if isinstance(frame.index, pd.RangeIndex):  # each batch would count from 0
                    labels = span["start"] + span["step"] * pd.RangeIndex(done, done + len(frame))
                    frame.index = labels.rename(span["name"])
                done += len(frame)
                yield frame
        except (pa.ArrowException, OSError):
            raise InputError(f"{name}: is not a Parquet file; write it again") from None

    return _frames_grid(frames, first_line=2)


def frame_grid(frame: pd.DataFrame) -> Grid:
    """Read a data frame; the index is its first column, or columns."""
    return _frames_grid(lambda: (frame.iloc[part] for part in spans(len(frame), _FRAME_ROWS)), 0)


def _frames_grid(frames: Callable[[], Iterator[pd.DataFrame]], first_line: int) -> Grid:
    def rows() -> Rows:
        line = first_line
        for frame in frames():
            if line == first_line:
                names = [n if n is not None and n not in frame else "" for n in frame.index.names]
                yield line - 1, [*names, *frame.columns.tolist()]
            cells = [c.astype(object).where(c.notna(), "").tolist() for c in frame_columns(frame)]
            yield from enumerate(map(list, zip(*cells, strict=True)), line)
            line += len(frame)

    return Grid(rows(), lambda header, width, columns: frame_chunks(frames(), columns, first_line))
