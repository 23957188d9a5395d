"""From a sheet to a table: finding the header rows, and naming each column by them."""

import os
import re
from collections import defaultdict
from itertools import chain

import pandas as pd

from rankknn_lite.readers.cells import as_text, find_place, folded, is_number, matches, plain
from rankknn_lite.readers.options import Source
from rankknn_lite.readers.sheets import PREVIEW
from rankknn_lite.readers.table import Column, Table
from rankknn_lite.readers.vocabulary import NO_ANSWER, ROLES, TOOLS, Tool

CHOICES = "choices"  # the question of columns that are called just 1st, 2nd, ...
_AGENT = ROLES["agent"][0]
_USUAL = "|".join(chain(*ROLES.values(), (tool.mark for tool in TOOLS.values())))


def read_header(sheet: pd.DataFrame, source: Source) -> Table:
    """Skip titles above a table, and take the names from its header rows."""
    top = sheet.head(2 * PREVIEW).to_numpy(object)
    top = [["" if pd.isna(cell) is True else as_text(cell) for cell in row] for row in top]
    head = {line: row for line, row in zip(sheet.index, top, strict=False) if any(row)}
    labels, line = sheet.columns.tolist(), None
    if source.no_header and isinstance(sheet.columns, pd.RangeIndex):
        labels = [label + 1 for label in labels]
    elif head and isinstance(sheet.columns, pd.RangeIndex):
        line, labels = _header(head, source)
    below = [other for other in head if line is None or other > line]
    if not below:
        raise source.error("holds no table; it needs a header line and data under it")

    rows = [[re.sub(r"^Unnamed: \d+$", "", as_text(label)) for label in labels]]
    tool, mark = _find_tool(rows[0], head[below[0]])
    further = [k for k in below[:2] if re.fullmatch(tool.subheader, plain(head[k][mark]))]
    if further and "ImportId" not in head[below[0]][mark]:
        rows.append(["" if name == "Response" else name for name in head[below[0]]])
    last = max(further, default=line)
    body = sheet if last is None else sheet.loc[last + 1 :]
    if line is not None:
        body = _without_repeats(body, sheet.loc[line:last])
    if tool.previews:
        body = _without_previews(body, rows[0], tool, source)
    own = f"{tool.mark}|{tool.own}"
    columns = [
        Column(names, label, cells, source, own=matches(own, names) and not matches(_AGENT, names))
        for label, (_, cells), *names in zip(labels, body.items(), *rows, strict=True)
    ]
    table = Table(source, columns, body.index, line, is_export=bool(tool.mark))
    while columns and not str(columns[-1]):
        if (beyond := columns.pop().texts != "").any():
            mend = "name that column, or put quotes around a cell that holds the separator"
            raise table.error(f"more cells than the header has names; {mend}", beyond.argmax())
    _name_questions(table.named, tool)
    return table


def _header(head: dict[int, list[str]], source: Source) -> tuple[int, list[str]]:
    """Return the first full row, unless one with usual names precedes the data."""
    widths = {line: sum(map(bool, row)) for line, row in head.items()}
    full = sorted(widths.values())[len(widths) // 2]
    line = first = next(line for line in head if widths[line] + (not head[line][0]) >= full)
    values = sum(is_number(cell) or folded(cell) in NO_ANSWER for cell in head[first][1:])
    if widths.get(first - 1) == full - 1 > 1 and head[first][0] and values > widths[first - 1] / 2:
        line = first - 1  # a header that is one cell short
    known = "|".join([_USUAL, *map(plain, filter(None, [source.agent_column, source.item_column]))])
    for other, row in head.items():
        later = {cell for k in head if k > other and head[k] != row for cell in head[k]}
        if other > first and any(is_number(cell) or cell in later for cell in row if cell):
            break
        places = (place and not rest for place, rest in map(find_place, row))
        if widths[other] >= min(full, 3) and (matches(known, row) or any(places)):
            line = other
            break
    return line, _aligned(head[line], [row for other, row in head.items() if other > line], known)


def _aligned(names: list[str], below: list[list[str]], known: str) -> list[str]:
    """Give a header the blank that R's write.table leaves out above the rows' names."""
    width, firsts = sum(map(bool, names)), [row[0] for row in below]
    short = all(names[:width]) and sum(any(row[width:]) for row in below) > len(below) / 2
    numbered = firsts == [str(k + 1) for k in range(len(below))]
    labelled = len(set(firsts)) == len(below) and not matches(known, names[:1])
    if not short or not (numbered or labelled):
        return names
    second, last = (any(is_number(row[k]) for row in below) for k in (1, width))
    return names if second and not last else ["", *names[:-1]]  # or the last is a nameless comment


def _find_tool(names: list[str], second: list[str]) -> tuple[Tool, int]:
    """Return the survey tool that wrote two rows, and the column that gives it away."""
    for tool in TOOLS.values():
        for column, pair in enumerate(zip(names, second, strict=True)):
            if matches(tool.mark, pair):
                return tool, column
    return Tool(), 0


def _without_repeats(body: pd.DataFrame, header: pd.DataFrame) -> pd.DataFrame:
    """Drop the header rows that come again where files were joined."""
    key = header.iloc[0].map(as_text).str.len().idxmax()  # one column is quicker to compare
    alike = pd.concat([body[body[key] == name] for name in header[key].unique()])
    repeats = alike.index[alike.isin(header.to_dict("list")).all(axis=1)] if len(alike) else []
    return body.drop(repeats) if len(repeats) else body


def _without_previews(
    body: pd.DataFrame, names: list[str], tool: Tool, source: Source
) -> pd.DataFrame:
    """Drop the author's own trials of a survey, unless the file holds nothing else."""
    spelled = list(map(plain, names))
    if "status" not in spelled or matches("status", source.ignore):
        return body
    previews = body.iloc[:, spelled.index("status")].map(as_text).isin(tool.previews)
    if previews.all() or not previews.any():
        return body
    source.note(f"left out {previews.sum():,} preview(s); ignore Status to keep them")
    return body[~previews]


def _name_questions(columns: list[Column], tool: Tool) -> None:
    """Note which columns belong to one question, and what each is called within it."""
    questions, above = defaultdict(list), ""
    for column in columns:
        above, item = column.names[0] or above, column.names[-1] or str(column)
        place, rest = find_place(item)
        if grid := re.fullmatch(r"(.+?)\s*\[([^\[\]]+)\]", str(column), re.S):
            questions[grid[1]].append((column, grid[2].strip()))
        elif code := re.fullmatch(tool.code, str(column)):
            questions[code[1]].append((column, item))
        elif tool.spans:
            questions[above].append((column, item))
        elif place is not None:
            questions[rest or CHOICES].append((column, item))
        elif len(column.names) > 1:
            column.item = item
    for question, members in questions.items():
        start = os.path.commonprefix([item for _, item in members])  # noqa: RUF071
        shared = re.match(tool.prefix, start, re.S)
        for column, item in members if len(members) > 1 else []:
            column.question, column.item = question, item[shared.end() if shared else 0 :]
            bare = re.fullmatch("[0-9]{1,2}", column.item)  # as in Q1[2]
            column.place = int(bare[0]) if bare else find_place(column.item)[0]
