"""Whether a wide table is the right way round."""

import re

import numpy as np

from rankknn_lite.readers import vocabulary
from rankknn_lite.readers.agents import is_about_people
from rankknn_lite.readers.cells import as_text, has_address, is_prose, matches
from rankknn_lite.readers.observations import Observations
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
from rankknn_lite.readers.plausibility.common import sample_values
from rankknn_lite.readers.table import Column, Table

_JUDGE = f"({vocabulary.PEOPLE})[0-9]+|(?i:({vocabulary.JUDGES}) .+)"  # Voter 2, Judge Roy
_MOMENT = re.compile(r"\d[-/.]\d+[-/.]\d|\d:\d\d")  # a date or a time
_LABEL_WORDS = 2  # a heading such as "Wine name" has no more, unlike an open question
_LONG_TITLES = 1 / 4  # of the items may read like sentences; more are comments


def rows_are_agents(table: Table, found: Observations) -> None:
    """Stop if the columns are rankings and the rows are not, or the rows may be the items."""
    source = table.source
    columns = list(found.columns)
    is_settled = source.agent_column is not None or all(c.singled_out for c in columns)
    if is_settled or table.is_export:
        return
    values = sample_values(table, found)
    by_row = are_rankings(values)
    by_column = _columns_are_rankings(found)
    transpose = source.option("transpose", True)
    if by_column and not by_row:
        mend = f"leave out {transpose}" if source.transpose else f"pass {transpose}"
        raise table.error(f"each column is a ranking, and the rows are not; {mend}")
    if source.transpose or (by_row and not by_column):
        return
    if sum(matches(_JUDGE, [str(column.item)]) for column in columns) > len(columns) / 2:
        problem = f"the columns {listing(columns, shown=2)} seem to be the agents"
        raise table.error(f"{problem}; pass {transpose}")
    labels = _row_labels(table, columns)
    if labels is None or rankings_among(values):
        return
    if labels is not table.named[0]:
        transpose += f" {source.option('item_column', str(labels))}"
    mend = f"pass {transpose} if it names the items"
    mend += f", {source.option('agent_column', str(labels))} if it names the people"
    mend += f", or {source.option('agent_column', 'none')} if neither"
    raise table.error(f"cannot tell what {str(labels)!r} names; {mend}")


def _row_labels(table: Table, items: list[Column]) -> Column | None:
    """Return a column before the items that names each row, unless another names people."""
    start = min(item.position for item in items)
    before = [column for column in table.named if column.position < start]
    if any(is_about_people(column) and not column.called("id") for column in before):
        return None
    return next((column for column in before if _holds_labels(table, column)), None)


def _holds_labels(table: Table, column: Column) -> bool:
    """Tell names that never repeat from numbers, times, addresses and open answers."""
    if column.variety < 1 or not column.filled[table.filled].all() or is_about_people(column):
        return False
    if column.called(*vocabulary.ROLES["item"]):
        return True
    heading = str(column)
    is_question = "?" in heading or len(heading.split()) > _LABEL_WORDS
    if column.numeric or is_question or column.called(vocabulary.REMARKS):
        return False
    texts = list(map(as_text, column.answers.values()))
    if any(map(has_address, texts)) or all(map(_MOMENT.search, texts)):
        return False
    return sum(map(is_prose, texts)) <= _LONG_TITLES * len(texts)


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
