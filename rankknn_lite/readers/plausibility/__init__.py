"""The one check of what was read, which stops where the result is not plausible.

Every stop names its cause and the option that settles it. None quotes what a person typed.
"""

from rankknn_lite.readers.observations import Layout, Observations
from rankknn_lite.readers.plausibility import (
    codes,
    columns,
    labels,
    orientation,
    places,
    rows,
    shape,
)
from rankknn_lite.readers.table import Table

# Earlier steps make sure that the messages of later ones quote nothing private.
_STEPS = {
    Layout.LONG: [
        labels.items_recur,
        labels.items_are_public,
        labels.labels_are_clean,
        codes.no_codes,
    ],
    Layout.WIDE: [
        orientation.rows_are_agents,
        labels.items_are_public,
        rows.no_summary_row,
        rows.no_note_row,
        shape.no_better_table,
        columns.no_column_of_rounds,
        columns.columns_are_items,
        columns.no_item_left_out,
        shape.no_counts,
        codes.no_codes,
    ],
    Layout.ORDERS: [
        rows.no_summary_row,
        rows.no_note_row,
        shape.no_better_table,
        labels.items_recur,
        labels.no_blanks_as_items,
        places.no_place_of_remarks,
        labels.items_are_public,
        labels.labels_are_clean,
        places.ballots_name_each_once,
        places.no_place_left_out,
        shape.no_counts,
    ],
    Layout.PREFLIB: [],
}


def check(table: Table, found: Observations) -> None:
    """Stop unless the observations look like people's answers, and like all of them."""
    if len(found.rows):
        for step in _STEPS[found.layout]:
            step(table, found)
