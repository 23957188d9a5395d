"""Ratings as people write them: with a decimal point or comma, or a word for "no answer"."""

import math
import re
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np

from rankknn_lite.readers.options import InputError, Options

NO_ANSWER = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n", "-", "–", "—", "."}
_PATTERNS = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other} '’]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:e[+-]?\d+)?",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}


def _tidy(cell: Any) -> str:
    text = str(cell)
    if not text.isascii():
        # Odd spaces and full-width digits become plain ones; "5²" must not become 52.
        kinds = map(unicodedata.category, text)
        text = "".join(
            c if kind == "No" else unicodedata.normalize("NFKC", c)
            for c, kind in zip(text, kinds, strict=True)
        )
    return text.replace("−", "-").strip().removeprefix("'").casefold()


def number(cell: Any, mark: str = ".") -> float:
    """Return the finite number in a cell that uses the decimal `mark`, or NaN."""
    text = _tidy(cell)
    digits = text.removesuffix("%").rstrip()
    if not _PATTERNS[mark].fullmatch(digits):
        return math.nan
    value = float(re.sub(rf"[^\de+\-{mark}]", "", digits).replace(",", "."))
    return value / (100 if text.endswith("%") else 1) if math.isfinite(value) else math.nan


def is_number(cell: Any) -> bool:
    """Tell whether a cell is a number under either decimal mark."""
    return any(not math.isnan(number(cell, mark)) for mark in ".,")


def parse_values(
    cells: list[Any], options: Options, where: Callable[[int], str], hint: str
) -> np.ndarray:
    """Return the number in each of a file's distinct cells, NaN for no answer.

    One decimal mark serves the whole file. `where` names the first place of a cell.
    """
    blank = NO_ANSWER | {_tidy(text) for text in options.missing}
    filled = np.array([_tidy(cell) not in blank for cell in cells], bool)
    readings: dict[str, np.ndarray] = {}
    for mark in options.decimal or ".,":
        if mark == "," and readings and not any("," in str(cell) for cell in cells):
            break  # without a single comma, a point is a decimal point
        readings[mark] = np.where(filled, [number(cell, mark) for cell in cells], np.nan)
    failures = {mark: filled & np.isnan(values) for mark, values in readings.items()}
    fitting = [readings[mark] for mark, failed in failures.items() if not failed.any()]
    if not fitting:
        unreadable = np.all(list(failures.values()), axis=0)
        bad = int(np.argmax(unreadable if unreadable.any() else min(failures.values(), key=np.sum)))
        if is_number(cells[bad]):
            mend = "write all numbers with the same one"
            raise InputError(f"{where(bad)}: {cells[bad]!r} has another decimal mark; {mend}")
        mend = f"correct it, or pass --missing {str(cells[bad]).strip()!r} if it means no answer"
        raise InputError(f"{where(bad)}: {cells[bad]!r} is not a finite number; {mend}{hint}")
    values = fitting[0]
    if (np.argsort(values, kind="stable") != np.argsort(fitting[-1], kind="stable")).any():
        bad = int(np.argmax(filled & (values != fitting[-1])))
        readings_text = f"{values[bad]:g} or {fitting[-1][bad]:g}"
        mend = "name the decimal mark with --decimal . or --decimal ,"
        raise InputError(f"{where(bad)}: {cells[bad]!r} may be {readings_text}; {mend}")
    values[np.isin(values, [number(text) for text in options.missing])] = np.nan
    return values
