"""Collecting the observations of long and wide tables, and of a table in any layout."""

import re
from collections import Counter
from typing import Any

import numpy as np

from rankknn_lite.readers import roles, vocabulary
from rankknn_lite.readers.cells import as_text, folded, is_number, matches
from rankknn_lite.readers.observations import Observations
from rankknn_lite.readers.options import listing
from rankknn_lite.readers.orders import read_orders
from rankknn_lite.readers.table import Column, Table
from rankknn_lite.readers.values import place_in_words, read_values, refuse_other_scales, stack


def read_table(table: Table) -> Observations:
    """Tell the layout, and read the table by it."""
    if roles.is_long(table):
        return _long(table)
    chosen, ordered = roles.answer_columns(table)
    if not chosen:
        _refuse_foreign(table)
    counts = _counts(table, chosen, ordered)
    agent = roles.agent_column(table, chosen, ordered)
    columns = [column for column in chosen or table.named if column is not agent]
    if not chosen and (table.is_export or not agent):  # an id that names no agent is no item either
        columns = [c for c in columns if not c.called(vocabulary.ID)]
    for row in np.flatnonzero(table.filled)[-1:]:
        first = agent or table.columns[0]
        if first not in columns and matches(vocabulary.SUMMARY, [first.texts[row]]):
            raise table.error("the last row is a summary; delete or rename it", row)
    found = read_orders(table, columns) if ordered else _wide(table, agent, columns)
    return found._replace(agent=agent, counts=counts)


def read_column(table: Table) -> Observations:
    """Read a table of agents and one number for each."""
    if len(table.named) != 2:
        raise table.error("expected two columns, agent and position; delete the others")
    agent = roles.usual_column(table, "agent", table.named) or table.named[0]
    columns = [column for column in table.named if column is not agent]
    entries = _entries(read_values(table, columns), 0, [str(columns[0])])
    return Observations("positions", "higher", *entries, columns, agent)


def _entries(values: np.ndarray, codes: Any, items: list) -> tuple[Any, Any, list, np.ndarray]:
    """Keep the filled cells of rows x columns of values, whose items have the `codes`."""
    filled, rows = ~np.isnan(values), np.arange(len(values), dtype=np.int32)[:, None]
    rows, codes = (np.broadcast_to(each, values.shape)[filled] for each in (rows, codes))
    return rows, codes, items, values[filled]


def _refuse_foreign(table: Table) -> None:
    """Stop at a table that was not split, one of pairs, and one whose first line is data."""
    named = table.named
    if len(named) < 2:
        problem = "has one column; if it is split by spaces, as BLT and Sushi files are"
        raise table.error(f"{problem}, write a table with a header and commas, semicolons or tabs")
    if sum(column.called(vocabulary.PAIR) for column in named) == 2:
        mend = "write a row of agent, item and rank for each item that an agent ranked"
        raise table.error(f"seems to hold pairwise comparisons, which are not read; {mend}")
    settled = table.source.agent_column is not None or table.header_line is None
    if settled or not str(table.columns[0]) or roles.usual_column(table, "agent", named):
        return
    numbers = [is_number(str(column)) for column in named if column.numeric]
    if all(numbers) and (numbers or any(folded(named[-1]) in c.answers for c in named)):
        mend = f"pass `no_header=True`, or if it is a header `agent_column={str(named[0])!r}`"
        raise table.error(f"seems to be data and not a header; {mend}")


def _long(table: Table) -> Observations:
    found = [roles.usual_column(table, role, table.named) for role in vocabulary.ROLES]
    spare = [c for c in table.named if c not in found and not c.called("date|time")]
    if table.source.no_header or len(spare) == found.count(None) == 1:
        found = [column or (spare.pop(0) if spare else None) for column in found]
    agent, item, value = found
    if not (agent and item and value) or len({agent, item, value}) < 3:
        raise table.error(f"cannot tell the columns {listing(table.named)} apart. {roles.LONG}")
    if table.source.items or table.source.count_column is not None:
        raise table.error("a long table takes neither `items` nor `count_column`")
    entries = _entries(read_values(table, [value]), *stack(table, [item]))
    usual = next((way for way, name in vocabulary.BETTER.items() if value.called(name)), None)
    better = _direction(table, [value], usual)
    return Observations("long table", better, *entries, [item, value], agent)


