"""A table's named columns, each of which examines its distinct cells once, and only if asked."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rankknn_lite._support.checks import suggest
from rankknn_lite.readers.cells import UNSTORED, any_number, as_text, folded, matches, plain
from rankknn_lite.readers.options import InputError, Source
from rankknn_lite.readers.vocabulary import BLANK, NO_ANSWER

SAMPLE = 200  # rows, or distinct cells, that are enough to tell what a column holds


@dataclass(eq=False)
class Column:
    """The cells under one name."""

    names: list[str]  # one for each header row
    item: Any  # what it is called if it is an item
    cells: pd.Series
    source: Source
    position: int  # in the table, from 1
    question: str = ""
    by_stem: bool = False  # only the start of its name ties it to the question
    place: int | None = None  # in an order, if its name is like "2nd choice"
    own: bool = False  # a survey tool added it
    chosen: bool = False  # an option names it or its question, so its text may be shown
    singled_out: bool = False  # `items` names the column itself, perhaps by a pattern
    spelled_out: bool = False  # `items` names it without a pattern

    def __str__(self) -> str:
        return self.names[0] or self.names[-1]

    def called(self, *patterns: str) -> bool:
        """Tell whether one of the column's names matches a pattern."""
        return matches("|".join(patterns), self.names)

    @cached_property
    def _factorized(self) -> tuple[np.ndarray, list[Any]]:
        try:
            codes, distinct = self.cells.array.factorize()
        except TypeError:  # a data frame's cells may be lists
            codes, distinct = self.cells.map(str, na_action="ignore").array.factorize()
        del self.cells  # a large file's text takes much more memory than its codes
        codes = codes.astype(np.int32)
        cells = distinct.tolist()
        if (absent := codes < 0).any():
            codes[absent] = len(cells)
            cells.append("")
        return codes, cells

    @property
    def codes(self) -> np.ndarray:
        """Each row's position in `distinct`."""
        return self._factorized[0]

    @property
    def distinct(self) -> list[Any]:
        """The distinct cells, in the order in which they first occur."""
        return self._factorized[1]

    def text(self, row: Any) -> str:
        """Return one row's cell as text."""
        return as_text(self.distinct[self.codes[row]])

    @cached_property
    def filled(self) -> np.ndarray:
        """Which rows are not blank."""
        return np.array([as_text(cell) != "" for cell in self.distinct], dtype=bool)[self.codes]

    @cached_property
    def variety(self) -> float:
        """The distinct cells as a share of those filled in, which is 1 if none repeats."""
        filled = self.codes[self.filled]
        return np.count_nonzero(np.bincount(filled)) / max(len(filled), 1)

    @cached_property
    def answers(self) -> dict[str, Any]:
        """The first distinct cells that are answers, by their folded text."""
        blank = NO_ANSWER | BLANK | set(map(folded, self.source.missing))
        texts = {folded(cell): cell for cell in self.distinct[:SAMPLE]}
        return {text: cell for text, cell in texts.items() if text not in blank}

    @cached_property
    def _values(self) -> np.ndarray:
        cells = self.answers.values()
        return np.array([0 if cell == UNSTORED else any_number(cell) for cell in cells])

    @cached_property
    def has_numbers(self) -> bool:
        """Whether an answer is a number, or would be."""
        return not np.isnan(self._values).all()

    @property
    def has_words(self) -> bool:
        """Whether an answer is no number."""
        return bool(np.isnan(self._values).any())

    @cached_property
    def numeric(self) -> bool:
        """Whether this is a column of numbers, unlike comments of which one is a number."""
        words = np.isnan(self._values).sum()
        return self.has_numbers and words <= len(self._values) / 2

    def numbers(self, rows: np.ndarray) -> np.ndarray:
        """Return the numbers in some rows, with NaN for any other cell."""
        codes, where = np.unique(self.codes[rows], return_inverse=True)
        values = np.array([any_number(self.distinct[code]) for code in codes], dtype=float)
        values[np.isin(values, [any_number(text) for text in self.source.missing])] = np.nan
        return values[where]


@dataclass
class Table:
    """The rows under a header."""

    source: Source
    columns: list[Column]
    lines: pd.Index
    header_line: int | None = None
    is_export: bool = False  # of a survey tool

    def error(self, message: str, row: Any = None) -> InputError:
        """Make an error about a row, or about the header."""
        return self.source.error(message, self.header_line if row is None else self.lines[row])

    def called(self, wanted: Any) -> list[Column]:
        """Return the columns that have a name. One without a name goes by its number."""
        for spelled in (as_text, plain):
            name = spelled(as_text(wanted))
            if name and (found := [c for c in self.columns if name in map(spelled, c.names)]):
                return found
        return [c for c in self.columns if not str(c) and str(c.position) == str(wanted)]

    def find(self, wanted: Any) -> list[Column]:
        """Return the columns that have a name, or fail with the closest names."""
        if found := self.called(wanted):
            return found
        known = filter(None, map(str, self.columns))
        raise self.error(f"no column is called {wanted!r}. {suggest(wanted, known)}")

    def choose(self, keyword: str) -> Column:
        """Return the column that an option such as `agent_column` names."""
        column = self.find(getattr(self.source, keyword))[0]
        if column in self.ignored:
            option, ignore = self.source.option(keyword), self.source.option("ignore")
            raise self.error(f"both {option} and {ignore} name {str(column)!r}; leave out one")
        column.chosen = True
        return column

    @cached_property
    def ignored(self) -> set[Column]:
        """The columns that `ignore` names."""
        return {column for name in self.source.ignore if name for column in self.find(name)}

    @cached_property
    def named(self) -> list[Column]:
        """The columns that have a name and are neither set aside nor a survey tool's own."""
        aside = set(self.ignored)
        if self.source.count_column is not None:
            aside.add(self.choose("count_column"))
        return [c for c in self.columns if str(c) and not c.own and c not in aside]

    @cached_property
    def filled(self) -> np.ndarray:
        """Which rows are not blank."""
        return self._filled_in(self.columns)

    @cached_property
    def answered(self) -> np.ndarray:
        """Which rows hold more than what a survey tool adds, or a footer under its timestamps."""
        return self._filled_in(self.named)

    def _filled_in(self, columns: list[Column]) -> np.ndarray:
        filled = np.zeros(len(self.lines), dtype=bool)
        for column in columns:
            filled |= column.filled
            if filled.all():
                break
        return filled

    @cached_property
    def sample(self) -> np.ndarray:
        """Evenly spaced rows that are not blank."""
        rows = np.flatnonzero(self.filled)
        return rows[:: len(rows) // SAMPLE + 1]

    def numbers(self, columns: list[Column]) -> np.ndarray:
        """Return the sample's rows x columns of numbers, with NaN for any other cell."""
        values = [column.numbers(self.sample) for column in columns]
        return np.array(values).reshape(len(columns), len(self.sample)).T

    def words(self, columns: list[Column]) -> list[list[str]]:
        """Return the sample's rows of folded cells."""
        return [[folded(column.text(row)) for column in columns] for row in self.sample]


def word_uses(columns: list[Column]) -> Counter[str]:
    """Count the columns in which each answer occurs."""
    return Counter(word for column in columns for word in column.answers)


def sharing_words(columns: list[Column]) -> list[Column]:
    """Keep the columns of which a good part of the answers occur in another, unlike free text."""
    uses = word_uses(columns)

    def shares(column: Column) -> bool:
        shared = sum(uses[word] > 1 for word in column.answers)
        return shared > 0 and shared >= len(column.answers) / 3

    return list(filter(shares, columns))
