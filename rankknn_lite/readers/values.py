"""From columns of answers to numbers, and what to offer for the cells that are none."""

import re
from itertools import compress, permutations
from typing import Any

import numpy as np

from rankknn_lite.readers import vocabulary
from rankknn_lite.readers.cells import UNSTORED, folded, grade, has_address, number, place_in_words
from rankknn_lite.readers.naming import spell
from rankknn_lite.readers.options import (
    ANY_TEXT,
    TURNED,
    Choice,
    Doubt,
    Options,
    either,
    listing,
    no_answer,
)
from rankknn_lite.readers.plan import Plan, holds_places
from rankknn_lite.readers.table import is_given_by_several, never_repeat, stack

_MOST_GRADES = 15
_SLIPS = 0.1  # of the cells may be text that is no answer; with more, these are not the answers
_NUMBERED = re.compile(r"[+-]?\d+(?=$|[ .)])|(?<=\()[+-]?\d+(?=\)$)")  # 1 - Poor, or Poor (1)


def read_values(plan: Plan, options: Options) -> np.ndarray:
    """Return rows x columns of numbers, with NaN for no answer."""
    grid, cells = stack(plan.answers)
    texts = [folded(cell) if isinstance(cell, str) or options.scale else "0" for cell in cells]
    scale = {folded(word): level for level, word in enumerate(options.scale, start=1)}
    blank = plan.answers[0].blank - set(scale)
    filled = np.array([text not in blank for text in texts], dtype=bool)

    # Each reading gives every distinct cell a value. One decimal mark serves the whole file.
    if scale:
        readings = [[scale.get(text, np.nan) for text in texts]]
    elif holds_places(plan.answers):
        readings = [list(map(place_in_words, texts))]
    else:
        marks = options.decimal or (".," if "," in "".join(texts) else ".")
        readings = [[number(cell, mark) for cell in cells] for mark in marks]
    numbers = np.where(filled, readings, np.nan)
    failures = np.isnan(numbers).sum(axis=1)
    values, other = numbers[np.flatnonzero(failures == failures.min())[[0, -1]]]
    unread = filled & np.isnan(values)
    if unread.any() and (ANY_TEXT not in options.missing or UNSTORED in cells):
        raise _not_values(plan, options, grid, cells, unread)
    if (np.argsort(values, kind="stable") != np.argsort(other, kind="stable")).any():
        code = np.argmax(filled & (values != other))
        row, k = np.argwhere(grid == code)[0].tolist()
        problem = f"a number under {plan.answers[k]} may be {values[code]:g} or {other[code]:g}"
        raise Doubt(problem, either("decimal"), plan.table.where(row))
    if not scale:
        values[np.isin(values, [number(text) for text in options.missing])] = np.nan
    return values[grid]


def _not_values(
    plan: Plan, options: Options, grid: np.ndarray, cells: list[Any], unread: np.ndarray
) -> Doubt:
    """Ask about the cells that are no values: they may be grades, items, or no answer."""
    wrong = unread[grid]
    row, k = np.argwhere(wrong)[0].tolist()
    columns = list(compress(plan.answers, wrong.any(axis=0)))
    choices = []
    if 2 * len(columns) < min(len(plan.answers), 10):
        ignore = (*options.ignore, spell(plan.table, columns))
        choices.append(Choice(f"without {listing(columns, shown=3)}", ignore=ignore))
    if UNSTORED in cells:
        problem = f"a formula under {listing(columns)} has no stored result"
        mend = "save the file in a spreadsheet program"
        return Doubt(f"{problem}; {mend}", choices, plan.table.where(row))

    texts = _quotable(plan, grid, cells)
    strange = set(map(folded, compress(cells, unread)))
    has_values = options.scale or holds_places(plan.answers) or any(c.numeric for c in plan.answers)
    if not has_values:
        could_be_items = plan.layout == "wide" and not any(map(grade, texts))
        if could_be_items and not (options.transpose or any(c.repeats for c in plan.answers)):
            choices.append(TURNED)
        are_items = could_be_items and never_repeat(plan.answers)
        choices = (either("layout", "orders") if are_items else _scales(options, texts)) + choices
        return Doubt(f"the answers under {listing(columns, 3)} are words, not numbers", choices)

    if options.scale or all(map(_NUMBERED.search, strange)):
        choices += _scales(options, texts)
    gaps = sorted(texts[word] for word in strange)
    gaps = [ANY_TEXT] if ANY_TEXT in gaps else gaps
    is_rare = wrong.sum() <= max(_SLIPS * wrong.size, len(plan.answers))
    if is_rare or (ANY_TEXT not in gaps and len(gaps) < 4 and not choices):
        choices.insert(0, no_answer(options, gaps))
    text = texts[folded(cells[grid[row, k]])]
    kind = "on the `scale`" if options.scale else "a number like the others"
    problem = f"{'the text' if text == ANY_TEXT else repr(text)} under {plan.answers[k]}"
    return Doubt(f"{problem} is not {kind}", choices, plan.table.where(row))


def _quotable(plan: Plan, grid: np.ndarray, cells: list[Any]) -> dict[str, str]:
    """Return each answer as it was written, or as `ANY_TEXT` if it may be one person's own."""
    words, codes = np.unique(np.array(list(map(folded, cells)), dtype=object), return_inverse=True)
    people = plan.people.codes if plan.people else np.arange(len(grid))
    is_shared = is_given_by_several(codes[grid], people[:, None], len(words))
    texts: dict[str, str] = {}
    for cell, code in zip(cells, codes, strict=True):
        word = words[code]
        is_usual = grade(word) or re.fullmatch(vocabulary.NO_OPINION, word)
        is_public = is_usual or (is_shared[code] and not has_address(word))
        if word not in plan.answers[0].blank or word == "none":  # which may be the lowest grade
            texts.setdefault(word, str(cell) if is_public else ANY_TEXT)
    return texts


def _scales(options: Options, texts: dict[str, str]) -> list[Choice]:
    """Offer the words as a scale, in each order that they may have."""
    public = {word: text for word, text in texts.items() if text != ANY_TEXT}
    grades = sorted((w for w in public if not re.fullmatch(vocabulary.NO_OPINION, w)), key=grade)
    if not 2 <= len(grades) <= _MOST_GRADES or 2 * len(public) < len(texts):
        return []
    numbers = {word: int(match[0]) for word in grades if (match := _NUMBERED.search(word))}
    usual = list(filter(grade, grades))
    orders: list[Any] = []
    if len(set(numbers.values())) == len(grades):
        orders = [sorted(grades, key=numbers.__getitem__, reverse=way) for way in (False, True)]
    elif len(set(map(grade, usual))) == len(usual) >= max(len(grades) - 1, 2):
        unusual = set(grades) - set(usual)  # one word may be no answer, the middle or the worst
        orders = [usual, *([*usual[:k], *unusual, *usual[k:]] for k in (len(usual) // 2, 0))]
    elif len(grades) <= 3:
        orders = list(permutations(grades))
    choices = []
    for order in orders or [grades]:
        scale = tuple(texts[word] for word in order)
        gaps = sorted(set(texts.values()) - set(scale))
        meaning = f"{scale[-1]!r} is best, and {scale[0]!r} worst" if orders else "they are grades"
        meaning += f"; {no_answer(options, gaps).meaning}" if gaps else ""
        missing = (*options.missing, *gaps)
        choices.append(Choice(meaning, is_draft=not orders, scale=scale, missing=missing))
    return choices
