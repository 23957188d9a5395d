"""Wide tables, in which each row is an agent and each column an item."""

import re
from collections import Counter

import numpy as np

from rankknn_lite.readers import vocabulary
from rankknn_lite.readers.agents import is_about_people
from rankknn_lite.readers.cells import as_text, folded, place_in_words
from rankknn_lite.readers.observations import Layout, Observations, filled_cells
from rankknn_lite.readers.options import InputError, listing
from rankknn_lite.readers.table import Column, Table, sharing_words, word_uses
from rankknn_lite.readers.values import quoted_words, read_values

_WITH_UNIT = re.compile(r"[\d.,]+ \D+|[$€£] ?[\d.,]+")  # 4 stars, $5
_A_TABLE = 3  # columns in the same words; two may be yes-or-no questions


def read_wide(table: Table, candidates: list[Column]) -> Observations:
    """Read the columns of numbers, or those in the words of one scale, as items."""
    columns = _item_columns(table, candidates)
    _refuse_nameless(table, columns)
    values = read_values(table, columns)
    answered = np.flatnonzero(~np.isnan(values).all(axis=0))
    columns = [columns[k] for k in answered]
    one_question = len({column.question for column in columns}) == 1
    items = [c.item if one_question or not c.question or c.by_stem else str(c) for c in columns]
    if len(set(map(as_text, items))) == 1:  # a second header row of hints, such as "1 to 5"
        items = [str(column) for column in columns]
    if repeated := [name for name, times in Counter(map(as_text, items)).items() if times > 1]:
        raise table.error(f"two columns are called {repeated[0]!r}; rename or delete one")
    rows, codes, values = filled_cells(values[:, answered], np.arange(len(items), dtype=np.int32))
    higher = direction(table, columns)
    top_few = _holds_places(table, columns) and not higher
    return Observations(Layout.WIDE, rows, codes, items, values, higher, columns, top_few=top_few)


def direction(table: Table, columns: list[Column]) -> bool | None:
    """Tell whether higher values are better, if the options or the answers say."""
    source = table.source
    if source.scale or _holds_places(table, columns):
        source.refuse("decimal", reading="answers in words")
    if source.scale:
        if source.better == "lower":
            source.refuse("better", reading="a scale, which runs from worst to best")
        return True
    if source.better:
        return source.better == "higher"
    return False if _holds_places(table, columns) else None


def _holds_places(table: Table, columns: list[Column]) -> bool:
    """Tell whether answers that could be read are of the kind "2nd choice"."""
    return not table.source.scale and not any(column.has_numbers for column in columns)


def _item_columns(table: Table, columns: list[Column]) -> list[Column]:
    source = table.source
    numeric = [column for column in columns if column.numeric]
    texts = [c for c in columns if (source.scale or not c.numeric) and c.answers]
    places = {word for word in word_uses(texts) if place_in_words(word) > 0}
    scale = set(map(folded, source.scale)) or places
    scaled = [column for column in texts if scale & column.answers.keys()]
    if source.scale or len(scaled) >= min(len(numeric) + 1, _A_TABLE):
        # A column in words that the scale lacks must stop the reading, and not be left out.
        words = scale.union(*(column.answers for column in scaled))
        items = [c for c in texts if words & c.answers.keys() or (c.question and not c.by_stem)]
    else:
        _refuse_words(table, sharing_words(texts), numeric=len(numeric))
        items = numeric
    if len(items) < 2:
        raise _nothing_found(table, texts)

    read = set(items)
    left_out = [column for column in columns if column.answers and column not in read]
    for column in left_out:
        if column.spelled_out:
            mend = f"leave it out of {source.option('items')}"
            raise table.error(f"{str(column)!r} does not hold answers like the others; {mend}")
        has_units = all(map(_WITH_UNIT.fullmatch, column.answers)) and not source.scale
        if has_units and (column.question or not table.is_export):
            mend = f"remove the words, or pass {source.ignoring(column)} if it is no item"
            raise table.error(f"the numbers under {str(column)!r} have words beside them; {mend}")
    noted = [
        c
        for c in left_out
        if not c.numeric and (c.question or c.has_numbers or not table.is_export)
    ]
    if noted:
        source.note(f"left out the text column(s) {listing(noted)}")
    return items


def _refuse_words(table: Table, worded: list[Column], numeric: int) -> None:
    """Stop if the columns that share their words could well be the answers."""
    if len(worded) < 2:
        return
    source = table.source
    words = word_uses(worded)
    graded = [word for word in words if re.search(vocabulary.SCALE_WORDS, word)]
    are_grades = len(graded) >= len(words) / 3
    could_be_orders = not are_grades and _never_repeat(table, worded)
    is_table = len(worded) >= min(numeric, _A_TABLE) and are_grades
    outnumber = len(worded) > numeric and len(words) > 2
    if not (numeric < 2 or is_table or outnumber or (could_be_orders and len(worded) >= _A_TABLE)):
        return
    turned = source.option("transpose", True)
    are_orders = len(table.sample) >= _A_TABLE and all(column.variety == 1 for column in worded)
    if are_orders and _counts_places((table.named or worded)[0]):
        raise table.error(f"each column seems to be one agent's order; pass {turned}")
    readings = []
    if could_be_orders:
        readings.append(
            f"each row lists items, best first, pass {source.option('layout', 'orders')}"
        )
    if are_orders and not are_grades:
        readings.append(f"each column lists one agent's items, pass {turned}")
    grades = "them" if could_be_orders else quoted_words(table, worded)
    mend = f"list {grades} from worst to best in {source.option('scale')}"
    if readings:
        mend = f"if {'. If '.join(readings)}. If the words are grades, {mend}"
    if numeric > 1:
        mend += f". If other columns are the items, name them in {source.option('items')}"
    names = listing([column.item for column in worded], shown=3)
    raise table.error(f"the answers under {names} are words; {mend}")


def _counts_places(column: Column) -> bool:
    """Tell whether a column holds 1st, 2nd, ..., or is headed as places."""
    in_words = all(place_in_words(answer) > 0 for answer in column.answers)
    return in_words or column.called(vocabulary.PLACES)


def _never_repeat(table: Table, columns: list[Column]) -> bool:
    """Tell whether most rows give no word twice, as an order does not."""
    words = word_uses(columns)
    rows = [[word for word in row if word in words] for row in table.words(columns)]
    return sum(len(set(row)) == len(row) for row in rows) > len(rows) * 2 / 3


def _nothing_found(table: Table, texts: list[Column]) -> InputError:
    source = table.source
    if source.scale:
        return table.error(f"fewer than two columns hold the words of {source.option('scale')}")
    problem = "found neither two columns of numbers nor orders such as a > b = c"
    lists = [c for c in texts if any(re.search("[<>;,|]", answer) for answer in c.answers)]
    if lists:
        option = source.option("items", str(lists[0]) if len(lists) == 1 else None)
        return table.error(f"{problem}; if {listing(lists)} lists items best first, pass {option}")
    if sum(not is_about_people(column) for column in texts) < 2:
        return table.error(f"{problem}; write the answers in one of these ways")
    orders = source.option("layout", "orders")
    return table.error(f"{problem}; if each row lists items best first, pass {orders}")


def _refuse_nameless(table: Table, items: list[Column]) -> None:
    """Stop at a column among the items that has lost its name."""
    if table.is_export or table.source.items or items[0].question:
        return
    for column in table.columns[items[0].position :]:
        if not str(column) and column.answers and column not in table.ignored:
            raise table.error(f"column {column.position} has values but no name; name it")
