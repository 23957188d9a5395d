"""Where every layout ends: observations, which become `Rankings` and a line that describes them."""

from collections.abc import Sequence
from enum import Enum
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rankknn_lite.rankings import Rankings, as_labels, label_key
from rankknn_lite.readers import vocabulary
from rankknn_lite.readers.agents import may_be_shown
from rankknn_lite.readers.cells import as_text, has_address, is_prose, without_addresses
from rankknn_lite.readers.options import InputError, listing
from rankknn_lite.readers.table import Column, Table
from rankknn_lite.readers.values import stack

MAX_OBSERVATIONS = 120_000_000
MAX_VOTERS = 5_000_000


class Layout(Enum):
    """How a file holds its rankings. The values are what the summary calls them."""

    LONG = "long table"
    WIDE = "wide table"
    ORDERS = "orders"
    PREFLIB = "PrefLib"

    @property
    def holds_values(self) -> bool:
        """Whether the file gives each item a value, and not a place in a list."""
        return self in (Layout.LONG, Layout.WIDE)


class Observations(NamedTuple):
    """What a layout found."""

    layout: Layout
    rows: np.ndarray  # each observation's row in the table
    codes: np.ndarray  # and its position in `items`
    items: list[Any]
    values: np.ndarray
    higher_is_better: bool | None  # None until the user says
    columns: Sequence[Column] = ()  # those that were read, beside the agents'
    agent: Column | None = None  # None numbers the rows
    counts: np.ndarray | None = None  # the agents that each row stands for
    top_few: bool = False  # people listed their favourites, so the rest come last
    categories: Sequence[str] = ()  # of PrefLib