def _wide(table: Table, agent: Column | None, candidates: list[Column]) -> Observations:
    source, columns = table.source, _item_columns(table, candidates)
    if not (table.is_export or source.items or columns[0].question):
        # Without agents, two columns of text or just two of numbers suggest a long table.
        unread, told = len(table.named) - len(columns), source.layout or source.agent_column
        if not agent and not told and unread >= (1 if len(columns) == 2 else 2):
            mend = f"pass `agent_column='none'` if each row is one agent. {roles.LONG}"
            raise table.error(f"no column names another agent in each row; {mend}")
        first = table.columns.index(columns[0])
        for number, column in enumerate(table.columns[first:], first + 1):
            if not str(column) and column.answers:
                raise table.error(f"column {number} has values but no name; name it")
    if columns[-1].called(vocabulary.SUMMARY):
        raise table.error(f"the last column is a summary; pass {source.ignoring(columns[-1])}")
    values = read_values(table, columns)
    if not source.items:
        refuse_other_scales(table, columns, values)
    answered = np.flatnonzero(~np.isnan(values).all(axis=0))
    columns = [columns[k] for k in answered]
    one_question = len({column.question for column in columns}) == 1
    items = [c.item if one_question or not c.question else str(c) for c in columns]
    if repeated := [name for name, times in Counter(map(as_text, items)).items() if times > 1]:
        raise table.error(f"two columns are called {repeated[0]!r}; rename or delete one")
    entries = _entries(values[:, answered], np.arange(len(items)), items)
    return Observations("wide table", _direction(table, columns, None), *entries, columns)


def _item_columns(table: Table, columns: list[Column]) -> list[Column]:
    """Keep the columns of numbers, or those in the words of one scale."""
    source, numeric = table.source, [column for column in columns if column.numeric]
    texts = [c for c in columns if (source.scale or not c.numeric) and c.answers]
    uses = Counter(word for column in texts for word in column.answers)
    scale = set(map(folded, source.scale)) or {word for word in uses if place_in_words(word) > 0}
    scaled = [column for column in texts if scale & column.answers.keys()]
    if source.scale or len(scaled) > min(len(numeric), 2):
        scale = scale.union(*(column.answers for column in scaled))
        items = [column for column in texts if column.question or scale & column.answers.keys()]
    else:
        worded = [column for column in texts if any(uses[word] > 1 for word in column.answers)]
        _refuse_words(table, worded, len(numeric))
        items = [c for c in columns if c.numeric or (numeric and c.question and c.answers)]
    if len(items) < 2:
        raise table.error(
            "found neither two columns of numbers nor orders such as a > b = c; list answers in "
            f"words in `scale`, or name a column of lists such as a;b;c in `items`. {roles.LONG}"
        )
    if (left_out := [c for c in texts if not c.numeric and c not in items]) and not table.is_export:
        source.note(f"left out the text column(s) {listing(left_out)}")
    return items


def _refuse_words(table: Table, worded: list[Column], numeric: int) -> None:
    """Ask for a scale if the columns that share their words could well be the items."""
    words = list({word: cell for c in worded for word, cell in c.answers.items()}.values())
    usual = re.search(vocabulary.SCALE_WORDS, str(words), re.I) and len(worded) >= min(numeric, 3)
    if worded and (numeric < 2 or usual or (len(worded) > numeric and len(words) > 2)):
        raise table.error(
            f"the answers under {listing([column.item for column in worded], 3)} are words; list "
            f"{listing(words, 12)} from worst to best in `scale`. If the words are items in order, "
            f"pass `layout='orders'`, and if other columns are the items, `items`. {roles.LONG}"
        )


def _counts(table: Table, chosen: list[Column], ordered: bool) -> np.ndarray | None:
    """Return how many agents each row stands for, if a column says so."""
    source = table.source
    if source.count_column is not None:
        counts = read_values(table, [table.column(source.count_column)])[:, 0]
        counts[~table.filled] = 0
        if (bad := ~(counts >= 0) | (counts % 1 != 0)).any():
            raise table.error("the count must be a whole number", bad.argmax())
        return counts
    names = vocabulary.COUNTS if ordered else vocabulary.COUNTS[:1]
    for column in [column for column in table.named if column.called(*names)]:
        settled = column in chosen or str(column) == source.agent_column
        if column.numeric and list(column.answers) != ["1"] and not settled:
            mend = f"pass `count_column={str(column)!r}` if so, or {source.ignoring(column)}"
            raise table.error(f"{listing([column])} may count the agents of each row; {mend}")
    return None


def _direction(table: Table, columns: list[Column], usual: str | None) -> str:
    places = None if any(column.numeric for column in columns) else "lower"
    if better := table.source.better or ("higher" if table.source.scale else places or usual):
        return better
    question = f"which values are better under {listing([column.item for column in columns], 3)}?"
    mend = "Pass `better='higher'` for ratings, or `better='lower'` if 1 is the best"
    raise table.error(f"{question} {mend}")
