"""PrefLib's soc, soi, toc, toi and cat files, in the present layout and the one before 2022."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from rankknn_lite.readers.cells import as_text
from rankknn_lite.readers.observations import Layout, Observations
from rankknn_lite.readers.options import Source, listing
from rankknn_lite.readers.table import Table

MAX_ALTERNATIVES = 1_000_000
_ID = r"[ \t]*[0-9]{1,12}[ \t]*"
_GROUP = rf"(?:{_ID}| *\{{(?:{_ID}(?:,{_ID})*| *)\}} *)"
_BALLOT = re.compile(rf"({_ID})[:,]({_GROUP}(?:,{_GROUP})*,?| *)")
# Categories run from best to worst, but some files begin with a name that says otherwise.
_DOUBTFUL = r"\b(dis|un|neg|reject|oppos|no\b|not\b|never|bad|poor|worst|low|against|[01]\b)"
_TABLE_OPTIONS = [
    "layout",
    "items",
    "scale",
    "item_column",
    "value_column",
    "count_column",
    "no_header",
    "transpose",
    "ignore",
    "missing",
    "decimal",
]

Lines = list[tuple[int, str]]  # each with its number


def read_preflib(text: str, source: Source) -> tuple[Table, Observations]:
    """Read each line as an order and a count of agents."""
    source.refuse(*_TABLE_OPTIONS, reading="a PrefLib file")
    if source.agent_column != "none":
        source.refuse("agent_column", reading="a PrefLib file")
    old = re.match(rf"\s*({_ID})\n", text)
    size = int(old[1]) if old else _stated("ALTERNATIVES", text) or 0
    source.limit(size, MAX_ALTERNATIVES, "alternatives")
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), start=1)]
    lines = [(number, line) for number, line in lines if line and not line.startswith("#")]
    voters = _stated("VOTERS", text)
    if old:
        names, voters = _old_header(lines, size, source)
        lines = lines[size + 2 :]
    else:
        names = _named("ALTERNATIVE", text) or {k: str(k) for k in range(1, size + 1)}
    uses = Counter(names.values())
    items = [name if name and uses[name] == 1 else f"{name} ({k})" for k, name in names.items()]

    counts, entries = _ballots(lines, list(names), source)
    if voters not in (None, sum(counts)):
        problem = f"the header counts {voters:,} voters, but the lines add up to {sum(counts):,}"
        raise source.error(f"{problem}; is the file complete?")
    categories = list(_named("CATEGORY", text).values())
    rows, codes, levels = np.array(entries, dtype=int).reshape(-1, 3).T
    found = Observations(
        Layout.PREFLIB,
        rows=rows,
        codes=codes,
        items=items,
        values=levels,
        higher_is_better=_last_is_best(categories, source),
        counts=np.array(counts, dtype=float),
        categories=categories,
    )
    return Table(source, columns=[], lines=pd.Index([number for number, _ in lines])), found


def _ballots(lines: Lines, alternatives: list[int], source: Source) -> tuple[list[int], list[int]]:
    """Return each line's count, and the row, item and level of each entry, in turn."""
    positions = {k: position for position, k in enumerate(alternatives)}
    counts = []
    entries: list[int] = []
    for row, (number, line) in enumerate(lines):
        if not (match := _BALLOT.fullmatch(line)):
            raise source.error("cannot read the line; write it as 3: 1,{4,3},2", number)
        counts.append(int(match[1]))
        for level, group in enumerate(re.findall(r"\{[^}]*\}|\d+", match[2])):
            for k in map(int, re.findall(r"\d+", group)):
                if k not in positions:
                    raise source.error(f"the header has no alternative {k}; correct either", number)
                entries += row, positions[k], level
    return counts, entries


def _last_is_best(categories: list[str], source: Source) -> bool:
    if categories and source.better is None and re.search(_DOUBTFUL, categories[0], re.I):
        lower = source.option("better", "lower")
        higher = source.option("better", "higher")
        mend = f"pass {lower} if the first is the best, or {higher} if the last is"
        raise source.error(f"has the categories {listing(categories, shown=12)}; {mend}")
    return source.better == "higher"


def _stated(what: str, text: str) -> int | None:
    match = re.search(rf"# *NUMBER {what}:({_ID})\n", text, re.I)
    return int(match[1]) if match else None


def _named(what: str, text: str) -> dict[int, str]:
    found = re.findall(rf"# *{what} NAME({_ID}):(.*)", text, re.I)
    return {int(k): as_text(name) for k, name in found}


def _old_header(lines: Lines, size: int, source: Source) -> tuple[dict, int]:
    """Read a line for each alternative, and a line of three totals."""
    names = {}
    for number, line in lines[1 : size + 1]:
        if not (match := re.fullmatch(rf"({_ID}),(.*)", line)):
            raise source.error("cannot read the line; write it as 1,name", number)
        names[int(match[1])] = as_text(match[2])
    number, line = lines[min(size + 1, len(lines) - 1)]
    if not (match := re.fullmatch(rf"{_ID},({_ID}),{_ID}", line)):
        raise source.error("expected the totals: voters,sum of counts,orders", number)
    return names, int(match[1])
