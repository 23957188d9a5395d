"""From a sheet to a table: finding the header rows, and naming each column by them."""

import re
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from rankknn_lite.readers.cells import (
    as_text,
    folded,
    has_address,
    is_number,
    matches,
    place_in_words,
    plain,
)
from rankknn_lite.readers.options import Source
from rankknn_lite.readers.questions import name_questions
from rankknn_lite.readers.sheets import PREVIEW
from rankknn_lite.readers.table import SAMPLE, Column, Table
from rankknn_lite.readers.vocabulary import (
    ID,
    NAME,
    NO_ANSWER,
    NOT_PEOPLE,
    QUALTRICS,
    ROLES,
    TOOLS,
    Tool,
)

Rows = dict[int, list[str]]  # the first rows that are not blank, by line

_USUAL_NAMES = list(chain(*ROLES.values(), (tool.mark for tool in TOOLS.values())))
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}")
_TITLE_CELLS = 2  # a title such as "Course, Biology" has no more
# A table of one's own may have a ResponseID and a Status, but hardly this many such columns.
_QUALTRICS_COLUMNS = 4


def read_header(sheet: pd.DataFrame, source: Source) -> Table:
    """Skip titles above a table, and take the names from its header rows."""
    head = _first_rows(sheet)
    labels = sheet.columns.tolist()
    line = None  # of the header, unless the sheet came with names or has none
    if isinstance(sheet.columns, pd.RangeIndex) and head:
        if source.no_header:
            labels = [label + 1 for label in labels]
            _refuse_title(head, source)
        else:
            line, labels = _find_header(head, source)
    below = {other: row for other, row in head.items() if line is None or other > line}
    if not below:
        raise source.error("holds no table; it needs a header line and data under it")

    names = [[re.sub(r"^Unnamed: \d+$", "", as_text(label)) for label in labels]]
    last = line
    for other, row in list(below.items())[:2]:  # Qualtrics has up to two further header rows
        if any(cell.startswith('{"ImportId"') for cell in row):
            last = other
        elif last == line and not source.no_header and _is_second_header(names[0], below):
            names.append(["" if name == "Response" else name for name in row])
            last = other
    body = sheet if last is None else sheet.loc[last + 1 :]
    if line is not None:
        body = _without_repeats(body, header=sheet.loc[line:last])

    headings = [list(heading) for heading in zip(*names, strict=True)]
    tool = _find_tool(headings)
    if tool is QUALTRICS:
        body = _without_trials(body, headings, source)
    columns = _columns(body, headings, labels, tool, source)
    table = Table(source, columns, body.index, line, is_export=tool is not None or len(names) > 1)
    _drop_nameless_end(table)
    name_questions(table)
    return table


def _first_rows(sheet: pd.DataFrame) -> Rows:
    top = sheet.head(2 * PREVIEW)  # room for titles, and then for data
    cells = np.where(top.isna(), "", top.to_numpy(dtype=object))
    rows = {line: list(map(as_text, row)) for line, row in zip(top.index, cells, strict=True)}
    return {line: row for line, row in rows.items() if any(row)}


def _refuse_title(head: Rows, source: Source) -> None:
    """Stop at a lone cell above a table without a header, as it would become an answer."""
    (line, first), *others = head.items()
    is_lone = _width(first) == 1 and bool(others) and all(_width(row) > 1 for _, row in others)
    if is_lone and not _is_data(line, head):
        raise source.error("seems to be a title or a heading, and not data; delete it", line)


def _width(row: list[str]) -> int:
    return sum(map(bool, row))


