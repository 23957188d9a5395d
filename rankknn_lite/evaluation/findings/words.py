"""Putting numbers and labels into English."""

from collections.abc import Iterable
from typing import Any

MOST_NAMED = 8  # a sentence with more names is a table


def counted(count: int, one: str, many: str = "") -> str:
    """Join a number and its noun.

    Examples
    --------
    >>> counted(1, "item"), counted(1200, "person", "people")
    ('1 item', '1,200 people')
    """
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def joined(words: Iterable[Any]) -> str:
    """List words with "and", and with semicolons if they hold commas.

    Examples
    --------
    >>> joined("abc"), joined(["Lee, A", "Lee, B", "Wu"])
    ('a, b and c', 'Lee, A; Lee, B; and Wu')
    """
    *first, last = map(str, words)
    if not first:
        return last
    if any("," in word for word in [*first, last]):
        return f"{'; '.join(first)}; and {last}"
    return f"{', '.join(first)} and {last}"


def called(person: Any) -> str:
    """Name a person so that a bare number cannot be taken for a count."""
    return f"#{person}" if str(person).isdigit() else str(person)


def people(labels: Iterable[Any]) -> str:
    """Name a few people, or count many."""
    names = [called(label) for label in labels]
    return joined(names) if len(names) <= MOST_NAMED else counted(len(names), "person", "people")


def quoted(items: Iterable[Any]) -> str:
    """List items in quotation marks."""
    return joined(f"“{item}”" for item in items)


def percent(share: float) -> str:
    """Round to a whole percentage, but never to 0% or 100% if it is not exactly that.

    Examples
    --------
    >>> percent(0), percent(0.002), percent(0.284)
    ('0%', 'under 1%', '28%')
    """
    if 0 < share <= 0.005:
        return "under 1%"
    if 0.995 <= share < 1:
        return "over 99%"
    return f"{share:.0%}"
