"""Long tables: which columns hold the people, the items and the values."""

import math
from itertools import product

import numpy as np

from rankknn_lite.readers import scales, vocabulary
from rankknn_lite.readers.naming import find_one, spell
from rankknn_lite.readers.options import Choice, Doubt, Options
from rankknn_lite.readers.people import open_columns
from rankknn_lite.readers.table import Column, Table, sharing_words

Triple = tuple[Column, Column, Column]  # person, item, value
_TESTED_COLUMNS = 15
_TESTED_ROWS = 20_000
_MOST_TRIPLES = 10
_MOST_GRADES = 11
_LARGEST_VALUE = 1e8


def plain_triple(table: Table, options: Options) -> Triple | None:
    """Return the columns of a long table, if the options or the header say that it is one."""
    value = find_one(table, options, "value_column")
    has_values = value is not None and (value.numeric or options.scale)
    is_told = options.layout == "long" if options.layout else options.item_column or has_values
    roles = _roles(table, options)
    named = sum(map(bool, roles))
    has_one_row_each = any(column.variety == 1 and column.filled.all() for column in roles[0])
    if not is_told and (named < 2 or has_one_row_each):
        return None
    found = triples(table, options)
    if not is_told and len(found) != 1 and (named < 3 or not found):
        return None

    options.refuse("items", "count_column", "transpose", reading="a long table")
    if options.agent_column == "none":
        options.refuse("agent_column", reading="a long table if it is 'none'")
    choices = [offer(table, triple) for triple in found]
    if len(found) != 1:
        raise Doubt("which columns hold the people, the items and the values?", choices)
    last = open_columns(table, options)[-1]
    if not (last.names or options.no_header or options.value_column) and last.filled.any():
        problem = "more cells than the header has names; is a separator inside a cell?"
        raise Doubt(problem, choices, table.where(last.filled.argmax()))
    return found[0]


def offer(table: Table, triple: Triple) -> Choice:
    """Offer to read three columns as a long table."""
    meaning = "each {} gives each {} a value under {}".format(*triple)
    person, item, value = (spell(table, [column]) for column in triple)
    chosen = None if triple[0].kind == "addresses" else person  # to choose them would show them
    return Choice(meaning, agent_column=chosen, item_column=item, value_column=value)


def _roles(table: Table, options: Options) -> list[list[Column]]:
    """Return, for person, item and value, the chosen column or else those with usual names."""
    chosen = [find_one(table, options, f"{role}_column") for role in ("agent", "item", "value")]
    others = [column for column in open_columns(table, options) if column not in chosen]
    is_bare = options.no_header and len(others) in (3, 4)
    if is_bare and not options.layout:
        are_labels = _is_label(others[0]) or not scales.on_scale(others[:1], others[2:3])
        is_bare = _are_keys(others[0], others[1], are_labels)
    if is_bare or (options.no_header and options.layout == "long"):  # they stand in this order
        unchosen = iter(others)
        chosen = [column or next(unchosen, None) for column in chosen]

    def called(*patterns: str) -> list[Column]:
        by_pattern = ([c for c in others if c.called(pattern)] for pattern in patterns)
        return next(filter(None, by_pattern), [])

    people = called(vocabulary.PERSON) or [c for c in others[:3] if c.kind == "addresses"]
    people = [column for column in people if column.variety < 1] or people
    people = [column for column in people if column.called(vocabulary.ID)] or people
    usual = [people, called(*vocabulary.ITEM), called(vocabulary.VALUE)]
    return [[column] if column else found for column, found in zip(chosen, usual, strict=True)]


def triples(table: Table, options: Options) -> list[Triple]:
    """Return the sets of three columns that could make a long table, from the most likely."""
    is_wide = options.items or options.transpose or options.count_column
    if options.layout in ("wide", "orders") or (is_wide and not options.layout):
        return []
    people, items, values = _roles(table, options)
    others = [c for c in open_columns(table, options) if c not in (*items, *values)]
    others = [column for column in others if column.names or options.no_header]
    others = [column for column in others if not column.called(vocabulary.TIME)][:_TESTED_COLUMNS]
    unusual = []
    if not values or (values[0].called("positions?") and not options.value_column):
        unusual = sorted(filter(_could_be_values, others), key=lambda column: not column.numeric)
    pairs = list(product(people, items))
    if not pairs:
        grades = sharing_words([column for column in others if column.kind == "text"])
        keys = [c for c in others if c.kind != "dates" and (c not in grades or len(grades) <= 2)]
        keys.sort(key=lambda column: not _is_label(column))
        pairs = [pair for pair in product(people or keys, items or keys) if _are_keys(*pair)]
    if not pairs and people and values:  # they may have answered several times
        pairs = list(product(people, (column for column in others if column.kind == "text")))
    found = [(*pair, value) for pair in pairs for value in values + _varying(unusual, pair)]
    return [triple for triple in found if len(set(triple)) == 3][:_MOST_TRIPLES]


def _could_be_values(column: Column) -> bool:
    is_id = column.called(vocabulary.ANY_ID, vocabulary.ROW_NUMBER, vocabulary.PERSON)
    is_huge = (column.numbers > _LARGEST_VALUE).any()  # such as a time in seconds
    return not (is_id or is_huge) and (column.numeric or len(column.answers) <= _MOST_GRADES)


def _is_label(column: Column) -> bool:
    return not column.numeric or column.called(vocabulary.PERSON, vocabulary.ANY_ID)


def _matches(*columns: Column) -> int:
    """Count the pairs among the first rows that have the same cells in these columns."""
    codes = [column.codes[:_TESTED_ROWS] for column in columns]
    cells = np.ravel_multi_index(codes, [len(column.distinct) for column in columns])
    sizes = np.unique(cells, return_counts=True)[1]
    return int(sizes @ (sizes - 1)) // 2


def _are_keys(person: Column, item: Column, are_labels: bool = False) -> bool:
    """Tell whether two rows share person and item far less often than they would by chance."""
    rows = min(len(person.codes), _TESTED_ROWS)
    by_chance = _matches(person) * _matches(item) / max(math.comb(rows, 2), 1)
    # Among many columns of ratings, two may well avoid a few matches.
    enough = 0.5 if are_labels or (_is_label(person) and _is_label(item)) else 10
    return by_chance >= enough and _matches(person, item) <= by_chance / 20


def _varying(values: list[Column], keys: tuple[Column, Column]) -> list[Column]:
    """Keep the columns that are no mere fact about a person or an item."""
    return [c for c in values if all(_matches(key, c) < _matches(key) for key in keys)]
