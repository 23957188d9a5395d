"""From a sheet to a table: finding the header rows, and naming each column by them."""

import re
from collections import Counter
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from rankknn_lite.readers import vocabulary
from rankknn_lite.readers.cells import any_number, as_text, folded, has_address, is_number, matches
from rankknn_lite.readers.options import Choice, Doubt, Options
from rankknn_lite.readers.sheets import PREVIEW, Sheet
from rankknn_lite.readers.table import SAMPLE, Column, Table, factorize

Row = list[str]
_RULE = "-=_`"
_USUAL = "|".join([vocabulary.PERSON, *vocabulary.ITEM, vocabulary.VALUE, "timestamp"])


def read_header(sheet: Sheet, options: Options) -> Table:
    """Find the header's rows, and return the rows under it."""
    levels = sheet.index_levels
    head = _first_rows(sheet)
    first = _first_row(sheet, head, options)
    positions = [k for k in head if k >= first]
    rows = [head[k] for k in positions]
    height = 0 if options.no_header and not sheet.names else _height(rows)
    header, body = rows[:height], rows[height:]
    if not body:
        raise Doubt("holds no table; it needs a header line and data under it")

    is_doubtful = height == 1 and not sheet.names and _is_like_data(header[0], body)
    if is_doubtful and options.header_row is None:
        raise _header_or_data(header[0], int(sheet.lines[first]))
    start = positions[height - 1] + 1 if header else first
    index_names = [() if name == "" else (as_text(name),) for name in sheet.names[:levels]]
    blank = frozenset([*vocabulary.NO_ANSWER, *vocabulary.BLANK, *map(folded, options.missing)])
    columns = []
    for k, names in enumerate([*index_names, *_names(header, body)]):
        is_quotable = bool(names) and not is_doubtful and not any(map(has_address, names))
        is_typed = sheet.keeps_types and not isinstance(sheet.names[k], str)
        label = sheet.names[k] if is_typed else None
        cells = sheet.columns[k], slice(start, None)
        columns.append(Column(k + 1 - levels, names, *cells, blank, is_quotable, label))
    table = Table(columns, sheet.lines, sheet.unit, sheet.keeps_types)

    skipped = _rows_like(columns, [""] * len(columns))
    for row in [] if is_doubtful else header:  # again, where files were joined
        skipped |= _rows_like(columns[levels:], row)
    return _with_tool(table.without(skipped), options)


def _first_rows(sheet: Sheet) -> dict[int, Row]:
    """Return the first rows that are not blank, by position. A sheet's own names stand at -1."""
    columns = sheet.columns[sheet.index_levels :]
    rows = dict(enumerate(map(list, zip(*map(_top, columns), strict=True))))
    if names := list(map(as_text, sheet.names[sheet.index_levels :])):
        rows = {-1: (names + [""] * len(columns))[: len(columns)], **rows}
    return {k: row for k, row in rows.items() if "".join(row).strip(_RULE)}


def _top(cells: Any) -> Row:
    top = np.array(cells[:PREVIEW], dtype=object)
    return list(map(as_text, map(str, np.where(pd.isna(top), "", top).tolist())))


