"""What one cell says: a label, a number, a place in an order, or no answer."""

import math
import numbers
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

UNSTORED = "\0formula"  # stands for a formula that has no stored result
_GUARD = re.compile(r"""^'(?=[=+\-@]|\d+$)|^="(.*)"$""")
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other} '’]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:e[+-]?\d+)?",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}
_WORDS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()  # noqa: SIM905
_ORDINAL = rf"\d{{1,6}}(?:st|nd|rd|th)|{'|'.join(_WORDS)}"
_NOUN = "(?:choice|preference|pref|place|pick|rank)"
_PLACE = re.compile(rf"\b(?:({_ORDINAL}) ?{_NOUN}|{_NOUN} ?(\d{{1,6}}))\b|^({_ORDINAL})$")


def as_text(cell: Any) -> str:
    """Write a cell as a CSV file would, without invisible marks or a spreadsheet's guards."""
    if cell is None:
        return ""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16:
        cell = int(cell)
    text = unicodedata.normalize("NFC", str(cell))
    text = text.replace("\xa0", " ").replace("\ufeff", "").replace("\u200b", "").strip()
    return _GUARD.sub(r"\1", text) if text.startswith(("'", "=")) else text


def plain(cell: Any) -> str:
    """Reduce a column's name to lower-case letters and digits."""
    return re.sub(r"[\W_]", "", str(cell).casefold())


def matches(pattern: str, names: Iterable[str]) -> bool:
    """Tell whether a pattern matches one of the names, as it is written or made plain."""
    return any(text and re.fullmatch(pattern, text) for n in names for text in (n, plain(n)))


def folded(cell: Any) -> str:
    """Reduce an answer, so that case, odd spaces and full-width digits do not matter."""
    text = as_text(cell)
    if not text.isascii() and "No" not in map(unicodedata.category, text):  # 5² is not 52
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
    return " ".join(text.removeprefix("'").casefold().split())


def number(cell: Any, mark: str = ".") -> float:
    """Return the finite number in a cell, or NaN. Only text has a decimal `mark`."""
    if isinstance(cell, numbers.Number) and not isinstance(cell, bool | complex):
        value = float(cell)  # type: ignore[arg-type]
    else:
        text = folded(cell)
        digits = text.removesuffix("%").rstrip()
        if not _NUMBER[mark].fullmatch(digits):
            return math.nan
        value = float(re.sub(rf"[^\de+\-{mark}]", "", digits).replace(",", "."))
        value /= 100 if text.endswith("%") else 1
    return value if math.isfinite(value) else math.nan


def is_number(cell: Any) -> bool:
    """Tell whether a cell is a number under either decimal mark."""
    return any(not math.isnan(number(cell, mark)) for mark in ".,")


def find_place(text: str) -> tuple[int | None, str]:
    """Return the place that a text names, and its other words: "Mayor, 2nd choice" is 2, mayor."""
    words = re.sub(r"[\W_]+", " ", re.sub(r"\([^()]*\)$", "", text.casefold())).strip()
    if not (match := _PLACE.search(words)):
        return None, words
    ordinal = match[1] or match[2] or match[3]
    place = _WORDS.index(ordinal) + 1 if ordinal in _WORDS else int(ordinal.rstrip("stndrh"))
    return place, " ".join(words.replace(match[0], "", 1).split())
