"""Long tables, wide tables and tables of orders."""

import contextlib
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from typing import Any

from rankknn_lite.readers.bulk import Irregular
from rankknn_lite.readers.grids import Grid, Rows
from rankknn_lite.readers.header import Header, find_header, plain
from rankknn_lite.readers.numbers import NO_ANSWER, is_number
from rankknn_lite.readers.observations import Observations, clean_label
from rankknn_lite.readers.options import InputError, at

_COLUMNS = "--agent-column, --item-column and --value-column"
# An operator has spaces on both sides, or stands between two names: "<b> > =1" has just one.
_OPERATOR = re.compile(r"(?:(?=\s+[>≻=]\s)|(?<=[^\s>≻=]))\s*([>≻=])(?!\s+[>≻=]\s)\s*(?=\S)")
_SUMMARY = re.compile("(grand)?totals?|sum|average|mean")


def read_table(grid: Grid, found: Observations) -> None:
    """Find the header and the layout, and collect the rows."""
    header, rows = find_header(grid.rows, found.name, found.options)
    found.layout, body = header.layout(), _body(header, rows, found.name)
    if found.layout != "long":
        return found.extend((_wide if found.layout == "wide" else _orders)(header, body, found))
    agent, item, value = columns = _long_columns(header, found)
    if grid.bulk and header.names[-1]:
        with contextlib.suppress(Irregular):
            found.add(grid.bulk(header.line, len(header.cells), columns))
            if header.cells[value] not in found.values:  # or else the header is repeated
                return None
        found.clear()
    return found.extend((line, row[agent], row[item], row[value]) for line, row in body)


def read_column(grid: Grid, found: Observations) -> None:
    """Collect a table of agents and one number for each."""
    header, rows = find_header(grid.rows, found.name, found.options)
    if len(header.columns) != 2:
        raise header.error("expected two columns, agent and position; delete the others")
    agent, value = sorted(header.columns, key=lambda column: column != header.role("agent"))
    found.better, body = "higher", _body(header, rows, found.name)
    found.extend((line, row[agent], header.names[value], row[value]) for line, row in body)


def _body(header: Header, rows: Rows, name: str) -> Rows:
    """Pad short rows, skip repeats of the header, and refuse cells beyond its last name."""
    cells = header.cells
    width = max((column + 1 for column, text in enumerate(header.names) if text), default=0)
    for line, row in rows:
        if len(row) < width:
            row = row + [""] * (width - len(row))
        elif len(row) > width and any(str(cell).strip() for cell in row[width:]):
            mend = "name that column, or put quotes around a cell that holds the separator"
            raise InputError(f"{at(name, line)}: more cells than the header's {width}; {mend}")
        if (
            row[width - 1] != cells[width - 1]
            or list(map(clean_label, row[:width])) != header.names[:width]
        ):
            yield line, row


def _long_columns(header: Header, found: Observations) -> list[int]:
    """Return the columns of agent, item and value, and note which values are better."""
    roles = [header.role(role) for role in ("agent", "item", "value")]
    spare = [column for column in header.columns if column not in roles]
    spare = [column for column in spare if plain(header.names[column]) not in ("date", "time")]
    if roles.count(None) == 1 and len(spare) == 1:
        roles[roles.index(None)] = spare[0]
    columns = [column for column in roles if column is not None]
    if len(set(columns)) < 3:
        raise header.error(f"cannot tell the columns {header.names} apart; name {_COLUMNS}")
    value = columns[2]
    name = plain(header.names[value])
    usual = "lower" if re.fullmatch("(rank|ranking|position)s?", name) else None
    usual = "higher" if re.fullmatch("(rating|score)s?", name) else usual
    found.better = _direction(header, usual, f"column {header.names[value]!r}")
    return columns


def _wide(header: Header, rows: Rows, found: Observations) -> Iterator[tuple]:
    found.hint = (
        ". The file was read as a wide table: drop other columns with --ignore, "
        f"or name {_COLUMNS} if it is a long one"
    )
    agent = _agent_column(header, header.columns)
    notes = [c for c in header.columns if c != agent and _holds_text(header, c)]
    items = [column for column in header.columns if column != agent and column not in notes]
    if len(items) < 2:  # so the text is no aside: let the first of it raise its error
        items, notes = items + notes, []
    names = [header.names[column] for column in items]
    if len(items) < 2:
        raise header.error("too few columns; separate them by commas, semicolons, tabs or |")
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise header.error(f"two columns are called {repeated[0]!r}; rename or delete one")
    for column, name in enumerate(header.names):
        if not name and column > min(items) and column != agent and header.values(column):
            raise header.error(f"column {column + 1} has values but no name; name it")
    _refuse_summary(header.place, names[-1], "column")
    found.better = _direction(header, None, "a wide table (one row per agent, one column per item)")
    found.declare(items=[header.cells[column] for column in items])
    line, label = 0, ""
    for line, label, row in _agents(rows, agent, found):
        if mixed := [header.names[column] for column in notes if is_number(row[column])]:
            mend = "drop it with --ignore, or name its word for no answer with --missing"
            raise InputError(f"{at(found.name, line)}: {mixed[0]!r} mixes text and numbers; {mend}")
        yield from ((line, label, header.cells[c], row[c]) for c in items if row[c] != "")
    _refuse_summary(at(found.name, line), label, "row")
    if notes:
        left_out = ", ".join(repr(header.names[column]) for column in notes)
        warnings.warn(f"{found.name}: left out the text column(s) {left_out}", stacklevel=2)


