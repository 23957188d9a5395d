"""``reproduce`` and ``init``."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from rankknn_lite.datasets import HOME


def add_to(commands: Any) -> None:
    """Add the two commands to a parser's subcommands."""
    parser = commands.add_parser(
        "reproduce",
        help="run the notebooks and write the figures",
        description="Run the notebooks, and write their figures and executed copies under output/. "
        "In a checkout, a successful full run with default parameters also updates figures/.",
    )
    parser.set_defaults(run=_reproduce)
    add = parser.add_argument
    add(
        "notebooks", nargs="*", metavar="NOTEBOOK", help="a number or part of a name (default: all)"
    )
    add("--profile", choices=["full", "quick"], default="full", help="quick runs small simulations")
    text = "set a parameter in each notebook that has it; write a list as 1,2,3"
    add("-p", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"), help=text)
    add("--out", type=Path, metavar="DIR", help="write figures/ and notebooks/ here, and only here")
    add(
        "--check", action="store_true", help="compare with the committed figures; fail if any moved"
    )

    text = "copy the notebooks to a folder of your own"
    parser = commands.add_parser("init", help=text, description=f"{text.capitalize()}.")
    parser.set_defaults(run=_init)
    parser.add_argument("folder", type=Path, metavar="DIR", help="files already there are kept")
    parser.add_argument("--no-solutions", action="store_true", help="leave the exercises unsolved")


def _reproduce(arguments: Namespace) -> int:
    from rankknn_lite.runner import reproduce  # papermill is slow to import

    problems = reproduce(
        arguments.notebooks, arguments.profile, dict(arguments.p), arguments.out, arguments.check
    )
    if arguments.check:
        summary = f"check failed: {len(problems)} difference(s)" if problems else "check passed"
        print(*problems, summary, sep="\n", file=sys.stderr)
    return int(bool(problems))


def _init(arguments: Namespace) -> None:
    from rankknn_lite.runner.catalog import copy_notebooks

    written = copy_notebooks(HOME / "notebooks", arguments.folder, not arguments.no_solutions)
    for path, new in written.items():
        print(f"wrote {path}" if new else f"kept your {path}", file=sys.stderr)
    print(f"open them with: jupyter lab {arguments.folder}", file=sys.stderr)
