"""Long tables, in which each row holds an agent, an item and a value."""

from itertools import permutations

import numpy as np

from rankknn_lite.readers import vocabulary
from rankknn_lite.readers.agents import is_about_people, is_id, tells_people_apart
from rankknn_lite.readers.lists import list_mark
from rankknn_lite.readers.observations import Layout, Observations, filled_cells
from rankknn_lite.readers.options import listing
from rankknn_lite.readers.patterns import are_rankings
from rankknn_lite.readers.table import Column, Table, sharing_words
from rankknn_lite.readers.values import read_values, stack
from rankknn_lite.readers.wide import direction

_ITEM = vocabulary.ROLES["item"]
_VALUE = vocabulary.ROLES["value"]
_KEY_COLUMNS = 8  # a long table has its agents and items among the first columns
_TWO_ROWS_EACH = 2 / 3  # labels per row, if at least half of them have two rows
_NEARLY_ALL = 0.9  # of the rows are another pair of agent and item; a few may be corrections
_FEWEST_ROWS = 4  # two agents with two items each
_BARE_COLUMNS = 4  # agent, item, value and a time


def is_long(table: Table) -> bool:
    """Tell whether the options or the header say that each row holds one observation."""
    source = table.source
    named = table.named
    if source.layout or source.item_column is not None:
        return source.layout in ("long", None)
    if source.value_column is not None:
        values = table.choose("value_column")
        has_items = any(column.called(*_ITEM) for column in named)
        return not list_mark(values) and bool(values.numeric or source.scale or has_items)
    if source.items or source.transpose or not named:
        return False
    if source.no_header:
        return _is_bare_triples(table)
    item = next((column for column in named if column.called(*_ITEM)), None)
    has_value = any(column.called(*_VALUE) for column in named)
    if any(column.question and not column.by_stem for column in named):
        return False
    agent = _usual_column(table, "agent")
    if item and has_value and agent:
        return True
    if not (item or (has_value and len(named) <= 3)) or any(map(list_mark, named)):
        return False
    return (agent or named[0]).variety < 1 or (has_value and item is not None and item.variety < 1)


def _is_bare_triples(table: Table) -> bool:
    """Tell whether a table without a header holds labels, other labels and then values."""
    if not 3 <= len(table.named) <= _BARE_COLUMNS:
        return False
    agent, item, value = table.named[:3]
    are_labels = item.has_words or value.answers.keys().isdisjoint(agent.answers | item.answers)
    return value.numeric and are_labels and agent.variety < 1


def _usual_column(table: Table, role: str) -> Column | None:
    """Return the column of the agent, the item or the value, if it is named or has a usual name."""
    keyword = f"{role}_column"
    if (name := getattr(table.source, keyword)) is not None:
        return None if (role, name) == ("agent", "none") else table.choose(keyword)
    for pattern in vocabulary.ROLES[role]:
        found = [c for c in table.named if c.called(pattern) and not c.chosen]
        if len(found) > 1:
            mend = f"name it in {table.source.option(keyword)}"
            raise table.error(f"{listing(found)} could each be the {role}; {mend}")
        if found:
            return found[0]
    return None


def read_long(table: Table) -> Observations:
    """Read the three columns, of which one may have an unusual name if there is no other."""
    source = table.source
    source.refuse("items", "count_column", "transpose", reading="a long table")
    if source.agent_column == "none":
        source.refuse("agent_column", reading="a long table if it is 'none'")
    roles = {role: _usual_column(table, role) for role in vocabulary.ROLES}
    spare = [c for c in table.named if c not in roles.values() and not c.called(vocabulary.TIME)]
    people = [column for column in spare if roles["agent"] is None and tells_people_apart(column)]
    if len(people) == 1:
        roles["agent"] = people[0]
        spare.remove(people[0])
    numeric = [column for column in spare if roles["value"] is None and column.numeric]
    if roles["agent"] and roles["item"] and len(numeric) == 1:
        roles["value"] = numeric[0]
    unknown = [role for role, column in roles.items() if column is None]
    # A column in which hardly anything recurs may be comments, and so is not taken for the items.
    is_only_choice = len(spare) == len(unknown) == 1
    if is_only_choice and unknown == ["item"]:
        is_only_choice = spare[0].variety <= _TWO_ROWS_EACH and not spare[0].called(*_VALUE)
    if source.no_header or is_only_choice:
        roles |= dict(zip(unknown, spare, strict=False))
    agent, item, value = roles.values()
    if not (agent and item and value):
        role = next(role for role in roles if roles[role] is None)
        mend = f"Name it in {source.option(f'{role}_column')}"
        question = f"which of {listing(spare or table.named)} is the {role}?"
        raise table.error(f"cannot tell the columns apart: {question} {mend}")
    if len({agent, item, value}) < 3:
        raise table.error("a long table needs three different columns: agent, item and value")

    values = read_values(table, [value])
    codes, items = stack(table, [item])
    rows, codes, values = filled_cells(values, codes)
    higher = direction(table, [value])
    for way, name in vocabulary.BETTER.items():
        if higher is None and value.called(name):
            higher = way == "higher"
    return Observations(Layout.LONG, rows, codes, items, values, higher, [item, value], agent)


