"""From columns of answers to numbers, and the checks that the numbers mean what they seem to."""

from typing import Any

import numpy as np
import pandas as pd

from rankknn_lite.readers.cells import UNSTORED, as_text, find_place, folded, is_number, number
from rankknn_lite.readers.options import InputError, listing
from rankknn_lite.readers.table import Column, Table
from rankknn_lite.readers.vocabulary import BLANK, CODES, LONG_CODES, NO_ANSWER

_SHORT_SCALE = 10  # the top of the usual rating scales
_MANY = 100  # among this many answers, hardly any point of a short scale is unused


def stack(table: Table, columns: list[Column]) -> tuple[np.ndarray, list[Any]]:
    """Return rows x columns of positions among the distinct cells, and those cells."""
    known: dict[Any, int] = {}
    grid = np.empty((len(table.lines), len(columns)), np.int32, order="F")
    for k, column in enumerate(columns):
        codes, cells = column.coded
        positions = [known.setdefault(cell, len(known)) for cell in cells]
        grid[:, k] = np.array(positions, np.int32)[codes]
        if UNSTORED in known:
            mend = "open and save the file in a spreadsheet program"
            mend += ", or drop the column with `ignore`"
            problem = f"a formula has no stored result in column {str(column)!r}"
            raise table.error(f"{problem}; {mend}", np.argmax(column.texts == UNSTORED))
    return grid, list(known)


def place_in_words(text: str) -> float:
    """Return 2 for an answer such as "2nd choice", and NaN for any other."""
    place, rest = find_place(text)
    return np.nan if rest or place is None else place


def read_values(table: Table, columns: list[Column]) -> np.ndarray:
    """Return rows x columns of numbers, with NaN for no answer."""
    source, (grid, cells) = table.source, stack(table, columns)

    def error(cell: Any, problem: str) -> InputError:
        row, k = np.argwhere(grid == cell)[0]
        return table.error(f"{as_text(cells[cell])!r} in column {str(columns[k])!r} {problem}", row)

    scale = {folded(word): level for level, word in enumerate(source.scale, 1)}
    blank = (NO_ANSWER | BLANK | set(map(folded, source.missing))) - set(scale)
    texts = list(map(folded, cells))
    filled = np.array([text not in blank for text in texts], bool)
    if scale:
        readings = [[scale.get(text, np.nan) for text in texts]]
    elif any(column.numeric for column in columns):  # one decimal mark serves the whole file
        marks = source.decimal or (".," if "," in "".join(texts) else ".")
        readings = [[number(cell, mark) for cell in cells] for mark in marks]
    else:
        readings = [list(map(place_in_words, texts))]
    numbers = np.where(filled, readings, np.nan)
    failed = filled & np.isnan(numbers)
    if failed.any(axis=1).all():
        bad = np.argmax(failed.sum(axis=0) + min(failed, key=sum))
        if is_number(cells[bad]) and not scale:
            raise error(bad, "has another decimal mark; write all numbers with the same one")
        words = listing([cell for cell, used in zip(cells, filled, strict=True) if used], 12)
        raise error(
            bad,
            f"is not {'on the scale' if scale else 'a finite number'}; correct it, or pass "
            f"`missing={[*source.missing, as_text(cells[bad])]!r}` if it means no answer, or list "
            f"{words} from worst to best in `scale`, or drop the column with `ignore`",
        )
    values, other = numbers[~failed.any(axis=1)][[0, -1]]
    if (np.argsort(values, kind="stable") != np.argsort(other, kind="stable")).any():
        bad = np.argmax(filled & (values != other))
        raise error(
            bad, f"may be {values[bad]:g} or {other[bad]:g}; pass `decimal='.'` or `decimal=','`"
        )
    values[np.isin(values, [] if scale else list(map(number, source.missing)))] = np.nan
    return values[grid]


def ask_if_missing(table: Table, texts: list[str], problem: str, row: int) -> InputError:
    """Make the error about values that may stand for no answer."""
    absent, real = [*table.source.missing, *texts], [*table.source.missing, ""]
    mend = f"pass `missing={absent!r}` if it means no answer, or `missing={real!r}` if it is real"
    return table.error(f"{texts[0]} {problem}; {mend}", row)


def refuse_other_scales(table: Table, columns: list[Column], values: np.ndarray) -> None:
    """Stop at columns, such as age, that lie mostly half as high again as the top of the others."""
    real = pd.DataFrame(np.where(np.isin(values, LONG_CODES), np.nan, values))
    real = real.loc[:, real.count() > max(real.count().max() / 2, 1)]  # a few answers show nothing
    lows = real.quantile(0.25).sort_values()
    highs = real.max()[lows.index]
    far = (lows > 1.5 * highs.cummax().shift()) & (highs > _SHORT_SCALE)
    far = far.iloc[max((len(far) + 1) // 2, 2) :].cummax()
    if names := [columns[k] for k in sorted(far.index[far])]:
        mend = f"pass {table.source.ignoring(*names)}, or `items='*'` if all are items"
        raise table.error(f"the numbers under {listing(names)} are on another scale; {mend}")


def refuse_codes(table: Table, found: Any, agents: np.ndarray) -> None:
    """Stop at an observation whose value seems to stand for no answer."""
    codes = _stray_codes(found.values)
    if found.better == "lower" and _zero_is_unranked(agents, found.values):
        codes.append(0)
    if codes and not table.source.scale and "" not in table.source.missing:
        row = found.rows[np.argmax(found.values == codes[0])]
        raise ask_if_missing(table, list(map(as_text, codes)), "looks like a code", row)


def _stray_codes(values: np.ndarray) -> list[float]:
    """Return the customary codes for no answer that lie apart from the other values."""
    distinct = pd.unique(values)
    codes, scale = np.intersect1d(distinct, CODES), np.setdiff1d(distinct, CODES)
    if len(scale) < 2:
        return []
    low, high = scale[0], scale[-1]
    stray = np.abs(codes) >= 3 * max(-low, high, _SHORT_SCALE)  # 99 beside -10 to 10
    if len(scale) > 2 and low >= 0 and (low >= 1 or high >= 5):  # -1 beside 1 to 5
        stray |= codes < 0
    unbroken = len(scale) > 2 and low in (0, 1) and (np.diff(scale) == 1).all()
    if unbroken and high + 1 not in codes and (high <= 5 or len(values) >= _MANY):  # 8 after 1 to 4
        stray |= codes > high
    return codes[stray].tolist()


def _zero_is_unranked(agents: np.ndarray, ranks: np.ndarray) -> bool:
    """Tell whether most agents give the ranks 1, 2, ..., and 0 is not everyone's first place."""
    if not (ranks == 0).any() or ranks.max() < 2:
        return False
    ranked, zeros = np.bincount(agents, ranks > 0), np.bincount(agents, ranks == 0)
    from_one = np.bincount(agents, ranks) == ranked * (ranked + 1) / 2
    return from_one[ranked > 0].mean() > 3 / 4 and any(zeros[ranked > 0] != 1)
