"""The rows under a header. A column examines its cells once, and only if it is asked."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rankknn_lite.readers.cells import any_number, as_text, folded, kind_of, matches
from rankknn_lite.readers.options import listing

SAMPLE = 200  # rows, or distinct cells, that are enough to tell what a column holds
MOST = 0.8  # people slip, so this share of the rows is enough


@dataclass(frozen=True, eq=False)
class Column:
    """The cells under one heading."""

    number: int  # from 1; a data frame's index comes before that
    names: tuple[str, ...]  # its heading, and its wording in a second header row; or none
    cells: pd.api.extensions.ExtensionArray  # of the sheet
    rows: slice | np.ndarray  # which of those cells belong to the table
    blank: frozenset[str]  # the folded texts that mean no answer
    is_quotable: bool  # not if the heading may be something that a person typed
    label: Any = None  # the heading, if a data frame gave it another type than text
    unit: str = "column"  # it was a row, if the table has been turned

    def __str__(self) -> str:
        """Name the column in a message, without the middle of a long heading."""
        heading = re.sub(r"^(.{30}).{4,}(.{30})$", r"\1...\2", " ".join(self.heading.split()))
        return repr(heading) if self.is_quotable else f"{self.unit} {self.number}"

    @property
    def heading(self) -> str:
        """The first of its names, or else its number."""
        return self.names[0] if self.names else str(self.number)

    def called(self, *patterns: str) -> bool:
        """Tell whether one of the column's names matches a pattern."""
        return any(matches("|".join(patterns), name) for name in self.names)

    @cached_property
    def coded(self) -> tuple[np.ndarray, list[Any]]:
        """`codes` and `distinct`."""
        return factorize(self.cells[self.rows])

    @property
    def codes(self) -> np.ndarray:
        """Each row's position in `distinct`."""
        return self.coded[0]

    @property
    def distinct(self) -> list[Any]:
        """The distinct cells."""
        return self.coded[1]

    @cached_property
    def filled(self) -> np.ndarray:
        """Which rows are not blank."""
        return np.array([cell != "" for cell in self.distinct])[self.codes]

    @cached_property
    def variety(self) -> float:
        """The distinct cells as a share of those filled in, which is 1 if none repeats."""
        return (len(self.distinct) - self.distinct.count("")) / max(self.filled.sum(), 1)

    @property
    def repeats(self) -> bool:
        """Whether the cells repeat too often to tell the rows apart."""
        return self.variety <= 2 / 3

    @property
    def answers(self) -> set[str]:
        """The first distinct answers, folded."""
        return set(map(folded, self.distinct[:SAMPLE])) - self.blank

    @cached_property
    def kind(self) -> str:
        """What at least half of the answers are: numbers, dates, addresses or else text."""
        kinds = list(map(kind_of, self.answers))
        usual = (k for k in ("numbers", "dates", "addresses") if 2 * kinds.count(k) >= len(kinds))
        return next(usual, "text") if kinds else "empty"

    @property
    def numeric(self) -> bool:
        """Whether this is a column of numbers."""
        return self.kind == "numbers"

    @property
    def sample(self) -> list[str]:
        """The folded answers in evenly spaced rows, which are the same rows in every column."""
        codes, distinct = self.coded
        texts = [folded(distinct[code]) for code in codes[:: len(codes) // SAMPLE + 1].tolist()]
        return ["" if text in self.blank else text for text in texts]

    @property
    def numbers(self) -> np.ndarray:
        """The numbers in those rows, with NaN for any other cell."""
        return np.array(list(map(any_number, self.sample)))


@dataclass(frozen=True, eq=False)
class Table:
    """Columns with their headings, and what became of the sheet's other rows."""

    columns: list[Column]
    lines: pd.Index  # of the sheet
    unit: str = "line"  # what messages call a row
    keeps_types: bool = False  # a data frame's labels do; those from a file are text
    is_export: bool = False  # a form wrote it, so each row is surely a person
    own: frozenset[int] = frozenset()  # the numbers of the columns that a survey tool added
    notes: tuple[str, ...] = ()

    def where(self, *rows: Any) -> str:
        """Name the lines of the first few rows, and count the others."""
        lines = self.lines[self.columns[0].rows] if self.columns else self.lines
        return listing([f"{self.unit} {lines[row]}" for row in rows[:3]], 3, len(rows))

    def without(self, dropped: np.ndarray, why: str = "") -> "Table":
        """Leave out the rows where a mask is true, with a note if there is a reason to give."""
        if not dropped.any():
            return self
        kept = np.zeros(len(self.lines), dtype=bool)
        kept[self.columns[0].rows] = ~dropped
        columns = [replace(column, rows=kept) for column in self.columns]
        notes = [f"skipped {self.where(*np.flatnonzero(dropped))}: {why}"] if why else []
        return replace(self, columns=columns, notes=(*self.notes, *notes))

    def again(self, columns: Iterable[Column | None]) -> list[Any]:
        """Return this table's copies of columns from before it lost some rows."""
        by_number = {column.number: column for column in self.columns}
        return [column and by_number[column.number] for column in columns]


def factorize(cells: Any) -> tuple[np.ndarray, list[Any]]:
    """Return each cell's position among the distinct cells, and those, which end with a blank."""
    try:
        codes, uniques = cells.factorize()
    except TypeError:  # a data frame's cells may be lists
        codes, uniques = pd.Series(cells).map(_as_list_text, na_action="ignore").array.factorize()
    codes[codes < 0] = len(uniques)
    cells = uniques.to_numpy(dtype=object).tolist()
    distinct = [as_text(cell) if isinstance(cell, str) else cell for cell in cells]
    return codes.astype(np.min_scalar_type(len(distinct))), [*distinct, ""]


def _as_list_text(cell: Any) -> str:
    """Write an array as a list, which prints with commas."""
    return str(cell.tolist() if isinstance(cell, np.ndarray) else cell)


def stack(columns: Sequence[Column]) -> tuple[np.ndarray, list[Any]]:
    """Return rows x columns of positions among the distinct cells, and those cells."""
    known: dict[Any, int] = {}
    grid = np.empty((len(columns[0].codes), len(columns)), dtype=np.int32, order="F")
    for k, column in enumerate(columns):
        positions = [known.setdefault(cell, len(known)) for cell in column.distinct]
        grid[:, k] = np.array(positions, dtype=np.int32)[column.codes]
    return grid, list(known)


def using_scale(columns: Sequence[Column], scale: Sequence[str]) -> list[Column]:
    """Keep the columns in which a word of the scale occurs."""
    words = set(map(folded, scale))
    return [column for column in columns if column.answers & words]


def word_uses(columns: Iterable[Column]) -> Counter[str]:
    """Count the columns in which each answer occurs."""
    return Counter(word for column in columns for word in column.answers)


def sharing_words(columns: Sequence[Column]) -> list[Column]:
    """Keep the columns of which a third of the answers occur in another, unlike free text."""
    uses = word_uses(columns)

    def shares(column: Column) -> bool:
        given = list(filter(None, column.sample))
        return 3 * sum(uses[word] > 1 for word in given) >= len(given) > 0

    return list(filter(shares, columns))


def never_repeat(columns: Sequence[Column]) -> bool:
    """Tell whether most rows give no answer twice, as an order does not."""
    rows = zip(*(column.sample for column in columns), strict=True)
    answers = [list(filter(None, row)) for row in rows]
    different = [len(set(row)) == len(row) for row in answers if len(row) > 1]
    return sum(different) >= MOST * len(different)


def is_given_by_several(codes: np.ndarray, givers: np.ndarray, size: int) -> np.ndarray:
    """Tell for each of `size` codes whether it comes with more than one giver."""
    some_giver = np.zeros(size, dtype=givers.dtype)
    some_giver[codes] = givers
    return np.bincount(codes[some_giver[codes] != givers], minlength=size) > 0


def spread(sizes: np.ndarray, picks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pick runs of the given sizes. Return each element's pick, and its place in all runs."""
    times = sizes.astype(np.int32)[picks]
    owners = np.repeat(np.arange(len(picks), dtype=np.int32), times)
    shifts = np.cumsum(sizes, dtype=np.int32)[picks] - np.cumsum(times, dtype=np.int32)
    return owners, shifts[owners] + np.arange(len(owners), dtype=np.int32)
