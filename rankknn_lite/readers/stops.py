"""The one stop: follow every choice to a reading that works, and word a command for each."""

import re
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from itertools import groupby, islice
from typing import Any

from rankknn_lite.readers import vocabulary
from rankknn_lite.readers.cells import ADDRESS, any_number, is_number
from rankknn_lite.readers.naming import starts
from rankknn_lite.readers.options import Choice, Doubt, InputError, Offer, Options
from rankknn_lite.readers.table import Column, Table

_ROOM = 36  # for commands, unless there are so many questions that each gets only two
_MOST_CHOICES = 40  # of one doubt
_LISTED_COLUMNS = 30  # beyond so many, neighbours that are alike share a line
_LARGE = 100_000  # a larger number may be somebody's telephone, and is not shown
_OTHERWISE = (
    "For another reading, name the columns of answers in `items` (3..9 is a range), or those of a\n"
    "long table in `agent_column`, `item_column` and `value_column`. If the people are across the\n"
    "top, add `transpose=True`. If the headings are on another line, give it in `header_row`."
)
_DRAFT = "# First put the words of `scale` in order, from worst to best: "
_OPTION = re.compile(rf"`({'|'.join(field.name for field in fields(Options))})(?:=(\w+))?`")


@dataclass(frozen=True)
class Speech:
    """How the user calls the reader: by a command, or by a function of something."""

    command: Sequence[str] = ()  # its words, without the flags that say how to read
    call: str = ""  # such as "rk.read('class.csv'"

    def say(self, text: str) -> str:
        """Write the options in a text as flags or as keywords."""

        def option(match: re.Match) -> str:
            keyword, value = match.groups()
            if self.command:
                return " ".join(_flag(keyword, True if value in (None, "True") else value))
            is_text = value and not (value.isdecimal() or value == "True")
            return f"`{keyword}={value!r}`" if is_text else match[0]

        return _OPTION.sub(option, ADDRESS.sub("(an e-mail address)", text))

    def complete(self, keywords: dict[str, Any]) -> str:
        """Write the whole command or call."""
        if not self.command:
            return self.call + "".join(f", {k}={value!r}" for k, value in keywords.items()) + ")"
        flags = [word for keyword, value in keywords.items() for word in _flag(keyword, value)]
        end = self.command.index("--") if "--" in self.command else len(self.command)
        words = [*self.command[:end], *flags, *self.command[end:]]
        return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def _flag(keyword: str, value: Any) -> list[str]:
    flag = "--" + keyword.replace("_", "-")
    if value is True:
        return [flag]
    words = []
    for text in map(str, value if isinstance(value, list) else [value]):
        is_joined = not text or text.startswith("-")  # PowerShell would drop ''
        words += [f"{flag}={text}"] if is_joined else [flag, text]
    return words


def _follow(
    doubt: Doubt, options: Options, attempt: Callable, tried: set[Options], room: int
) -> Iterator[tuple[Options, list[Choice], list[str]]]:
    """Yield about `room` readings that work, each with its choices and the problems they settle."""
    share = max(room // max(len(doubt.choices), 1), 2)
    for choice in doubt.choices[:_MOST_CHOICES]:
        chosen = replace(options, **choice.changes)
        if chosen in tried:
            continue
        tried.add(chosen)
        try:
            attempt(chosen)
        except Doubt as further:
            rest = _follow(further.with_traceback(None), chosen, attempt, tried, share)
            for last, choices, problems in islice(rest, share):
                yield last, [choice, *choices], [str(doubt), *problems]
        else:
            yield chosen, [choice], [str(doubt)]


def stop(
    name: str,
    doubt: Doubt,
    options: Options,
    attempt: Callable,
    tables: Iterable[Table],
    speech: Speech,
) -> InputError:
    """Make the error that says everything: the problems, the columns and the commands."""
    paths = list(_follow(doubt, options, attempt, {options}, _ROOM))
    problems = paths[0][2] if paths else [str(doubt)]
    problem = f"{name}: " + speech.say("\nAlso, ".join(dict.fromkeys(problems)))
    table = next(iter(tables), None)
    if table:
        problem += "\n\n" + "\n".join(_columns(table))

    offers = []
    parts = [problem, "Run the one that says what the file means:"] if paths else [problem]
    for last, choices, _ in paths:
        meaning = speech.say("; ".join(choice.meaning for choice in choices))
        command = speech.complete(last.given())
        is_draft = any(choice.is_draft for choice in choices)
        offers.append(Offer(meaning, last.given(), command, is_draft))
        parts.append(f"# {meaning}\n{speech.say(_DRAFT) if is_draft else ''}{command}")
    if table:
        parts.append(speech.say(_OTHERWISE))
    return InputError("\n\n".join(parts), problem, offers)


def _columns(table: Table) -> Iterator[str]:
    """List each column's number, content and heading. No cell of text is quoted."""
    columns = table.columns
    if len(columns[0].codes) > _LARGE:
        yield f"Its columns, in the first {_LARGE:,} rows:"
        columns = [replace(c, cells=c.cells[c.rows], rows=slice(_LARGE)) for c in columns]
    else:
        yield "Its columns:"
    columns = [c for c in columns if c.names or (c.kind != "empty" and c.number > 0)]

    def likeness(column: Column) -> Any:
        if len(columns) <= _LISTED_COLUMNS or column.called(vocabulary.PERSON):
            return column
        return column.kind, starts(column.heading)[-1:]

    for _, alike in islice(groupby(columns, key=likeness), 3 * _LISTED_COLUMNS):
        group = list(alike)
        cells = {cell for column in group for cell in column.distinct} - {""}
        numbers = [any_number(cell) for cell in cells if is_number(cell)] or [_LARGE]
        content = f"text, {len(cells):,} different" if group[0].kind == "text" else group[0].kind
        if group[0].numeric and max(map(abs, numbers)) < _LARGE:
            content += f", {min(numbers):g} to {max(numbers):g}"
        ends = group if len(group) == 1 else [group[0], group[-1]]
        places = "..".join(str(column.number) for column in ends)
        headings = " to ".join(str(column) for column in ends if column.is_quotable)
        yield f"{places:>8}  {content:<24}  {headings}".rstrip()
