"""What several parts of the check look at."""

import numpy as np

from rankknn_lite.readers.agents import is_id
from rankknn_lite.readers.observations import Observations
from rankknn_lite.readers.table import Column, Table

SHORT_SCALE = 10  # the top of the usual rating scales


def left_out(table: Table, found: Observations) -> list[Column]:
    """Return the columns with answers that were not read, unless the user chose what to read."""
    if table.source.items or table.source.value_column is not None:
        return []
    used = {found.agent, *found.columns}
    return [c for c in table.named if c not in used and c.answers and not is_id(c)]


def sample_values(table: Table, found: Observations) -> np.ndarray:
    """Return what was read from the sample's rows of a wide table, as rows x items."""
    values = np.full((len(table.sample), len(found.items)), np.nan)
    starts = np.searchsorted(found.rows, table.sample)
    ends = np.searchsorted(found.rows, table.sample, side="right")
    for row, entries in enumerate(map(slice, starts, ends)):
        values[row, found.codes[entries]] = found.values[entries]
    return values


def could_count(values: np.ndarray) -> bool:
    """Tell whether numbers could be counts of agents."""
    return bool(((values >= 1) & (values % 1 == 0)).all())
