"""From text, a workbook or a data frame to a sheet: a frame of cells, indexed by line.

A sheet's columns have names only if the header is not among its rows.
"""

import contextlib
import csv
import io
import re
import sys
import warnings
import zipfile
from collections import Counter
from itertools import islice
from typing import Any

import pandas as pd

from rankknn_lite._support.checks import suggest
from rankknn_lite._support.progress import progress
from rankknn_lite.rankings import as_labels
from rankknn_lite.readers.cells import UNSTORED
from rankknn_lite.readers.options import InputError, Source

PREVIEW = 60  # rows in which to look for the separator and the header
MAX_CELLS = 500_000_000
MAX_COLUMNS = 100_000
MAX_LINE = 5_000_000  # characters
MAX_WORKBOOK = 50_000_000  # bytes
MAX_WORKBOOK_UNPACKED = 1_000_000_000
_SEPARATORS = ["\t", "::", ";", "|", ","]  # where two are equally regular, the earlier wins
_LONG = 10_000  # lines from which Arrow is worth trying


def from_text(data: bytes, source: Source) -> pd.DataFrame:
    """Split UTF-8 text at the separator that its first lines share."""
    start = data[: 8 * MAX_LINE].decode(errors="ignore")  # a character takes up to four bytes
    head = start[: 2 * MAX_LINE].split("\n", PREVIEW)[:PREVIEW]
    source.limit(max(map(len, head)), MAX_LINE, "characters in a line")
    unquoted = re.sub(r'"[^"]*"', "", "\n".join(head)).split("\n")

    def regularity(separator: str) -> tuple[int, int]:
        widths = Counter(line.count(separator) for line in unquoted if separator in line)
        return widths.total(), max(widths.values(), default=0)

    separator = max(_SEPARATORS, key=regularity)
    if hint := re.fullmatch(r'sep=([^"])', head[0]):  # for Excel
        separator = hint[1]
        data = data.removeprefix(head[0].encode())
    elif re.fullmatch(r'"[^"]*"( "[^"]*")+', head[0]):  # from R's write.table
        separator = " "
    width = max(line.count(separator) for line in unquoted) + 1
    source.limit(width, MAX_COLUMNS, "columns")
    if separator == "::":
        separator = "\t"
        data = data.replace(b"::", b"\t")
    lines = data.count(b"\n")
    spaced_quote = f'{separator} "'.encode()  # Arrow would keep such quotes
    if lines > _LONG and not (b'"' in data and spaced_quote in data):  # the first test is quick
        with contextlib.suppress(ValueError):  # unless every line is one row of the same width
            return _split_in_arrow(data, separator, width).set_axis(pd.RangeIndex(1, lines + 1))
    return _split_in_python(data, separator, source)


def _split_in_python(data: bytes, separator: str, source: Source) -> pd.DataFrame:
    texts = map(bytes.decode, io.BytesIO(data))
    reader = csv.reader(texts, delimiter=separator, skipinitialspace=True, strict=True)
    rows = {}
    line = 1
    usual_limit = csv.field_size_limit(MAX_LINE)
    try:
        for row in progress(reader, "reading"):
            rows[line] = tuple(map(sys.intern, row))
            line = reader.line_num + 1
    except csv.Error as error:
        mend = 'close the quotation, and write a " inside one as ""'
        raise source.error(f"broken quoting ({error}); {mend}", line) from None
    finally:
        csv.field_size_limit(usual_limit)
    return _from_rows(rows, source)


def _split_in_arrow(data: bytes, separator: str, width: int) -> pd.DataFrame:
    from pyarrow import BufferReader, concat_tables, csv

    names = list(map(str, range(width)))
    reading = csv.ReadOptions(column_names=names, block_size=MAX_LINE, use_threads=False)
    parsing = csv.ParseOptions(delimiter=separator, ignore_empty_lines=False)
    as_text = csv.ConvertOptions(column_types=dict.fromkeys(names, "string"))
    mark = separator.encode()  # pads the titles and the header
    head = list(islice(io.BytesIO(data), PREVIEW))
    top = b"".join(line[:-1] + mark * (width - 1 - line.count(mark)) + b"\n" for line in head)
    parts = filter(None, [top, memoryview(data)[sum(map(len, head)) :]])
    table = concat_tables(csv.read_csv(BufferReader(p), reading, parsing, as_text) for p in parts)
    return table.to_pandas(types_mapper=pd.ArrowDtype).set_axis(pd.RangeIndex(width), axis=1)


