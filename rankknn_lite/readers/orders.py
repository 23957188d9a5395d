"""Orders: a column of items for each place, or a whole order in each cell."""

import re

import numpy as np
import pandas as pd

from rankknn_lite.readers.cells import as_text, folded
from rankknn_lite.readers.observations import Observations
from rankknn_lite.readers.options import listing
from rankknn_lite.readers.roles import separator
from rankknn_lite.readers.table import Column, Table
from rankknn_lite.readers.values import ask_if_missing, stack
from rankknn_lite.readers.vocabulary import BLANK, NO_ANSWER

# An operator stands between spaces, or touches no other operator: "<b> > =1" has just one.
_OPERATOR = re.compile(r"([>≻=])(?:(?<=\s.)(?=\s)|(?<![>≻=]\s.)(?<!^.)(?!\s+[>≻=]\s|$))")
_MALFORMED = re.compile(r"^$|^[>≻]|^=(\s|$)|\s[<>≻=](\s|$)|^[^<]*[>≻=]$|\w<\w|\s-$")


def read_orders(table: Table, columns: list[Column]) -> Observations:
    """Read columns that run from best to worst, or one column of whole orders."""
    grid, cells = stack(table, columns)
    if len(columns) == 1:
        rows, levels, codes, cells = _split(table, columns[0])
    else:
        (rows, levels), codes = np.indices(grid.shape, np.int32).reshape(2, -1), grid.ravel()
    blank = BLANK | set(map(folded, table.source.missing))
    items = ["" if folded(cell) in blank else cell for cell in cells]
    for code, item in enumerate(items):
        if folded(item) in NO_ANSWER and "" not in table.source.missing:
            raise ask_if_missing(table, [as_text(item)], "is ambiguous", rows[codes == code][0])
    names = pd.Series(sorted(set(map(as_text, items))), dtype=object)
    if alike := names[names.map(folded).duplicated(keep=False)].tolist():
        table.source.note(f"{listing(sorted(alike, key=folded))} count as different items")
    kept = np.array([item != "" for item in items], bool)[codes]
    return Observations("orders", "first", rows[kept], codes[kept], items, levels[kept], columns)


def _split(table: Table, column: Column) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[str]]:
    """Split ``a > b = c`` or ``a;b;c;``. Return each item's row, level and code, and the names."""
    texts = column.texts.tolist()
    mark = separator(column) or next((mark for mark in ">≻;," if mark in "".join(texts)), ">")
    operator = _OPERATOR if mark in ">≻" else re.compile(f"({mark})")
    parts, lengths = [], []
    for text in texts:
        pieces = [">", *operator.split(text.removesuffix(";"))] if text else []
        parts += pieces
        lengths.append(len(pieces) // 2)
    rows = np.repeat(np.arange(len(texts), dtype=np.int32), lengths)
    codes, names = pd.factorize(np.array(parts[1::2], object))
    for code, name in enumerate(names):
        if operator is _OPERATOR and _MALFORMED.search(name.strip()):
            row = rows[codes == code][0]
            problem = f"cannot read the order {texts[row][:80]!r}"
            raise table.error(f"{problem}; write it as a > b = c", row)
    levels = np.cumsum(np.array(parts[::2], object) != "=")
    return rows, levels - levels[np.searchsorted(rows, rows)], codes, list(names)
