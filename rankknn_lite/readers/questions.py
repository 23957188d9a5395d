"""Which columns belong to one question, and which question or columns are to be read."""

import os
import re
from collections import defaultdict

from rankknn_lite._support.checks import suggest
from rankknn_lite.readers.agents import is_id
from rankknn_lite.readers.cells import find_place, folded
from rankknn_lite.readers.lists import list_mark
from rankknn_lite.readers.options import listing
from rankknn_lite.readers.patterns import are_rankings
from rankknn_lite.readers.table import Column, Table, sharing_words, word_uses

CHOICES = "choices"  # the question of columns that are called just 1st, 2nd, ...

_GRID = re.compile(r"(.+?)\s*\[([^\[\]]+)\]", re.S)  # Rank the drinks [Tea]
_CODE = re.compile(r"(Q\d+)_.+")  # Q1_2
_STEMS = [
    re.compile(r"(.+)_\d+(?:_RANK)?"),  # drinks_2
    re.compile(r"(.+?)(?: [-–—] |: ).+", re.S),  # Rank the drinks - Tea
    re.compile(r"(\w+?)[_./]\w.*", re.S),  # rank_tea
]
_QUESTION_TEXT = re.compile(r".* [-–—] |.*-", re.S)  # before the item, in a second header row


def name_questions(table: Table) -> None:
    """Note which columns belong to one question, and what each is called within it."""
    spans = _spans(table.columns)
    questions = defaultdict(list)
    for column in table.columns:
        if column.own or not str(column):
            continue
        item = column.names[-1] or str(column)
        column.place, other_words = find_place(item)
        has_two_names = len(column.names) > 1
        if has_two_names:
            column.item = item
        if column in spans:
            questions[spans[column]].append((column, item))
        elif grid := _GRID.fullmatch(str(column)):
            questions[grid[1]].append((column, grid[2].strip()))
        elif has_two_names and (stem := _stem(str(column))):
            questions[stem].append((column, item))
        elif column.place is not None:
            questions[other_words or CHOICES].append((column, column.item))
        elif stem := _stem(item):
            is_certain = has_two_names or (table.is_export and _CODE.fullmatch(item))
            column.by_stem = not is_certain
            questions[stem].append((column, column.item))
    for question, members in questions.items():
        if len(members) > 1:
            _join(question, members, spanned=members[0][0] in spans)


def _spans(columns: list[Column]) -> dict[Column, str]:
    """Return the question of each column whose upper heading stands over several columns."""
    groups: list[list[Column]] = []
    for column in columns:
        if len(column.names) > 1 and groups and column.names[0] in ("", groups[-1][0].names[0]):
            groups[-1].append(column)
        elif column.names[0]:
            groups.append([column])
    return {column: group[0].names[0] for group in groups if len(group) > 1 for column in group}


def _stem(name: str) -> str:
    """Return the start of a name that the other columns of its question would share."""
    return next((match[1] for pattern in _STEMS if (match := pattern.fullmatch(name))), "")


def _join(question: str, members: list[tuple[Column, str]], spanned: bool) -> None:
    """Give columns their question, and their items' names without the question's text."""
    skipped = 0
    if len(members[0][0].names) > 1 and not spanned:
        shared = os.path.commonprefix([item for _, item in members])  # noqa: RUF071
        skipped = text.end() if (text := _QUESTION_TEXT.match(shared)) else 0
    for column, item in members:
        column.question = question
        column.item = item[skipped:] if skipped else item
        if spanned:
            column.names[0] = f"{question} [{item}]"
        within = str(column.item)
        is_bare_place = re.fullmatch("[0-9]{1,2}", within)  # as in Q1[2]
        column.place = int(within) if is_bare_place else find_place(within)[0]


def chosen_columns(table: Table) -> list[Column]:
    """Return the columns that `items` names, in the order in which it names them."""
    found = [column for name in table.source.items for column in _select(table, name)]
    for column in found:
        column.chosen = True
    return list(dict.fromkeys(found))


def _select(table: Table, name: str) -> list[Column]:
    """Return the columns that have a name, in which * is any text, or that answer a question."""
    fits = re.compile(".*".join(map(re.escape, name.split("*"))), re.I | re.S).fullmatch
    not_ignored = [column for column in table.columns if column not in table.ignored]
    for columns in (table.named, not_ignored):
        by_name = {c for c in columns if any(map(fits, [*c.names, str(c.item)]))}
        for column in by_name:
            column.singled_out = True
            column.spelled_out |= "*" not in name
        if found := [c for c in columns if c in by_name or (c.question and fits(c.question))]:
            return found
    if table.called(name) and "*" not in name and set(table.called(name)) <= table.ignored:
        items, ignore = table.source.option("items"), table.source.option("ignore")
        raise table.error(f"both {items} and {ignore} name {name!r}; leave out one")
    if "," in name:
        return [column for part in name.split(",") for column in _select(table, part.strip())]
    known = [column.question or str(column) for column in table.named]
    raise table.error(f"no column or question is called {name!r}. {suggest(name, known)}")


def only_question(table: Table) -> list[Column]:
    """Return the columns of the one question that could be a ranking, or none. Several stop."""
    source = table.source
    _join_places(table)
    stems_count = _stems_make_questions(table)
    groups = defaultdict(list)
    for column in table.named:
        if column.question and (stems_count or not column.by_stem):
            groups[column.question].append(column)
        elif not source.scale and source.layout != "wide" and list_mark(column):
            groups[str(column)].append(column)
    questions = {name: columns for name, columns in groups.items() if _could_rank(columns)}
    if len(questions) > 1:
        offers = [
            f"{source.option('items', name)} ({listing([c.item for c in columns], shown=3)})"
            for name, columns in questions.items()
        ]
        if all(columns[0].by_stem for columns in questions.values()):
            offers.append(f"read all as items with {source.option('items', '*')}")
        raise table.error(f"holds several questions; pick one with {' or '.join(offers)}")
    return next(iter(questions.values()), [])


def _join_places(table: Table) -> None:
    """Make one question of places in different words, if they hold the same items."""
    columns = sharing_words([c for c in table.named if c.place is not None and not c.numeric])
    places = [column.place for column in columns]
    if len(set(places)) == len(places) and any(not column.question for column in columns):
        questions = {column.question for column in columns} - {""}
        for column in columns if len(questions) < 2 else []:
            column.question = min(questions, default=CHOICES)


def _stems_make_questions(table: Table) -> bool:
    """Tell rank_tea and rank_juice from two films among many that happen to start alike."""
    if not any(column.by_stem and column.question for column in table.named):
        return False
    numeric = [column for column in table.named if column.numeric and not is_id(column)]
    in_questions = sum(bool(column.question) for column in numeric)
    return in_questions > len(numeric) / 2 and not are_rankings(table.numbers(numeric))


def _could_rank(columns: list[Column]) -> bool:
    """Tell a ranking from check boxes and contact details, whose columns share no scale."""
    first = columns[0]
    uses = word_uses(columns)
    if first.source.scale:
        return any(folded(word) in uses for word in first.source.scale)
    if len(columns) == 1:
        return not first.question or first.place is not None
    if sum(column.numeric for column in columns) > 1 or len(sharing_words(columns)) > 1:
        return len(uses) > 1
    # Voters who all agree share no item between places, but unlike comments they repeat.
    is_ballot = first.question == CHOICES or all(column.variety < 1 for column in columns)
    return bool(uses) and first.place is not None and is_ballot