def refuse_unusual_long(table: Table) -> None:
    """Stop at a table that is long by its shape, though its header does not say so."""
    source = table.source
    if source.layout or source.items or source.transpose or source.agent_column == "none":
        return
    if not (keys := _keys(table)):
        return
    agent, item = keys
    options = source.option("item_column", str(item))
    if not tells_people_apart(agent) and source.agent_column is None:
        options = f"{source.option('agent_column', str(agent))} {options}"
    problem = f"each {str(agent)!r} has a row for each {str(item)!r}, as in a long table"
    values = _values_beside(table, keys)
    if any(column.called(*_VALUE) for column in values) or (len(values) == 1 and not item.numeric):
        raise table.error(f"{problem}; pass {options}")
    wide = source.option("agent_column", "none")
    mend = f"pass {options} if {str(item)!r} names the items, or {wide} if the columns are items"
    raise table.error(f"{problem}; {mend}")


def _values_beside(table: Table, keys: tuple[Column, Column]) -> list[Column]:
    others = [c for c in table.named if c not in keys and not c.called(vocabulary.TIME)]
    return [column for column in others if column.numeric and not is_id(column)]


def _keys(table: Table) -> tuple[Column, Column] | None:
    """Return two columns that each repeat, but between them tell the rows apart."""
    first = table.named[:_KEY_COLUMNS]
    if table.source.agent_column is not None:
        people = [table.choose("agent_column")]
    else:
        people = [c for c in first if is_about_people(c) and (not c.numeric or is_id(c))]
    row_names = [c for c in table.columns[:1] if not str(c) and not c.numeric and c.answers]
    if any(column.variety > _TWO_ROWS_EACH for column in [*people, *row_names]):
        return None
    if len(sharing_words([column for column in table.named if not column.numeric])) > 2:
        return None  # places or grades; who rates whom takes only two such columns
    repeating = [c for c in first if 0 < c.variety < 1 and not c.called(*_VALUE)]
    pairs = [
        (agent, item)
        for agent, item in permutations(repeating, 2)
        if (agent in people if people else agent.position < item.position)
        if agent.variety <= _TWO_ROWS_EACH and _could_be_keys(table, agent, item)
    ]
    # Names before numbers, and then the fewest items.
    return min(pairs, key=lambda pair: (pair[1].numeric, pair[1].variety), default=None)


def _could_be_keys(table: Table, agent: Column, item: Column) -> bool:
    values = _values_beside(table, (agent, item))
    numeric = [column for column in table.named if column.numeric and not is_id(column)]
    if not (values or table.source.scale) or are_rankings(table.numbers(numeric)):
        return False
    if any(column.numeric and not is_id(column) for column in (agent, item)):
        # Any two columns of ratings may tell a few rows apart.
        is_bare = len(table.named) <= _BARE_COLUMNS and [agent, item] == table.named[:2]
        if not is_bare and not any(column.called(*_VALUE) for column in values):
            return False
    if table.filled.sum() < _FEWEST_ROWS:
        return False
    filled = agent.filled & item.filled
    pairs = agent.codes[filled] * np.int64(len(item.distinct)) + item.codes[filled]
    return len(np.unique(pairs)) >= _NEARLY_ALL * table.filled.sum()
