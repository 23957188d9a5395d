"""What a user can tell `read`, and the errors and notes that ask for it."""

import csv
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from rankknn_lite._support.checks import one_of
from rankknn_lite.readers.cells import without_addresses

_CHOICES = {
    "layout": ("long", "wide", "orders"),
    "better": ("higher", "lower"),
    "duplicates": ("error", "last", "best"),
    "unranked": ("unobserved", "last"),
    "decimal": (".", ","),
}


class InputError(ValueError):
    """An input cannot be read. The message names the file, the line and the mend."""


@dataclass
class Options:
    """The keywords of `read`, which describes them."""

    better: str | None = None
    layout: str | None = None
    items: Any = None
    scale: Any = None
    agent_column: Any = None
    item_column: Any = None
    value_column: Any = None
    count_column: Any = None
    no_header: bool = False
    transpose: bool = False
    ignore: Any = None
    missing: Any = None
    duplicates: str = "error"
    unranked: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        for keyword, allowed in _CHOICES.items():
            if getattr(self, keyword) is not None:
                one_of(keyword, getattr(self, keyword), allowed)
        self.items = _as_list(self.items)
        self.ignore = _as_list(self.ignore)
        self.missing = _as_list(self.missing)
        self.scale = _as_list(self.scale)
        if len(self.scale) == 1:
            self.scale = _as_list(next(csv.reader(self.scale)))


@dataclass
class Source(Options):
    """An input and its options, which words the messages about them."""

    name: str = ""
    is_frame: bool = False
    shell: bool = False  # advice names flags, and not keywords
    index_levels: int = 0  # the first columns, if they were a data frame's index
    line_word: str = "line"  # what messages call a row of the table
    # A folder is read as one text. These are the lines before each of its files, and their names.
    parts: list[tuple[int, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def values_are_real(self) -> bool:
        """Whether the user vouched for values that look like codes or slips."""
        return "" in self.missing

    def option(self, keyword: str, value: Any = None) -> str:
        """Spell an option, with its value if it has one, as this user would type it."""
        return as_flag(keyword, value) if self.shell else as_keyword(keyword, value)

    def ignoring(self, *columns: Any) -> str:
        """Spell the option that leaves out further columns."""
        return self.option("ignore", [*self.ignore, *map(str, columns)])

    def adding_missing(self, *values: str) -> str:
        """Spell the option that adds values for no answer. An empty one vouches for all others."""
        return self.option("missing", [*self.missing, *values])

    def place(self, line: int) -> str:
        """Name a line. A DataFrame counts its rows from 0, as ``iloc`` does."""
        earlier = [part for part in self.parts if part[0] < line]
        before, name = earlier[-1] if earlier else (0, self.name)
        return f"{name}, {self.line_word} {line - before}"

    def error(self, message: str, line: int | None = None) -> InputError:
        """Make an error about a line, or about the whole input."""
        where = self.name if line is None else self.place(line)
        return InputError(f"{where}: {without_addresses(message)}")

    def note(self, message: str) -> None:
        """Keep a remark on what was read, to be given as a warning if the reading succeeds."""
        self.notes.append(f"{self.name}: {without_addresses(message)}")

    def refuse(self, *keywords: str, reading: str) -> None:
        """Stop if one of these options was given, as it does not apply to what is being read."""
        defaults = Options()
        for keyword in keywords:
            if getattr(self, keyword) != getattr(defaults, keyword):
                option = self.option(keyword)
                raise self.error(f"{option} does not apply to {reading}; leave it out")

    def limit(self, amount: float, limit: int, unit: str, mend: str = "read a part of it") -> None:
        """Stop at once if the input is past a stated limit."""
        if amount > limit:
            raise self.error(f"more than the limit of {limit:,} {unit}; {mend}")


def as_keyword(keyword: str, value: Any = None) -> str:
    """Spell an option for Python, such as ``ignore=['age']``."""
    return f"`{keyword}`" if value is None else f"`{keyword}={value!r}`"


def as_flag(keyword: str, value: Any = None) -> str:
    """Spell an option for the shell, such as ``--ignore age``."""
    flag = "--" + keyword.replace("_", "-")
    if value is None or value is True:
        return flag
    return " ".join(_flag_with(flag, text) for text in _as_list(value))


def _flag_with(flag: str, text: str) -> str:
    if not text:
        return f"{flag}="  # PowerShell would drop ''
    looks_like_a_flag = text.startswith("-") and not re.fullmatch(r"-\d*", text)
    return f"{flag}{'=' if looks_like_a_flag else ' '}{shlex.quote(text)}"


def listing(names: Sequence[Any] | Any, shown: int = 6) -> str:
    """Quote the first few names, or columns, and count the others."""
    more = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(repr(str(name)) for name in names[:shown]) + more


def _as_list(value: Any) -> list[str]:
    many = hasattr(value, "__iter__") and not isinstance(value, str)
    return [str(each).strip() for each in (value if many else [value]) if each is not None]
