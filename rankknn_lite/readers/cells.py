"""What one cell says: a label, a number, a place in an order, or an address."""

import math
import numbers
import re
import unicodedata
from functools import lru_cache
from typing import Any

from rankknn_lite.readers import vocabulary

UNSTORED = "\0formula"  # stands for a formula that has no stored result
ADDRESS = re.compile(r"[\w.+%-]{1,64}@[\w-]+(?:\.[\w-]+)*")  # also one that lacks its dot

_remembered = lru_cache(maxsize=16_384, typed=True)  # thousands of columns hold the same answers
_EXACT_FLOATS = 1e16  # below this, a float that is whole shows all its digits
_GUARD = re.compile(r"""^'(?=[=+\-@]|\d+$)|^="(.*)"$""")  # keeps a spreadsheet from computing
_WITH_UNIT = re.compile(r"\d+([.,]\d+)? \D+|[$€£] ?[\d.,]+")  # 4 stars, $5
_DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{2,4}(?!\d)|\d{1,2}:\d\d\b")


def _number_pattern(decimal: str, thousands: str) -> re.Pattern:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+"
    unsigned = rf"(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return re.compile(rf"[+-]?(?:{unsigned})(?:e[+-]?\d+)?", re.ASCII)


_NUMBER = {".": _number_pattern(".", thousands=","), ",": _number_pattern(",", thousands=".")}


@_remembered
def as_text(cell: Any) -> str:
    """Write a cell as a CSV file would, without invisible marks or a spreadsheet's guards."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < _EXACT_FLOATS:
        return str(int(cell))
    text = str(cell)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)
        text = text.replace("\xa0", " ").replace("\ufeff", "").replace("\u200b", "")
    text = text.strip()
    return _GUARD.sub(r"\1", text) if text.startswith(("'", "=")) else text


@_remembered
def folded(cell: Any) -> str:
    """Reduce an answer, so that case, odd spaces and full-width digits do not matter."""
    text = as_text(cell)
    if not text.isascii() and "No" not in map(unicodedata.category, text):  # 5² is not 52
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
    return " ".join(text.casefold().split())


@_remembered
def plain(name: str) -> str:
    """Reduce a heading to lower-case letters and digits."""
    return re.sub(r"[\W_]", "", name.casefold())


def matches(pattern: str, name: str) -> bool:
    """Tell whether a pattern matches a heading, as it is written or made plain."""
    fits = re.compile(pattern).fullmatch
    return bool(fits(name) or fits(plain(name)))


def number(cell: Any, mark: str = ".") -> float:
    """Return the finite number in a cell, or NaN. Only text has a decimal `mark`."""
    if isinstance(cell, numbers.Number) and not isinstance(cell, bool | complex):
        value = float(cell)  # type: ignore[arg-type]
    else:
        text = folded(cell).removeprefix("'")
        digits = text.removesuffix("%").rstrip()
        if not _NUMBER[mark].fullmatch(digits):
            return math.nan
        value = float(re.sub(rf"[^\de+\-{mark}]", "", digits).replace(",", "."))
        if text.endswith("%"):
            value /= 100
    return value if math.isfinite(value) else math.nan


@_remembered
def any_number(cell: Any) -> float:
    """Return the number in a cell under whichever decimal mark fits, or NaN."""
    value = number(cell)
    return number(cell, mark=",") if math.isnan(value) else value


def is_number(cell: Any) -> bool:
    """Tell whether a cell is a number under either decimal mark."""
    return not math.isnan(any_number(cell))


@_remembered
def kind_of(text: str) -> str:
    """Tell what a cell is meant as. A number may have a unit, or no stored result."""
    if is_number(text) or text == UNSTORED or _WITH_UNIT.fullmatch(text):
        return "numbers"
    if _DATE.match(text):
        return "dates"
    return "addresses" if has_address(text) else "text"


def has_address(cell: Any) -> bool:
    """Tell whether a cell holds an e-mail address."""
    return isinstance(cell, str) and "@" in cell and ADDRESS.search(cell) is not None


def grade(word: str) -> int:
    """Return a usual grade's step, from 1 for the worst, and 0 for any other folded text."""
    steps = enumerate(vocabulary.GRADES, start=1)
    return next((step for step, pattern in steps if re.fullmatch(pattern, word)), 0)


@_remembered
def find_place(text: str) -> tuple[int, str]:
    """Return the place that a text names, or 0, and the rest: "Mayor, 2nd choice" is 2, mayor."""
    without_aside = re.sub(r"\([^()]*\)$", "", text.casefold())
    words = re.sub(r"[\W_]+", " ", without_aside).strip()
    match = re.search(vocabulary.PLACE, words)
    if not match:
        return 0, words
    ordinal = next(filter(None, match.groups()))
    place = vocabulary.ORDINALS.get(ordinal) or int(ordinal.rstrip("stndrh"))
    return place, " ".join(words.replace(match[0], "", 1).split())


def place_in_words(text: str) -> float:
    """Return 2 for an answer such as "2nd choice", and NaN for any other."""
    place, rest = find_place(text)
    return place if place and not rest else math.nan
