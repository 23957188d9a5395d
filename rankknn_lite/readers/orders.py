"""Orders: a column of items for each place, or a whole order in a cell, as in ``a > b = c``."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rankknn_lite.readers import vocabulary
from rankknn_lite.readers.cells import as_text, find_place, folded
from rankknn_lite.readers.options import Doubt, Options
from rankknn_lite.readers.table import SAMPLE, Column, Table, spread, stack

_ARROW = re.compile(r"-{1,2}>|=>|>>+|[→≻]")
_BRACKETED = re.compile(r"\[(.*,.*|[^\[\]]*)\]|c?\(([^()]*,[^()]*)\)", re.S)
# Where two marks explain the cells equally well, the earlier wins. An operator stands between
# spaces, or touches no other operator: "<b> > =1" has just one.
_MARKS = {
    ">": re.compile(r"([>=])(?:(?<=\s.)(?=\s)|(?<![>=]\s.)(?<!^.)(?!\s+[>=]\s|$))"),
    **{mark: re.compile(f"([{mark}]+)") for mark in ";,| "},
}
_MALFORMED = re.compile(r"^$|^>|^=(\s|$)|\s[<>=](\s|$)|^[^<]*[>=]$|\w[<~]\w|\s-$")
_HALF_BRACKETED = re.compile(r"^[\[{][^\]}]*$|^[^\[{]*[\]}]$")
_TIE = re.compile(r"\s*[|=]\s*")  # between two items in one place


def place_of(column: Column) -> tuple[int, str]:
    """Return the place that a heading names, or 0, and its other words, which may name the race."""
    name = column.names[-1] if column.names else ""
    question, _, within = name.removesuffix("]").rpartition("[")
    return (find_place(within)[0], question) if question else find_place(name)


def count_from_one(columns: Sequence[Column]) -> bool:
    """Tell whether headings differ only in the numbers 1, 2, ..., as Q1[1] and Q1[2] do."""
    before, one, after = columns[0].heading.rpartition("1")
    numbered = (c.names[:1] == (f"{before}{k}{after}",) for k, c in enumerate(columns, start=1))
    return bool(one) and len(columns) > 1 and all(numbered)


def are_top_few(columns: Sequence[Column]) -> bool:
    """Tell whether headings speak of places, and none of them of the bottom."""
    unplaced = [column for column in columns if not place_of(column)[0]]
    has_places = len(unplaced) < len(columns) or count_from_one(columns)
    has_bottom = any(column.called(vocabulary.LAST) for column in unplaced)
    has_bottom |= columns[0].called(vocabulary.WORST_FIRST)
    return len(columns) > 1 and has_places and not has_bottom


def _lists(column: Column, mark: str) -> list[frozenset[str]]:
    """Return the things that each of the first distinct cells lists."""
    texts = filter(None, map(_tidy, column.distinct[:SAMPLE]))
    return [frozenset(map(str.strip, _MARKS[mark].split(text)[::2])) for text in texts]


def list_mark(column: Column) -> str:
    """Return the mark, if any, that splits the cells into lists of mostly the same things."""
    shares = {}
    for mark in _MARKS if column.kind == "text" else []:
        lists = _lists(column, mark)
        uses = Counter(thing for things in lists for thing in things)
        if uses.total() <= 1.5 * len(lists):
            continue
        is_order = column.called(vocabulary.ORDER if mark == ">" else vocabulary.RANKED_LIST)
        repeated = sum(times for times in uses.values() if times > 1) / uses.total()
        are_codes = "".join(uses).isdecimal() or (_is_permuted(lists) and not uses.keys() & {*"</"})
        if (is_order or repeated > 0.7) and (mark != " " or are_codes):  # and no sentences
            shares[mark] = (mark == " ", len(uses) / uses.total())
    return min(shares, key=shares.__getitem__, default="")


def _is_permuted(lists: list[frozenset[str]]) -> bool:
    """Tell whether most cells list the same things in other ways, which ticked boxes do not."""
    return max(Counter(lists).values()) > max(len(lists) * 2 / 3, 1)


def holds_orders(column: Column) -> bool:
    """Tell whether each cell is plainly a whole order."""
    mark = list_mark(column)
    if mark in ("", ">"):
        return mark == ">"
    is_bracketed = all(map(_BRACKETED.fullmatch, column.answers))
    is_called = column.called(vocabulary.RANKED_LIST)
    return is_bracketed or is_called or _is_permuted(_lists(column, mark))


def _tidy(cell: Any) -> str:
    """Write all arrows as >, and drop a list's brackets, its numbering and a last semicolon."""
    text = _ARROW.sub(">", str(cell))
    if text.startswith(("1. ", "1) ")):
        text = re.sub(r"(^|(?<=[,;>|])) *\d+[.)] ", "", text)
    bracketed = _BRACKETED.fullmatch(text)
    return (bracketed[1] or bracketed[2] or "").strip() if bracketed else text.removesuffix(";")


def read_orders(table: Table, options: Options, columns: Sequence[Column]) -> tuple[Any, ...]:
    """Return each listed item's row, code and level, and the items that the codes stand for."""
    if all(place_of(column)[0] for column in columns):
        columns = sorted(columns, key=lambda column: place_of(column)[0])
    grid, cells = stack(columns)
    mark = (list_mark(columns[0]) or ">") if len(columns) == 1 else ""
    alone = set() if mark else set(cells)
    parts: list[Any] = []  # an operator and an item, in turn
    sizes = []
    for cell in cells:
        pieces = _MARKS[mark].split(_tidy(cell)) if mark else _untied(cell, alone)
        sizes.append(0 if pieces == [""] else len(pieces) // 2 + 1)
        parts += [">", *pieces] if sizes[-1] else []
    codes, names = pd.factorize(pd.Series(parts[1::2], dtype=object))
    entries, listed = spread(np.array(sizes), grid.ravel())
    rows = entries // len(columns)
    levels = np.cumsum((np.array(parts[::2], dtype=object) != "=")[listed], dtype=np.int32)
    levels -= levels[np.searchsorted(rows, rows)]
    codes = codes.astype(np.int32)[listed]

    items = [as_text(name) if mark else name for name in names]
    for code, item in enumerate(items if mark else []):
        if _HALF_BRACKETED.search(item) or (mark == ">" and _MALFORMED.search(item)):
            problem = f"cannot read the order under {columns[0]}; write it as a > b = c"
            raise Doubt(problem, where=table.where(rows[codes == code][0]))
        items[code] = re.sub(r"""^(['"])(.*)\1$""", r"\2", item) if mark == "," else item
    real = vocabulary.NO_ANSWER if "" in options.missing else set()  # the user says NA is an item
    blank = columns[0].blank - real
    items = ["" if folded(item) in blank else item for item in items]
    kept = np.array([item != "" for item in items], dtype=bool)[codes]
    return rows[kept], codes[kept], levels[kept], items


def _untied(cell: Any, alone: set[Any]) -> list[Any]:
    """Split a cell such as ``Ash|Cedar``, if one of those items stands alone elsewhere."""
    tied = _TIE.split(as_text(cell))
    if len(tied) < 2 or not all(tied) or alone.isdisjoint(tied):
        return [cell]
    return [piece for item in tied for piece in ("=", item)][1:]
