"""From columns of answers to numbers."""

import re
from collections import Counter
from typing import Any

import numpy as np

from rankknn_lite.readers.cells import (
    UNSTORED,
    as_text,
    folded,
    has_address,
    is_number,
    number,
    place_in_words,
)
from rankknn_lite.readers.options import InputError, listing
from rankknn_lite.readers.table import Column, Table, word_uses
from rankknn_lite.readers.vocabulary import BLANK, NO_ANSWER, SCALE_WORDS

# A point of a scale, such as "Neither agree nor disagree", with no other word in it.
_SCALE_POINT = re.compile(
    rf"(?:(?:\w*(?:{SCALE_WORDS})\w*|strongly|very|somewhat|slightly|neither|nor|not|at|all)\b ?)+"
)
# What a message may quote: a slip such as "five" or "*", and a grade of a few words.
_SLIP = re.compile(r"[^\s@]{1,12}")
_GRADE_WORDS = 5
_GRID_COLUMNS = 3  # two columns that share some words may be two open questions


def stack(table: Table, columns: list[Column]) -> tuple[np.ndarray, list[Any]]:
    """Return rows x columns of positions among the distinct cells, and those cells."""
    known: dict[Any, int] = {}
    grid = np.empty((len(table.lines), len(columns)), dtype=np.int32, order="F")
    for k, column in enumerate(columns):
        positions = [known.setdefault(cell, len(known)) for cell in column.distinct]
        grid[:, k] = np.array(positions, dtype=np.int32)[column.codes]
        if UNSTORED in known:
            problem = f"a formula has no stored result in column {str(column)!r}"
            mend = "open and save the file in a spreadsheet program"
            row = np.argmax(grid[:, k] == known[UNSTORED])
            raise table.error(f"{problem}; {mend}", row)
    return grid, list(known)


def read_values(table: Table, columns: list[Column]) -> np.ndarray:
    """Return rows x columns of numbers, with NaN for no answer."""
    source = table.source
    grid, cells = stack(table, columns)
    texts = list(map(folded, cells))
    scale = {folded(word): level for level, word in enumerate(source.scale, start=1)}
    blank = (NO_ANSWER | BLANK | set(map(folded, source.missing))) - set(scale)
    filled = np.array([text not in blank for text in texts], dtype=bool)

    # Each reading gives every distinct cell a value. One decimal mark serves the whole file.
    if scale:
        readings = [[scale.get(text, np.nan) for text in texts]]
    elif any(column.has_numbers for column in columns):
        marks = source.decimal or (".," if "," in "".join(texts) else ".")
        readings = [[number(cell, mark) for cell in cells] for mark in marks]
    else:
        readings = [list(map(place_in_words, texts))]
    numbers = np.where(filled, readings, np.nan)
    failed = filled & np.isnan(numbers)
    if failed.any(axis=1).all():
        # Blame a cell that no reading explains, or else one that the better reading does not.
        culprit = np.argmax(failed.sum(axis=0) + min(failed, key=sum))
        row, k = np.argwhere(grid == culprit)[0]
        raise _not_a_value(table, columns, columns[k], row)

    complete = numbers[~failed.any(axis=1)]
    values = complete[0]
    other = complete[-1]
    if (np.argsort(values, kind="stable") != np.argsort(other, kind="stable")).any():
        culprit = np.argmax(filled & (values != other))
        row, k = np.argwhere(grid == culprit)[0]
        cell = f"{as_text(cells[culprit])!r} in column {str(columns[k])!r}"
        mend = f"pass {source.option('decimal', '.')} or {source.option('decimal', ',')}"
        raise table.error(f"{cell} may be {values[culprit]:g} or {other[culprit]:g}; {mend}", row)
    if not scale:
        values[np.isin(values, [number(text) for text in source.missing])] = np.nan
    return values[grid]


def _not_a_value(table: Table, columns: list[Column], column: Column, row: int) -> InputError:
    """Make the error about a cell that is no number, without quoting anybody's free text."""
    source = table.source
    text = column.text(row)
    where = f"in column {str(column)!r}"
    if is_number(text) and not source.scale:
        mend = "write all numbers with the same one"
        return table.error(f"{text!r} {where} has another decimal mark; {mend}", row)
    problem = "is not on the scale" if source.scale else "is not a finite number"
    if source.no_header and row == 0:
        mend = f"leave out {source.option('no_header', True)} if this line is a header"
        return table.error(f"the text {where} {problem}; {mend}", row)
    has_places = any(place_in_words(word) > 0 for word in word_uses(columns))
    if not (source.scale or has_places or any(each.has_numbers for each in columns)):
        mend = f"list {quoted_words(table, columns)} from worst to best in {source.option('scale')}"
        return table.error(f"the answers {where} are words; {mend}", row)
    is_slip = bool(_SLIP.fullmatch(text)) and _is_mostly_values(table, column)
    if is_slip or text in public_words(table, columns):
        mend = f"correct it, or pass {source.adding_missing(text)} if it means no answer"
        if source.scale or not is_slip:
            mend += f". If it is a grade, list all from worst to best in {source.option('scale')}"
        return table.error(f"{text!r} {where} {problem}; {mend}", row)
    mend = f"correct it, or name it in {source.option('missing')} if it means no answer"
    if len(columns) > 1 and not column.question:
        mend += f". If the column is no item, pass {source.ignoring(column)}"
    return table.error(f"the text {where} {problem}; {mend}", row)


def _is_mostly_values(table: Table, column: Column) -> bool:
    scale = set(map(folded, table.source.scale))
    cells = [cell for (cell,) in table.words([column]) if cell]
    return sum(is_number(cell) or cell in scale for cell in cells) >= len(cells) / 2


def public_words(table: Table, columns: list[Column]) -> list[str]:
    """Return the answers that a message may quote, as they were on offer and not typed.

    These are short, and either a usual grade, or given by several people and in several columns.
    """
    uses = word_uses(columns)
    words = {word: as_text(cell) for column in columns for word, cell in column.answers.items()}
    people = Counter(word for row in table.words(columns) for word in set(row))

    def is_public(word: str) -> bool:
        is_in_grid = uses[word] > 1 and len(columns) >= _GRID_COLUMNS
        is_common = people[word] > 1 and (is_in_grid or len(columns) == 1)
        is_short = len(word.split()) <= _GRADE_WORDS and not has_address(word)
        return bool(_SCALE_POINT.fullmatch(word)) or (is_common and is_short)

    return [text for word, text in words.items() if is_public(word)]


def quoted_words(table: Table, columns: list[Column]) -> str:
    """List the answers of some columns, as far as they may be quoted."""
    words = public_words(table, columns)
    if len(words) == len(word_uses(columns)):
        return listing(words, shown=12)
    return f"{listing(words, shown=12)} and the others" if words else "them"


def ask_if_missing(table: Table, texts: list[str], problem: str, row: int) -> InputError:
    """Make the error about values that may stand for no answer."""
    absent = table.source.adding_missing(*texts)
    real = table.source.adding_missing("")
    mend = f"pass {absent} if it means no answer, or {real} if it is real"
    return table.error(f"{texts[0]} {problem}; {mend}", row)
