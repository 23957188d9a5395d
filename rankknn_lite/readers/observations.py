"""Where every layout ends: observations, checked and turned into `Rankings`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rankknn_lite.rankings import Rankings, as_labels, label_key
from rankknn_lite.readers.cells import as_text
from rankknn_lite.readers.options import InputError, listing
from rankknn_lite.readers.table import Column, Table
from rankknn_lite.readers.values import refuse_codes, stack

MAX_OBSERVATIONS, MAX_VOTERS = 120_000_000, 5_000_000


class Observations(NamedTuple):
    """What a layout found."""

    layout: str
    better: str  # "higher" or "lower", and for orders "first" or "last"
    rows: np.ndarray  # each observation's row in the table
    codes: np.ndarray  # and its position in `items`
    items: list[Any]
    values: np.ndarray
    columns: Sequence[Column] = ()  # those that were read, beside the agents'
    agent: Column | None = None  # None numbers the rows
    counts: np.ndarray | None = None  # the agents that each row stands for


def build(table: Table, found: Observations, shortest: int = 2) -> Rankings:
    """Check the observations, and make rankings that are sorted by label."""
    source = table.source
    if found.agent and found.counts is None:
        source.limit(len(found.rows), MAX_OBSERVATIONS, "observations")
        codes, cells = stack(table, [found.agent])
        agents, rows = _labels(table, cells, codes[found.rows, 0])
    else:
        counts = table.filled if found.counts is None else found.counts
        source.limit(counts.sum(), MAX_VOTERS, "voters")
        source.limit(counts[found.rows].sum(), MAX_OBSERVATIONS, "observations")
        agents = pd.RangeIndex(1, int(counts.sum()) + 1).astype(int if source.is_frame else str)
        found, rows = _repeat_rows(found, counts.astype(int))
    items, columns = _labels(table, found.items, found.codes)
    for kind, positions in (("agent", rows), ("item", columns)):
        if (positions < 0).any():
            mend = "fill it in, or delete the line if it is a total or a note"
            if found.layout != "long table":
                mend += ", or number the rows with `agent_column='none'`"
            raise table.error(f"no {kind} is named; {mend}", found.rows[positions.argmin()])
    if found.layout.endswith("table"):
        refuse_codes(table, found, rows)
    scores = found.values if found.better in ("higher", "last") else -found.values
    kept = _without_duplicates(table, found, rows, rows * np.int64(len(items)) + columns, scores)
    rows, columns, scores = rows[kept], columns[kept], scores[kept]

    fill = source.unranked == "last"
    if np.bincount(rows, minlength=1).max() < (1 if fill else shortest):
        raise source.error(f"no agent has {shortest} or more values; check the columns")
    if fill:
        source.limit(len(agents) * len(items), MAX_OBSERVATIONS, "observations")
        grid = np.full((len(agents), len(items)), np.nextafter(scores.min() - 1.0, -np.inf))
        grid[rows, columns] = scores
        rows, columns, scores = *np.indices(grid.shape).reshape(2, -1), grid.ravel()
    rated = found.better == "higher" and not fill
    return Rankings.from_entries(agents, items, rows, columns, scores, rated=rated)


def _labels(table: Table, cells: Any, codes: Any) -> tuple[pd.Index, np.ndarray]:
    """Return the sorted labels, and each code's position among them, which is -1 for a blank."""
    typed = table.source.is_frame
    names = [cell if typed and not isinstance(cell, str) else as_text(cell) for cell in cells]
    labels = as_labels(sorted(set(names) - {""}, key=label_key))
    return labels, labels.get_indexer(as_labels(names)).astype(np.int32)[codes]


def _repeat_rows(found: Observations, counts: np.ndarray) -> tuple[Observations, np.ndarray]:
    """Copy each observation for all the agents of its row, and return the copies' agents too."""
    times = counts[found.rows]
    copies = np.repeat(np.arange(len(times)), times)
    agents = (np.cumsum(counts)[found.rows] - np.cumsum(times))[copies] + np.arange(len(copies))
    copied = {name: getattr(found, name)[copies] for name in ("rows", "codes", "values")}
    return found._replace(**copied), agents


def _without_duplicates(
    table: Table, found: Observations, agents: np.ndarray, pairs: np.ndarray, scores: np.ndarray
) -> Any:
    """Select one observation for each pair of agent and item, and one order for each agent."""
    rule, orders = table.source.duplicates, found.layout == "orders"
    entries: Any = slice(None)
    if orders and found.agent:
        latest = pd.Series(found.rows).groupby(agents).transform("max").to_numpy()
        if (earlier := found.rows < latest).any() and rule != "last":
            raise _two_rows(table, found, found.rows[earlier][0], latest[earlier][0], "orders")
        entries = np.flatnonzero(~earlier)
    ordered = np.sort(pairs[entries])
    if (ordered[1:] != ordered[:-1]).all():
        return entries
    entries = np.arange(len(pairs))[entries]
    if rule == "best":
        entries = entries[np.argsort(scores[entries])]
    superseded = pd.Index(pairs[entries]).duplicated(keep="last")
    if rule == "best" or (rule == "last" and not orders):
        return entries[~superseded]
    first, second = entries[pairs[entries] == pairs[entries[superseded.argmax()]]][:2]
    item = as_text(found.items[found.codes[first]])
    if found.rows[first] == found.rows[second]:
        mend = (
            "`duplicates='best'` keeps its best place. If it is no item, see `missing` or `scale`"
        )
        raise table.error(f"{item!r} is ranked twice; {mend}", found.rows[first])
    raise _two_rows(table, found, found.rows[first], found.rows[second], f"values for {item!r}")


def _two_rows(table: Table, found: Observations, first: int, second: int, what: str) -> InputError:
    def both(column: Column) -> list[str]:
        return [as_text(column.coded[1][code]) for code in column.coded[0][[first, second]]]

    others = [c for c in table.named if c not in found.columns and not c.called("date|time")]
    mend = "only if the later corrects the earlier, pass `duplicates='last'`"
    if found.layout != "long table":
        mend = f"if each row is another person, pass `agent_column='none'`; {mend}"
    elif differing := [column for column in others if len(set(both(column))) > 1]:
        mend = f"they differ in {listing(differing)}, so keep the rows with one value of that"
    earlier, agent = table.source.place(table.lines[first]), found.agent and both(found.agent)[0]
    return table.error(f"agent {agent!r} has two {what}, here and at {earlier}; {mend}", second)


def describe(table: Table, found: Observations, rankings: Rankings) -> str:
    """Say in one line what was read."""
    (n, m), source, agent = rankings.shape, table.source, found.agent
    direction = f"{source.scale[-1]!r} is best" if source.scale else f"{found.better} is better"
    agents = f"column {str(agent)!r}" if str(agent) else "the rows' names"
    used = {agent, *found.columns}
    unread = sorted((c for c in table.columns if str(c) and c not in used), key=lambda c: c.own)
    names = [column.names[-1] or column for column in unread]
    return (
        f"{source.name}: {found.layout}, {n:,} agents, {m:,} items, "
        f"{rankings.size:,} observations, {direction}. Items: {listing(rankings.items)}. "
        f"Agents: {agents if agent and found.counts is None else 'numbered from 1'}. "
        f"Left out: {listing(names) or 'nothing'}."
    )
