"""``reproduce`` and ``init``."""

import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from rankknn_lite._support.home import HOME


def add_to(commands: Any) -> None:
    """Add the two commands to a parser's subcommands."""
    parser = commands.add_parser(
        "reproduce",
        help="run the notebooks and write the figures",
        description="Run the notebooks where you stand, or else the bundled ones, and write their "
        "figures and executed copies under output/. In a checkout, a successful full run with "
        "default parameters also updates figures/ and the notebooks' outputs.",
    )
    parser.set_defaults(run=_reproduce)
    add = parser.add_argument
    text = "a number, part of a name, or the path of a notebook or a folder (default: all)"
    add("notebooks", nargs="*", metavar="NOTEBOOK", help=text)
    add("--profile", choices=["full", "quick"], default="full", help="quick runs small simulations")
    text = "set a parameter in each notebook that has it; write a list as 1,2,3 and a dict as JSON"
    add("-p", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"), help=text)
    add("--out", type=Path, metavar="DIR", help="write figures/ and notebooks/ here, and only here")
    add("--check", action="store_true", help="fail if the committed figures or outputs differ")

    text = "copy the notebooks to a folder of your own"
    parser = commands.add_parser("init", help=text, description=f"{text.capitalize()}.")
    parser.set_defaults(run=_init)
    parser.add_argument("folder", type=Path, metavar="DIR", help="files already there are kept")
    parser.add_argument("--no-solutions", action="store_true", help="leave the exercises unsolved")


def _reproduce(arguments: Namespace) -> int:
    from rankknn_lite.runner import reproduce  # papermill is slow to import

    out, overrides = arguments.out and arguments.out.expanduser(), dict(arguments.p)
    problems = reproduce(arguments.notebooks, arguments.profile, overrides, out, arguments.check)
    if arguments.check:
        summary = f"check failed: {len(problems)} difference(s)" if problems else "check passed"
        print(*problems, summary, sep="\n", file=sys.stderr)
    return int(bool(problems))


def _init(arguments: Namespace) -> None:
    folder = arguments.folder.expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    for source in sorted(HOME.glob("notebooks/[0-9]*.ipynb")):
        text, target = _clean_copy(source, not arguments.no_solutions), folder / source.name
        try:
            with target.open("x", encoding="utf-8") as stream:
                stream.write(text)
            print(f"wrote {target}", file=sys.stderr)
        except FileExistsError:
            print(f"kept your {target}", file=sys.stderr)
    print(f"open them with: jupyter lab {folder}", file=sys.stderr)


def _clean_copy(path: Path, solutions: bool) -> str:
    """Return a notebook without outputs. Plain JSON, because nbformat is slow to import."""
    notebook = json.loads(path.read_text("utf-8"))
    notebook["metadata"].pop("outputs_of", None)
    notebook["metadata"].pop("widgets", None)
    for cell in notebook["cells"]:
        is_code = cell["cell_type"] == "code"
        if is_code:
            cell.update(outputs=[], execution_count=None)
        if not solutions and "solution" in cell["metadata"].get("tags", []):
            cell.update(source=["# Your answer" if is_code else "*Your answer.*"], metadata={})
            cell.pop("attachments", None)
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"
