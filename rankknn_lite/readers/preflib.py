"""PrefLib's soc, soi, toc, toi and cat files, in the present layout and the one before 2022."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from rankknn_lite.readers.cells import as_text
from rankknn_lite.readers.entries import Entries, labelled, numbered
from rankknn_lite.readers.options import Choice, Doubt, Options, limit, listing
from rankknn_lite.readers.plan import Plan
from rankknn_lite.readers.table import Table

MAX_ALTERNATIVES = 1_000_000
_ID = r"[ \t]*[0-9]{1,12}[ \t]*"
_GROUP = rf"(?:{_ID}| *\{{(?:{_ID}(?:,{_ID})*| *)\}} *)"
_BALLOT = re.compile(rf"({_ID})[:,]({_GROUP}(?:,{_GROUP})*,?| *)")
# Categories run from best to worst, but some files begin with a name that says otherwise.
_DOUBTFUL = r"\b(dis|un|neg|reject|oppos|no\b|not\b|never|bad|poor|worst|low|against|[01]\b)"
_OPTIONS = {"better", "duplicates", "unranked", "encoding", "write_ins"}

Lines = list[tuple[int, str]]  # each with its number


def read_preflib(text: str, options: Options) -> tuple[Plan, Entries]:
    """Read each line as an order and a count of agents."""
    obeyed = _OPTIONS | ({"agent_column"} if options.agent_column == "none" else set())
    options.refuse(*sorted(options.given().keys() - obeyed), reading="a PrefLib file")
    old = re.match(rf"\s*({_ID})\n", text)
    size = int(old[1]) if old else _stated("ALTERNATIVES", text) or 0
    limit(size, MAX_ALTERNATIVES, "alternatives")
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), start=1)]
    lines = [(number, line) for number, line in lines if line and not line.startswith("#")]
    voters = _stated("VOTERS", text)
    if old:
        names, voters = _old_header(lines, size)
        lines = lines[size + 2 :]
    else:
        names = _named("ALTERNATIVE", text) or {k: str(k) for k in range(1, size + 1)}
    uses = Counter(names.values())
    items = [name if name and uses[name] == 1 else f"{name} ({k})" for k, name in names.items()]

    counts, entries = _ballots(lines, list(names))
    if voters not in (None, sum(counts)):
        problem = f"the header counts {voters:,} voters, but the lines add up to {sum(counts):,}"
        raise Doubt(f"{problem}; is the file complete?")
    categories = list(_named("CATEGORY", text).values())
    table = Table([], pd.Index([number for number, _ in lines]))
    better = _direction(categories, options)
    plan = Plan(table, "orders", None, [], better, options.unranked, categories=categories)
    rows, codes, levels = np.array(entries, dtype=int).reshape(-1, 3).T
    labels, what = labelled(items, codes)
    found = Entries(labels[:0], labels, rows, rows, what, levels)
    return plan, numbered(found, plan, np.array(counts, dtype=float))


def _ballots(lines: Lines, alternatives: list[int]) -> tuple[list[int], list[int]]:
    """Return each line's count, and the row, item and level of each entry, in turn."""
    positions = {k: position for position, k in enumerate(alternatives)}
    counts = []
    entries: list[int] = []
    for row, (number, line) in enumerate(lines):
        if not (match := _BALLOT.fullmatch(line)):
            raise Doubt("cannot read the line; write it as 3: 1,{4,3},2", where=f"line {number}")
        counts.append(int(match[1]))
        for level, group in enumerate(re.findall(r"\{[^}]*\}|\d+", match[2])):
            for k in map(int, re.findall(r"\d+", group)):
                if k not in positions:
                    raise Doubt(
                        f"the header has no alternative {k}; correct either", where=f"line {number}"
                    )
                entries += row, positions[k], level
    return counts, entries


def _direction(categories: list[str], options: Options) -> str:
    if not categories and options.better == "higher":
        options.refuse("better", reading="orders, in which the first is the best")
    if categories and options.better is None and re.search(_DOUBTFUL, categories[0], re.I):
        choices = [
            Choice(f"{categories[-1]!r} is best", better="higher"),
            Choice(f"{categories[0]!r} is best", better="lower"),
        ]
        raise Doubt(f"which end of {listing(list(map(repr, categories)), 12)} is best?", choices)
    return options.better or "lower"


def _stated(what: str, text: str) -> int | None:
    match = re.search(rf"# *NUMBER {what}:({_ID})\n", text, re.I)
    return int(match[1]) if match else None


def _named(what: str, text: str) -> dict[int, str]:
    found = re.findall(rf"# *{what} NAME({_ID}):(.*)", text, re.I)
    return {int(k): as_text(name) for k, name in found}


def _old_header(lines: Lines, size: int) -> tuple[dict, int]:
    """Read a line for each alternative, and a line of three totals."""
    names = {}
    for number, line in lines[1 : size + 1]:
        if not (match := re.fullmatch(rf"({_ID}),(.*)", line)):
            raise Doubt("cannot read the line; write it as 1,name", where=f"line {number}")
        names[int(match[1])] = as_text(match[2])
    number, line = lines[min(size + 1, len(lines) - 1)]
    if not (match := re.fullmatch(rf"{_ID},({_ID}),{_ID}", line)):
        raise Doubt("expected the totals: voters,sum of counts,orders", where=f"line {number}")
    return names, int(match[1])
