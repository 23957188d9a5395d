"""PrefLib's soc, soi, toc, toi and cat files, in the present layout and the one before 2022."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import count

from rankknn_lite.readers.observations import Observations, clean_label
from rankknn_lite.readers.options import MAX_OBSERVATIONS, MAX_VOTERS, InputError, at, refuse_above
from rankknn_lite.readers.tables import refuse_repeats

SUFFIXES = (".soc", ".soi", ".toc", ".toi", ".cat")
_ID = r"\s*\d{1,12}\s*"
_GROUP = rf"(?:{_ID}|\s*\{{(?:{_ID}(?:,{_ID})*|\s*)\}}\s*)"
_BALLOT = re.compile(rf"({_ID})[:,]({_GROUP}(?:,{_GROUP})*,?|\s*)", re.ASCII)


def read_preflib(text: Iterable[str], found: Observations) -> None:
    """Expand each line's count into agents, labelled from 1."""
    lines = [(number, line.strip()) for number, line in enumerate(text, 1) if line.strip()]
    old = bool(lines) and re.fullmatch(_ID, lines[0][1], re.ASCII)
    names, voters, body = (_old_header if old else _header)(lines, found.name)
    uses = Counter(names.values())
    names = {k: name if name and uses[name] == 1 else f"{name} ({k})" for k, name in names.items()}

    ballots, total, size = [], 0, 0
    for number, line in body:
        place = at(found.name, number)
        if not (match := _BALLOT.fullmatch(line)):
            raise InputError(f"{place}: cannot read {line[:60]!r}; write it as 3: 1,{{4,3}},2")
        groups = re.findall(r"\{[^}]*\}|\d+", match[2])
        ids = [(int(k), rank) for rank, g in enumerate(groups) for k in re.findall(r"\d+", g)]
        if unknown := [k for k, _ in ids if k not in names]:
            raise InputError(f"{place}: the header has no alternative {unknown[0]}; correct either")
        refuse_repeats(place, str(total + 1), [names[k] for k, _ in ids])
        ballots.append((number, int(match[1]), [(names[k], rank) for k, rank in ids]))
        total, size = total + int(match[1]), size + int(match[1]) * len(ids)
    refuse_above(found.name, total, MAX_VOTERS, "voters")
    refuse_above(found.name, size, MAX_OBSERVATIONS, "observations")
    if voters is not None and voters[1] != total:
        problem = f"the header counts {voters[1]:,} voters, but the lines add up to {total:,}"
        raise InputError(f"{at(found.name, voters[0])}: {problem}; is the file complete?")

    found.layout, agents = "PrefLib", count(1)
    found.declare(range(1, total + 1), names.values())
    found.extend(
        (number, agent, item, rank)
        for number, times, order in ballots
        for _, agent in zip(range(times), agents, strict=False)
        for item, rank in order
    )


def _header(lines: list[tuple[int, str]], name: str) -> tuple[dict[int, str], tuple | None, list]:
    names, voters, alternatives = {}, None, 0
    for number, line in lines:
        if match := re.match(rf"#\s*ALTERNATIVE NAME({_ID}):(.*)", line, re.I | re.ASCII):
            names[int(match[1])] = clean_label(match[2])
        elif match := re.fullmatch(rf"#\s*NUMBER VOTERS:({_ID})", line, re.I | re.ASCII):
            voters = number, int(match[1])
        elif match := re.fullmatch(rf"#\s*NUMBER ALTERNATIVES:({_ID})", line, re.I | re.ASCII):
            alternatives = int(match[1])
    refuse_above(name, alternatives, MAX_VOTERS, "alternatives")
    names = names or {k: str(k) for k in range(1, alternatives + 1)}
    return names, voters, [(number, line) for number, line in lines if not line.startswith("#")]


def _old_header(lines: list[tuple[int, str]], name: str) -> tuple[dict[int, str], tuple, list]:
    """Read the number of items, a line for each, and a line of three totals."""
    m, names = int(lines[0][1]), {}
    for number, line in lines[1 : m + 1]:
        if not (match := re.fullmatch(rf"({_ID}),(.*)", line, re.ASCII)):
            raise InputError(f"{at(name, number)}: cannot read {line[:60]!r}; write it as 1,name")
        names[int(match[1])] = clean_label(match[2])
    number, line = lines[min(m + 1, len(lines) - 1)]
    if not (match := re.fullmatch(rf"{_ID},({_ID}),{_ID}", line, re.ASCII)):
        raise InputError(f"{at(name, number)}: expected the totals: voters,sum of counts,orders")
    return names, (number, int(match[1])), lines[m + 2 :]
