"""Carrying out a plan: from a table to entries, each a person, an item and a value."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rankknn_lite.rankings import Rankings, as_labels, label_key, mask
from rankknn_lite.readers.cells import any_number, as_text, folded, has_address, is_number
from rankknn_lite.readers.naming import item_names
from rankknn_lite.readers.options import Doubt, Options, either, limit
from rankknn_lite.readers.orders import read_orders
from rankknn_lite.readers.people import one_name_each, told_apart, without_addresses
from rankknn_lite.readers.plan import Plan
from rankknn_lite.readers.table import is_given_by_several, spread
from rankknn_lite.readers.values import read_values

MAX_OBSERVATIONS = 120_000_000
MAX_VOTERS = 5_000_000
_STRAY = " .,;:!?'\"’"  # punctuation that does not make another label


@dataclass(frozen=True)
class Entries:
    """What was read. The arrays have one element for each entry."""

    agents: pd.Index
    items: pd.Index
    rows: np.ndarray  # in the table
    who: np.ndarray  # the position in `agents`
    what: np.ndarray  # the position in `items`
    values: np.ndarray
    private: frozenset[Any] = frozenset()  # the items that no message or page may name
    notes: tuple[str, ...] = ()

    def only(self, kept: np.ndarray) -> "Entries":
        """Keep some of the entries."""
        arrays = {name: getattr(self, name)[kept] for name in ("rows", "who", "what", "values")}
        return replace(self, **arrays)

    def noting(self, *notes: str) -> "Entries":
        """Add notes on how they were read."""
        return replace(self, notes=(*self.notes, *notes))


def read_entries(plan: Plan, options: Options) -> Entries:
    """Read the cells that a plan names."""
    if plan.layout == "orders":
        rows, codes, values, cells = read_orders(plan.table, options, plan.answers)
    else:
        rows, codes, values, cells = _filled_cells(plan, options)
    limit(len(rows), MAX_OBSERVATIONS, "observations")
    names = _as_names(plan, cells)
    if plan.layout != "wide":
        names = _one_spelling(plan, options, names, codes, rows)
    items, what = labelled(names, codes)
    found = Entries(items[:0], items, rows, rows, what, values)
    found = _named(found, plan, options) if plan.people else numbered(found, plan, _counts(plan))
    if (skipped := (found.who < 0) | (found.what < 0)).any():
        where = plan.table.where(*np.unique(found.rows[skipped]))
        found = found.only(~skipped).noting(f"skipped {where}: no person or no item is named")
    return found if options.write_ins == "show" else _with_private_items(found, plan)


def _filled_cells(plan: Plan, options: Options) -> tuple[Any, ...]:
    """Return the row, the item's code and the value of each answer, and the items."""
    values = read_values(plan, options)
    filled = ~np.isnan(values)
    if plan.item_column:
        codes, items = plan.item_column.codes[:, None], plan.item_column.distinct
    else:
        codes = np.arange(len(plan.answers), dtype=np.int32)
        named = zip(told_apart(item_names(plan.answers)), filled.any(axis=0), strict=True)
        items = [name if is_answered else "" for name, is_answered in named]
    rows = np.arange(len(values), dtype=np.int32)[:, None]
    arrays = np.broadcast_arrays(rows, codes, values)
    return *(array.ravel()[filled.ravel()] for array in arrays), items


def _as_names(plan: Plan, cells: list[Any]) -> list[Any]:
    """Write cells as labels: text, unless a data frame gave them another type."""
    keeps_types = plan.table.keeps_types
    return [cell if keeps_types or isinstance(cell, str) else as_text(cell) for cell in cells]


def labelled(names: list[Any], codes: np.ndarray) -> tuple[pd.Index, np.ndarray]:
    """Return the sorted labels, and each code's position among them, which is -1 for a blank."""
    labels = as_labels(sorted(set(names) - {""}, key=label_key))
    return labels, labels.get_indexer(as_labels(names)).astype(np.int32)[codes]


def _one_spelling(plan: Plan, options: Options, names: list, codes: np.ndarray, rows: Any) -> list:
    """Ask about labels that differ only in case or stray punctuation, or do as the user said."""
    keys = [(isinstance(name, str) and folded(name).strip(_STRAY)) or name for name in names]
    if options.spellings == "keep" or len(set(keys)) == len(set(names)):
        return names
    uses = np.bincount(codes, minlength=len(names))
    commonest = {keys[code]: code for code in np.argsort(uses, kind="stable").tolist()}
    merged = [names[commonest[key]] for key in keys]
    if options.spellings == "merge":
        return merged
    rare = next(code for code, name in enumerate(names) if name != merged[code])
    both = sorted(rows[np.argmax(codes == code)] for code in (rare, commonest[keys[rare]]))
    problem = "two labels differ only in case or punctuation"
    raise Doubt(problem, either("spellings"), plan.table.where(*both))


