"""Whether these are the right columns, and whether a row stands for several agents."""

import numpy as np

from rankknn_lite.readers import vocabulary
from rankknn_lite.readers.agents import is_id
from rankknn_lite.readers.cells import as_text
from rankknn_lite.readers.observations import Layout, Observations
from rankknn_lite.readers.options import listing
from rankknn_lite.readers.patterns import (
    FEWEST_ITEMS,
    are_rankings,
    counts_up,
    rankings_among,
)
from rankknn_lite.readers.plausibility.common import (
    SHORT_SCALE,
    could_count,
    left_out,
    sample_values,
)
from rankknn_lite.readers.table import Column, Table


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
        mend = f"pass {theirs} if they are, or else {ours}"
        if found.layout is Layout.WIDE and not table.is_export:
            mend += f". If all are items, pass {table.source.option('items', '*')}"
        raise table.error(f"{problem}; {mend}")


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
        if column.singled_out or not column.numeric:
            continue
        if column is found.agent and counts_up(column.numbers(table.sample)):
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
