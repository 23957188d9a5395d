"""Reading rankings from files and data frames.

Every table takes one path: `files` and `sheets` make cells, `header` names the columns, `roles`
tells what each is for, `layouts`, `orders` and `values` read them, and `observations` ends it.
"""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from rankknn_lite._support.checks import one_of
from rankknn_lite.rankings import Rankings
from rankknn_lite.readers.files import open_path
from rankknn_lite.readers.header import read_header
from rankknn_lite.readers.layouts import read_column, read_table
from rankknn_lite.readers.observations import build, describe
from rankknn_lite.readers.options import Source
from rankknn_lite.readers.preflib import read_preflib
from rankknn_lite.readers.sheets import from_frame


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
    no_header: bool = False,
    ignore: str | list[str] | None = None,
    missing: str | float | list | None = None,
    duplicates: str = "error",
    unranked: str = "unobserved",
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Rankings:
    """Read a table, a survey's export, PrefLib, MovieLens or the Netflix Prize.

    Parameters
    ----------
    source : path or pandas.DataFrame
        A CSV, TSV, xlsx, Parquet or PrefLib file, plain or compressed, or the file, folder or zip
        of MovieLens or Netflix.
    better : {"higher", "lower"}, optional
        Needed for a wide table, and for values not called rating, score, rank or position.
    layout : {"long", "wide", "orders"}, optional
        Overrides what the header suggests.
    items : str or list, optional
        The question or the columns to read. ``*`` stands for any text, as in ``"Q1_*"``.
    scale : str or list, optional
        Answers in words, from worst to best: ``"Disagree,Neutral,Agree"``.
    agent_column : str, optional
        The column of agents. ``"none"`` numbers the rows.
    item_column : str, optional
        The column of items in a long table.
    value_column : str, optional
        The column of ratings or ranks in a long table, or of whole orders.
    count_column : str, optional
        The column that says how many agents each row stands for.
    no_header : bool
        The first line is data, and the columns are called 1, 2, ...
    ignore : str or list, optional
        Columns to leave out.
    missing : str, number or list, optional
        Values that mean no answer, such as 99. ``""`` says that all other values are real.
    duplicates : {"error", "last", "best"}
        Which to keep of two values for one agent and item.
    unranked : {"unobserved", "last"}
        "last" ties the items that an agent left out at the bottom, as on a top-k ballot.
    decimal : {".", ","}, optional
        The decimal mark, where the numbers do not show it.
    encoding : str, optional
        For text that is not Unicode or Western European Windows.
    sheet : str, optional
        The sheet of a workbook that has several tables.

    Returns
    -------
    Rankings
        Agents and items are sorted by label. Labels from a file are always text.

    Raises
    ------
    InputError
        With the file, the line and the mend.
    """
    return read_described(**locals())[0]


def read_described(
    source: str | os.PathLike | pd.DataFrame, **options: Any
) -> tuple[Rankings, str]:
    """Do as `read`, and also say in one line of plain words what was read."""
    content, origin = _open(source, options)
    if isinstance(content, str):
        table, found = read_preflib(content, origin)
    else:
        table = read_header(content, origin)
        del content  # so that each column can let go of its cells
        found = read_table(table)
    rankings = build(table, found)
    return rankings, describe(table, found, rankings)


def read_positions(path: str | os.PathLike, **options: Any) -> pd.Series:
    """Read known positions on a line from a table of two columns: agent and position.

    Takes the options `missing`, `ignore`, `agent_column`, `no_header`, `decimal`, `encoding` and
    `sheet` of `read`, and returns the positions by agent.
    """
    content, origin = _open(path, options)
    if isinstance(content, str):
        raise origin.error("expected two columns, agent and position")
    table = read_header(content, origin)
    known = build(table, read_column(table), shortest=1)
    return pd.Series(known.ratings, known.agents[known.rows], name=known.items[0])


def _open(source: Any, options: dict[str, Any]) -> tuple[pd.DataFrame | str, Source]:
    defaults = read.__kwdefaults__ or {}
    for name in options:
        one_of("an option", name, defaults)
    if isinstance(source, pd.DataFrame):
        return from_frame(source), Source("DataFrame", True, defaults | options)
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"source must be a path or a DataFrame, got {type(source).__name__}")
    origin = Source(os.path.expanduser(source), False, defaults | options)
    return open_path(Path(origin.name), origin), origin
