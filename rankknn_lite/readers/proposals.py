"""Which columns hold the answers, where the user has not said. One proposal alone is plain."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, groupby

import numpy as np

from rankknn_lite.readers import long, scales, vocabulary
from rankknn_lite.readers.naming import by_stem, endings, spell
from rankknn_lite.readers.options import TURNED, Choice, Doubt, Options, listing
from rankknn_lite.readers.orders import holds_orders, list_mark, place_of
from rankknn_lite.readers.people import numbers_rows
from rankknn_lite.readers.table import (
    SAMPLE,
    Column,
    Table,
    never_repeat,
    sharing_words,
    using_scale,
    word_uses,
)

Group = list[Column]
_A_TABLE = 3  # columns that are alike; two may be so by chance
_MOST_BLOCKS = 5


def plain_answers(table: Table, options: Options, people: Column | None, free: Group) -> Group:
    """Return the columns that plainly hold the answers, or else offer each plausible reading."""
    _refuse_what_holds_no_rankings(free)
    groups = [list(group) for group in dict.fromkeys(map(tuple, _groups(free, options))) if group]
    first = groups[0] if groups else []
    others = sorted(set(free) - set(first), key=lambda column: column.number)
    rivals = [column for column in others if any(column in group for group in groups)]
    counts = [column for column in others if column.numeric and column.called(vocabulary.COUNT)]

    # Under a form's questions each row is a person. Elsewhere it may be an item, or one value.
    is_asked = any(place_of(column)[0] or "[" in column.heading for column in first[:2])
    is_form = table.is_export or is_asked or len(first) == 1
    named = people if people and not numbers_rows(people) else None
    triples = [] if is_form or (named and not named.repeats) else long.triples(table, options)
    names = []
    if first and not (is_form or named or options.agent_column):
        before = [column for column in others if column.number < first[0].number]
        names = [column for column in before if column.kind == "text" and not column.repeats]
    has_judges = bool(first) and _seem_people(first)

    problems = {
        "each row may hold one value, as in a long table": triples,
        "found no ratings, grades or orders such as a > b = c": not groups and not triples,
        f"{listing(rivals, _A_TABLE)} may or may not be among the answers": rivals,
        f"the rows under {listing(names[:1])} may be the people, or the items": names,
        "the columns seem to be the people": has_judges,
        f"{listing(counts[:1])} may say how many people each row stands for": counts,
    }
    if not any(problems.values()):
        return first
    choices = [long.offer(table, triple) for triple in triples]
    if triples:  # its people are no item, and two of its columns are no table of their own
        groups = [g for g in groups if len(g) >= _A_TABLE and triples[0][0] not in g]
    elif not groups:  # what is left may be ticked boxes, or numbers on different scales
        numeric = [column for column in free if column.numeric]
        groups = [[column] for column in free if list_mark(column)]
        groups += [numeric] if len(numeric) > 1 else []
    for group in groups:
        choices += _offers(table, group, names if group is first else [], counts)
    if names or has_judges:
        choices.append(TURNED)
    raise Doubt("; ".join(text for text, holds in problems.items() if holds), choices)


def _seem_people(group: Group) -> bool:
    """Tell whether columns are headed Judge 1 and so on, or hold rankings as the rows do not."""
    places = np.arange(1, len(group[0].numbers) + 1)
    are_rankings = len(places) > 2 and all((np.sort(c.numbers) == places).all() for c in group)
    is_turned = are_rankings and not scales.ranking_among(group)
    return is_turned or group[0].called(rf"{vocabulary.PEOPLE}\d+")


def _offers(table: Table, group: Group, names: Group, counts: Group) -> Iterator[Choice]:
    """Offer a group of columns, also with a column that may name or count the people."""
    meaning = _in_words(table, group)
    items = (spell(table, group),)
    if names:
        named = f"{meaning}; {names[0]} names the people"
        yield Choice(named, items=items, agent_column=spell(table, names[:1]))
    if counts and counts[0] not in group:
        counted = f"{meaning}; {counts[0]} counts the people"
        yield Choice(counted, items=items, count_column=spell(table, counts[:1]))
    yield Choice(meaning, items=items)


def _in_words(table: Table, group: Group) -> str:
    if len(group) <= _A_TABLE:
        return f"the answers under {listing(group)}"
    between = set(range(group[0].number, group[-1].number)) - {column.number for column in group}
    skipped = [column for column in table.columns if column.number in between]
    without = f", without {listing(skipped, _A_TABLE)}" if skipped else ""
    return f"the {len(group):,} columns from {group[0]} to {group[-1]}{without}"


def _refuse_what_holds_no_rankings(columns: Group) -> None:
    """Stop at the two kinds of table for which every offer would give nonsense."""
    sides = sharing_words([c for c in columns if not c.numeric or len(columns) <= _A_TABLE])
    if len(sides) in (2, 3) and any(column.called(vocabulary.PAIRS) for column in columns):
        mend = "turn them into each person's win rates first, as the manual's Input formats shows"
        raise Doubt(f"these seem to be comparisons of pairs; {mend}")
    candidates = defaultdict(list)
    for column in (column for column in columns[:SAMPLE] if column.answers <= {"0", "1"}):
        candidates[re.sub(r"\d+", "", column.heading)].append(column.numbers)
    marks = [np.nansum(places, axis=0) for places in candidates.values() if len(places) > 1]
    if len(marks) > 1 and np.mean(np.array(marks) <= 1) > 0.95:
        mend = "write them with a column for each place: 1st, 2nd, ..."
        raise Doubt(f"these seem to be ballots with a 0 or 1 for each candidate and place; {mend}")


def _groups(columns: Group, options: Options) -> list[Group]:
    """Return each set of columns that could be the answers, from the most likely."""
    if options.scale:
        graded = using_scale(columns, options.scale)
        return [*_questions(graded), graded]
    lists = [[column] for column in columns if options.layout != "wide" and holds_orders(column)]
    texts = [c for c in columns if c.kind in ("text", "addresses") and [c] not in lists]
    races = _races(texts)
    pools = _by_words(texts)
    worded = lists + races
    for pool in pools:
        questions = _questions([column for column in pool if column not in chain(*races)])
        has_race = any(race[0] in pool for race in races)
        is_table = len(pool) >= _A_TABLE or questions
        worded += questions
        if never_repeat(pool) if has_race else is_table:  # a further column must not spoil an order
            worded.append(pool)

    numeric = [column for column in columns if column.numeric]
    if options.layout == "orders":
        numbered = [column for column in numeric if column.names and column.heading.isdecimal()]
        return worded or pools or _races(numeric) or _questions(numeric) or [numbered or numeric]
    is_table = len(numeric) >= (_A_TABLE if worded else 2) or _questions(numeric)
    groups = worded + _among_numbers(numeric, options) if is_table else worded
    return groups if groups or numeric else pools


def _races(columns: Group) -> list[Group]:
    """Group the columns whose headings are places, by the headings' other words if need be."""
    placed = {column: place_of(column) for column in columns if place_of(column)[0]}
    is_one_race = len({place for place, _ in placed.values()}) == len(placed)
    races = defaultdict(list)
    for column in placed if is_one_race else sharing_words(list(placed)):  # not "Why first choice?"
        races["" if is_one_race else placed[column][1]].append(column)
    return [race for race in races.values() if len(race) > 1]


