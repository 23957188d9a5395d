"""Headings: the stems that they share, and the names by which options pick columns."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from itertools import groupby
from typing import Any

from rankknn_lite._support.checks import suggest
from rankknn_lite.readers.cells import folded, plain
from rankknn_lite.readers.options import Choice, Doubt, Options
from rankknn_lite.readers.table import Column, Table

_GRID = re.compile(r"(.+?\s*\[)([^\[\]]+)\]", re.S)  # Rank the drinks [Tea]
# What stands between a question and its item: "Drinks - Tea", "Drinks: Tea", "Chair!!Ana".
_BREAK = r"\s+[-–—|/:>]+\s+|[:?]\s+(?![-–—|/:>\[])|[!|:]{2,}|\s*\n\s*"
_JOINT = re.compile(rf"(?<=.)(?:{_BREAK}|[_./]+(?=\w)|(?<=[^\W\d])(?=\d+$))")  # rank_tea, A1
_AWKWARD = re.compile(r".{41}|'|\.{3}")  # in a command, which then gives numbers


def starts(name: str) -> list[str]:
    """Return the beginnings of a heading that could be its question, the longest first."""
    if grid := _GRID.fullmatch(name):
        return [grid[1]]
    return [name[: joint.end()] for joint in _JOINT.finditer(name)][::-1]


def endings(name: str) -> list[str]:
    """Return the endings of a heading that could be its question, unlike an item's number."""
    grid = _GRID.fullmatch(name)
    found = [f"[{grid[2]}]"] if grid else [name[joint.start() :] for joint in _JOINT.finditer(name)]
    return [ending for ending in found if not re.search(r"\d\]?$", ending)]


def by_stem(columns: Sequence[Column], stems: Callable = starts) -> list[list[Column]]:
    """Group columns by the longest stem that each shares with another."""
    own = {column: [stem for name in column.names for stem in stems(name)] for column in columns}
    uses = Counter(stem for found in own.values() for stem in set(found))
    groups = defaultdict(list)
    for column, found in own.items():
        # The codes Q1 and Q2, each with its own wording, are two questions.
        shared = [s for s in found if uses[s] > 1 and not (s.isalpha() and len(column.names) > 1)]
        if shared:
            groups[shared[0]].append(column)
    return [group for group in groups.values() if len(group) > 1]


def item_names(columns: Sequence[Column]) -> list[Any]:
    """Name each column's item, without the question that all of them share."""
    if any(column.label is not None for column in columns):
        return [column.heading if column.label is None else column.label for column in columns]
    names = [column.names[-1] if column.names else column.heading for column in columns]
    if len(set(names)) < len(names):
        names = [column.heading for column in columns]
    grids = [grid for name in names if (grid := _GRID.fullmatch(name))]
    if len(grids) == len(names) and len({grid[1] for grid in grids}) == 1:
        return [grid[2].strip() for grid in grids]

    start = os.path.commonprefix(names)  # noqa: RUF071
    end = os.path.commonprefix([name[::-1] for name in names])[::-1]  # noqa: RUF071
    is_coded = len(columns[0].names) > 1 and "[" not in columns[0].heading  # old Qualtrics: Q-Tea
    question = re.match(rf"(?s).*(?:{_BREAK}{'|-' if is_coded else ''})|", start)
    aspect = re.search(rf"(?s)(?:{_BREAK}).*|$", end)
    assert question and aspect
    items = [name.removeprefix(question[0]).removesuffix(aspect[0]).strip() for name in names]
    return items if all(items) else names


def select(table: Table, name: str) -> dict[Column, bool]:
    """Return the columns that a name stands for, each with whether it is named exactly."""
    if exact := _called(table, name) or _range(table, name):
        return dict.fromkeys(exact, True)
    if fitting := [column for column in table.columns if _fits(column, name)]:
        return dict.fromkeys(fitting, False)
    parts = [select(table, part.strip()) for part in name.split(",")] if "," in name else []
    if parts and all(parts):
        return {column: is_exact for part in parts for column, is_exact in part.items()}
    return {column: True for column in table.columns if plain(name) in _short_names(column)}


def _called(table: Table, name: str) -> list[Column]:
    """Return the columns with a heading, or else the one with a number. #3 is always a number."""
    for spelled in (str, folded):
        if found := [c for c in table.columns if spelled(name) in map(spelled, c.names)]:
            return found
    return [column for column in table.columns if name.removeprefix("#") == str(column.number)]


def _range(table: Table, name: str) -> list[Column]:
    """Return the columns from one to another, as in ``3..9`` or ``tea..cocoa``."""
    start, _, end = name.partition("..")
    firsts, lasts = _called(table, start.strip()), _called(table, end.strip())
    if not (firsts and lasts):
        return []
    low, high = sorted([firsts[0].number, lasts[-1].number])
    between = [column for column in table.columns if low <= column.number <= high]
    return between if firsts[0].number == low else between[::-1]


def _fits(column: Column, name: str) -> bool:
    """Tell whether a name is a pattern for the column, or its question."""
    if "*" not in name:
        return any(plain(name) == plain(stem) != "" for own in column.names for stem in starts(own))
    pattern = re.sub(r"[\[?]", r"[\g<0>]", folded(name))  # only * is special
    return any(fnmatchcase(folded(own), pattern) for own in (column.heading, *column.names))


def _short_names(column: Column) -> set[str]:
    """Return a column's names without punctuation, and also without their question."""
    short = {plain(own.removeprefix(stem)) for own in column.names for stem in ["", *starts(own)]}
    return short - {""}


def find(table: Table, options: Options, keyword: str) -> dict[Column, bool]:
    """Do as `select` for all that an option names, or stop with the closest headings."""
    value = getattr(options, keyword)
    found: dict[Column, bool] = {}
    for name in filter(None, value if isinstance(value, tuple) else [value]):
        if not (columns := select(table, name)):
            known = [column.heading for column in table.columns if column.is_quotable]
            without = Choice(f"without `{keyword}`", **{keyword: getattr(Options, keyword)})
            raise Doubt(f"no column is called {name!r}. {suggest(name, known or '1')}", [without])
        found |= columns
    return found


def find_one(table: Table, options: Options, keyword: str) -> Column | None:
    """Return the column that an option such as `agent_column` names, if it names one."""
    if keyword == "agent_column" and options.agent_column == "none":
        return None
    column = next(iter(find(table, options, keyword)), None)
    if column and column in find(table, options, "ignore"):
        raise Doubt(f"both `{keyword}` and `ignore` name {column}; leave out one")
    return column


def spell(table: Table, columns: Sequence[Column]) -> str:
    """Return a short value by which an option picks just these columns."""
    neighbours = groupby(enumerate(columns), key=lambda pair: pair[1].number - pair[0])
    runs = [[column for _, column in run] for _, run in neighbours]
    ends = [run if len(run) == 1 else [run[0], run[-1]] for run in runs]

    def ranges(form: str) -> str:
        return ",".join("..".join(map(form.format, pair)) for pair in ends)

    names = []
    if all(column.is_quotable for column in columns):
        names = [ranges("{0.heading}"), *(f"*{end}" for end in endings(columns[0].heading))]
        names += [stem.strip(" [|:!-_") for stem in starts(columns[0].heading) if len(columns) > 1]
    handy = [name for name in names if name.isprintable() and not _AWKWARD.search(name)]
    for name in [*handy, ranges("{0.number}")]:
        if list(select(table, name)) == list(columns) and name != "none":
            return name
    return ranges("#{0.number}")
