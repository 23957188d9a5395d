"""What a user can tell `read`, and how a reading stops to ask for more."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from rankknn_lite._support.checks import one_of, whole

ANY_TEXT = "any-text"  # as a value of `missing`, it stands for all text that is no answer

_MEANINGS = {  # of the values that an option may have, as a stop words them
    "better": {"higher": "higher is better", "lower": "lower is better"},
    "layout": {"long": "", "wide": "each column is an item", "orders": "the cells are the items"},
    "duplicates": {"error": "", "last": "the later answer counts", "best": "the best one counts"},
    "unranked": {"last": "unranked items come last", "unobserved": "unranked items were not seen"},
    "spellings": {"merge": "such labels are the same", "keep": "such labels are different"},
    "totals": {"drop": "without the totals or notes", "keep": "there are no totals or notes"},
    "write_ins": {"hide": "", "show": ""},
    "decimal": {".": "the decimal mark is a point", ",": "the decimal mark is a comma"},
}
_LISTS = ("items", "scale", "ignore", "missing")


@dataclass(frozen=True)
class Options:
    """The keywords of `read`, which describes them, in the order in which commands give them."""

    sheet: str | None = None
    encoding: str | None = None
    header_row: int | None = None
    no_header: bool = False
    transpose: bool = False
    layout: str | None = None
    agent_column: str | None = None
    item_column: str | None = None
    value_column: str | None = None
    count_column: str | None = None
    items: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    scale: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    decimal: str | None = None
    totals: str | None = None
    spellings: str | None = None
    write_ins: str = "hide"
    duplicates: str = "error"
    unranked: str | None = None
    better: str | None = None

    @classmethod
    def of(cls, keywords: dict[str, Any]) -> "Options":
        """Check a user's keywords, and write names and values as text."""
        given = {name: value for name, value in keywords.items() if value is not None}
        for name, value in given.items():
            if name in _MEANINGS:
                one_of(name, value, list(_MEANINGS[name]))
            elif name in _LISTS:
                given[name] = _as_texts(value)
            elif name.endswith("_column"):
                given[name] = str(value)
            elif name == "header_row":
                given[name] = whole(name, value, 1)
        if len(given.get("scale", ())) == 1:
            given["scale"] = _as_texts(next(csv.reader(given["scale"])))
        return cls(**given)

    def given(self) -> dict[str, Any]:
        """Return the keywords that differ from their defaults, as a user would write them."""
        values = {field: getattr(self, field.name) for field in fields(self)}
        given = {field.name: value for field, value in values.items() if value != field.default}
        if self.scale and not set('",') & set("".join(self.scale)):
            given["scale"] = (",".join(self.scale),)
        for name in given.keys() & _LISTS:
            given[name] = list(given[name]) if len(given[name]) > 1 else given[name][0]
        return given

    def refuse(self, *keywords: str, reading: str) -> None:
        """Stop if one of these options was given, as it does not apply to what is being read."""
        for keyword in keywords:
            default = getattr(Options, keyword)
            if getattr(self, keyword) != default:
                without = Choice(f"without `{keyword}`", **{keyword: default})
                raise Doubt(f"`{keyword}` does not apply to {reading}", [without])


class Choice:
    """One way to settle a doubt: what it means, and the options that say so."""

    def __init__(self, meaning: str, *, is_draft: bool = False, **changes: Any) -> None:
        self.meaning = meaning
        self.is_draft = is_draft
        self.changes = changes


TURNED = Choice("the people are across the top", transpose=True)


def either(keyword: str, *values: Any) -> list[Choice]:
    """Offer some of an option's values, or else all."""
    meanings: Any = _MEANINGS[keyword]
    return [Choice(meanings[value], **{keyword: value}) for value in values or meanings]


def no_answer(options: Options, texts: Sequence[str]) -> Choice:
    """Offer to take some values for no answer."""
    names = ["any other text" if text == ANY_TEXT else repr(text) for text in texts]
    return Choice(f"{' or '.join(names)} is no answer", missing=(*options.missing, *texts))


class Doubt(Exception):
    """One thing that stops a reading. `stops` follows its choices, and makes the `InputError`.

    Its words may name an option as `items` or `unranked=last`, in backticks. They are shown as a
    flag or as a keyword, whichever the user types.
    """

    def __init__(self, problem: str, choices: Sequence[Choice] = (), where: str = "") -> None:
        super().__init__(f"{where}: {problem}" if where else problem)
        self.choices = choices


class Offer(NamedTuple):
    """A complete reading that was tried, and works."""

    meaning: str
    options: dict[str, Any]  # all the keywords of `read` that it takes
    command: str
    is_draft: bool = False  # the user must first put the words of the scale in order


class InputError(ValueError):
    """An input was not read. The message says why, and gives a command for each way to read it.

    Attributes
    ----------
    problem : str
        The message without the commands.
    offers : list
        For each plausible reading, its ``meaning`` in words, its ``options`` as keywords of
        `read`, its ``command``, and ``is_draft`` if the words of its scale are yet to be ordered.
    """

    def __init__(self, message: str, problem: str = "", offers: Sequence[Offer] = ()) -> None:
        super().__init__(message)
        self.problem = problem or message
        self.offers = list(offers)

    def _render_traceback_(self) -> list[str]:
        """Have a notebook show the message alone, as the fault is not in the code."""
        return [f"InputError: {self}"]


def limit(amount: float, most: int, unit: str, choices: Sequence[Choice] = ()) -> None:
    """Stop at once if the input is past a stated limit."""
    if amount > most:
        raise Doubt(f"more than the limit of {most:,} {unit}; read a part of it", choices)


def listing(names: Sequence[Any], shown: int = 6, total: int | None = None) -> str:
    """Join the first few names, and count the others."""
    others = (total or len(names)) - shown
    return ", ".join(map(str, names[:shown])) + (f" and {others:,} more" if others > 0 else "")


def _as_texts(value: Any) -> tuple[str, ...]:
    is_many = hasattr(value, "__iter__") and not isinstance(value, str)
    return tuple(str(each).strip() for each in (value if is_many else [value]))
