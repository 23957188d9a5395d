"""A table's named columns, each of which examines its distinct cells once, and only if asked."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rankknn_lite._support.checks import suggest
from rankknn_lite.readers.cells import UNSTORED, as_text, folded, is_number, matches, plain
from rankknn_lite.readers.options import InputError, Source
from rankknn_lite.readers.vocabulary import BLANK, NO_ANSWER


@dataclass(eq=False)
class Column:
    """The cells under one name."""

    names: list[str]  # one for each header row
    item: Any  # what it is called if it is an item
    cells: pd.Series
    source: Source
    question: str = ""
    place: int | None = None  # in an order, if its name is like "2nd choice"
    own: bool = False  # a survey tool added it

    def __str__(self) -> str:
        return self.names[0] or self.names[-1]

    def called(self, *patterns: str) -> bool:
        """Tell whether one of the column's names matches a pattern."""
        return matches("|".join(patterns), self.names)

    @cached_property
    def coded(self) -> tuple[np.ndarray, list[Any]]:
        """Each row's position among the distinct cells, and those cells."""
        try:
            codes, distinct = pd.factorize(self.cells.array)
        except TypeError:  # a data frame's cells may be lists
            codes, distinct = pd.factorize(self.cells.map(str))
        del self.cells  # a large file's text takes much more memory than its codes
        codes, absent = codes.astype(np.int32), codes < 0
        codes[absent] = len(distinct)
        return codes, distinct.tolist() + [""] * bool(absent.any())

    @cached_property
    def texts(self) -> np.ndarray:
        """Each row's cell as text."""
        return np.array(list(map(as_text, self.coded[1])), object)[self.coded[0]]

    @cached_property
    def numeric(self) -> bool:
        """Whether any cell is a number, or would be."""
        return any(is_number(cell) or cell == UNSTORED for cell in self.coded[1])

    @cached_property
    def answers(self) -> dict[str, Any]:
        """The distinct cells that are answers, by their folded text."""
        blank = NO_ANSWER | BLANK | set(map(folded, self.source.missing))
        return {text: cell for cell in self.coded[1] if (text := folded(cell)) not in blank}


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

    def column(self, wanted: Any) -> Column:
        """Return the column that an option names."""
        for spelled in (as_text, plain):
            for column in self.columns:
                if spelled(wanted) in map(spelled, filter(None, column.names)):
                    return column
        known = filter(None, map(str, self.columns))
        raise self.error(f"no column is called {wanted!r}. {suggest(wanted, known)}")

    @cached_property
    def named(self) -> list[Column]:
        """The columns that have a name and are neither set aside nor a survey tool's own."""
        aside = {
            self.column(name) for name in [*self.source.ignore, self.source.count_column] if name
        }
        return [c for c in self.columns if str(c) and not c.own and c not in aside]

    @cached_property
    def filled(self) -> np.ndarray:
        """Which rows are not blank."""
        return np.any([column.texts != "" for column in self.columns], axis=0)
