"""Whether the columns of orders are their places, and all of them."""

from collections import Counter

from rankknn_lite.readers.agents import is_about_people
from rankknn_lite.readers.cells import folded
from rankknn_lite.readers.observations import Observations
from rankknn_lite.readers.options import listing
from rankknn_lite.readers.patterns import FEW_ROWS, MOST
from rankknn_lite.readers.plausibility.common import left_out
from rankknn_lite.readers.table import Table, sharing_words
from rankknn_lite.readers.values import quoted_words
from rankknn_lite.readers.vocabulary import REMARKS

_MANY_REPEATS = 0.4  # of the ballots; fewer name a candidate twice in a real election


def no_place_of_remarks(table: Table, found: Observations) -> None:
    """Stop at a place whose answers nobody else gave, as under "Choice 4 (other)"."""
    shared = sharing_words(list(found.columns))
    for column in found.columns if shared else []:
        is_apart = column not in shared and column.variety == 1 and not column.chosen
        if is_apart and (column.called(REMARKS) or len(column.answers) > FEW_ROWS):
            places = table.source.option("items", [str(place) for place in found.columns])
            mend = f"pass {table.source.ignoring(column)} if so, or {places} if it is a place"
            raise table.error(f"{str(column)!r} seems to hold free text; {mend}")


def no_place_left_out(table: Table, found: Observations) -> None:
    """Stop at a left-out column that holds further items of the orders, or a missing place."""
    source = table.source
    columns = list(found.columns)
    items = set(map(folded, found.items)) - {""}
    ballots = table.words(columns) if len(columns) > 1 else []
    further = [
        column
        for column in left_out(table, found)
        if ballots and not is_about_people(column) and not column.called(".*name.*")
        if column.place is None or column.place not in [read.place for read in columns]
        if _continues(ballots, table.words([column]), items)
    ]
    if further:
        places = sorted([*columns, *further], key=lambda column: column.position)
        option = source.option("items", [str(column) for column in places])
        problem = f"{listing(further)} holds the same items as {listing(columns, shown=2)}"
        mend = f"pass {option} if these are the places from best to worst"
        raise table.error(f"{problem}; {mend}, or else {source.ignoring(*further)}")
    if found.top_few and not source.items and not source.ignore:
        absent = set(range(1, columns[-1].place or 0)) - {column.place for column in columns}
        if absent and columns[0].place != 0:
            mend = f"name all the places in {source.option('items')}"
            raise table.error(f"no column is headed as place {min(absent)}; {mend}")


def _continues(ballots: list[list[str]], cells: list[list[str]], items: set[str]) -> bool:
    """Tell whether a column holds the ballots' items, and as a rule one that its row lacks."""
    answers = [(cell, ballot) for (cell,), ballot in zip(cells, ballots, strict=True) if cell]
    known = sum(cell in items for cell, _ in answers)
    repeated = sum(cell in ballot for cell, ballot in answers)
    return known > 0 and known >= len(answers) / 2 and repeated <= (1 - MOST) * len(answers)


def ballots_name_each_once(table: Table, found: Observations) -> None:
    """Stop if so many rows repeat an item that they cannot be orders as they stand."""
    source = table.source
    columns = list(found.columns)
    if len(columns) < 2 or source.duplicates == "best":
        return
    items = set(map(folded, found.items)) - {""}
    ballots = table.words(columns)
    repeats = [_repeated(ballot, items) for ballot in ballots]
    spoilt = sum(map(bool, repeats))
    if spoilt < max(_MANY_REPEATS * len(ballots), 2):
        return
    problem = "many rows name an item twice"
    if all(column.variety == 1 for column in columns) and not found.top_few:
        raise table.error(f"{problem}, and no column does; pass {source.option('transpose', True)}")
    for k, column in enumerate(columns if not found.top_few else []):
        if not any(_repeated(ballot[:k] + ballot[k + 1 :], items) for ballot in ballots):
            mend = f"pass {source.ignoring(column)} if it is no place"
            raise table.error(f"{problem}, always with column {str(column)!r}; {mend}")
    if len(set().union(*repeats)) == 1:
        mend = f"if it means no answer, name it in {source.option('missing')}"
        raise table.error(f"many rows repeat the same answer; {mend}", repeats.index(max(repeats)))
    grades = f"list {quoted_words(table, columns)} from worst to best in {source.option('scale')}"
    if all(column.numeric for column in columns):
        grades = f"pass {source.option('layout', 'wide')}"
    best = source.option("duplicates", "best")
    mend = f"if the answers are grades, {grades}. If they are items, {best} keeps the best place"
    raise table.error(f"{problem}; {mend}")


def _repeated(ballot: list[str], items: set[str]) -> set[str]:
    return {item for item, times in Counter(ballot).items() if times > 1 and item in items}
