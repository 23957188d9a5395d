"""Files that look like a table of rankings with a header, and are something else."""

import re
from collections import defaultdict

import numpy as np

from rankknn_lite.readers import vocabulary
from rankknn_lite.readers.agents import is_about_people
from rankknn_lite.readers.cells import (
    any_number,
    find_place,
    folded,
    has_address,
    is_number,
    is_prose,
)
from rankknn_lite.readers.lists import list_mark
from rankknn_lite.readers.options import Source, listing
from rankknn_lite.readers.patterns import MOST
from rankknn_lite.readers.table import Column, Table, word_uses

_TAIL = 1000  # characters in which to find a text's last line
# BLT and Sushi files start with two counts, and go on with lines of whole numbers.
_TWO_COUNTS = re.compile(r"\s*\d+([ ,;\t])\d+\1*\n(-?\d+\1+)+\d+\1*\n")
_CONDORCET = re.compile(r"^\W?#/ ?(candidates|number of seats|implicit ranking) ?:", re.I | re.M)
_COUNTED_ORDER = re.compile(r"^\d+ ?[:*] ?[^,;\t\n]+>|>[^,;\t\n]+ ?[*^] ?\d+$", re.M)


def refuse_foreign_text(text: str, source: Source) -> None:
    """Stop at ballots in a format of their own, whatever the file is called."""
    start = text[: 10 * _TAIL]
    last_line = text[-_TAIL:].strip().rpartition("\n")[2]
    counts = _TWO_COUNTS.match(start)
    if counts and not re.match(r"\d", last_line):  # the candidates' names follow the ballots
        kind = vocabulary.FOREIGN[".blt"]
    elif counts and counts[1] == " ":
        kind = vocabulary.FOREIGN[".order"]
    elif _CONDORCET.search(start):
        kind = vocabulary.FOREIGN[".cvotes"]
    elif len(_COUNTED_ORDER.findall(start)) > start.count("\n") / 3:
        kind = f"orders with their counts, as in 27: a > b; {vocabulary.AS_BALLOTS}"
    else:
        return
    raise source.error(f"is not read, as it seems to be {kind}")


def refuse_data_as_header(table: Table) -> None:
    """Stop if the first line is like the others. It may be private, so none of it is quoted."""
    source = table.source
    columns = [column for column in table.columns if str(column)]
    is_vouched_for = source.items or source.agent_column not in (None, "none")
    if table.header_line is None or table.is_export or is_vouched_for or not columns:
        return
    usual = sum(is_about_people(c) or c.called(*vocabulary.ROLES["item"]) for c in columns)
    if usual > 1 or not str(table.columns[0]):
        return
    if usual and not _headings_recur(columns, share=MOST):  # an item may be called Judge
        return
    numeric = [c for c in columns if c.numeric and folded(str(c)) not in vocabulary.NO_ANSWER]
    numbered = [column for column in numeric if is_number(str(column))]
    if any(not c.has_words and not is_number(str(c)) for c in numeric[1:] or numeric):
        return
    if not _headings_recur(columns, share=1 / 3) and not _headings_are_on_scale(table, numbered):
        return
    as_data = source.option("no_header", True)
    steps = np.diff([any_number(str(column)) for column in numbered])
    texts = [str(column) for column in columns if column not in numbered]
    is_private = any(has_address(text) or is_prose(text) for text in texts) or len(texts) > 1
    if (
        len(steps) > 1 and (steps == 1).all() and not is_private
    ):  # items 1, 2, 3, or someone's ranks
        as_header = source.option("items", "*")
        raise table.error(f"pass {as_header} if this line is a header, or {as_data} if it is data")
    raise table.error(f"seems to be data and not a header; pass {as_data}")


def _headings_recur(columns: list[Column], share: float) -> bool:
    """Tell whether a share of the headings, or the items that they list, come again as answers."""
    texts = [column for column in columns if not column.numeric]
    words = word_uses(texts)
    recurring = [column for column in texts if folded(str(column)) in words or _lists_alike(column)]
    return bool(recurring) and len(recurring) >= share * len(texts)


def _lists_alike(column: Column) -> bool:
    def pieces(text: str) -> set[str]:
        return set(map(str.strip, re.split("[>;,]", text))) - {""}

    listed = pieces(folded(str(column)))
    return len(listed) > 1 and len(listed & set().union(*map(pieces, column.answers))) > 1


def _headings_are_on_scale(table: Table, columns: list[Column]) -> bool:
    """Tell a first row of ratings from a header of years."""
    values = table.numbers(columns)
    if np.isnan(values).all():
        return False
    low = np.nanmin(values)
    high = np.nanmax(values)
    margin = max(high - low, 5)  # a few rows may not span a short scale
    on_scale = [low - margin <= any_number(str(column)) <= high + margin for column in columns]
    return sum(on_scale) >= len(columns) / 2


def refuse_foreign_table(table: Table) -> None:
    """Stop at a table that was not split, one of pairs, and one of the marks on ballot papers."""
    named = table.named
    is_chosen = table.source.items or table.source.value_column is not None
    if len(table.columns) < 2 and not is_chosen and not any(map(list_mark, named)):
        mend = "separate the columns by commas, semicolons or tabs, under a header"
        raise table.error(f"has one column; {mend}")
    if sum(column.called(vocabulary.PAIR) for column in named) == 2 and not is_chosen:
        mend = "write a row of agent, item and rank for each item that an agent ranked"
        raise table.error(f"seems to hold pairwise comparisons, which are not read; {mend}")
    if marks := _ballot_marks(table):
        problem = f"{listing(marks, shown=2)} hold a 0 or 1 for each candidate and place"
        mend = "write a table with the columns 1st, 2nd, ... that holds the candidates' names"
        raise table.error(f"{problem}, which is not read; {mend}")


def _ballot_marks(table: Table) -> list[Column]:
    """Return columns of 0 and 1 that repeat each name with other numbers, and mark it once."""
    groups = defaultdict(list)
    for column in table.named:
        groups[re.sub(r"\d+", "", find_place(" ".join(column.names))[1])].append(column)
    repeated = [group for group in groups.values() if len(group) > 1]
    marked = [group for group in repeated if word_uses(group).keys() in ({"0", "1"}, {"1"})]
    if len(marked) < 2:
        return []
    once = [(np.nansum(table.numbers(group), axis=1) <= 1).mean() for group in marked]
    return [column for group in marked for column in group] if np.mean(once) >= MOST else []