def _find_header(head: Rows, source: Source) -> tuple[int, list[str]]:
    """Return the line and the names of the first full row, or of one with usual names near it."""
    chosen = [plain(name) for name in (source.agent_column, source.item_column) if name]
    known = "|".join([*_USUAL_NAMES, *chosen])
    usual_width = sorted(map(_width, head.values()))[len(head) // 2]
    line = _first_full_line(head, usual_width)
    for other, row in head.items():
        if other > line and _is_data(other, head):
            break
        is_under_codes = other == line + 1 and _width(head[line]) >= _width(row) > _TITLE_CELLS
        if is_under_codes and matches(QUALTRICS.mark, row):
            break
        has_usual_name = matches(known, row) or any(place_in_words(cell) > 0 for cell in row)
        if has_usual_name and _width(row) >= min(usual_width, _TITLE_CELLS + 1):
            line = other
            break
    # Of two header rows that fill each other's blanks, neither need be as full as the data.
    for upper in (line - 2, line - 1):
        if upper in head and upper + 1 in head and _spans_questions(head[upper], head[upper + 1]):
            names = [a or b for a, b in zip(head[upper], head[upper + 1], strict=True)]
            if upper + 1 == line or (_width(names) >= usual_width and _is_data(line, head)):
                return upper, head[upper]
    below = [row for other, row in head.items() if other > line]
    return line, _aligned(head[line], below, known)


def _first_full_line(head: Rows, usual_width: int) -> int:
    """Return the first line that is as full as most. A header may have a blank corner, or none."""
    line = next(line for line, row in head.items() if _width(row) + _corner(row) >= usual_width)
    row = head[line]
    above = _width(head.get(line - 1, []))
    values = sum(is_number(cell) or folded(cell) in NO_ANSWER for cell in row[1:])
    is_short_header = above == usual_width - 1 > 1 and row[0] and values > above / 2
    return line - 1 if is_short_header else line


def _corner(row: list[str]) -> int:
    """Count the blanks that a header may have above the rows' numbers and names."""
    blanks = next(k for k, cell in enumerate(row) if cell)
    return min(blanks, 2 if _width(row) > 1 else 1)


def _is_data(line: int, head: Rows) -> bool:
    """Tell whether a row has a number, or a cell that comes again further down."""
    row = head[line]
    later = {cell for other in head if other > line and head[other] != row for cell in head[other]}
    return any(is_number(cell) or cell in later for cell in row if cell)


def _spans_questions(upper: list[str], lower: list[str]) -> bool:
    """Tell a row of questions, each over the first of its items, from a title over a header."""
    spans = any(upper[k] and not upper[k + 1] and lower[k + 1] for k in range(1, len(upper) - 1))
    stands_alone = any(name and not under for name, under in zip(upper, lower, strict=True))
    is_text = not any(map(is_number, upper if upper[0] and not lower[0] else [*upper, *lower]))
    return spans and is_text and (stands_alone or (not upper[0] and _width(upper) > 1))


def _is_second_header(names: list[str], below: Rows) -> bool:
    """Tell whether the first row under a header names the columns too."""
    row, *data = below.values()
    if row == names:
        return False
    data = [other for other in data if other not in (names, row)]  # where files were joined
    if matches(QUALTRICS.mark, row):
        return True
    if not data or any(_DATE.match(cell) or has_address(cell) for cell in row):
        return False
    first = next((k for k, name in enumerate(names) if name), 0)
    over_numbers = [row[k] for k in range(first, len(row))[:SAMPLE] if _holds_numbers(data, k)]
    words = [cell for cell in over_numbers if cell and folded(cell) not in NO_ANSWER]
    has_numbers = any(map(is_number, words))
    # As in SurveyMonkey: the row is blank under the ids, and names items under blanks.
    if not row[first] and all(other[first] for other in data):
        fills_blanks = any(row[k] and not names[k] for k in range(first, len(row)))
        if fills_blanks or (words and not has_numbers):
            return True
    # Any tool: where the other rows hold numbers, this one has different words.
    is_varied = len(set(words)) > max(len(over_numbers) * 2 / 3, 1) and not has_numbers
    # But a person's name beside "not tried" and "don't know" is no heading.
    has_no_name = not row[first] or _holds_numbers(data, first) or matches(f"{ID}|{NAME}", row)
    share_a_start = len({word.split()[0] for word in words}) <= len(words) / 2
    return is_varied and (has_no_name or share_a_start or not all(names[first:]))


def _holds_numbers(rows: list[list[str]], column: int) -> bool:
    """Tell whether most of a column's first cells are numbers."""
    cells = [row[column] for row in rows if row[column]]
    return sum(map(is_number, cells)) > len(cells) / 2


def _aligned(names: list[str], below: list[list[str]], known: str) -> list[str]:
    """Give a header the blank that R's write.table leaves out above the rows' names."""
    width = _width(names)
    is_short = all(names[:width]) and sum(any(row[width:]) for row in below) > len(below) / 2
    firsts = [row[0] for row in below]
    numbered = firsts == [str(k + 1) for k in range(len(below))]
    labelled = len(set(firsts)) == len(below) and not matches(known, names[:1])
    if not is_short or not (numbered or labelled):
        return names
    starts_with_numbers = any(is_number(row[1]) for row in below)
    ends_with_numbers = any(is_number(row[width]) for row in below)
    if starts_with_numbers and not ends_with_numbers:  # the extra cell is a nameless comment
        return names
    return ["", *names[:-1]]


def _without_repeats(body: pd.DataFrame, header: pd.DataFrame) -> pd.DataFrame:
    """Drop the header rows that come again where files were joined."""
    key = header.iloc[0].map(as_text).str.len().idxmax()  # one column is quicker to compare
    alike = body[body[key].isin(header[key].tolist())]
    if alike.empty:
        return body
    return body.drop(alike.index[alike.isin(header.to_dict("list")).all(axis=1)])


def _find_tool(headings: list[list[str]]) -> Tool | None:
    """Return the survey tool that wrote the header, if a column gives it away."""
    names = list(chain(*headings))
    return next((tool for tool in TOOLS.values() if matches(tool.mark, names)), None)


def _without_trials(body: pd.DataFrame, headings: list[list[str]], source: Source) -> pd.DataFrame:
    """Drop Qualtrics's previews, tests and spam, unless the file holds nothing else."""
    status = next((k for k, names in enumerate(headings) if matches("status", names)), None)
    if status is None or set(map(plain, headings[status])) & set(map(plain, source.ignore)):
        return body
    own = sum(matches(f"{QUALTRICS.mark}|{QUALTRICS.own}", names) for names in headings)
    if own < _QUALTRICS_COLUMNS and len(headings[status]) == 1:
        return body
    kinds = body.iloc[:, status].map(as_text)
    trials = kinds.isin([kind for kind in kinds.unique() if matches(NOT_PEOPLE, [kind])])
    if trials.all() or not trials.any():
        return body
    left_out = f"left out {trials.sum():,} preview(s), test(s) or spam"
    source.note(f"{left_out}; {source.ignoring('Status')} keeps them")
    return body[~trials]


def _columns(
    body: pd.DataFrame,
    headings: list[list[str]],
    labels: list[Any],
    tool: Tool | None,
    source: Source,
) -> list[Column]:
    columns = []
    for k, (_, cells) in enumerate(body.items()):
        column = Column(headings[k], labels[k], cells, source, position=k + 1)
        if tool:
            column.own = column.called(tool.mark, tool.own) and not column.called(ID)
        columns.append(column)
    return columns


def _drop_nameless_end(table: Table) -> None:
    """Drop the columns that trailing separators make."""
    while table.columns and not str(table.columns[-1]):
        beyond = table.columns.pop().filled
        if beyond.any():
            mend = "name that column, or put quotes around a cell that holds the separator"
            raise table.error(f"more cells than the header has names; {mend}", beyond.argmax())
