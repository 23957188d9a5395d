"""Whether every row is a person, and not a summary or a note."""

import numpy as np

from rankknn_lite.readers import vocabulary
from rankknn_lite.readers.cells import is_prose, matches, plain
from rankknn_lite.readers.observations import Layout, Observations
from rankknn_lite.readers.patterns import FEW_ROWS
from rankknn_lite.readers.plausibility.common import sample_values
from rankknn_lite.readers.table import Table

_FOOT = 3  # rows under a table, such as a total, a mean and a rank
_ROUNDING = 0.051  # of a mean that is written with one decimal


def no_summary_row(table: Table, found: Observations) -> None:
    """Stop at totals or averages under the table, known by their name or by their numbers."""
    first = found.agent or table.columns[0]
    foot = np.flatnonzero(table.filled)[-_FOOT:]
    summaries = [row for row in foot if matches(vocabulary.SUMMARY, [first.text(row)])]
    if first in found.columns:
        summaries = []
    if found.layout is Layout.WIDE and _ends_in_summary(table, found):
        summaries.append(foot[-1])
    if summaries:
        line = "column" if table.source.transpose else "row"
        mend = "delete it" if summaries[0] == foot[-1] else "delete it and any others after it"
        raise table.error(f"this {line} is a summary; {mend}", summaries[0])


def _ends_in_summary(table: Table, found: Observations) -> bool:
    """Tell whether the last row holds the others' sums or means, and is off their scale."""
    values = sample_values(table, found)
    if len(values) < FEW_ROWS or np.isnan(values[-1]).any():
        return False
    last = values[-1]
    above = values[:-1]
    sums = np.nansum(above, axis=0)
    means = sums / np.maximum(np.isfinite(above).sum(axis=0), 1)
    are_sums = np.allclose(last, sums) and (last > np.nan_to_num(above).max()).any()
    is_finer = (last % 0.5 > 0).any() and not (above % 0.5 > 0).any()
    return bool(are_sums or (is_finer and np.allclose(last, means, atol=_ROUNDING)))


def no_note_row(table: Table, found: Observations) -> None:
    """Stop at a row without answers that stands apart, or is last and has no proper name."""
    if table.source.transpose or table.is_export:
        return
    rows = np.flatnonzero(table.filled)
    is_apart = np.diff(table.lines[rows], prepend=table.lines[rows[0]]) > 1
    if is_apart.mean() > 1 / 3:  # the whole table is spaced out
        is_apart[:] = False
    is_silent = np.bincount(found.rows, minlength=len(table.lines))[rows] == 0
    if (notes := rows[is_apart & is_silent]).size:
        mend = "delete it, or the blank line above if it is a person"
        raise table.error(f"seems to be a note, as it holds no answers; {mend}", notes[0])
    name = found.agent.text(rows[-1]) if found.agent else ""
    if is_silent[-1] and name and (is_prose(name) or not plain(name)):
        raise table.error("seems to be a note, as it holds no answers; delete it", rows[-1])
