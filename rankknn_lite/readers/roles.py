"""Telling a table's layout, and which of its columns hold the agents and the answers."""

import re
from collections import Counter, defaultdict
from itertools import takewhile

from rankknn_lite._support.checks import suggest
from rankknn_lite.readers.cells import folded, is_number, number, plain
from rankknn_lite.readers.header import CHOICES
from rankknn_lite.readers.options import listing
from rankknn_lite.readers.sheets import PREVIEW
from rankknn_lite.readers.table import Column, Table
from rankknn_lite.readers.vocabulary import AGENT, BLANK, NO_ANSWER, ROLES

LONG = "For a long table, name `agent_column`, `item_column` and `value_column`"


def is_long(table: Table) -> bool:
    """Tell whether each row holds one observation."""
    source, named = table.source, table.named
    if source.layout or source.item_column is not None:
        return source.layout in ("long", None)
    if source.value_column is not None:
        return not separator(table.column(source.value_column))
    if source.items or not named or (table.is_export and any(c.question for c in named)):
        return False
    item, value = (any(c.called(*ROLES[role]) for c in named) for role in ("item", "value"))
    if source.no_header and len(named) in (3, 4) and named[2].numeric:  # labels, then values
        item = named[2].answers.keys().isdisjoint([*named[0].answers, *named[1].answers])
    if item and value:
        return True
    hinted = item or (value and len(named) <= 3)
    if not hinted or any(column.question or separator(column) for column in named):
        return False
    return not _identifies(table, usual_column(table, "agent", named) or named[0])


def usual_column(table: Table, role: str, columns: list[Column]) -> Column | None:
    """Return the column of the agent, the item or the value, if it is named or has a usual name."""
    if (name := getattr(table.source, f"{role}_column")) is not None:
        return None if (role, name) == ("agent", "none") else table.column(name)
    for pattern in ROLES[role]:
        found = [column for column in columns if column.called(pattern)]
        if len(found) > 1:
            raise table.error(f"{listing(found)} could each be the {role}; name `{role}_column`")
        if found:
            return found[0]
    return None


def answer_columns(table: Table) -> tuple[list[Column], bool]:
    """Return the columns of answers, if any stand out, and whether they hold orders."""
    source = table.source
    if source.value_column is not None:
        columns = [table.column(source.value_column)]
    elif source.items:
        chosen = {column for name in source.items for column in _select(table, name)}
        columns = [column for column in table.columns if column in chosen]
    else:
        columns = _only_question(table)
    if _hold_items(table, columns):
        return sorted(columns, key=lambda column: column.place or 0), True
    if table.is_export or source.items or source.scale:
        return columns, False
    # In a plain table, numbers outside the question are items too.
    outside = (c for c in table.named if not c.question and not c.called(*ROLES["agent"]))
    return ([] if any(column.numeric for column in outside) else columns), False


def _only_question(table: Table) -> list[Column]:
    groups = defaultdict(list)
    for column in table.named:
        if column.question or separator(column):
            groups[column.question or str(column)].append(column)
    questions = {name: columns for name, columns in groups.items() if _could_rank(columns)}
    if len(questions) > 1:
        items = {name: listing([c.item for c in columns], 3) for name, columns in questions.items()}
        offers = [f"`items={name!r}` ({shown})" for name, shown in items.items()]
        raise table.error(f"holds several questions; pick one with {' or '.join(offers)}")
    return next(iter(questions.values()), [])


def _select(table: Table, name: str) -> list[Column]:
    """Return the columns that have a name, in which * is any text, or that answer a question."""
    fits = re.compile(".*".join(map(re.escape, name.split("*"))), re.I | re.S).fullmatch
    for columns in (table.named, table.columns):
        if found := [c for c in columns if any(map(fits, [*c.names, c.question, str(c.item)]))]:
            return found
    if "," in name:
        return [column for part in name.split(",") for column in _select(table, part.strip())]
    known = [column.question or str(column) for column in table.named]
    raise table.error(f"no column or question is called {name!r}. {suggest(name, known)}")


def _could_rank(columns: list[Column]) -> bool:
    """Tell a ranking from check boxes and contact details, whose columns share no scale."""
    uses, first = Counter(word for column in columns for word in column.answers), columns[0]
    if first.source.scale:
        return any(folded(word) in uses for word in first.source.scale)
    shared = len(uses) > 1 and (max(uses.values()) > 1 or any(c.numeric for c in columns))
    return shared or len(columns) == 1 or (bool(uses) and first.place is not None)