def _from_rows(rows: dict[int, Any], source: Source) -> pd.DataFrame:
    width = max(map(len, rows.values()), default=0)
    source.limit(width, MAX_COLUMNS, "columns")
    source.limit(len(rows) * width, MAX_CELLS, "cells")
    padded = [row + ("",) * (width - len(row)) for row in rows.values()]
    return pd.DataFrame(padded, index=list(rows), dtype=object)


def from_workbook(data: bytes, source: Source) -> pd.DataFrame:
    """Read the named sheet of an xlsx workbook, or the only one that holds a table."""
    source.limit(len(data), MAX_WORKBOOK, "bytes for a workbook (CSV has more room)")
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            return _from_rows(_workbook_rows(io.BytesIO(data), source), source)
    except InputError:
        raise
    except Exception:  # openpyxl raises whatever a damaged part happens to cause
        problem = "is not an xlsx workbook, is damaged, or is Strict Open XML"
        raise source.error(f"{problem}; save it again as an ordinary workbook or as CSV") from None


def _workbook_rows(file: io.BytesIO, source: Source) -> dict[int, Any]:
    from openpyxl import load_workbook

    parts = zipfile.ZipFile(file)
    source.limit(sum(p.file_size for p in parts.filelist), MAX_WORKBOOK_UNPACKED, "bytes unpacked")
    if b"purl.oclc.org/ooxml" in (settings := parts.read("xl/workbook.xml")):
        raise ValueError("Strict Open XML")
    # Programs that cannot compute a formula store 0, and ask Excel to compute it on opening.
    stale = re.search(rb'fullCalcOnLoad="(1|true)"', settings)
    results = load_workbook(file, read_only=True, data_only=True)
    formulas = load_workbook(file, read_only=True, data_only=False)
    for page in (*results, *formulas):
        page.reset_dimensions()  # some programs record a wrong size

    def is_table(page: Any) -> bool:
        rows = sum(len(row) - row.count(None) > 1 for row in islice(page.values, PREVIEW))
        return page.sheet_state == "visible" and rows > 1

    def shown(result: Any, formula: Any) -> Any:
        absent = result.value is None and result.data_type != "str"
        if formula.data_type == "f" and (absent or (stale and result.value == 0)):
            return UNSTORED
        padded = type(result.value) is int and re.fullmatch("00+", result.number_format)
        return str(result.value).zfill(len(padded[0])) if padded else result.value

    tables = [page.title for page in results if is_table(page)]
    if len(tables) > 1 and source.sheet is None:
        mend = f"pick one with {source.option('sheet')}"
        raise source.error(f"has tables in the sheets {tables}; {mend}")
    name = source.sheet or (tables or results.sheetnames)[0]
    if name not in results:
        raise source.error(f"has no sheet {name!r}. {suggest(name, results.sheetnames)}")
    both = zip(results[name].rows, formulas[name].rows, strict=True)
    return {line: tuple(map(shown, *rows)) for line, rows in enumerate(both, start=1)}


def from_parquet(data: bytes, source: Source) -> pd.DataFrame:
    """Read a Parquet file, whose rows count from 2 as if under a header."""
    from pyarrow import ArrowException, BufferReader, parquet

    try:
        file = parquet.ParquetFile(BufferReader(data))
        source.limit(file.metadata.num_rows * file.metadata.num_columns, MAX_CELLS, "cells")
        frame = file.read().to_pandas(integer_object_nulls=True)
        return from_frame(frame, source, first_line=2)
    except (ArrowException, OSError):
        raise source.error("is not a Parquet file; write it again") from None


def from_frame(frame: pd.DataFrame, source: Source, first_line: int = 0) -> pd.DataFrame:
    """Read a data frame; the index is its first column, or columns."""
    names = ["" if name is None or name in frame else name for name in frame.index.names]
    source.index_levels = len(names)
    # Inserting the index, as reset_index does, makes pandas warn about a frame of many columns.
    index = pd.DataFrame({k: frame.index.get_level_values(k) for k in range(len(names))})
    sheet = pd.concat([index, frame.set_axis(index.index)], axis=1, ignore_index=True)
    sheet = sheet.set_axis(as_labels([*names, *frame]), axis=1)
    return sheet.set_axis(sheet.index + first_line)
