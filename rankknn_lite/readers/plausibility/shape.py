"""Whether this is the right table, and the right way round."""

import numpy as np

from rankknn_lite.readers import vocabulary
from rankknn_lite.readers.agents import is_id
from rankknn_lite.readers.cells import as_text, matches
from rankknn_lite.readers.observations import Layout, Observations
from rankknn_lite.readers.options import listing
from rankknn_lite.readers.patterns import (
    FEW_ROWS,
    FEWEST_ITEMS,
    FEWEST_RANKS,
    MOST,
    are_rankings,
    ranking_share,
    rankings_among,
)
from rankknn_lite.readers.plausibility.common import (
    SHORT_SCALE,
    could_count,
    left_out,
    sample_values,
)
from rankknn_lite.readers.table import Column, Table


def rows_are_agents(table: Table, found: Observations) -> None:
    """Stop if the columns are rankings and the rows are not, or the header says as much."""
    source = table.source
    columns = list(found.columns)
    is_settled = source.agent_column is not None or all(c.singled_out for c in columns)
    if is_settled or table.is_export:
        return
    by_row = are_rankings(sample_values(table, found))
    by_column = _columns_are_rankings(found)
    first = table.named[0] if table.named else columns[0]
    lists_items = first not in columns and first.called(*vocabulary.ROLES["item"])
    people = f"({vocabulary.PEOPLE})[0-9]+"
    if by_column and not by_row:
        problem = "each column is a ranking, and the rows are not"
    elif source.transpose or (by_row and not by_column):
        return
    elif lists_items and not (found.agent and str(found.agent)) and first.variety == 1:
        problem = f"the rows are named under {str(first)!r}, so they seem to be the items"
    elif sum(matches(people, [str(column.item)]) for column in columns) > len(columns) / 2:
        problem = f"the columns {listing(columns, shown=2)} seem to be the agents"
    else:
        return
    mend = "leave out" if source.transpose else "pass"
    raise table.error(f"{problem}; {mend} {source.option('transpose', True)}")


def _columns_are_rankings(found: Observations) -> bool:
    """Tell whether each column holds 1, 2, 3, ... once, beyond chance and but for summaries."""
    rows = found.rows[-1] + 1
    longest = np.bincount(found.codes).max()
    if found.values.max() < longest / 2 or len(found.values) < FEWEST_RANKS:
        return False
    values = np.full((len(found.items), rows), np.nan)
    values[found.codes, found.rows] = found.values
    values = values[[not column.called(vocabulary.SUMMARY) for column in found.columns]]
    long_enough = np.count_nonzero(values > 0, axis=1) >= FEWEST_ITEMS
    rankings = ranking_share(values, shortest=FEWEST_ITEMS) * long_enough.sum()
    return rankings >= MOST * len(values) if rows <= FEW_ROWS else rankings > len(values) / 2


def no_summary_row(table: Table, found: Observations) -> None:
    """Stop at a last row of totals or averages."""
    first = found.agent or table.columns[0]
    last = np.flatnonzero(table.filled)[-1]
    if first not in found.columns and matches(vocabulary.SUMMARY, [first.text(last)]):
        if table.source.transpose:
            raise table.error("the last column is a summary; delete it", last)
        raise table.error("the last row is a summary; delete or rename it", last)


def no_better_table(table: Table, found: Observations) -> None:
    """Stop if left-out columns hold rankings, or more ratings than were read."""
    others = [column for column in left_out(table, found) if column.numeric]
    if not others or (not found.columns[0].question and found.layout is Layout.WIDE):
        return
    values = table.numbers(others)
    better = [others[k] for k in rankings_among(values)]
    if not better and not _is_convincing(table, found):
        is_short = np.nan_to_num(values).max(axis=0) <= SHORT_SCALE
        rated = [column for column, short in zip(others, is_short, strict=True) if short]
        better = rated if len(rated) > max(len(set(found.items) - {""}), 2) else []
    if better:
        question = found.columns[0].question or str(found.columns[0])
        theirs = table.source.option("items", [str(column) for column in better])
        ours = table.source.option("items", question)
        problem = f"{listing(better, shown=3)} look more like the answers than {question!r} does"
        raise table.error(f"{problem}; pass {theirs} if they are, or else {ours}")


def _is_convincing(table: Table, found: Observations) -> bool:
    """Tell whether what was read is plainly a ranking, and not a grid or a few ticked boxes."""
    if found.layout is Layout.ORDERS:
        items = set(map(as_text, found.items)) - {""}
        orders = found.columns[0].answers
        return len(found.columns) > 1 or min(len(items), len(orders)) >= FEWEST_ITEMS
    is_ranked = found.top_few or are_rankings(sample_values(table, found))
    return is_ranked or bool(table.source.scale)


def no_counts(table: Table, found: Observations) -> None:
    """Stop at a column that may say how many agents each row stands for."""
    source = table.source
    if source.count_column is not None or source.agent_column not in (None, "none"):
        return
    read = set(found.columns)
    texts = [c for c in table.named if not c.numeric and c.answers and c not in read]
    is_personal = table.is_export or any(column.variety == 1 for column in texts)
    is_anonymous = not is_personal and not (found.agent and str(found.agent))
    for column in table.named:
        if column is found.agent or column.singled_out or not column.numeric:
            continue
        may_count = column.called(vocabulary.COUNT)
        if column not in read:
            is_known = is_id(column) or column.called(vocabulary.BACKGROUND) or column.question
            is_tallied = is_anonymous and not is_known and _is_tallied(table, found, column)
            may_count = may_count or is_tallied or column.called(vocabulary.FREQUENCY)
        if may_count and list(column.answers) != ["1"]:
            mend = f"pass {source.option('count_column', str(column))} if so"
            problem = f"{str(column)!r} may count the agents of each row"
            raise table.error(f"{problem}; {mend}, or else {source.ignoring(column)}")


def _is_tallied(table: Table, found: Observations, column: Column) -> bool:
    """Tell whether no ballot repeats, as in a tally, and a column could hold the counts."""
    if table.source.items:
        return False
    ballots = list(map(tuple, table.words(list(found.columns))))
    values = column.numbers(table.sample)
    numbers_rows = len(values) > 2 and (np.diff(values) == 1).all()
    return len(set(ballots)) == len(ballots) and could_count(values) and not numbers_rows
