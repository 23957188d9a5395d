"""``neighbors``, ``complete`` and ``evaluate``: from a user's file to CSV."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from rankknn_lite._checks import whole
from rankknn_lite.evaluation import METHODS, compare, held_out_scores, verdicts
from rankknn_lite.export import to_csv, write_atomically
from rankknn_lite.models import DEFAULT_METHOD, Model, fit
from rankknn_lite.rankings import Rankings, locate
from rankknn_lite.readers import read_described
from rankknn_lite.readers.options import CHOICES, Options

_EXACT_UP_TO = 9000  # agents; evaluate fits many times, and exact anchors would take minutes


def add_to(commands: Any) -> None:
    """Add the three commands to a parser's subcommands."""
    neighbors = _command(commands, "neighbors", _neighbors, "list who is most similar to whom")
    neighbors.epilog = (
        "Columns: agent, neighbor, distance (what the method sorts by), kendall (the share of "
        "pairs on which the two disagree) and overlap (the items that both ranked)."
    )
    neighbors.add_argument("-k", type=int, help="neighbours per agent (default: 10)")

    complete = _command(commands, "complete", _complete, "rank all items for each agent")
    complete.epilog = (
        "Columns: agent, item, rank, score, observed (the agent ranked it), votes (neighbours who "
        "ranked it) and personal (False if the agent has no neighbours to learn from)."
    )
    complete.add_argument("--top", type=int, metavar="N", help="keep each agent's best N items")
    complete.add_argument("-k", type=int, help="neighbours that vote (default: by validation)")

    for parser, more in ((neighbors, ()), (complete, ("popularity",))):
        text = "kt and anchor are the paper's methods (default: %(default)s)"
        parser.add_argument("--method", choices=METHODS + more, default=DEFAULT_METHOD, help=text)
        parser.add_argument("--agent", action="append", help="only this agent; may be repeated")

    evaluate = _command(commands, "evaluate", _evaluate, "compare methods on held-out preferences")
    evaluate.epilog = (
        "One row per metric and method: its mean, its gain over giving everyone the same order, "
        "paired 95% intervals and a verdict. A summary in words goes to stderr."
    )
    text = "only this method; may be repeated (default: all)"
    evaluate.add_argument("--method", choices=METHODS, action="append", help=text)
    evaluate.add_argument("--splits", type=int, default=3, help="random splits (default: 3)")


def _command(commands: Any, name: str, table: Callable, summary: str) -> ArgumentParser:
    description = f"{summary.capitalize()}. Writes CSV to stdout, and notes to stderr."
    parser = commands.add_parser(name, help=summary, description=description)
    parser.set_defaults(run=partial(_run, table))
    add = parser.add_argument
    add("file", metavar="FILE", help="a table (CSV, xlsx, Parquet), PrefLib, MovieLens or Netflix")
    add("--out", type=Path, help="write the CSV to this file")
    add("--anchors", type=int, metavar="N", help="for anchor: sample N anchors, such as 512")
    add("--no-shrink", action="store_true", help="trust a distance however thin the overlap")
    add("--seed", type=int, default=0, help="seed for splits and samples (default: 0)")

    add = parser.add_argument_group("reading FILE").add_argument
    for option, text in {
        "better": "which values are better; needed for wide tables",
        "layout": "overrides what the header suggests",
        "duplicates": "what to do with two values for one agent and item (default: error)",
        "unranked": "last: items left out tie at the bottom (default: unobserved)",
    }.items():
        add(f"--{option}", choices=CHOICES[option], help=text)
    add("--agent-column", metavar="NAME", help="the column of agents; none numbers the rows")
    add("--item-column", metavar="NAME", help="the column of items in a long table")
    add("--value-column", metavar="NAME", help="the column of ratings or ranks in a long table")
    add("--ignore", action="append", metavar="NAME", help="a column to leave out; may be repeated")
    add("--missing", action="append", metavar="VALUE", help="a value for no answer, such as 99")
    add("--decimal", choices=CHOICES["decimal"], metavar="MARK", help="the decimal mark, . or ,")
    add("--encoding", help="the text's encoding, if not Unicode or Western European")
    add("--sheet", help="the sheet of a workbook")
    return parser


def _run(table: Callable[[Rankings, Namespace], pd.DataFrame], arguments: Namespace) -> None:
    out = arguments.out
    if out and out.exists() and Path(arguments.file).exists() and out.samefile(arguments.file):
        raise ValueError("--out would overwrite the input; name another file")
    if out and ((out.exists() and not out.is_file()) or not out.parent.is_dir()):
        raise ValueError(f"--out must name a regular file in an existing folder, got {out}")
    given = {field.name: getattr(arguments, field.name) for field in fields(Options)}
    rankings, summary = read_described(arguments.file, **{k: v for k, v in given.items() if v})
    print(f"read {summary}", file=sys.stderr)
    data = to_csv(table(rankings, arguments)).encode()
    if out:
        write_atomically(out, data)
    else:
        sys.stdout.buffer.write(data)
        sys.stdout.flush()


def _fit(rankings: Rankings, arguments: Namespace) -> Model:
    locate(rankings.agents, arguments.agent or [], "agent")  # before the slow part
    options = {"k": arguments.k, "anchors": arguments.anchors, "shrink": not arguments.no_shrink}
    return fit(rankings, arguments.method, rng=arguments.seed, **options)


def _neighbors(rankings: Rankings, arguments: Namespace) -> pd.DataFrame:
    table = _fit(rankings, arguments).neighbors(agents=arguments.agent)
    lonely = pd.Index(arguments.agent or rankings.agents).difference(table["agent"], sort=False)
    if len(lonely):
        count = f"{len(lonely):,} agent(s), such as {lonely[0]!r},"
        print(f"note: {count} share too little with others to have neighbours", file=sys.stderr)
    return table


def _complete(rankings: Rankings, arguments: Namespace) -> pd.DataFrame:
    top = None if arguments.top is None else whole("--top", arguments.top, 1)
    return _fit(rankings, arguments).complete_all(arguments.agent, top=top)


def _evaluate(rankings: Rankings, arguments: Namespace) -> pd.DataFrame:
    options: dict[str, Any] = {"shrink": not arguments.no_shrink}
    if arguments.anchors is not None:
        options["anchors"] = arguments.anchors
    methods = arguments.method or METHODS
    if "anchor" in methods and arguments.anchors is None and len(rankings) > _EXACT_UP_TO:
        options["anchors"] = 512
        print(f"note: sampling 512 anchors; --anchors {len(rankings)} uses all", file=sys.stderr)
    scores = held_out_scores(
        rankings, methods, splits=arguments.splits, rng=arguments.seed, **options
    )
    print(verdicts(scores), file=sys.stderr)
    return compare(scores)