def _holds_text(header: Header, column: int) -> bool:
    blank = NO_ANSWER | {text.casefold() for text in header.options.missing}
    answers = [text for text in header.values(column) if text.casefold() not in blank]
    return bool(answers) and not any(map(is_number, answers))


def _orders(header: Header, rows: Rows, found: Observations) -> Iterator[tuple]:
    choices = header.choice_columns()
    single = None if choices else header.order_column()
    if not choices and single is None:
        raise header.error("found no columns 1st, 2nd, ... and no orders such as a > b = c")
    others = [column for column in header.columns if column not in choices and column != single]
    agent, missing = _agent_column(header, others), header.options.missing
    seen: dict[Any, int] = {}
    latest: dict[Any, tuple[int, Any, list[list[Any]]]] = {}
    for line, label, row in _agents(rows, agent, found):
        place = at(found.name, line)
        groups = [[row[c]] for c in choices] if single is None else _groups(row[single], place)
        groups = [[i for i in g if clean_label(i) not in ("", *missing)] for g in groups]
        names = [clean_label(item) for group in groups for item in group]
        if names and not missing and names[-1].casefold() in NO_ANSWER:
            mend = f"pass --missing {names[-1]!r} if it means no answer, or --missing '' if an item"
            raise InputError(f"{place}: {names[-1]!r} is ambiguous; {mend}")
        refuse_repeats(place, label, names)
        key = clean_label(label)
        if key and seen.setdefault(key, line) != line and header.options.duplicates != "last":
            mend = "delete one, or keep the last with --duplicates last"
            raise InputError(
                f"{place}: agent {key!r} also has an order on line {seen[key]}; {mend}"
            )
        latest[key or line] = line, label, groups
    for line, label, groups in latest.values():
        yield from ((line, label, i, rank) for rank, group in enumerate(groups) for i in group)


def refuse_repeats(place: str, agent: Any, items: list[str]) -> None:
    """Refuse an order that names an item twice."""
    if len(set(items)) < len(items):
        item = Counter(items).most_common(1)[0][0]
        raise InputError(f"{place}: agent {agent!r} ranks item {item!r} twice; delete one")


def _groups(cell: Any, place: str) -> list[list[str]]:
    """Split ``a > b = c`` into ``[[a], [b, c]]``."""
    parts = [">", *_OPERATOR.split(str(cell).strip())]
    groups: list[list[str]] = []
    for operator, item in zip(parts[::2], parts[1::2], strict=True):
        if re.search(r"^[>≻]|^=(\s|$)|\s[<>≻=](\s|$)|^[^<]*[>≻=]$|\w<\w", item):
            raise InputError(f"{place}: cannot read the order {cell!r}; write it as a > b = c")
        if operator != "=":
            groups.append([])
        groups[-1].append(item)
    return groups


def _agents(rows: Rows, column: int | None, found: Observations) -> Iterator[tuple[int, Any, list]]:
    """Yield each filled row with its agent's label; without a column, agents count from 1."""
    filled = ((line, row) for line, row in rows if any(str(cell).strip() for cell in row))
    for number, (line, row) in enumerate(filled, 1):
        label = number if column is None else row[column]
        found.declare(agents=[label])
        yield line, label, row


def _agent_column(header: Header, candidates: list[int]) -> int | None:
    """Return the column of agents in a table with one row each; None to number the rows."""
    agent = header.role("agent")
    if agent is not None or header.options.agent_column == "none":
        return agent
    unnamed = [c for c, name in enumerate(header.names) if not name and header.values(c)]
    first = candidates[0] if candidates else None
    text = first is not None and not any(map(is_number, header.values(first)))
    if unnamed and unnamed[0] <= (len(header.names) if first is None else first):
        index_only = text and all(map(is_number, header.values(unnamed[0])))
        return first if index_only and header.values(first or 0) else unnamed[0]
    if first is None:
        return None
    if (
        text
        and header.values(first)
        and not all(is_number(header.names[c]) for c in candidates[1:] or [first])
    ):
        return first
    raise header.error(
        f"cannot tell whether column {header.names[first]!r} names the agents; add a header if "
        f"there is none, or pass --agent-column {header.names[first]!r}, or --agent-column none to "
        f"number the rows. For a long table, name {_COLUMNS}"
    )


def _direction(header: Header, usual: str | None, what: str) -> str:
    if better := header.options.better or usual:
        return better
    raise header.error(f"which values are better in {what}? Pass --better higher or --better lower")


def _refuse_summary(place: str, label: Any, kind: str) -> None:
    if _SUMMARY.fullmatch(plain(label)):
        raise InputError(f"{place}: the last {kind}, {label!r}, is a summary; delete or rename it")
