"""Finding a table's header row, its layout, and the role of each column."""

import re
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from rankknn_lite._checks import suggest
from rankknn_lite.readers.grids import PREVIEW, Rows
from rankknn_lite.readers.numbers import is_number
from rankknn_lite.readers.observations import clean_label
from rankknn_lite.readers.options import InputError, Options, at

_AGENT = "user|agent|respondent|response|voter|customer|participant|subject|person|rater|judge"
_ITEM = "item|movie|film|product|alternative|candidate|option|book|song|object"
# Each role's usual names, in order of preference.
_ROLES = {
    "agent": [f"({_AGENT})s?(id)?|uid", f"({_AGENT})(name|no|number)", "id", "name"],
    "item": [f"({_ITEM})s?(id)?|iid", f"({_ITEM})(name|title)|title"],
    "value": ["(rating|score|rank|ranking|position)s?"],
}
_WORDS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()  # noqa: SIM905
_PLACE = "(?:choice|preference|pref|place|pick|rank)"
_ORDINAL = re.compile(rf"(\d+)(?:st|nd|rd|th){_PLACE}?|{_PLACE}(\d+)|({'|'.join(_WORDS)}){_PLACE}?")


def plain(cell: Any) -> str:
    """Reduce a column name to lower-case letters and digits."""
    return re.sub(r"[\W_]", "", str(cell).casefold())


@dataclass
class Header:
    """A header row, with the first rows under it to judge its columns by."""

    line: int
    place: str
    cells: list[Any]
    sample: list[list[Any]]
    options: Options

    def __post_init__(self) -> None:
        self.names = [clean_label(cell) for cell in self.cells]
        ignored = {self.index(name) for name in self.options.ignore}
        self.columns = [
            column
            for column, name in enumerate(self.names)
            if name and column not in ignored and plain(name) != "timestamp"
        ]

    def error(self, message: str) -> InputError:
        """Make an error about this row."""
        return InputError(f"{self.place}: {message}")

    def index(self, wanted: Any) -> int:
        """Return the column that an option names."""
        for names, name in (
            (self.names, str(wanted)),
            (list(map(plain, self.names)), plain(wanted)),
        ):
            if name in names:
                return names.index(name)
        raise self.error(
            f"no column is called {wanted!r}. {suggest(wanted, filter(None, self.names))}"
        )

    def values(self, column: int) -> list[str]:
        """Return a column's first filled cells."""
        return [text for row in self.sample if (text := clean_label([*row[column:], ""][0]))]

    def role(self, role: str) -> int | None:
        """Return the column of the agent, the item or the value, if one is named or usual."""
        if (named := getattr(self.options, f"{role}_column")) is not None:
            return None if role == "agent" and named == "none" else self.index(named)
        for pattern in _ROLES[role]:
            found = [c for c in self.columns if re.fullmatch(pattern, plain(self.names[c]))]
            if len(found) > 1:
                both = " and ".join(repr(self.names[column]) for column in found)
                raise self.error(f"{both} could each be the {role}; pick one with --{role}-column")
            if found:
                return found[0]
        return None

    def choice_columns(self) -> list[int]:
        """Return the columns called 1st, 2nd, ... or choice 1, choice 2, ..., best first."""
        places = {}
        for column in self.columns:
            if match := _ORDINAL.fullmatch(plain(self.names[column])):
                place = _WORDS.index(match[3]) + 1 if match[3] else int(match[1] or match[2])
                if place in places:
                    raise self.error(f"two columns hold choice {place}; drop one with --ignore")
                places[place] = column
        return [places[place] for place in sorted(places)] if len(places) > 1 else []

    def order_column(self) -> int | None:
        """Return the column of orders such as ``a > b = c``."""
        if self.options.layout == "orders" and self.options.value_column is not None:
            return self.index(self.options.value_column)
        found = []
        for column in self.columns:
            values = self.values(column)
            marked = sum(bool(re.search(r"\S\s*[>≻=]\s*\S", value)) for value in values)
            usual = re.fullmatch("(ranking|order|preference|ballot)s?", plain(self.names[column]))
            if marked > (0 if usual else len(values) / 2):
                found.append(column)
        if len(found) > 1:
            raise self.error(
                "several columns hold orders; pass --layout orders --value-column NAME"
            )
        return found[0] if found else None

    def layout(self) -> str:
        """Tell the layout from the column names."""
        if self.options.layout:
            return self.options.layout
        if self.options.item_column or self.options.value_column:
            return "long"
        usual = _usual_roles([self.names[column] for column in self.columns])
        if {"item", "value"} <= usual:
            return "long"
        if choices := self.choice_columns():
            # Numbers under rank_1, rank_2, ... are how survey tools export the items' ranks.
            ranks = plain(self.names[choices[0]]).startswith("rank")
            return "wide" if ranks and all(map(is_number, self.values(choices[0]))) else "orders"
        if self.order_column() is not None:
            return "orders"
        few = len(self.columns) <= 3
        return (
            "long"
            if (few and usual - {"agent"}) or ("item" in usual and self._repeats())
            else "wide"
        )

    def _repeats(self) -> bool:
        agent = self.role("agent")
        return agent is not None and len(set(self.values(agent))) < len(self.values(agent))


def _usual_roles(cells: list[Any]) -> set[str]:
    names = list(map(plain, cells))
    return {
        role
        for role, patterns in _ROLES.items()
        if any(re.fullmatch("|".join(patterns), name) for name in names)
    }


def find_header(rows: Rows, name: str, options: Options) -> tuple[Header, Rows]:
    """Skip titles and notes above a table. Return its header and the rows under it."""

    def filled(row: list[Any]) -> int:
        return sum(bool(clean_label(cell)) for cell in row)

    head = list(islice(((line, row) for line, row in rows if filled(row)), PREVIEW))
    if len(head) < 2:
        raise InputError(f"{name}: holds no table; it needs a header line and data under it")
    widths = sorted(filled(row) for _, row in head)
    named = {plain(c) for c in (options.agent_column, options.item_column) if c is not None}

    def is_header(row: list[Any]) -> bool:
        known = _usual_roles(row) or named & set(map(plain, row))
        wide_enough = filled(row) >= min(widths[len(widths) // 2], 3)
        return wide_enough and bool(known or any(_ORDINAL.fullmatch(plain(c)) for c in row))

    def is_full(row: list[Any]) -> bool:
        corner = not clean_label(row[0])
        return filled(row) + corner >= widths[len(widths) // 2]

    # The first full row is the header, unless a row with usual names precedes all numbers.
    start = next(i for i, (_, row) in enumerate(head) if is_full(row))
    for position, (_, row) in enumerate(head):
        if is_header(row):
            start = position
            break
        if position >= start and filled(row) > 2 and any(map(is_number, row)):
            break
    if name == "DataFrame":
        start = 0
    (line, cells), below = head[start], head[start + 1 :]
    place = name if name == "DataFrame" else at(name, line)
    return Header(line, place, cells, [row for _, row in below], options), chain(below, rows)
