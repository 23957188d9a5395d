"""Orders: a column of items for each place, or a whole order in each cell."""

import re

import numpy as np

from rankknn_lite.readers.agents import is_about_people, is_id
from rankknn_lite.readers.cells import as_text, folded, number
from rankknn_lite.readers.lists import list_mark, split_lists
from rankknn_lite.readers.observations import Layout, Observations
from rankknn_lite.readers.options import listing
from rankknn_lite.readers.table import Column, Table, sharing_words
from rankknn_lite.readers.values import stack
from rankknn_lite.readers.vocabulary import BLANK, LAST_PLACE

_TIE = re.compile(r"\s*[|=]\s*")  # between two items in one place
# Numbers under "1st choice" are items. Under "Choice 1" or "Q1[1]" they may as well be ranks.
_ORDINAL = re.compile(r"(?i)\d(st|nd|rd|th)\b|first|second|third|top")


def hold_orders(table: Table, columns: list[Column]) -> bool:
    """Tell whether the cells of some columns are items in order, and not values."""
    source = table.source
    places = [column.place for column in columns if column.place is not None]
    if len(places) == len(columns) and len(set(places)) < len(places):
        strangers = [column for column in columns if column not in sharing_words(columns)]
        mend = (
            f"drop one with {source.ignoring(*strangers) if strangers else source.option('ignore')}"
        )
        raise table.error(f"two of {listing(columns)} hold one place; {mend}")
    if source.layout or source.scale or not columns:
        return source.layout == "orders"
    if len(columns) == 1:
        return not columns[0].numeric or bool(list_mark(columns[0]))
    answered = [column for column in columns if column.answers]
    if not all(column.numeric for column in answered):
        return len(places) >= len(columns) / 2
    if len(places) < len(columns):
        return False

    is_ordinal = all(_ORDINAL.search(str(column.item)) for column in columns[:2])
    if is_ordinal and not source.better:
        return True
    could_be_ranks = all(number(text) <= len(columns) for c in columns for text in c.answers)
    is_grid = "[" in str(columns[0])
    if source.better and could_be_ranks and not is_ordinal and not is_grid:
        return False
    items = f"the items in those places ({source.option('layout', 'orders')})"
    values = f"each column's own rank or rating ({source.option('layout', 'wide')})"
    raise table.error(f"are the numbers under {listing(columns, shown=2)} {items}, or {values}?")


def place_columns(table: Table) -> list[Column]:
    """Return the places of an order whose headings do not say: those that hold the same items."""
    source = table.source
    columns = [c for c in table.named if not is_about_people(c) and not is_id(c)]
    columns = [column for column in columns if str(column) != source.agent_column]
    numbered = [column for column in columns if str(column).isdecimal()]
    if _count_from_one(table, numbered):
        return numbered

    shared = sharing_words(columns)
    # Numbers beside names, such as an age and a year, share their values only by chance.
    words = [column for column in shared if not column.numeric]
    places = words if len(words) > 1 else shared
    if not places:
        problem = "no two columns hold the same items"
        raise table.error(f"{problem}; name the places in {source.option('items')}")
    _refuse_gaps(table, columns, places)
    return places


def _count_from_one(table: Table, columns: list[Column]) -> bool:
    """Tell whether headings differ only in the numbers 1, 2, ..., as "Choix 1" and "Choix 2" do."""
    if len(columns) < 2 or table.source.no_header:
        return False
    before, _, after = str(columns[0]).rpartition("1")
    return all(str(c) == f"{before}{k}{after}" for k, c in enumerate(columns, start=1))


def _refuse_gaps(table: Table, columns: list[Column], places: list[Column]) -> None:
    """Stop at a column among or beside the places that may be one, such as everyone's first."""
    start = max(columns.index(places[0]) - 1, 0)
    for column in columns[start : columns.index(places[-1]) + 2]:
        is_names = column.position == 1 and column.variety == 1
        if column in places or is_names or not column.answers:
            continue
        if column.numeric == places[0].numeric:
            run = [str(c) for c in columns if c in places or c is column]
            mend = f"pass {table.source.ignoring(column)} if it is no place"
            mend += f", or {table.source.option('items', run)} if it is one"
            raise table.error(
                f"{str(column)!r} holds other items than the places beside it; {mend}"
            )


def read_orders(table: Table, columns: list[Column]) -> Observations:
    """Read columns that run from best to worst, or one column of whole orders."""
    source = table.source
    source.refuse("scale", "decimal", reading="orders")
    if _count_from_one(table, columns):
        for place, column in enumerate(columns, start=1):
            column.place = place
    if all(column.place is not None for column in columns):
        columns = sorted(columns, key=lambda column: column.place or 0)
    grid, cells = stack(table, columns)
    if len(columns) == 1:
        rows, levels, codes, names = split_lists(table, columns[0])
        cells = list(names)
    else:
        rows, levels = np.indices(grid.shape, dtype=np.int32).reshape(2, -1)
        codes = grid.ravel()

    blank = BLANK | set(map(folded, source.missing))
    items = ["" if folded(cell) in blank else cell for cell in cells]
    items += _only_in_ties(items)
    if ties := _ties(items):
        entries, codes = _untie(codes, ties, len(items))
        rows = rows[entries]
        levels = levels[entries]
        items = ["" if code in ties else item for code, item in enumerate(items)]
    kept = np.array([item != "" for item in items], dtype=bool)[codes]
    return Observations(
        Layout.ORDERS,
        rows=rows[kept],
        codes=codes[kept],
        items=items,
        values=levels[kept],
        higher_is_better=False,
        columns=columns,
        top_few=_are_top_few(columns),
    )


def _are_top_few(columns: list[Column]) -> bool:
    """Tell whether headings speak of places, and none of them of the bottom."""
    has_place = any(column.place is not None for column in columns)
    has_bottom = any(column.place is None and column.called(LAST_PLACE) for column in columns)
    return len(columns) > 1 and has_place and not has_bottom


def _only_in_ties(items: list) -> list[str]:
    """Find the items that never stand alone, such as Dale in ``Ash|Dale``."""
    names = set(map(as_text, items)) - {""}
    tied = [{part.strip() for part in name.split("|")} for name in names]
    return sorted({part for parts in tied if parts & names for part in parts} - names - {""})


def _ties(items: list) -> dict[int, list[int]]:
    """Find cells such as ``Ash|Cedar`` that hold several items, and return those items' codes."""
    codes = {as_text(item): code for code, item in enumerate(items) if item != ""}
    parts = {code: _TIE.split(as_text(item)) for code, item in enumerate(items)}
    return {
        code: [codes[name] for name in names]
        for code, names in parts.items()
        if len(names) > 1 and all(name in codes for name in names)
    }


def _untie(codes: np.ndarray, ties: dict[int, list[int]], count: int) -> tuple[np.ndarray, ...]:
    """Repeat each entry once for each item that it holds. Return the entries, and their items."""
    members = [ties.get(code, [code]) for code in range(count)]
    sizes = np.array([len(group) for group in members])
    entries = np.repeat(np.arange(len(codes)), sizes[codes])
    within = np.arange(len(entries)) - np.searchsorted(entries, entries)
    starts = np.cumsum(sizes) - sizes
    return entries, np.concatenate(members)[starts[codes[entries]] + within]
