"""What a user can tell `read`, and the error that asks for it."""

from dataclasses import dataclass
from typing import Any

from rankknn_lite._checks import one_of

MAX_BYTES = 4_000_000_000
MAX_WORKBOOK_BYTES = 50_000_000
MAX_OBSERVATIONS = 120_000_000
MAX_VOTERS = 5_000_000

CHOICES = {
    "layout": ("long", "wide", "orders"),
    "better": ("higher", "lower"),
    "duplicates": ("error", "last"),
    "unranked": ("unobserved", "last"),
    "decimal": (".", ","),
}


class InputError(ValueError):
    """An input cannot be read. The message names the file, the line and the mend."""


def at(name: str, line: int) -> str:
    """Name a place in a file; a DataFrame counts its rows from 0, as ``iloc`` does."""
    return f"{name}, {'row' if name == 'DataFrame' else 'line'} {line}"


def refuse_above(name: str, amount: float, limit: int, unit: str) -> None:
    """Stop at once if an input is past a stated limit."""
    if amount > limit:
        raise InputError(f"{name}: more than the limit of {limit:,} {unit}; read a part of it")


@dataclass(frozen=True)
class Options:
    """The keywords of `read`."""

    layout: str | None = None
    better: str | None = None
    agent_column: Any = None
    item_column: Any = None
    value_column: Any = None
    ignore: Any = ()
    missing: Any = ()
    duplicates: str = "error"
    unranked: str = "unobserved"
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        for name, allowed in CHOICES.items():
            if getattr(self, name) is not None:
                one_of(name, getattr(self, name), allowed)
        for name in ("ignore", "missing"):
            value = getattr(self, name)
            values = value if isinstance(value, list | tuple | set) else [value]
            object.__setattr__(self, name, [str(v).strip() for v in values if v is not None])
