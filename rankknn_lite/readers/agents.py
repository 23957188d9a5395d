"""Which column tells the agents apart, and whether its text may be shown as their names."""

from itertools import takewhile

from rankknn_lite.readers import vocabulary
from rankknn_lite.readers.cells import has_address, is_prose
from rankknn_lite.readers.patterns import counts_up
from rankknn_lite.readers.table import Column, Table

_USUAL = vocabulary.ROLES["agent"]


def is_id(column: Column) -> bool:
    """Tell whether a column's name says that its numbers are ids, and not answers."""
    return column.called(vocabulary.ID, vocabulary.OTHER_ID)


def is_about_people(column: Column) -> bool:
    """Tell whether a column is plainly called a name or an id."""
    people = f"({vocabulary.PEOPLE})s?"
    return column.called(*_USUAL, vocabulary.ID, vocabulary.NAME, people)


def tells_people_apart(column: Column) -> bool:
    """Tell whether a column holds names, ids or e-mail addresses, which need not be shown."""
    has_addresses = bool(column.answers) and all(map(has_address, column.answers))
    return has_addresses or is_about_people(column)


def may_be_shown(column: Column) -> bool:
    """Tell whether a column's cells may name people in the output.

    That takes the user's choice, or else a column of names or ids, which holds no e-mail address
    and no sentence.
    """
    if column.chosen or (column.source.is_frame and _is_index(column)):
        return True
    has_no_heading = not str(column) or column.source.no_header
    if not (has_no_heading or is_about_people(column) or is_id(column) or _is_index(column)):
        return False
    texts = [cell for cell in column.distinct if isinstance(cell, str)]
    if any(has_address(text) or is_prose(text) for text in texts):
        return False
    is_certain = (is_about_people(column) or is_id(column)) and not column.called("subjects?")
    return is_certain or sum(map(_is_remark, texts)) <= len(texts) / 2


def _is_remark(text: str) -> bool:
    """Tell "too sweet" from "Ada King", where the heading does not settle it."""
    words = text.split()
    return len(words) > 1 and words[-1][0].islower()


def _is_index(column: Column) -> bool:
    return column.position <= column.source.index_levels


def agent_column(table: Table, answers: list[Column]) -> Column | None:
    """Return the column of agents in a table with one row each; None numbers the rows."""
    if table.source.agent_column == "none":
        return None
    if table.source.agent_column is not None:
        return table.choose("agent_column")
    if table.source.count_column is not None:
        return None
    taken = set(answers)
    candidates = _candidates(table, [column for column in table.named if column not in taken])
    # A column that must stay private still shows who answered twice.
    private = [column for column in candidates if column.called(*_USUAL)]
    return next(iter([*filter(may_be_shown, candidates), *private]), None)


def _candidates(table: Table, columns: list[Column]) -> list[Column]:
    """List the columns that could name the agents, from the most likely."""
    names = [c for c in columns if c.called(vocabulary.NAME) and _identifies(table, c)]
    usual = [
        column
        for pattern in _USUAL
        for column in columns
        if column.called(pattern) and not _is_rather_an_item(table, column)
    ]
    others = [
        column
        for column in columns
        if is_about_people(column) or (column is columns[0] and _numbers_rows(column))
        if not _is_rather_an_item(table, column) and _identifies(table, column)
    ]
    others.sort(key=_numbers_rows)  # "Pupil" before "No."
    row_names = _row_names(table, columns)
    text_rows = [column for column in row_names if not column.numeric]
    if table.is_export:
        # A form's field for a name may be optional, and two people may share one.
        usual = [column for column in usual if not column.called(vocabulary.NAME)]
        return [*names, *usual, *text_rows, *others, *row_names]
    text_usual = [column for column in usual if not column.numeric]
    if text_rows:
        return [*text_usual, *text_rows, *usual, *others]
    return [*usual, *others, *row_names]


def _numbers_rows(column: Column) -> bool:
    return column.called(vocabulary.OTHER_ID) and not column.called(*vocabulary.ROLES["item"])


def _row_names(table: Table, columns: list[Column]) -> list[Column]:
    """Return the first column if it is a data frame's index, or has no heading."""
    if table.source.no_header:
        first = table.columns[0]
        is_names = first in columns and not first.numeric and _identifies(table, first)
        return [first] if is_names else []
    leading = takewhile(lambda column: not str(column) or _is_index(column), table.columns)
    usable = (column for column in leading if not column.own and column not in table.ignored)
    return [column for column in usable if column.answers][:1]


def _is_rather_an_item(table: Table, column: Column) -> bool:
    """Tell numbers under "Judge" among other professions from the numbers of judges."""
    if not column.numeric or is_id(column) or column is table.named[0]:
        return False
    return not counts_up(column.numbers(table.sample)) or not table.named[0].numeric


def _identifies(table: Table, column: Column) -> bool:
    """Tell whether every row has a label of its own, or `duplicates` says that rows share one."""
    # A typed table may have spare rows, but a form's field for a name may be optional.
    is_complete = column.filled[table.answered].all() or not (table.is_export or column.numeric)
    may_repeat = table.source.duplicates == "last"
    return bool(column.answers) and is_complete and (column.variety == 1 or may_repeat)


def note_numbering(table: Table, agent: Column | None, answers: list[Column]) -> None:
    """Say why people have numbers, if a column might have named them."""
    source = table.source
    if source.agent_column is not None or source.count_column is not None:
        return
    if agent and not may_be_shown(agent):
        why = f"column {str(agent) or agent.position!r} may hold addresses or other private text"
    elif agent and (str(agent) or not agent.numeric):
        return
    elif any(map(_is_personal, set(table.columns) - {*answers, *table.ignored})):
        why = "no column is plainly a name or an id for everyone"
    else:
        return
    option = source.option("agent_column")
    source.note(f"people are numbered, as {why}; {option} chooses a column to name them by")


def _is_personal(column: Column) -> bool:
    is_text = not column.own and bool(column.answers) and not column.numeric
    return is_text and (column.variety == 1 or is_about_people(column))
