"""What a user can tell `read`, and the error that asks for it."""

import ast
import csv
import re
import shlex
import warnings
from types import SimpleNamespace
from typing import Any

from rankknn_lite._support.checks import one_of

_CHOICES = {
    "layout": ("long", "wide", "orders"),
    "better": ("higher", "lower"),
    "duplicates": ("error", "last", "best"),
    "unranked": ("unobserved", "last"),
    "decimal": (".", ","),
}
_TEXT = r"""(?:'(?:\\[^N]|[^'\\\n])*'|"(?:\\[^N]|[^"\\\n])*")"""
_KEYWORD = re.compile(rf"`([a-z_]+)(?:=(True|{_TEXT}|\[{_TEXT}(?:, {_TEXT})*\]))?`")


class InputError(ValueError):
    """An input cannot be read. The message names the file, the line and the mend."""

    def in_shell(self) -> str:
        """Return the message with a flag in place of each keyword in backticks."""

        def as_flags(match: re.Match) -> str:
            flag, value = "--" + match[1].replace("_", "-"), ast.literal_eval(match[2] or "None")
            texts = [] if value is True else _as_list(value)
            return " ".join(f"{flag} {shlex.quote(text)}" for text in texts) or flag

        return _KEYWORD.sub(as_flags, str(self))


class Source(SimpleNamespace):
    """An input's name, with the keywords of `read` as attributes."""

    def __init__(self, name: str, is_frame: bool, options: dict[str, Any]) -> None:
        super().__init__(**options)
        self.name, self.is_frame = name, is_frame
        self.parts = [(0, name)]  # a folder is one text: the lines before each file, and its name
        for keyword, allowed in _CHOICES.items():
            if options[keyword] is not None:
                one_of(keyword, options[keyword], allowed)
        for keyword in ("items", "ignore", "missing"):
            setattr(self, keyword, _as_list(options[keyword]))
        words = _as_list(options["scale"])
        self.scale = _as_list(next(csv.reader(words))) if len(words) == 1 else words
        if self.scale and self.better == "lower":
            raise self.error("`scale` runs from worst to best, so leave out `better`")

    def place(self, line: int) -> str:
        """Name a line. A DataFrame counts its rows from 0, as ``iloc`` does."""
        before, name = [part for part in self.parts if part[0] < max(line, 1)][-1]
        return f"{name}, {'row' if self.is_frame else 'line'} {line - before}"

    def error(self, message: str, line: int | None = None) -> InputError:
        """Make an error about a line, or about the whole input."""
        return InputError(f"{self.name if line is None else self.place(line)}: {message}")

    def note(self, message: str) -> None:
        """Warn of something that was read, but perhaps not as meant."""
        warnings.warn(f"{self.name}: {message}", stacklevel=2)

    def ignoring(self, *columns: Any) -> str:
        """Spell the option that leaves out further columns."""
        return f"`ignore={[*self.ignore, *map(str, columns)]!r}`"

    def limit(self, amount: float, limit: int, unit: str) -> None:
        """Stop at once if the input is past a stated limit."""
        if amount > limit:
            raise self.error(f"more than the limit of {limit:,} {unit}; read a part of it")


def listing(names: Any, shown: int = 6) -> str:
    """Quote the first few names, or columns, and count the others."""
    more = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(repr(str(name)) for name in names[:shown]) + more


def _as_list(value: Any) -> list[str]:
    many = hasattr(value, "__iter__") and not isinstance(value, str)
    return [str(each).strip() for each in (value if many else [value]) if each is not None]
