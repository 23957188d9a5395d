"""Rows of cells, with their line numbers, from delimited text, workbooks and data frames."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, TypeAlias

import pandas as pd

from rankknn_lite._checks import suggest
from rankknn_lite.readers.options import (
    MAX_OBSERVATIONS,
    MAX_WORKBOOK_BYTES,
    InputError,
    at,
    refuse_above,
)

Rows: TypeAlias = Iterator[tuple[int, list[Any]]]
PREVIEW = 60


def text_rows(lines: Iterator[str], name: str) -> Rows:
    """Split lines at the separator that the first of them share: tab, ``;``, ``|`` or ``,``."""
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
    reader = csv.reader(
        chain(head, lines), delimiter=separator, skipinitialspace=separator != " ", strict=True
    )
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


def parquet_rows(data: bytes, name: str) -> Rows:
    """Read a Parquet file in batches."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        refuse_above(name, file.metadata.num_rows, MAX_OBSERVATIONS, "rows")
        if not file.metadata.num_rows:
            return iter([])
        return frame_rows((batch.to_pandas() for batch in file.iter_batches()), first_line=2)
    except pa.ArrowException:
        raise InputError(f"{name}: is not a Parquet file; write it again") from None


def frame_rows(frames: Iterable[pd.DataFrame], first_line: int = 0) -> Rows:
    """Read consecutive parts of a data frame; the index is its first column, or columns."""
    line = first_line
    for frame in frames:
        index = frame.index.to_frame(index=False)
        if isinstance(frame.index, pd.RangeIndex) and frame.index[0] == 0:
            index += line - first_line  # each Parquet batch counts from 0 again
        if line == first_line:
            names = [n if n is not None and n not in frame else "" for n in frame.index.names]
            yield line - 1, [*names, *frame.columns.tolist()]
        columns = [column for part in (index, frame) for _, column in part.items()]
        cells = [column.astype(object).where(column.notna(), "").tolist() for column in columns]
        yield from enumerate(map(list, zip(*cells, strict=True)), line)
        line += len(frame)