def _first_row(sheet: Sheet, head: dict[int, Row], options: Options) -> int:
    """Return the position of the first row that is no title."""
    if sheet.index_levels:
        options.refuse("no_header", "header_row", reading="a table that has its own names")
    if sheet.names or not head:
        return -1
    if options.no_header:
        options.refuse("header_row", reading="a table without a header")
        uses = Counter(cell for row in head.values() for cell in row[:SAMPLE])
        return next((k for k, row in head.items() if _width(row) > 1 or uses[row[0]] > 1), 0)
    if options.header_row:
        first = int(sheet.lines.get_indexer([options.header_row])[0])
        if first not in head:
            problem = f"line {options.header_row} is blank, or past the first {PREVIEW}"
            raise Doubt(problem, [Choice("without `header_row`", header_row=None)])
        return first
    usual = sorted(map(_width, head.values()))[len(head) * 3 // 4]
    headed = next((k for k, row in head.items() if _width(row) > 1 and _has_usual(row)), -1)
    for k, row in head.items():
        is_title = _width(row) < (3 if k < headed else min(usual, 3))  # such as "Course, Biology"
        is_full = _width(row) >= (min(usual - 1, 0.9 * usual) if k + 1 in head else usual)
        if (not is_title and (is_full or _has_usual(row))) or _spans(row, head.get(k + 1, row)):
            return k
    return min(head)


def _width(row: Row) -> int:
    """Count the filled cells. A header may leave its corner blank, so that counts as one."""
    filled = sum(map(bool, row))
    return filled + ((filled > 1 or len(row) == 2) and not row[0])


def _has_usual(cells: Row) -> bool:
    return any(matches(_USUAL, cell) for cell in cells[:SAMPLE])


def _over_numbers(row: Row, body: list[Row]) -> Row:
    """Return a row's cells above the columns whose first answers are mostly numbers."""
    over = []
    for cell, *below in zip(row[:SAMPLE], *body, strict=False):
        answers = [text for text in below if text and folded(text) not in vocabulary.NO_ANSWER]
        if cell and 2 * sum(map(is_number, answers)) > len(answers):
            over.append(cell)
    return over


def _spans(upper: Row, lower: Row) -> bool:
    """Tell whether a row holds questions, each over the first of its items in the next row."""
    upper = list(map(_heading, upper))
    is_data_under_corner = not upper[0] and any(map(is_number, lower))
    if (upper[0] and lower[0]) or sum(map(bool, upper)) < 2 or is_data_under_corner:
        return False
    starts = [k for k in range(len(upper) - 1) if upper[k] and lower[k] and lower[k + 1]]
    return any(upper[k + 1] in ("", upper[k]) for k in starts)


def _height(rows: list[Row]) -> int:
    """Count the header's rows. A second names a question's items, or words the codes above it."""
    if len(rows) < 3 or rows[0] == rows[1]:
        return 1
    upper, lower, *body = rows
    over = _over_numbers(lower, body)
    is_worded = len(set(over)) == len(over) > 1 and not any(map(is_number, over))
    has_no_name = lower[0] in ("", *over) or _has_usual(lower) or " - " in "".join(over)
    has_response_id = any(matches("responseid", cell) for cell in lower[:SAMPLE])
    is_double = _spans(upper, lower) or has_response_id or (is_worded and has_no_name)
    # In a third, Qualtrics writes import ids, and pandas the name of its index.
    if '{"ImportId"' in "".join(body[0]) or (is_double and not (upper[0] or any(body[0][1:]))):
        return 3
    return 2 if is_double else 1


def _is_like_data(row: Row, body: list[Row]) -> bool:
    """Tell whether a header has numbers over the numbers, or else words of the rows under it."""
    words = {cell for other in body if other != row for cell in other[:SAMPLE]}
    has_corner = not row[0] and any(other[0] for other in body)
    if has_corner or _has_usual([cell for cell in row if cell not in words]):
        return False
    alike = list(map(is_number, _over_numbers(row, body)))
    alike = alike or [cell in words or ">" in cell for cell in row[:SAMPLE] if cell]
    return 2 * sum(alike) >= len(alike)


def _header_or_data(row: Row, line: int) -> Doubt:
    choices = [Choice(f"line {line} is data", no_header=True)]
    numbers = [any_number(cell) for cell in row if is_number(cell)]
    if len(numbers) not in (1, 2) and numbers == sorted(numbers) and len(set(row)) == len(row):
        choices.append(Choice(f"line {line} is the header", header_row=line))
    return Doubt(f"line {line} looks like data; `header_row={line}` says it is not", choices)


def _heading(text: str) -> str:
    return "" if re.fullmatch(vocabulary.NO_HEADING, text) else text


def _names(header: list[Row], body: list[Row]) -> list[tuple[str, ...]]:
    """Return each column's names. An item under a question is called ``question [item]``."""
    nothing = [""] * len(body[0])
    upper, lower, *_ = [*(list(map(_heading, row)) for row in header), nothing, nothing]
    # R's write.table leaves out the heading above the rows' names.
    width = sum(map(bool, upper))
    is_short = len(header) == 1 and all(upper[:width]) and all(any(row[width:]) for row in body)
    firsts = [row[0] for row in body]
    is_named = matches(vocabulary.PERSON, upper[0]) and firsts[:3] != ["1", "2", "3"]
    numbers = [int(first) for first in firsts if first.isdecimal()]
    are_row_names = len(set(firsts)) == len(firsts) and numbers == sorted(numbers)
    if is_short and are_row_names and not is_named:
        upper = ["", *upper[:-1]]

    if len(header) == 3 and not upper[0]:
        lower[0] = header[2][0]
    for k in range(1, len(upper)):
        if not upper[k] and lower[k] and lower[k - 1]:
            upper[k] = upper[k - 1]
    names = []
    for question, pairs in groupby(zip(upper, lower, strict=True), key=lambda pair: pair[0]):
        items = [item for _, item in pairs]
        for item in items:
            heading = f"{question} [{item}]" if question and item and len(items) > 1 else question
            wording = "" if item.endswith("Response") else item  # SurveyMonkey's word for no item
            names.append(tuple(filter(None, [heading, wording])))
    return names


def _rows_like(columns: list[Column], row: Row) -> np.ndarray:
    """Find the copies of a row. A cell that only draws a line counts as blank."""
    alike = np.ones(len(columns[0].codes), dtype=bool)
    for k, (column, text) in enumerate(zip(columns, row, strict=True)):
        if alike.any():  # further columns are looked at only in the rows that are left
            codes, distinct = factorize(column.cells[column.rows][alike]) if k else column.coded
            is_same = [str(cell).strip(_RULE) == text.strip(_RULE) for cell in distinct]
            alike[alike] = np.array(is_same)[codes]
    return alike


def _with_tool(table: Table, options: Options) -> Table:
    """Find the survey tool that several headings identify, and drop Qualtrics's trial rows."""
    first = table.columns[:SAMPLE]
    for tool, (marks, own) in vocabulary.TOOLS.items():
        if sum(column.called(marks) for column in first) < 2:
            continue
        added = [c.number for c in table.columns if c.called(own) and not c.called(vocabulary.ID)]
        table = replace(table, is_export=True, own=frozenset(added))
        status = next((column for column in first if column.called("status")), None)
        if tool != "Qualtrics" or not status or "status" in map(folded, options.ignore):
            return table
        is_trial = [matches(vocabulary.TRIALS, as_text(cell)) for cell in status.distinct]
        trials = np.array(is_trial)[status.codes]
        if trials[status.filled].all():  # the author is trying the export too
            return table
        return table.without(trials, "previews, tests or spam; `ignore=Status` keeps them")
    return replace(table, is_export=first[0].called("timestamp"))