def separator(column: Column) -> str:
    """Return what stands between the items, if each of a column's cells is a whole order."""
    cells = [cell.strip() for cell in column.coded[1][:PREVIEW] if isinstance(cell, str)]
    marked = [cell for cell in cells if re.search(r"\S\s*[>≻=]\s*\S", cell)]
    mostly = len(marked) > len(cells) / 2 and re.search("[>≻]| = ", "".join(marked))  # not URLs
    if mostly or (marked and column.called("(ranking|order|preference|ballot)s?")):
        return ">"
    answers = [cell for cell in cells if folded(cell) not in NO_ANSWER | BLANK]
    for mark in ";, " if answers and not column.numeric else "":
        # A ranking lists the same items every time, and ticked boxes do not.
        lists = [cell.strip(mark).split(mark) for cell in answers]
        items, times = Counter(frozenset(map(str.strip, each)) for each in lists).most_common(1)[0]
        if len(items) > 1 and times > len(lists) * 2 / 3 and (times > 1 or mark == ";"):
            return mark
    return ""


def _hold_items(table: Table, columns: list[Column]) -> bool:
    """Tell whether the cells of some columns are items in order, and not values."""
    source, places = table.source, [column.place for column in columns]
    if None not in places and len(set(places)) < len(places):
        raise table.error(f"two of {listing(columns)} hold one place; drop one with `ignore`")
    if source.layout or source.scale or not columns:
        return source.layout == "orders"
    first = columns[0]
    if None in places:
        return len(columns) == 1 and (not first.numeric or bool(separator(first)))
    # Numbers under rank_1, rank_2, ... are also how some tools export the items' ranks.
    answers = [answer for column in columns for answer in column.answers]
    clear = first.question == CHOICES and not plain(first).startswith("rank")
    if clear or not all(map(is_number, answers)):
        return True
    if source.better and "[" not in str(first) and all(number(a) <= len(places) for a in answers):
        return False
    mend = "the items in those places (`layout='orders'`), or values (`layout='wide'`)?"
    raise table.error(f"are the numbers under {listing(columns, 2)} {mend}")


def agent_column(table: Table, answers: list[Column], orders: bool) -> Column | None:
    """Return the column of agents in a table with one row each; None numbers the rows."""
    taken = {c for c in answers if orders or c.question or not c.called(*ROLES["agent"])}
    others = [column for column in table.named if column not in taken]
    if table.source.agent_column is not None:
        return usual_column(table, "agent", others)
    for column in others if table.is_export else []:
        if column.called("(whatis)?(your)?(full)?name") and _identifies(table, column):
            return column
    usual, first = usual_column(table, "agent", others), next(iter(others), None)
    unnamed = takewhile(lambda column: not str(column), table.columns)
    index = next((column for column in unnamed if column.answers), None)
    could_be_item = usual and usual.numeric and not orders
    if index and not index.numeric and (not usual or could_be_item):
        return index
    may_repeat = table.source.duplicates == "last" and not table.is_export
    names = first and not first.numeric and (may_repeat or _identifies(table, first))
    if usual and not (names and could_be_item and usual.called(AGENT)):
        return usual
    if not usual and (index or not first or not _unclear(table, others, orders)):
        return first if names else index
    mend = f"pass `agent_column={str(first)!r}`, or `agent_column='none'` to number the rows"
    more = "If a column counts voters, name it in `count_column`" if orders else LONG
    raise table.error(f"cannot tell which column names the agents; {mend}. {more}")


def _unclear(table: Table, others: list[Column], orders: bool) -> bool:
    """Tell whether a first column of unusual name could be the agents', and also something else."""
    first, *rest = others
    if others != table.named:  # the answers are known, but numbers beside orders may be counts
        return orders and first.numeric and not table.is_export and not table.source.items
    like_the_rest = all(any(word in column.answers for column in rest) for word in first.answers)
    if not first.numeric:
        return orders and like_the_rest and _identifies(table, first)
    return not table.is_export or (_identifies(table, first) and not like_the_rest)


def _identifies(table: Table, column: Column) -> bool:
    """Tell whether no label of a column repeats, and in an export none is missing."""
    labels = column.texts[column.texts != ""]
    needed = table.filled.sum() if table.is_export else 1
    return len(set(labels)) == len(labels) >= needed
