"""The few checks of what was read. Each has an option that settles it."""

import re

import numpy as np
import pandas as pd

from rankknn_lite.readers import entries, scales
from rankknn_lite.readers.cells import as_text, folded
from rankknn_lite.readers.entries import Entries
from rankknn_lite.readers.options import TURNED, Choice, Doubt, Options, either, limit, no_answer
from rankknn_lite.readers.plan import Plan
from rankknn_lite.readers.table import MOST
from rankknn_lite.readers.vocabulary import NO_OPINION

_TESTED_PEOPLE = 2000  # enough to tell ranks from ratings


def checked(found: Entries, plan: Plan, options: Options) -> Entries:
    """Return the entries that count, or stop."""
    are_ranks = plan.layout != "orders" and plan.better != "higher" and _are_ranks(found)
    if not options.scale and "" not in options.missing:
        _require_no_codes(found, plan, options, are_ranks)
    found = without_duplicates(found, plan, options)
    lengths = np.bincount(found.who, minlength=1)
    if lengths.max() < (1 if plan.unranked == "last" else 2) or len(found.items) < 2:
        raise Doubt("; ".join(["nobody has answers for two or more items", *found.notes]))
    if plan.better is None:
        choices = either("better")[::-1] if are_ranks else either("better")
        # Under a blank corner, the rows' names may as well be those of the items.
        has_corner = plan.people and not plan.people.names and plan.people.number > 0
        if has_corner and plan.layout == "wide" and not (options.agent_column or options.items):
            choices.append(TURNED)
        if plan.layout == "orders":
            raise Doubt("the worst may come first; if so, a higher place is better", choices)
        raise Doubt("are higher or lower values better?", choices)
    if are_ranks and plan.unranked is None and lengths.max() < len(found.items):
        problem = "nobody ranked every item, so the others may be worse, or unseen"
        raise Doubt(problem, either("unranked"))
    if plan.unranked == "last":
        size = int(np.count_nonzero(lengths)) * len(found.items)
        unit = "observations with the unlisted items"
        limit(size, entries.MAX_OBSERVATIONS, unit, either("unranked", "unobserved"))
    return found


def _are_ranks(found: Entries) -> bool:
    """Tell whether most people give 1, 2, 3, ... once each."""
    early = found.who < _TESTED_PEOPLE
    who, values = found.who[early], np.clip(found.values[early], 0, 1e9)
    counts = np.bincount(who, values > 0)
    are_rankings = scales.is_ranking(counts, np.bincount(who, values), np.bincount(who, values**2))
    return are_rankings.sum() >= MOST * np.count_nonzero(counts) and counts.max(initial=0) > 1


def _require_no_codes(found: Entries, plan: Plan, options: Options, are_ranks: bool) -> None:
    """Stop at a value that seems to stand for no answer."""
    if plan.layout == "orders":
        cells = found.what
        items = list(map(as_text, found.items)) if plan.answers else []  # PrefLib lists real ones
        codes = [k for k, item in enumerate(items) if re.fullmatch(NO_OPINION, folded(item))]
        texts = [items[code] for code in codes]
    else:
        cells = found.values
        codes = scales.stray_codes(pd.unique(cells), len(cells))
        if are_ranks and (zeros := cells == 0).any():
            is_first_place = (np.bincount(found.who, zeros)[found.who] == 1).all()
            codes += [] if is_first_place else [0]
        texts = list(map(as_text, codes))
    if texts:
        real = Choice(f"{' and '.join(texts)} as real answers", missing=(*options.missing, ""))
        where = plan.table.where(found.rows[np.argmax(cells == codes[0])])
        problem = f"{texts[0]} may be a code for no answer"
        raise Doubt(problem, [no_answer(options, texts), real], where)


def without_duplicates(found: Entries, plan: Plan, options: Options) -> Entries:
    """Keep one value for each person and item, and one order for each person."""
    rule = options.duplicates
    if plan.layout == "orders" and plan.people:
        latest = pd.Series(found.rows).groupby(found.who).transform("max").to_numpy()
        earlier = found.rows < latest
        if earlier.any() and rule != "last":
            raise _two_rows(plan, found.rows[earlier][0], latest[earlier][0])
        found = found.only(~earlier) if earlier.any() else found
    pairs = found.who * np.int64(len(found.items)) + found.what
    pairs.sort()
    if (pairs[1:] != pairs[:-1]).all():
        if not plan.people and (rule == "last" or plan.layout == "wide"):
            options.refuse("duplicates", reading="numbered rows, as each is another person")
        return found

    if rule == "best" and plan.better:
        found = found.only(np.argsort(found.values if plan.better == "higher" else -found.values))
    pairs = found.who * np.int64(len(found.items)) + found.what
    superseded = pd.Index(pairs).duplicated(keep="last")
    if rule == "best" or (rule == "last" and plan.layout != "orders"):
        return found.only(~superseded)
    first, second = np.flatnonzero(pairs == pairs[superseded.argmax()])[:2]
    if found.rows[first] != found.rows[second]:
        raise _two_rows(plan, found.rows[first], found.rows[second])
    item = as_text(found.items[found.what[first]])
    choices = either("duplicates", "best")
    is_filler = found.values[found.what == found.what[first]].min() > 0  # it never comes first
    if plan.answers and is_filler and not item.startswith("write-in "):
        choices.append(no_answer(options, [item]))
    raise Doubt(f"{item!r} is ranked twice", choices, plan.table.where(found.rows[first]))


def _two_rows(plan: Plan, row: int, later: int) -> Doubt:
    """Ask about two rows of one person."""
    problem = "one person answered twice"
    numbered = Choice("each row is another person", agent_column="none")
    choices = [numbered, *either("duplicates", "last")]
    if plan.layout == "long":
        choices = either("duplicates", "last", "best")
        differing = (c for c in plan.left_out if c.codes[row] != c.codes[later])
        problem += next((f"; the lines differ under {column}" for column in differing), "")
    return Doubt(problem, choices, plan.table.where(row, later))