def _named(found: Entries, plan: Plan, options: Options) -> Entries:
    """Name the people by their column. An e-mail address names nobody, unless it was chosen."""
    column = plan.people
    assert column is not None
    names = typed = _as_names(plan, column.distinct)
    if not (options.agent_column or (column.number < 1 and not options.transpose)):
        names = without_addresses(names, column)
    notes = [] if names == typed else ["e-mail addresses are hidden; `agent_column` shows them"]
    if plan.item_column or options.spellings:
        names = _one_spelling(plan, options, names, column.codes, range(len(column.codes)))
    if plan.item_column:
        rated = np.bincount(column.codes[plan.item_column.filled], minlength=len(names))
        names = [name if items else "" for name, items in zip(names, rated.tolist(), strict=True)]
        agents, who = labelled(names, column.codes[found.rows])
    else:
        names = [names[code] for code in column.codes.tolist()]
        notes += one_name_each(plan.table, options, column, names, found.rows)
        agents, who = labelled(names, found.rows)
    return replace(found, agents=agents, who=who).noting(*notes)


def _counts(plan: Plan) -> np.ndarray:
    """Return how many people each row stands for."""
    if plan.counts is None:
        return np.ones(len(plan.answers[0].codes))
    counts = np.array(list(map(any_number, plan.counts.distinct)))[plan.counts.codes]
    if (wrong := ~(counts >= 0) | (counts % 1 > 0)).any():
        problem = f"the count under {plan.counts} is not a whole number"
        raise Doubt(problem, where=plan.table.where(wrong.argmax()))
    return counts


def numbered(found: Entries, plan: Plan, counts: np.ndarray) -> Entries:
    """Number the people from 1, and copy each entry for all those that its row stands for."""
    limit(counts.sum(), MAX_VOTERS, "voters")
    limit(counts[found.rows].sum(), MAX_OBSERVATIONS, "observations")
    agents = pd.RangeIndex(1, int(counts.sum()) + 1)
    agents = agents.astype(int if plan.table.keeps_types else str)
    copies, who = spread(counts, found.rows)
    return replace(found.only(copies), agents=agents, who=who)


def _with_private_items(found: Entries, plan: Plan) -> Entries:
    """Find the items that are addresses, or that one person alone typed. Ballots rename them."""
    texts = {k: item for k, item in enumerate(found.items.tolist()) if isinstance(item, str)}
    texts = {k: item for k, item in texts.items() if not (item.isdecimal() or is_number(item))}
    private = {item for item in texts.values() if has_address(item)}
    if texts and plan.layout != "wide" and len(found.agents) > 1:
        is_shared = is_given_by_several(found.what, found.who, len(found.items))
        private |= {item for k, item in texts.items() if not is_shared[k]}
    if plan.layout != "orders" or not private:
        return replace(found, private=frozenset(private))
    where = plan.table.where(*np.unique(found.rows[found.items.isin(private)[found.what]]))
    items, what = labelled(mask(found.items, private), found.what)
    note = f"{where}: what only one person typed is called a write-in; `write_ins=show` names it"
    return replace(found, items=items, what=what).noting(note)


def as_rankings(found: Entries, better: str | None, unranked: str, are_orders: bool) -> Rankings:
    """Make rankings, in which the items that somebody left out may tie at the bottom."""
    who, what = found.who, found.what
    scores = found.values if better == "higher" else -found.values
    if unranked == "last" and len(who) < len(found.agents) * len(found.items):
        voters, positions = np.unique(who, return_inverse=True)
        bottom = np.nextafter(scores.min() - 1.0, -np.inf)  # also where the 1 is lost to rounding
        grid = np.full((len(voters), len(found.items)), bottom)
        grid[positions, what] = scores
        who = np.repeat(voters, len(found.items))
        what = np.tile(np.arange(len(found.items), dtype=np.int32), len(voters))
        scores = grid.ravel()
    rated = better == "higher" and unranked != "last" and not are_orders
    return Rankings.from_entries(found.agents, found.items, who, what, scores, rated=rated)
