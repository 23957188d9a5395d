"""Reading rankings from files and data frames."""

import os
import re
from collections.abc import Callable
from dataclasses import fields
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from rankknn_lite._checks import one_of
from rankknn_lite._progress import progress
from rankknn_lite.rankings import Rankings
from rankknn_lite.readers import grids, preflib, ratings
from rankknn_lite.readers.observations import Observations
from rankknn_lite.readers.options import MAX_BYTES, InputError, Options, refuse_above
from rankknn_lite.readers.tables import read_column, read_table
from rankknn_lite.readers.text import load, text_opener


def read(source: str | os.PathLike | pd.DataFrame, **options: Any) -> Rankings:
    """Read a long or wide table, orders, PrefLib, MovieLens or the Netflix Prize.

    Agents and items come back sorted by label. Labels from a file are always text.

    Parameters
    ----------
    source : path or pandas.DataFrame
        CSV, TSV, xlsx, Parquet or a PrefLib, MovieLens or Netflix file, plain or compressed; or a
        folder of Netflix files.
    **options
        The keywords below. Error messages spell them as the command line does: ``--agent-column``
        is `agent_column`.

    Other Parameters
    ----------------
    better : {"higher", "lower"}
        Needed for wide tables, and for values not called rating, score, rank or position.
    layout : {"long", "wide", "orders"}
        Overrides what the header suggests.
    agent_column, item_column, value_column : str
        Columns with unusual names. ``agent_column="none"`` numbers the rows.
    ignore : str or list
        Columns to leave out.
    missing : str, number or list
        Values that mean no answer, such as 99.
    duplicates : {"error", "last"}
        What to do with two values for one agent and item.
    unranked : {"unobserved", "last"}
        "last" ties the items that an agent left out at the bottom, as on a top-k ballot.
    decimal : {".", ","}
        The decimal mark, where the numbers do not show it.
    encoding, sheet : str
        The text's encoding; the workbook's sheet.

    Raises
    ------
    InputError
        With the file, the line and the mend.
    """
    return read_described(source, **options)[0]


def read_described(
    source: str | os.PathLike | pd.DataFrame, **options: Any
) -> tuple[Rankings, str]:
    """Do as `read`, and also say in one line what was read."""
    for name in options:
        one_of("an option", name, [field.name for field in fields(Options)])
    if isinstance(source, pd.DataFrame):
        found = Observations("DataFrame", Options(**options))
        read_table(grids.frame_grid(source), found)
    elif isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        found = Observations(str(path), Options(**options))
        try:
            (_read_folder if path.is_dir() else _read_file)(path, found)
        except UnicodeError as error:
            raise InputError(f"{path}: {error}; name its --encoding") from None
    else:
        raise TypeError(f"source must be a path or a DataFrame, got {type(source).__name__}")
    rankings = found.rankings()
    n, m = rankings.shape
    direction = "first" if found.layout in ("orders", "PrefLib") else found.better
    layout = found.layout + (" table" if found.layout in ("long", "wide") else "")
    counts = f"{n:,} agents, {m:,} items, {rankings.size:,} observations"
    return rankings, f"{found.name}: {layout}, {counts}, {direction} is better"


def read_positions(path: str | os.PathLike, **options: Any) -> pd.Series:
    """Read known positions on a line from a table of two columns: agent and position.

    Takes the options `missing`, `ignore`, `agent_column`, `decimal`, `encoding` and `sheet`.
    """
    found = Observations(str(path), Options(**options))
    _read_file(Path(path).expanduser(), found, read_column)
    known = found.rankings(shortest=1)
    return pd.Series(known.ratings, known.agents[known.rows], name=known.items[0])


def _read_file(path: Path, found: Observations, collect: Callable = read_table) -> None:
    data, suffix = load(path)
    if suffix in (".xlsx", ".xlsm"):
        return collect(
            grids.Grid(grids.workbook_rows(data, found.name, found.options.sheet)), found
        )
    if suffix in (".parquet", ".pq"):
        return collect(grids.parquet_grid(data, found.name), found)
    if suffix in (".xls", ".ods", ".sav", ".dta", ".json"):
        raise InputError(f"{path}: {suffix} files are not read; save it as CSV, xlsx or Parquet")
    reopen = text_opener(data, found.name, found.options.encoding)
    head = "".join(islice(reopen(), grids.PREVIEW))
    first = head.strip().partition("\n")[0].strip()
    if suffix in preflib.SUFFIXES or re.search("^# NUMBER ALTERNATIVES:", head, re.M):
        return preflib.read_preflib(reopen(), found)
    if ratings.NETFLIX.fullmatch(first):
        return ratings.read_netflix(reopen(), found.name, found)
    if match := ratings.MOVIELENS.fullmatch(first):
        return ratings.read_movielens(reopen(), match[1], found)
    return collect(grids.text_grid(reopen, found.name), found)


def _read_folder(folder: Path, found: Observations) -> None:
    files = sorted(folder.glob("combined_data_*.txt*")) or sorted(folder.glob("mv_*.txt*"))
    if not files:
        problem = "holds no Netflix files (mv_*.txt or combined_data_*.txt)"
        raise InputError(f"{folder}: {problem}; name the file to read")
    refuse_above(found.name, sum(file.stat().st_size for file in files), MAX_BYTES, "bytes")
    for file in progress(files, "reading"):
        text = text_opener(load(file)[0], str(file), found.options.encoding)()
        ratings.read_netflix(text, str(file), found)
