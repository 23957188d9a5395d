"""Which column names the people, which rows are nobody, and what each person is called."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

import numpy as np

from rankknn_lite.readers import vocabulary
from rankknn_lite.readers.cells import any_number, folded, has_address, is_number, matches
from rankknn_lite.readers.naming import find, find_one
from rankknn_lite.readers.options import Doubt, Options, either, listing
from rankknn_lite.readers.table import SAMPLE, Column, Table, stack


def open_columns(table: Table, options: Options) -> list[Column]:
    """Return the columns that neither the user nor a survey tool has set aside."""
    aside = {*find(table, options, "ignore"), find_one(table, options, "count_column")}
    return [c for c in table.columns if c not in aside and c.number not in table.own]


def label_columns(columns: list[Column], options: Options) -> list[Column]:
    """Return the columns that plainly hold names, ids or the rows' numbers, and not answers."""
    labels: list[Column] = []
    is_leading = True  # no numbers that could be answers have come yet
    for k, column in enumerate(columns):
        is_first = k == len(labels) and all(label.numeric for label in labels)
        if not column.names:
            is_label = is_first and not options.no_header and not column.repeats
        elif not column.numeric or column.called(vocabulary.PERSON_ID):
            is_label = column.called(vocabulary.PERSON)
        elif is_first and not column.called(vocabulary.COUNT):
            is_label = column.called(vocabulary.PERSON, vocabulary.ROW_NUMBER)
        else:  # further right, Judge and No. could be items
            is_label = is_leading and column.called(vocabulary.ID, vocabulary.NAME)
        if is_label or column.number < 1:  # a data frame's index
            labels.append(column)
        elif column.numeric:
            is_leading = False
    return labels


def numbers_rows(column: Column) -> bool:
    """Tell whether a column of labels holds nothing but the rows' numbers."""
    return column.numeric and (not column.names or column.called(vocabulary.ROW_NUMBER))


def people_column(table: Table, options: Options, labels: list[Column]) -> Column | None:
    """Return the column that the user chose, or the best of `labels`. None numbers the rows."""
    if options.count_column and options.agent_column != "none":
        options.refuse("agent_column", reading="counted rows, whose people are numbered")
    if options.agent_column or options.count_column:
        return find_one(table, options, "agent_column")

    def demerits(column: Column) -> tuple[bool, ...]:
        is_id = column.called(vocabulary.ID)
        is_complete = column.variety == 1 and column.filled.all()
        is_good_name = table.is_export and is_complete and not is_id
        is_poor = column.repeats or column.kind == "addresses"
        return numbers_rows(column), is_poor, not is_good_name, not is_id

    return min((c for c in labels if c.filled.mean() >= 0.5), key=demerits, default=None)


def without_nobodies(
    table: Table,
    options: Options,
    people: Column | None,
    answers: Sequence[Column],
    items: Column | None = None,
) -> Table:
    """Skip the odd rows that name no person, and ask about those that may be totals or notes."""
    first = people or next(column for column in table.columns if column.number > 0)
    doubtful = _summaries(first) | (_summaries(items) if items else False)
    odd = np.zeros_like(doubtful)
    if len(answers) > 1:
        odd = _odd_rows(people, answers) if people and not people.filled.all() else odd
        doubtful[-1] |= _ends_in_totals(answers)
        doubtful[_footnotes(table, first)] = first not in answers or first.numeric
    if doubtful.any() and options.totals is None:
        where = table.where(*np.flatnonzero(doubtful))
        raise Doubt("this may be a total or a note", either("totals"), where)
    table = table.without(odd, "no person is named")
    return table.without(doubtful[~odd], "totals or notes") if options.totals == "drop" else table


def _summaries(column: Column) -> np.ndarray:
    """Find the rows in which a column says Total, Median or the like."""
    codes = range(len(column.distinct))
    ends = {*codes[:SAMPLE], *codes[-SAMPLE:]}  # a first subtotal comes early, and a total late
    summaries = [code for code in ends if matches(vocabulary.SUMMARY, str(column.distinct[code]))]
    return np.isin(column.codes, summaries)


def _odd_rows(people: Column, answers: Sequence[Column]) -> np.ndarray:
    """Find the rows without a name whose answers are mostly such as nobody with a name gave."""
    grid, cells = stack(answers)
    is_usual = np.array([answers[0].numeric and is_number(cell) for cell in cells])
    is_usual[grid[people.filled]] = True
    is_given = np.array([folded(cell) not in people.blank for cell in cells])
    return 2 * (is_given & ~is_usual)[grid].sum(axis=1) > is_given[grid].sum(axis=1)


def _ends_in_totals(answers: Sequence[Column]) -> bool:
    """Tell whether the last row holds the sums, or the rounded means, of three or more others."""
    if len(answers[0].codes) < 4 or not answers[0].numeric:
        return False
    columns = answers[:SAMPLE]

    def ends_in(column: Column, summary: Callable, slack: float) -> bool:
        values = np.array(list(map(any_number, column.distinct)))[column.codes]
        others = values[:-1][~np.isnan(values[:-1])]
        return not len(others) or np.isclose(values[-1], summary(others), atol=slack)

    has_fraction = any(any_number(c.distinct[c.codes[-1]]) % 1 > 0 for c in columns)
    are_means = has_fraction and all(ends_in(column, np.mean, 0.05) for column in columns)
    return are_means or all(ends_in(column, np.sum, 1e-8) for column in columns)


def _footnotes(table: Table, first: Column) -> list[int]:
    """Return the last rows, as far as they hold only a text in one column."""
    others = [column for column in table.columns if column is not first and column.number > 0]
    rows = []
    for row in reversed(range(len(first.codes))):
        if is_number(first.distinct[first.codes[row]]) or any(c.filled[row] for c in others):
            break
        rows.append(row)
    return rows


def without_addresses(names: list[Any], column: Column) -> list[Any]:
    """Put numbers in place of e-mail addresses."""
    form = "{}" if column.kind == "addresses" else "(address {})"
    addresses = dict.fromkeys(filter(has_address, names))
    numbers = {address: form.format(k) for k, address in enumerate(addresses, start=1)}
    return [numbers.get(name, name) for name in names]


def one_name_each(
    table: Table, options: Options, column: Column, names: list[Any], answered: np.ndarray
) -> list[str]:
    """Call people without a name by their line, and keep namesakes apart. Return the notes."""
    nameless = np.unique(answered[~column.filled[answered]]).tolist()
    for row in nameless:
        names[row] = f"({table.where(row)})"
    notes = [f"{table.where(*nameless)}: no name is given"] if nameless else []

    is_id = column.called(vocabulary.ID) or column.kind != "text"  # people do not share an id
    if is_id or column.repeats or options.duplicates == "last":
        return notes
    apart = told_apart(names)
    twice = dict.fromkeys(name for name, other in zip(names, apart, strict=True) if name != other)
    if twice:
        labels = np.array(names, dtype=object)
        rows = {name: np.flatnonzero(labels == name) for name in islice(twice, 6)}
        where = listing([f"{name!r} ({table.where(*rows[name])})" for name in rows], 6, len(twice))
        notes.append(f"read as different people: {where}; `duplicates=last` keeps the later ones")
    names[:] = apart
    return notes


def told_apart(names: list[Any]) -> list[Any]:
    """Call the second Ana "Ana (2)", and so on."""
    uses: Counter = Counter()
    apart = []
    for name in names:
        uses[name] += 1
        apart.append(name if uses[name] == 1 or name == "" else f"{name} ({uses[name]})")
    return apart
