"""Turning a table that has its agents across the top."""

import numpy as np
import pandas as pd

from rankknn_lite.readers import vocabulary
from rankknn_lite.readers.agents import is_id
from rankknn_lite.readers.cells import as_text, find_place
from rankknn_lite.readers.options import listing
from rankknn_lite.readers.questions import name_questions
from rankknn_lite.readers.table import Column, Table, sharing_words

_RESULTS = [*vocabulary.ROLES["value"], vocabulary.PLACES]
_LABELS = [*vocabulary.ROLES["item"], *_RESULTS]


def turn(table: Table) -> Table:
    """Make a row of each agent's column, and a column of each row."""
    source = table.source
    source.refuse("agent_column", "count_column", reading="a table with agents across the top")
    # `ignore` may name columns, which go now, and rows, which are columns afterwards.
    rows_to_ignore = [name for name in source.ignore if not table.called(name)]
    table.ignored = {column for name in source.ignore for column in table.called(name)}
    labels = _label_column(table)
    people = _agent_columns(table, labels)

    rows = np.flatnonzero(table.filled)
    if labels is None:
        headings = [f"choice {place}" for place in range(1, len(rows) + 1)]
    else:
        headings = [labels.distinct[code] for code in labels.codes[rows]]
        counts_places = labels.numeric and labels.called(vocabulary.PLACES)
        if counts_places and not any(c.has_numbers for c in people):
            headings = [f"choice {as_text(place)}" for place in headings]
    names = pd.Series([column.item for column in people], dtype=object)
    columns = [Column(["agent"], "agent", names, source, position=1)]
    grid = np.column_stack([_cells(column)[rows] for column in people])
    for position, (heading, cells) in enumerate(zip(headings, grid, strict=True), start=2):
        if not as_text(heading):
            raise table.error("no item is named; fill it in", rows[position - 2])
        column = Column([as_text(heading)], heading, pd.Series(cells), source, position)
        column.chosen = labels is not None and labels.chosen
        columns.append(column)

    source.item_column = None  # obeyed by now
    source.no_header = False
    source.index_levels = 0
    source.line_word = "column"
    turned = Table(source, columns, pd.Index([column.position for column in people]))
    turned.ignored = {column for name in rows_to_ignore for column in turned.find(name)}
    if all(find_place(str(column))[0] for column in columns[1:]):
        name_questions(turned)  # other rows are items, however their names start
    return turned


def _cells(column: Column) -> np.ndarray:
    return pd.Series(column.distinct, dtype=object).to_numpy()[column.codes]


def _label_column(table: Table) -> Column | None:
    """Return the column that names the rows, or None if each column is a whole order."""
    if table.source.item_column is not None:
        return table.choose("item_column")
    columns = [c for c in table.columns if c.answers and c not in table.ignored]
    if not columns:
        raise table.error("holds no table; it needs a header line and data under it")
    items = [column for column in columns if column.called(*vocabulary.ROLES["item"])]
    # A data frame's numbered index, or a running number, gives way to the names beside it.
    leading = [c for c in columns[:2] if not c.numeric and c not in sharing_words(columns)]
    first = next(iter([*items, *leading]), columns[0])
    if first in leading or not str(first) or first.called(*_LABELS) or is_id(first):
        return first
    if not first.numeric:
        return None
    mend = f"pass {table.source.option('item_column', str(first))} if it does, or else add one"
    raise table.error(f"cannot tell whether the first column names the items; {mend}")


def _numbers_rows(table: Table) -> bool:
    """Tell a first column 1, 2, 3, ... from a first judge's ranks, by its heading."""
    first = table.columns[0]
    return first.numeric and (is_id(first) or first.called(*_LABELS))


def _agent_columns(table: Table, labels: Column | None) -> list[Column]:
    """Return the other columns, without a running number, and without text beside numbers."""
    columns = [c for c in table.columns if str(c) and c is not labels and c not in table.ignored]
    if labels and labels.position > 1 and table.columns[0] in columns and _numbers_rows(table):
        del columns[0]
    if any(column.has_numbers for column in columns):
        texts = [column for column in columns if column.answers and not column.has_numbers]
        if texts and not table.source.scale:
            table.source.note(f"left out the text column(s) {listing(texts)}")
            columns = [column for column in columns if column not in texts]
    if totals := [c for c in columns if c.called(vocabulary.SUMMARY, *_RESULTS)]:
        mend = f"pass {table.source.ignoring(*totals)}"
        raise table.error(f"{listing(totals)} is a summary, and not an agent; {mend}")
    if not columns:
        raise table.error("has no column of answers beside the one that names the items")
    return columns
