"""What a result says about how it was read."""

from dataclasses import dataclass
from html import escape
from typing import Any

from rankknn_lite.rankings import mask
from rankknn_lite.readers.entries import Entries
from rankknn_lite.readers.options import Options, listing
from rankknn_lite.readers.plan import Plan
from rankknn_lite.readers.stops import Speech

_SHOWN = 12  # items, or columns


@dataclass(frozen=True, repr=False)
class Reading:
    """How an input was read, in words. Print it, or end a notebook's cell with it."""

    people: str
    items: str
    values: str
    unranked: str  # "last" or "unobserved"
    left_out: tuple[str, ...]  # columns
    notes: tuple[str, ...]  # on rows and names; each is also a warning
    private_items: frozenset[Any]  # the labels that `Rankings.masked` hides

    def lines(self, public: bool = False) -> list[str]:
        """Return the sentences. The `public` ones, for a page, speak only of what was read."""
        lines = [f"People: {self.people}.", f"Items: {self.items}.", f"Values: {self.values}."]
        left_out = f"Left out: {listing(self.left_out, _SHOWN) or 'no column'}."
        return lines if public else [*lines, left_out, *(f"Note: {note}." for note in self.notes)]

    def __repr__(self) -> str:
        return "\n".join(self.lines())

    def _repr_html_(self) -> str:
        # The two classes stop MathJax from typesetting labels that contain dollar signs.
        items = "".join(f"<li>{escape(line)}</li>" for line in self.lines())
        return f'<ul class="tex2jax_ignore mathjax_ignore">{items}</ul>'


def describe(found: Entries, plan: Plan, options: Options, speech: Speech) -> Reading:
    """Say how the entries were read."""
    people = _first(found.agents[:3].tolist(), len(found.agents))
    if plan.people is None:
        people = f"{len(found.agents):,}, numbered from 1"
    items = _first(mask(found.items[:_SHOWN].tolist(), found.private), len(found.items))
    values = f"orders, in which the {'first' if plan.better == 'lower' else 'last'} is the best"
    if grades := options.scale or plan.categories[:: 1 if plan.better == "higher" else -1]:
        values = f"from worst to best, {listing(list(map(repr, grades)), _SHOWN)}"
    elif plan.layout != "orders":
        under = f" under {plan.answers[0]}" if plan.layout == "long" else ""
        values = f"{found.values.min():g} to {found.values.max():g}{under}"
        values += f", and {plan.better} is better"
    if len(found.rows) < len(found.agents) * len(found.items):
        gaps = "unlisted items tie last" if plan.unranked == "last" else "gaps are unobserved"
        values += f"; {gaps}"
    unanswered = [c for c in plan.answers if c.kind == "empty" and plan.layout == "wide"]
    left_out = tuple(map(str, [*unanswered, *plan.left_out]))
    unranked = plan.unranked or "unobserved"
    notes = tuple(map(speech.say, (*plan.table.notes, *found.notes)))
    return Reading(people, items, values, unranked, left_out, notes, found.private)


def _first(labels: list[Any], total: int) -> str:
    return f"{total:,} ({listing(list(map(repr, labels)), len(labels), total)})"