def filled_cells(values: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the row, the item's code and the value of each filled cell in rows x columns."""
    filled = ~np.isnan(values)
    rows = np.arange(len(values), dtype=np.int32)[:, None]
    rows = np.broadcast_to(rows, values.shape)[filled]
    return rows, np.broadcast_to(codes, values.shape)[filled], values[filled]


def build(table: Table, found: Observations, shortest: int = 2) -> Rankings:
    """Make rankings that are sorted by label, of which one must have `shortest` items."""
    source = table.source
    if found.higher_is_better is None:
        raise _ask_for_direction(table, found)
    if source.better == "higher" and not (found.layout.holds_values or found.categories):
        source.refuse("better", reading="orders, in which the first is the best")
    if found.agent:
        source.limit(len(found.rows), MAX_OBSERVATIONS, "observations")
        agents, rows = _named_agents(table, found.agent, found.rows)
    else:
        counts = table.filled if found.counts is None else found.counts
        source.limit(counts.sum(), MAX_VOTERS, "voters")
        source.limit(counts[found.rows].sum(), MAX_OBSERVATIONS, "observations")
        agents = _numbers(table, int(counts.sum()))
        found, rows = _repeat_rows(found, counts.astype(int))
    items, columns = _labels(table, found.items, found.codes)
    _require_labels(table, found, "agent", rows)
    _require_labels(table, found, "item", columns)

    scores = found.values if found.higher_is_better else -found.values
    pairs = rows * np.int64(len(items)) + columns
    kept = _without_duplicates(table, found, rows, pairs, scores)
    del pairs  # eight bytes for each observation
    rows = rows[kept]
    columns = columns[kept]
    scores = scores[kept]

    lengths = np.bincount(rows, minlength=1)
    fill = _unlisted_come_last(table, found)
    if lengths.max() < (1 if fill else shortest):
        raise source.error(f"no agent has {shortest} or more values; check the columns")
    if fill and len(rows) < np.count_nonzero(lengths) * len(items):
        rows, columns, scores = _with_unlisted(table, rows, columns, scores, len(items))
    rated = found.layout.holds_values and bool(found.higher_is_better) and not fill
    return Rankings.from_entries(agents, items, rows, columns, scores, rated=rated)


def _ask_for_direction(table: Table, found: Observations) -> InputError:
    columns = found.columns[-1:] if found.layout is Layout.LONG else found.columns
    names = listing([column.item for column in columns], shown=3)
    higher = table.source.option("better", "higher")
    lower = table.source.option("better", "lower")
    mend = f"Pass {higher} for ratings, or {lower} if 1 is the best"
    return table.error(f"which values are better under {names}? {mend}")


def _numbers(table: Table, count: int) -> pd.Index:
    """Label agents from 1. Labels from a file are text."""
    return pd.RangeIndex(1, count + 1).astype(int if table.source.is_frame else str)


def _named_agents(table: Table, column: Column, rows: np.ndarray) -> tuple[pd.Index, np.ndarray]:
    """Return the agents of a column, and which each of the rows belongs to."""
    codes, cells = stack(table, [column])
    if may_be_shown(column):
        return _labels(table, cells, codes[rows, 0])
    texts = np.array([as_text(cell) or None for cell in cells], dtype=object)
    positions, distinct = pd.factorize(texts)
    return _numbers(table, len(distinct)), positions.astype(np.int32)[codes[rows, 0]]


def _labels(table: Table, cells: Any, codes: Any) -> tuple[pd.Index, np.ndarray]:
    """Return the sorted labels, and each code's position among them, which is -1 for a blank."""
    typed = table.source.is_frame
    names = [cell if typed and not isinstance(cell, str) else as_text(cell) for cell in cells]
    labels = as_labels(sorted(set(names) - {""}, key=label_key))
    return labels, labels.get_indexer(as_labels(names)).astype(np.int32)[codes]


def _require_labels(table: Table, found: Observations, kind: str, positions: np.ndarray) -> None:
    if (positions < 0).any():
        mend = "fill it in, or delete the line if it is a total or a note"
        if found.layout is not Layout.LONG:
            mend += f", or number the rows with {table.source.option('agent_column', 'none')}"
        raise table.error(f"no {kind} is named; {mend}", found.rows[positions.argmin()])


def _repeat_rows(found: Observations, counts: np.ndarray) -> tuple[Observations, np.ndarray]:
    """Copy each observation for all the agents of its row, and return the copies' agents too."""
    times = counts[found.rows]
    copies = np.repeat(np.arange(len(times)), times)
    # A row's agents end where its count does, as an observation's copies end where theirs does.
    shifts = np.cumsum(counts)[found.rows] - np.cumsum(times)
    agents = shifts[copies] + np.arange(len(copies))
    copied = {name: getattr(found, name)[copies] for name in ("rows", "codes", "values")}
    return found._replace(**copied), agents


def _unlisted_come_last(table: Table, found: Observations) -> bool:
    unranked = table.source.unranked
    return found.top_few if unranked is None else unranked == "last"


def _with_unlisted(
    table: Table, rows: np.ndarray, columns: np.ndarray, scores: np.ndarray, items: int
) -> tuple[np.ndarray, ...]:
    """Tie the items that an agent left out at the bottom. A blank ballot stays blank."""
    voters, positions = np.unique(rows, return_inverse=True)
    mend = f"pass {table.source.option('unranked', 'unobserved')} to leave out unlisted items"
    table.source.limit(len(voters) * items, MAX_OBSERVATIONS, "observations", mend=mend)
    bottom = np.nextafter(scores.min() - 1.0, -np.inf)  # also where the 1 is lost to rounding
    grid = np.full((len(voters), items), bottom)
    grid[positions, columns] = scores
    all_columns = np.tile(np.arange(items, dtype=np.int32), len(voters))
    return np.repeat(voters, items), all_columns, grid.ravel()


def _without_duplicates(
    table: Table, found: Observations, agents: np.ndarray, pairs: np.ndarray, scores: np.ndarray
) -> Any:
    """Select one observation for each pair of agent and item, and one order for each agent."""
    rule = table.source.duplicates
    entries: Any = slice(None)
    if found.layout is Layout.ORDERS and found.agent:
        latest = pd.Series(found.rows).groupby(agents).transform("max").to_numpy()
        earlier = found.rows < latest
        if earlier.any() and rule != "last":
            raise _two_rows(table, found, found.rows[earlier][0], latest[earlier][0], "orders")
        entries = np.flatnonzero(~earlier)
    ordered = np.sort(pairs[entries])
    if (ordered[1:] != ordered[:-1]).all():
        if not found.agent and (rule == "last" or found.layout is Layout.WIDE):
            table.source.refuse("duplicates", reading="numbered rows, as each is another agent")
        return entries

    entries = np.arange(len(pairs))[entries]
    if rule == "best":
        entries = entries[np.argsort(scores[entries])]
    superseded = pd.Index(pairs[entries]).duplicated(keep="last")
    if rule == "best" or (rule == "last" and found.layout.holds_values):
        return entries[~superseded]
    first, second = entries[pairs[entries] == pairs[entries[superseded.argmax()]]][:2]
    item = as_text(found.items[found.codes[first]])
    name = "an item" if is_prose(item) or has_address(item) else repr(item)
    if found.rows[first] != found.rows[second]:
        raise _two_rows(table, found, found.rows[first], found.rows[second], f"values for {name}")
    mend = f"{table.source.option('duplicates', 'best')} keeps its best place"
    if found.layout is Layout.ORDERS:
        mend += f". If it means no answer, name it in {table.source.option('missing')}"
    raise table.error(f"{name} is ranked twice; {mend}", found.rows[first])


def _two_rows(table: Table, found: Observations, first: int, second: int, what: str) -> InputError:
    """Make the error about two rows of one agent."""
    source = table.source
    others = [c for c in table.named if c not in found.columns and not c.called(vocabulary.TIME)]
    differing = [column for column in others if column.text(first) != column.text(second)]
    mend = f"only if the later corrects the earlier, pass {source.option('duplicates', 'last')}"
    if found.layout is not Layout.LONG:
        numbering = source.option("agent_column", "none")
        mend = f"if each row is another person, pass {numbering}; {mend}"
    elif differing:
        mend = f"they differ in {listing(differing)}, so keep the rows with one value of that"
    agent = found.agent
    who = f"agent {agent.text(first)!r}" if agent and may_be_shown(agent) else "one agent"
    earlier = f"{source.line_word} {table.lines[first]}"
    if source.parts:
        earlier = source.place(table.lines[first])
    return table.error(f"{who} has two {what}, here and at {earlier}; {mend}", second)


def describe(table: Table, found: Observations, rankings: Rankings) -> str:
    """Say in one line what was read."""
    agents, items = rankings.shape
    layout = found.layout.value
    if found.categories:
        layout += f" with the categories {listing(found.categories, shown=12)}"
    sizes = f"{agents:,} agents, {items:,} items, {rankings.size:,} observations"
    used = {found.agent, *found.columns}
    unread = [column for column in table.columns if str(column) and column not in used]
    unread.sort(key=lambda column: column.own)
    left_out = listing([column.names[-1] or column for column in unread]) or "nothing"
    sentences = [
        f"{layout}, {sizes}, {_direction(table, found)}",
        f"Items: {listing(rankings.items)}",
        *_gaps(table, found, rankings),
        f"Agents: {_agents(table, found)}",
        f"Left out: {left_out}",
    ]
    return f"{table.source.name}: {without_addresses('. '.join(sentences))}."


def _direction(table: Table, found: Observations) -> str:
    if table.source.scale:
        return f"{table.source.scale[-1]!r} is best"
    if found.layout.holds_values:
        return "higher is better" if found.higher_is_better else "lower is better"
    return "last is better" if found.higher_is_better else "first is better"


def _gaps(table: Table, found: Observations, rankings: Rankings) -> list[str]:
    """Say what became of the items that an agent left out, if there are any in a ranking."""
    if _unlisted_come_last(table, found):
        listed = len(found.rows) if found.counts is None else found.counts[found.rows].sum()
        return ["Unlisted items: tied last"] if rankings.size > listed else []
    has_gaps = rankings.size < len(rankings) * len(rankings.items)
    return ["Unlisted items: unobserved"] if has_gaps and rankings.ratings is None else []


def _agents(table: Table, found: Observations) -> str:
    if not found.agent or not may_be_shown(found.agent):
        return "numbered from 1"
    if table.source.transpose:
        return "the columns' names"
    return f"column {str(found.agent)!r}" if str(found.agent) else "the rows' names"
