"""Telling a table's layout, and collecting its observations."""

import re

import numpy as np

from rankknn_lite.readers import agents, vocabulary
from rankknn_lite.readers.cells import as_text, number
from rankknn_lite.readers.foreign import refuse_foreign_table
from rankknn_lite.readers.long import is_long, read_long, refuse_unusual_long
from rankknn_lite.readers.observations import Layout, Observations, filled_cells
from rankknn_lite.readers.orders import hold_orders, place_columns, read_orders
from rankknn_lite.readers.questions import chosen_columns, only_question
from rankknn_lite.readers.table import Column, Table
from rankknn_lite.readers.values import read_values
from rankknn_lite.readers.wide import read_wide


def read_table(table: Table) -> Observations:
    """Read a table of any layout."""
    source = table.source
    if is_long(table):
        return read_long(table)
    source.refuse("item_column", reading="a table with one row for each agent")
    refuse_foreign_table(table)
    answers = _answer_columns(table)
    if hold_orders(table, answers):
        answers = answers or place_columns(table)
        agent = agents.agent_column(table, answers)
        found = read_orders(table, _without(table, agent, answers))
    else:
        source.refuse("value_column", reading="a wide table")
        if not answers or answers[0].by_stem:
            refuse_unusual_long(table)
        # A pattern such as * also finds the column of agents.
        certain = [c for c in answers if not agents.is_about_people(c) or _is_surely_an_answer(c)]
        agent = agents.agent_column(table, certain)
        candidates = _without(table, agent, answers or table.named)
        found = read_wide(table, [c for c in candidates if _may_be_item(table, c, agent)])
    return found._replace(agent=agent, counts=_counts(table))


def _answer_columns(table: Table) -> list[Column]:
    """Return the columns that the options name, or those of the table's one question."""
    if table.source.value_column is not None:
        table.source.refuse("items", reading="a table whose column of values is named")
        return [table.choose("value_column")]
    if not table.source.items:
        return only_question(table)
    columns = chosen_columns(table)
    if table.source.layout == "orders":
        return [c for c in columns if not agents.is_about_people(c) or _is_surely_an_answer(c)]
    return columns


def _is_surely_an_answer(column: Column) -> bool:
    return column.spelled_out or (bool(column.question) and not column.by_stem)


def _without(table: Table, agent: Column | None, columns: list[Column]) -> list[Column]:
    others = [column for column in columns if column is not agent]
    if not others:
        mend = f"name another in {table.source.option('agent_column')}"
        raise table.error(f"no column is left beside that of the agents; {mend}")
    return others


def _may_be_item(table: Table, column: Column, agent: Column | None) -> bool:
    """Tell whether a column is no id. After named agents, "ID" may be Idaho."""
    if _is_surely_an_answer(column):
        return True
    follows_agent = agent is not None and agent.position < column.position
    if len(str(column)) <= len("ID") and follows_agent and not table.is_export:
        return True
    return not column.called(vocabulary.ID) and not _is_other_id(table, column)


def _is_other_id(table: Table, column: Column) -> bool:
    """Tell "Precinct ID" from an item such as "No", which is an id only as the first column."""
    is_leading = column is table.named[0] if table.named else False
    return agents.is_id(column) and (is_leading or column.called(".+id"))


def _counts(table: Table) -> np.ndarray | None:
    """Return how many agents each row stands for, if a column says so."""
    source = table.source
    if source.count_column is None:
        return None
    if source.agent_column != "none":
        source.refuse("agent_column", reading="counted rows, whose agents are numbered")
    column = table.choose("count_column")
    counts = np.array([_count(cell) for cell in column.distinct])[column.codes]
    counts[~table.filled] = 0
    if (bad := ~(counts >= 0) | (counts % 1 != 0)).any():
        raise table.error("the count must be a whole number", bad.argmax())
    return counts


def _count(cell: object) -> float:
    """Read a count. It is whole, so a mark before three digits can only group thousands."""
    return number(re.sub(r"[.,](?=\d{3}\b)", "", as_text(cell)))


def read_column(table: Table) -> Observations:
    """Read a table of agents and one number for each."""
    if len(table.named) != 2:
        raise table.error("expected two columns, agent and position; delete the others")
    if table.source.agent_column is None:
        agent = next(filter(agents.is_about_people, table.named), table.named[0])
    else:
        agent = table.choose("agent_column")
    agent.chosen = True  # these labels only serve to look up the agents of the rankings
    column = next(column for column in table.named if column is not agent)
    rows, codes, values = filled_cells(read_values(table, [column]), np.zeros(1, dtype=np.int32))
    return Observations(
        Layout.WIDE,
        rows=rows,
        codes=codes,
        items=[str(column)],
        values=values,
        higher_is_better=True,
        columns=[column],
        agent=agent,
    )
