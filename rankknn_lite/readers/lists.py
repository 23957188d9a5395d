"""A whole order in one cell: ``a > b = c``, ``a;b;c;`` or ``[3, 1, 2]``."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from rankknn_lite.readers import vocabulary
from rankknn_lite.readers.agents import is_about_people
from rankknn_lite.readers.cells import as_text, has_address
from rankknn_lite.readers.table import Column, Table

_MARKS = ">;,|"  # where two explain the cells equally well, the earlier wins
_ARROW = re.compile(r"-{1,2}>|=>|>>+|[→≻]")
_BRACKETED = re.compile(r"\[(.*,.*|[^\[\]]*)\]|c?\(([^()]*,[^()]*)\)", re.S)
_QUOTED = re.compile(r"""\s*(['"])(.*)\1\s*""", re.S)
# An operator stands between spaces, or touches no other operator: "<b> > =1" has just one.
_OPERATOR = re.compile(r"([>=])(?:(?<=\s.)(?=\s)|(?<![>=]\s.)(?<!^.)(?!\s+[>=]\s|$))")
_MALFORMED = re.compile(r"^$|^>|^=(\s|$)|\s[<>=](\s|$)|^[^<]*[>=]$|\w<\w|\s-$")
_USUAL_LIST = 2 / 3  # of the rows list the same items in a ranking, unlike ticked boxes


def _tidy(cell: object) -> str:
    """Write all arrows as >, and drop the brackets around a list."""
    text = _ARROW.sub(">", as_text(cell))
    if bracketed := _BRACKETED.fullmatch(text):
        return (bracketed[1] or bracketed[2] or "").strip()
    return text


def _items(text: str, mark: str) -> frozenset[str]:
    pieces = _OPERATOR.split(text)[::2] if mark == ">" else text.split(mark)
    return frozenset(piece.strip() for piece in pieces) - {""}


def _best_mark(texts: list[str]) -> str:
    """Return the mark under which the rows have the most items in common, or "" if none splits."""

    def variety(mark: str) -> float:
        lists = [_items(text, mark) for text in texts]
        return len(frozenset().union(*lists)) / max(sum(map(len, lists)), 1)

    marks = [mark for mark in _MARKS if any(len(_items(text, mark)) > 1 for text in texts)]
    if marks:
        return min(marks, key=variety)
    return " " if any(" " in text for text in texts) else ""


def list_mark(column: Column) -> str:
    """Return what stands between the items, if a column plainly holds an order in each cell."""
    is_agent = is_about_people(column) and not column.called(vocabulary.ORDER)
    if column.numeric or is_agent or str(column) == column.source.agent_column:
        return ""
    cells = list(map(as_text, column.answers.values()))
    texts = list(map(_tidy, cells))
    if column.called(vocabulary.ORDER) and all(" < " in text for text in texts) and texts:
        return ">"  # so that the reading says how to write it
    if not (mark := _best_mark(texts)):
        return ""
    is_plain = mark != " " or all(text.replace(" ", "").isdecimal() for text in texts)
    if is_plain and column.called(vocabulary.ORDER if mark == ">" else vocabulary.RANKED_LIST):
        return mark
    lists = [_items(text, mark) for text in texts]
    if len(lists) < 2 or any(map(has_address, texts)):  # boxes that everyone ticks are no ranking
        return ""
    if mark == ">" or all(map(_BRACKETED.fullmatch, cells)):
        uses = Counter(item for items in lists for item in items)
        mostly_lists = sum(len(items) > 1 for items in lists) > len(lists) / 2
        mostly_shared = sum(times > 1 for times in uses.values()) >= len(uses) / 2
        has_order = mark != ">" or any(">" in text for text in texts)  # unlike links with id=1
        return mark if mostly_lists and mostly_shared and has_order else ""
    items, times = Counter(lists).most_common(1)[0]
    return mark if len(items) > 1 and times > _USUAL_LIST * len(lists) else ""


def split_lists(table: Table, column: Column) -> tuple[np.ndarray, ...]:
    """Return each listed item's row, level and code, and the names that the codes stand for."""
    mark = list_mark(column) or _best_mark(list(map(_tidy, column.answers.values())))
    # A space only separates where all rows list the same words; otherwise it is part of a name.
    if mark == "" or (mark == " " and not list_mark(column)):
        mark = ">"
    operator = _OPERATOR if mark == ">" else re.compile(f"({re.escape(mark)}+)")
    parts: list[str] = []  # an operator and an item, in turn
    lengths = []
    texts = list(map(_tidy, column.distinct))
    for code in column.codes.tolist():
        pieces = [">", *operator.split(texts[code].removesuffix(";"))] if texts[code] else []
        parts += pieces
        lengths.append(len(pieces) // 2)
    rows = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    codes, names = pd.factorize(np.array(parts[1::2], dtype=object))
    for code, name in enumerate(names):
        if mark == ">" and _MALFORMED.search(name.strip()):
            problem = f"cannot read the order in column {str(column)!r}"
            raise table.error(f"{problem}; write it as a > b = c", rows[codes == code][0])
        if mark == "," and (quoted := _QUOTED.fullmatch(name)):
            names[code] = quoted[2]
    levels = np.cumsum(np.array(parts[::2], dtype=object) != "=")
    first_of_row = np.searchsorted(rows, rows)
    return rows, levels - levels[first_of_row], codes, names