def _questions(columns: Group) -> list[Group]:
    """Group columns by the stem of their headings. A few among many start alike by chance."""
    groups = [group for group in by_stem(columns) if len(word_uses(group[:SAMPLE])) > 1]
    if 2 * sum(map(len, groups)) > len(columns):
        return groups
    return [group for group in groups if "[" in group[0].heading or len(group[0].names) > 1]


def _by_words(columns: Group) -> list[Group]:
    """Pool the columns that draw on the same words, unlike free text and ticked boxes."""
    pools: dict[frozenset[str], Group] = {}
    for column in sharing_words(columns):
        own = frozenset(column.answers)
        alike = [words for words in pools if 3 * len(own & words) > min(len(own), len(words))]
        members = [member for words in alike for member in pools.pop(words)]
        pools[own.union(*alike)] = sorted([*members, column], key=lambda c: c.number)
    found = [pool for words, pool in pools.items() if len(pool) > 1 and len(words) > 1]
    return sorted(found, key=lambda pool: pool[0].number)


def _among_numbers(numeric: Group, options: Options) -> list[Group]:
    """Return each question and its rivals, or else the columns with and without the strays."""
    questions = _races(numeric) or _questions(numeric)
    asked = list(chain(*questions))
    if len(questions) > 1:  # "Liking" may end a heading for each cup
        joined = [scales.on_scale(columns, questions[0]) for columns in (asked, numeric)]
        return [*questions, *by_stem(asked, endings), *joined]
    if questions:
        near = asked if asked == numeric else scales.on_scale(numeric, asked)
        parts = [column for column in asked if not column.called(vocabulary.SUMMARY)]
        return [scales.ranking_among(near) or parts, asked, near]

    usual = [c for c in numeric if not c.called(vocabulary.BACKGROUND, vocabulary.COUNT)]
    usual = [column for column in usual if column.names or options.no_header]
    if not usual:
        return []
    alike = scales.on_scale(usual, usual)
    alike = scales.ranking_among(usual) or scales.ranking_among(alike) or alike
    if alike == numeric:
        return [numeric]
    tops = dict(zip(usual, scales.numbers(usual).max(axis=0).tolist(), strict=True))
    runs = [list(run) for _, run in groupby(usual, key=tops.get)]
    blocks = sorted((run for run in runs if len(run) >= _A_TABLE), key=len, reverse=True)
    blocks = blocks[:_MOST_BLOCKS] if alike != usual else []
    return [alike, *blocks, numeric] if len(alike) > 1 else []
