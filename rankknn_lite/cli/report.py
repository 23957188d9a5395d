"""``report``: from a user's file to one page on who is like whom."""

import sys
import tempfile
from argparse import Namespace
from pathlib import Path
from typing import Any

from rankknn_lite._support.home import HOME
from rankknn_lite._support.writing import writable_file, write_atomically
from rankknn_lite.cli.reading import add_reading_flags, read_file, reading_options
from rankknn_lite.methods import COMPARED

_NOTEBOOK = HOME / "notebooks" / "09-your-own-data.ipynb"


def add_to(commands: Any) -> None:
    """Add the command to a parser's subcommands."""
    text = "write one web page on who is like whom"
    parser = commands.add_parser("report", help=text, description=f"{text.capitalize()}.")
    parser.set_defaults(run=_report)
    add = parser.add_argument
    add("file", metavar="FILE", help="a table (CSV, xlsx, Parquet), PrefLib, MovieLens or Netflix")
    add("--out", default="report.html", help="the page to write (default: %(default)s)")
    add("--agent", help="whose preferences to predict (default: someone with gaps)")
    add("--method", choices=COMPARED, help="for the lists and that prediction (default: latent)")
    add("--positions", metavar="FILE", help="two columns: agent, and a known position on a line")
    add("-k", type=int, help="neighbours per agent (default: suits the number of agents)")
    add("--seed", type=int, help="seed for splits and samples (default: 0)")
    add_reading_flags(parser)


def _report(arguments: Namespace) -> None:
    from rankknn_lite.rankings import locate
    from rankknn_lite.runner.catalog import load
    from rankknn_lite.runner.execution import execute
    from rankknn_lite.runner.page import page

    out = writable_file(arguments.out, *filter(None, [arguments.file, arguments.positions]))
    rankings, _ = read_file(arguments)  # refuses a bad file at once, in the words of the shell
    locate(rankings.agents, [arguments.agent] if arguments.agent else [], "agent")
    given = {key: getattr(arguments, key) for key in ("agent", "method", "positions", "k", "seed")}
    parameters = {key: value for key, value in given.items() if value is not None}
    parameters |= {"path": arguments.file, "read_options": reading_options(arguments)}
    with tempfile.TemporaryDirectory(prefix="rankknn-") as stage:
        execute(_NOTEBOOK, Path(stage), parameters, "writing the report")
        executed = load(Path(stage, _NOTEBOOK.name))
    title = f"Who is like whom in {Path(arguments.file).name}"
    write_atomically(out, page(executed, title).encode(errors="replace"))
    print(f"wrote {out}", file=sys.stderr)
