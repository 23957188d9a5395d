"""From an xlsx workbook to a sheet."""

import io
import re
import warnings
import zipfile
from itertools import islice, zip_longest
from typing import Any

import pandas as pd

from rankknn_lite.readers.cells import UNSTORED
from rankknn_lite.readers.options import Choice, Doubt, limit
from rankknn_lite.readers.sheets import MAX_CELLS, PREVIEW, Sheet

MAX_BYTES = 50_000_000
MAX_UNPACKED = 1_000_000_000


def from_workbook(data: bytes, name: str | None) -> Sheet:
    """Read the named sheet, or the only one that holds a table."""
    limit(len(data), MAX_BYTES, "bytes for a workbook (CSV has more room)")
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            rows = _filled_rows(io.BytesIO(data), name)
    except Doubt:
        raise
    except Exception:  # openpyxl raises whatever a damaged part happens to cause
        problem = "is not an xlsx workbook, is damaged, or is Strict Open XML"
        raise Doubt(f"{problem}; save it again as an ordinary workbook or as CSV") from None
    limit(len(rows) * max(map(len, rows.values()), default=0), MAX_CELLS, "cells")
    columns = [pd.array(cells, dtype=object) for cells in zip_longest(*rows.values())]
    return Sheet(columns, pd.Index(list(rows)))


def _filled_rows(file: io.BytesIO, name: str | None) -> dict[int, list[Any]]:
    """Return the rows that hold anything, by line, each up to its last filled cell."""
    from openpyxl import load_workbook

    parts = zipfile.ZipFile(file)
    limit(sum(part.file_size for part in parts.filelist), MAX_UNPACKED, "bytes unpacked")
    settings = parts.read("xl/workbook.xml")
    if b"purl.oclc.org/ooxml" in settings:
        raise ValueError("Strict Open XML, in which openpyxl sees no cells")
    # Programs that cannot compute a formula store 0, and ask Excel to compute it on opening.
    is_stale = re.search(rb'fullCalcOnLoad="(1|true)"', settings)
    results = load_workbook(file, read_only=True, data_only=True)
    formulas = load_workbook(file, read_only=True, data_only=False)
    for page in (*results, *formulas):
        page.reset_dimensions()  # some programs record a wrong size

    def shown(result: Any, formula: Any) -> Any:
        is_absent = result.value is None and result.data_type != "str"
        if formula.data_type == "f" and (is_absent or (is_stale and result.value == 0)):
            return UNSTORED
        padded = type(result.value) is int and re.fullmatch("00+", result.number_format)
        return str(result.value).zfill(len(padded[0])) if padded else result.value

    tables = [page.title for page in results if _holds_table(page)] or [results.sheetnames[0]]
    choices = [Choice(f"the sheet {title!r}", sheet=title) for title in tables]
    if name is None and len(tables) > 1:
        raise Doubt("several sheets hold a table", choices)
    name = name or tables[0]
    if name not in results:
        raise Doubt(f"no sheet is called {name!r}", choices)
    rows = {}
    for line, both in enumerate(zip(results[name].rows, formulas[name].rows, strict=True), 1):
        row = list(map(shown, *both))
        while row and row[-1] is None:
            row.pop()
        if row:
            rows[line] = row
    return rows


def _holds_table(page: Any) -> bool:
    rows = sum(len(row) - row.count(None) > 1 for row in islice(page.values, PREVIEW))
    return page.sheet_state == "visible" and rows > 1
