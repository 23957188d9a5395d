"""The plan: what the options and the header say about how to read a table."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import pandas as pd

from rankknn_lite.readers import long, vocabulary
from rankknn_lite.readers.cells import grade, place_in_words
from rankknn_lite.readers.naming import find, find_one, item_names
from rankknn_lite.readers.options import TURNED, Doubt, Options, either, listing
from rankknn_lite.readers.orders import are_top_few, count_from_one, holds_orders, place_of
from rankknn_lite.readers.people import (
    label_columns,
    numbers_rows,
    open_columns,
    people_column,
    without_nobodies,
)
from rankknn_lite.readers.proposals import plain_answers
from rankknn_lite.readers.table import SAMPLE, Column, Table, never_repeat, using_scale, word_uses


@dataclass(frozen=True)
class Plan:
    """How a table is read."""

    table: Table
    layout: str  # long, wide or orders
    people: Column | None  # None numbers the rows
    answers: Sequence[Column]  # a long table's one column of values, or else the items or places
    better: str | None  # None until the user says
    unranked: str | None  # None if neither the user nor the headings say
    item_column: Column | None = None  # of a long table
    counts: Column | None = None  # how many people each row stands for
    categories: Sequence[str] = ()  # of a PrefLib file

    @property
    def left_out(self) -> list[Column]:
        """The columns that are not read, a survey tool's own last."""
        used = {self.people, self.item_column, self.counts, *self.answers}
        columns = [c for c in self.table.columns if c not in used and c.number > 0]
        columns = [column for column in columns if column.names or column.kind != "empty"]
        return sorted(columns, key=lambda column: column.number in self.table.own)


def make_plan(table: Table, options: Options) -> Plan:
    """Obey the options, and for the rest go by what the header plainly says."""
    people: Column | None
    item: Column | None = None
    if triple := long.plain_triple(table, options):
        people, item, *answers = triple
        layout = "long"
    else:
        options.refuse("item_column", reading="a table with a row for each person")
        people, free = _people_and_others(table, options)
        answers = _chosen(table, options, free) or plain_answers(table, options, people, free)
        layout = _layout(options, answers)
    table = without_nobodies(table, options, people, answers, item)
    people, item, *answers = table.again([people, item, *answers])

    if layout == "wide":
        options.refuse("value_column", reading="a wide table")
        _require_different_items(options, answers)
    is_top_few = are_top_few(answers) if layout == "orders" else holds_places(answers)
    unranked = options.unranked or ("last" if is_top_few and layout != "long" else None)
    better = _direction(options, layout, answers)
    counts = find_one(table, options, "count_column")
    return Plan(table, layout, people, answers, better, unranked, item, counts)


def positions_plan(table: Table, options: Options) -> Plan:
    """Plan to read a table of two columns: the people, and a number for each."""
    people, free = _people_and_others(table, options)
    if people is None or (numbers_rows(people) and len(free) > 1):
        people = min(free, key=lambda column: not column.called(vocabulary.PERSON), default=None)
    numbers = [column for column in free if column is not people and column.numeric]
    if len(numbers) != 1:
        raise Doubt("expected two columns, agent and position; `ignore` leaves out others")
    return Plan(table, "wide", people, numbers, "higher", None)


def _people_and_others(table: Table, options: Options) -> tuple[Column | None, list[Column]]:
    """Return the column of people, and those that may hold answers."""
    columns = [column for column in open_columns(table, options) if column.kind != "empty"]
    taken = find(table, options, "items")
    labels = [c for c in label_columns(columns, options) if not (taken.get(c) or holds_orders(c))]
    people = people_column(table, options, labels)
    return people, [column for column in columns if column is not people and column not in labels]


def _chosen(table: Table, options: Options, free: list[Column]) -> list[Column]:
    """Return the columns that the options name. A pattern takes only those of one kind."""
    if orders := find_one(table, options, "value_column"):
        options.refuse("items", reading="a single column of orders")
        return [orders]
    named = find(table, options, "items")
    kinds = Counter(column.kind for column in free if column in named)
    alike = {column for column in free if kinds[column.kind] == max(kinds.values(), default=0)}
    if options.scale:
        alike = set(using_scale(free, options.scale))
    aside = {*find(table, options, "ignore"), find_one(table, options, "agent_column")}
    chosen = [c for c, is_exact in named.items() if c not in aside and (is_exact or c in alike)]
    if len(chosen) < min(len(named), 2):
        raise Doubt("`items` names too few answers, or both `items` and `ignore` name them")
    return chosen


def holds_places(columns: Sequence[Column]) -> bool:
    """Tell whether most answers are of the kind "2nd choice"."""
    words = word_uses(columns[:SAMPLE])
    return 2 * sum(words[word] for word in words if place_in_words(word) > 0) > words.total()


def _layout(options: Options, columns: list[Column]) -> str:
    """Tell whether the cells are the items' values, or the items in their places."""
    if options.layout or options.scale:
        return options.layout or "wide"
    has_places = 2 * sum(place_of(column)[0] > 0 for column in columns) >= len(columns)
    kinds = Counter(column.kind for column in columns)
    if kinds["text"] + kinds["addresses"] > kinds["numbers"]:
        words = word_uses(columns)
        are_values = holds_places(columns) or 2 * sum(map(bool, map(grade, words))) >= len(words)
        are_items = has_places or (count_from_one(columns) and never_repeat(columns))
        return "orders" if len(columns) == 1 or (are_items and not are_values) else "wide"

    # Numbers under "1st choice" are items. Under "Choice 1" or "Q1[1]" they may as well be ranks.
    is_ordinal = has_places and re.search(r"(?i)1st|first|top", columns[0].heading)
    is_grid = columns[0].heading.endswith("[1]") and count_from_one(columns)
    if is_ordinal and not options.better:
        return "orders"
    if not (has_places or is_grid) or not never_repeat(columns):
        return "wide"
    could_be_ranks = not any((column.numbers > len(columns)).any() for column in columns)
    if options.better and could_be_ranks and not (is_ordinal or is_grid):
        return "wide"
    problem = f"the numbers under {listing(columns, shown=2)} may be items or values"
    raise Doubt(problem, either("layout", "orders", "wide"))


def _direction(options: Options, layout: str, columns: list[Column]) -> str | None:
    if layout == "orders":
        options.refuse("scale", "decimal", reading="orders")
        if columns[0].called(vocabulary.WORST_FIRST):
            return options.better
        if options.better == "higher":
            options.refuse("better", reading="orders, in which the first is the best")
        return "lower"
    if options.scale:
        options.refuse("decimal", reading="answers in words")
        if options.better == "lower":
            options.refuse("better", reading="a scale, which runs from worst to best")
        return "higher"
    if options.better or holds_places(columns):
        return options.better or "lower"
    named = (way for way, heading in vocabulary.BETTER.items() if columns[0].called(heading))
    return next(named, None) if layout == "long" else None


def _require_different_items(options: Options, columns: list[Column]) -> None:
    repeats = list(compress(columns, pd.Index(map(str, item_names(columns))).duplicated()))
    if repeats and options.spellings != "keep":
        choices = either("spellings", "keep") + ([] if options.items else [TURNED])
        raise Doubt(f"two columns are called {repeats[0]}; `ignore` leaves one out", choices)
