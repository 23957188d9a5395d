"""Whether the items' names are those of items, and fit to be shown."""

import re
from collections import Counter

import numpy as np

from rankknn_lite.readers import vocabulary
from rankknn_lite.readers.cells import as_text, folded, has_address, is_prose, plain
from rankknn_lite.readers.observations import Layout, Observations
from rankknn_lite.readers.options import listing
from rankknn_lite.readers.patterns import FEWEST_ITEMS, MOST
from rankknn_lite.readers.table import Table
from rankknn_lite.readers.values import ask_if_missing

_STRAY = "\"'`[](){}<>|;,:.*=/\\-–— "  # marks that a slip leaves around a name; + and # are not
_SYNTAX = re.compile(r"[|;>~]|[*^] ?\d+$|^\d+ ?[:*]")  # marks of a list, a tie or a count
_NUMBERING = re.compile(r"^\d+[.)](?: |$)")  # as in 1. Tea
_JOINT = re.compile(r"[\"\[\](){}<>|;,:*^=/&~]+|\s(?:-|\+|and|or)\s")  # between names in one cell


def _uses(found: Observations) -> Counter[str]:
    """Count the observations of each item."""
    uses: Counter[str] = Counter()
    times = np.bincount(found.codes, minlength=len(found.items))
    for item, count in zip(found.items, times.tolist(), strict=True):
        uses[as_text(item)] += count
    return +uses


def _first_row(found: Observations, name: str) -> int:
    codes = [code for code, item in enumerate(found.items) if as_text(item) == name]
    return found.rows[np.isin(found.codes, codes)][0]


def items_recur(table: Table, found: Observations) -> None:
    """Stop if hardly any item is named twice, as in free text or wrongly split lists."""
    source = table.source
    column = found.columns[0]
    is_long = found.layout is Layout.LONG
    if source.values_are_real or (is_long and column.chosen) or found.rows[0] == found.rows[-1]:
        return
    if is_long and found.agent and len(found.agent.answers) < 2:
        return
    once = sum(times == 1 for times in _uses(found).values())
    if once >= MOST * len(found.rows) and once > FEWEST_ITEMS:
        problem = f"nearly every item under {str(column)!r} occurs once, so nobody can be compared"
        option = source.option("item_column" if is_long else "items")
        raise table.error(f"{problem}; name the column(s) that hold the items in {option}")


def items_are_public(table: Table, found: Observations) -> None:
    """Stop before an address, or one person's sentence, is shown as an item unasked."""
    source = table.source
    columns = found.columns[:1] if found.layout is Layout.LONG else found.columns
    if all(column.chosen for column in columns):
        return
    uses = _uses(found)
    private = [name for name in uses if has_address(name)]
    if found.layout is Layout.ORDERS:
        sentences = [name for name in uses if is_prose(name)]
        if len(sentences) < len(uses) / 2 and all(uses[name] == 1 for name in sentences):
            private += sentences
    if private:
        if found.layout is Layout.LONG:
            option = source.option("item_column", str(columns[0]))
        elif found.layout is Layout.WIDE:
            option = source.option("items", "*")
        else:
            option = source.option("items", columns[0].question or list(map(str, columns)))
        problem = "an item is an e-mail address or free text, which the output would show"
        mend = f"replace it, or pass {option} if it may be shown"
        raise table.error(f"{problem}; {mend}", _first_row(found, private[0]))


def no_blanks_as_items(table: Table, found: Observations) -> None:
    """Stop at NA and the like in an order, where it could also be an item."""
    words = vocabulary.NO_ANSWER | vocabulary.NO_CHOICE
    blanks = [name for name in _uses(found) if folded(name) in words]
    if blanks and not table.source.values_are_real:
        raise ask_if_missing(table, blanks, "is ambiguous", _first_row(found, blanks[0]))


def labels_are_clean(table: Table, found: Observations) -> None:
    """Stop at items that differ only in case or by stray punctuation, or are pieces of a list."""
    source = table.source
    names = sorted((name for name in _uses(found) if name), key=len)
    is_orders = found.layout is Layout.ORDERS
    if source.values_are_real:
        return
    spellings = Counter(map(folded, names))
    alike = sorted((name for name in names if spellings[folded(name)] > 1), key=_by_case)
    if alike and found.layout is not Layout.WIDE:  # headings are typed once, and on purpose
        problem = f"the items {listing(alike)} differ only in case"
        mend = f"spell them alike. If they are different items, {source.adding_missing('')} says so"
        raise table.error(f"{problem}; {mend}", _first_row(found, alike[0]))
    known = set(names)
    cores: dict[str, str] = {}
    for name in names:
        parts = [part.strip() for part in _JOINT.split(name) if part.strip()] if is_orders else []
        core = (_NUMBERING.sub("", name) if is_orders else name).strip(_STRAY)
        is_renumbered = _NUMBERING.match(name) and core in cores  # 1. Tea beside 2. Tea
        if is_orders and (is_renumbered or _is_piece_of_list(name, parts, known)):
            problem = "an item holds a list's brackets, numbers or marks"
            mend = "write each order as a > b = c, or one item in each cell"
            raise table.error(f"{problem}; {mend}", _first_row(found, name))
        if plain(core) and cores.setdefault(core, name) != name:
            problem = f"the items {cores[core]!r} and {name!r} differ only by punctuation"
        elif len(parts) > 1 and known.issuperset(parts):
            problem = f"the item {name!r} runs other items together, and a tie is written as a = b"
        else:
            continue
        mend = f"correct the cell. If the name is right, {source.adding_missing('')} says so"
        raise table.error(f"{problem}; {mend}", _first_row(found, name))


def _by_case(name: str) -> tuple[str, str]:
    return folded(name), name


def _is_piece_of_list(name: str, parts: list[str], known: set[str]) -> bool:
    """Tell "[3" and "Ash * 3" from "Alien: Covenant" beside "Alien"."""
    is_unbalanced = any(name.count(left) != name.count(right) for left, right in ("[]", "{}"))
    holds_item = len(parts) > 1 and not known.isdisjoint(parts) and _SYNTAX.search(name)
    is_bare_mark = not name.strip(_STRAY) or _NUMBERING.fullmatch(name)
    return bool(is_unbalanced or holds_item or is_bare_mark)
