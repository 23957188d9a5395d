"""Reading rankings from files and data frames.

`files` makes cells, and `header` names the columns. From the options and the header, `plan` makes
one description of the reading; `proposals` and `long` supply what the options leave open. `entries`
carries it out, `checks` looks at what was read, and `reading` says so.

A step that is unsure raises a `Doubt` with the options that would settle it. `stops` tries those,
and makes one error with a command for each reading that works.
"""

import os
import sys
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from rankknn_lite._support.checks import one_of
from rankknn_lite.rankings import Rankings
from rankknn_lite.readers.checks import checked, without_duplicates
from rankknn_lite.readers.entries import Entries, as_rankings, read_entries
from rankknn_lite.readers.files import open_path
from rankknn_lite.readers.header import read_header
from rankknn_lite.readers.options import Doubt, Options
from rankknn_lite.readers.plan import Plan, make_plan, positions_plan
from rankknn_lite.readers.preflib import read_preflib
from rankknn_lite.readers.reading import describe
from rankknn_lite.readers.sheets import from_frame
from rankknn_lite.readers.stops import Speech, stop
from rankknn_lite.readers.table import Table
from rankknn_lite.readers.transposing import turn


def read(
    source: str | os.PathLike | pd.DataFrame,
    *,
    better: str | None = None,
    layout: str | None = None,
    items: str | list[str] | None = None,
    scale: str | list[str] | None = None,
    agent_column: str | None = None,
    item_column: str | None = None,
    value_column: str | None = None,
    count_column: str | None = None,
    header_row: int | None = None,
    no_header: bool = False,
    transpose: bool = False,
    ignore: str | list[str] | None = None,
    missing: str | float | list | None = None,
    duplicates: str = "error",
    unranked: str | None = None,
    spellings: str | None = None,
    totals: str | None = None,
    write_ins: str = "hide",
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Rankings:
    """Read a table, a survey's export, PrefLib, MovieLens or the Netflix Prize.

    Parameters
    ----------
    source : path, or a pandas or polars DataFrame
        A CSV, TSV, xlsx, Parquet or PrefLib file, plain or compressed, or the file, folder or zip
        of MovieLens or Netflix.
    better : {"higher", "lower"}, optional
        Needed for a wide table, and for values not called rating, score, rank or position.
    layout : {"long", "wide", "orders"}, optional
        Overrides what the header suggests.
    items : str or list, optional
        The question or the columns to read: headings or numbers, a range such as ``"3..9"`` or
        ``"tea..cocoa"``, or a pattern such as ``"Q1_*"``.
    scale : str or list, optional
        Answers in words, from worst to best: ``"Disagree,Neutral,Agree"``.
    agent_column : str, optional
        The column that names the agents, whatever it holds. ``"none"`` numbers the rows.
    item_column, value_column : str, optional
        The items and the ratings or ranks of a long table. The values may also be whole orders.
    count_column : str, optional
        The column that says how many agents each row stands for.
    header_row : int, optional
        The line that holds the headings, counted from 1.
    no_header : bool
        The first line is data, and the columns are called 1, 2, ...
    transpose : bool
        The agents are across the top, and the first column names the items.
    ignore : str or list, optional
        Columns to leave out, named as in `items`.
    missing : str, number or list, optional
        Values that mean no answer, such as 99. ``"any-text"`` stands for all text among the
        values, and ``""`` says that values which look like such codes are real.
    duplicates : {"error", "last", "best"}
        Which to keep of two values for one agent and item.
    unranked : {"unobserved", "last"}, optional
        "last" ties the items that an agent left out at the bottom. That is the default for
        ballots with places such as "1st choice". Ranks in which nobody ranked every item need it.
    spellings : {"merge", "keep"}, optional
        Whether labels that differ only in case or stray punctuation are the same.
    totals : {"drop", "keep"}, optional
        Whether to leave out the rows that look like totals or notes.
    write_ins : {"hide", "show"}
        Whether to name the items that only one person typed.
    decimal : {".", ","}, optional
        The decimal mark, where the numbers do not show it.
    encoding : str, optional
        For text that is not Unicode or Western European Windows.
    sheet : str, optional
        The sheet of a workbook that has several tables.

    Returns
    -------
    Rankings
        Agents and items are sorted by label. Labels from a file are always text. Its ``reading``
        says how it was read.

    Raises
    ------
    InputError
        If the options and the header leave the reading open, or the input cannot be read. The
        message lists the columns, and gives a complete call for each plausible reading.
    """
    keywords = dict(locals())
    del keywords["source"]
    rankings = read_as_told(source, keywords, Speech(call=f"rk.read({_as_argument(source)}"))
    for note in rankings.reading.notes:
        warnings.warn(note, stacklevel=2)
    return rankings


def read_positions(path: str | os.PathLike, **options: Any) -> pd.Series:
    """Read known positions on a line from a table of two columns: agent and position.

    Takes the options `missing`, `ignore`, `agent_column`, `header_row`, `no_header`, `duplicates`,
    `decimal`, `encoding` and `sheet` of `read`, and returns the positions by agent.
    """
    allowed = "missing ignore agent_column header_row no_header duplicates decimal encoding sheet"
    for name in options:
        one_of("an option", name, allowed.split())
    speech = Speech(call=f"rk.read_positions({_as_argument(path)}")
    plan, found = _once(_positions, path, Options.of(options), speech)
    positions = pd.Series(found.values, found.agents[found.who], name=plan.answers[0].heading)
    return positions.iloc[found.who.argsort()]


def read_as_told(source: Any, keywords: dict[str, Any], speech: Speech) -> Rankings:
    """Do as `read`, with messages in the user's way of speaking, and without warnings."""
    options = Options.of(keywords)
    plan, found = _once(_rankings, source, options, speech)
    reading = describe(found, plan, options, speech)
    better, are_orders = plan.better, plan.layout == "orders"
    del plan  # which holds the text of a file that may be large
    return replace(as_rankings(found, better, reading.unranked, are_orders), reading=reading)


def _once(step: Callable, source: Any, options: Options, speech: Speech) -> tuple[Plan, Entries]:
    """Take a step on a source as the options say, or stop with all the readings that work."""
    if hasattr(source, "to_pandas"):  # polars, or Arrow
        source = source.to_pandas()
    if not isinstance(source, str | os.PathLike | pd.DataFrame):
        raise TypeError(f"source must be a path or a DataFrame, got {type(source).__name__}")
    is_frame = isinstance(source, pd.DataFrame)
    name = "DataFrame" if is_frame else os.path.expanduser(source)
    sheets: dict[Any, Any] = {}  # the input is split into cells once, however many are tried
    tables: dict[Any, Table] = {}

    def attempt(options: Options) -> tuple[Plan, Entries]:
        key: tuple = (options.sheet, options.encoding)
        if is_frame:
            options.refuse("encoding", "sheet", reading="a DataFrame")
        if key not in sheets:
            sheets[key] = from_frame(source) if is_frame else open_path(Path(name), options)
        if isinstance(content := sheets[key], str):
            return step(content, options)
        key += (options.header_row, options.no_header, options.missing, options.ignore)
        if key not in tables:
            tables[key] = read_header(content, options)
        return step(tables[key], options)

    try:
        return attempt(options)
    except MemoryError:  # which comes without a message
        raise MemoryError(f"{name}: does not fit in memory; read a part of it") from None
    except Doubt as raised:
        doubt = raised.with_traceback(None)
    raise stop(name, doubt, options, attempt, tables.values(), speech)


def _rankings(content: Table | str, options: Options) -> tuple[Plan, Entries]:
    if isinstance(content, str):
        plan, found = read_preflib(content, options)
    else:
        if options.transpose:
            content, options = turn(content, options)
        plan = make_plan(content, options)
        pa.default_memory_pool().release_unused()  # what it took to find the distinct cells
        found = read_entries(plan, options)
    return plan, checked(found, plan, options)


def _positions(content: Table | str, options: Options) -> tuple[Plan, Entries]:
    if isinstance(content, str):
        raise Doubt("expected two columns, agent and position")
    plan = positions_plan(content, options)
    return plan, without_duplicates(read_entries(plan, options), plan, options)


def _as_argument(source: Any) -> str:
    """Write a path as text, and a data frame as the variable in which the user holds it."""
    if isinstance(source, str | os.PathLike):
        return repr(os.fspath(source))
    variables = sys._getframe(2).f_locals
    names = [name for name, value in variables.items() if value is source and name[0] != "_"]
    return names[0] if names else "frame"
