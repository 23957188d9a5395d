"""Finding the notebooks that a user means, and their parameters."""

import ast
import contextlib
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import nbformat

from rankknn_lite._support.checks import suggest


def load(path: Path) -> Any:
    """Read a notebook."""
    try:
        return nbformat.read(path, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError):
        raise ValueError(f"{path} is not a notebook that Jupyter can open") from None


def code(notebook: Any) -> str:
    """Return all the code of a notebook."""
    return "\n\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")


def tagged(cell: Any, tag: str) -> bool:
    """Tell whether a cell has a tag."""
    return tag in cell.metadata.get("tags", [])


def is_checkout(folder: Path) -> bool:
    """Tell a clone of this project from any other folder."""
    return all((folder / part).exists() for part in ("pyproject.toml", "rankknn_lite", "notebooks"))


def select(folder: Path, names: Sequence[str]) -> list[Path]:
    """Find notebooks by path, number or part of a name; no `names` means all.

    The working directory and its notebooks/ are searched before `folder`.
    """
    here = [Path.cwd(), Path.cwd() / "notebooks"]
    shelves = [] if folder in here else [*filter(None, map(_notebooks_in, here))]
    shelves.append(sorted(folder.glob("[0-9]*.ipynb")))
    if not names:
        return shelves[0]
    return sorted({path for name in names for path in _find(name, shelves)}, key=lambda p: p.name)


def _notebooks_in(folder: Path) -> list[Path]:
    """List the numbered notebooks made for this runner, leaving out executed copies."""
    found = []
    for path in sorted(folder.resolve().glob("[0-9]*.ipynb")):
        text = path.read_bytes()
        if b"rankknn_lite" in text and b"figure_dir" in text:
            found.append(path)
    return [path for path in found if not {"papermill", "checksum"} & load(path).metadata.keys()]


def _find(name: str, shelves: list[list[Path]]) -> list[Path]:
    path = Path(name).expanduser()
    if path.is_file() and path.suffix == ".ipynb":
        return [path.resolve()]
    if inside := _notebooks_in(path):
        return inside
    if path.name != name:
        raise ValueError(f"there is no notebook at {path}")
    wanted = name.removesuffix(".ipynb")
    start = f"{wanted:0>2}-" if wanted.isdigit() else None
    for shelf in shelves:
        found = [p for p in shelf if (p.stem.startswith(start) if start else wanted in p.stem)]
        if len(found) > 1:
            raise ValueError(f"several notebooks match {name!r}: {', '.join(map(str, found))}")
        if found:
            return found
    known = [path.stem for shelf in shelves for path in shelf]
    raise ValueError(f"no notebook matches {name!r}. {suggest(wanted, known)}")


def announced(notebooks: Iterable[Path]) -> dict[str, set[str]]:
    """Read from their code which name each notebook gives to `Report`, and its figures' names."""
    figures: dict[str, set[str]] = {}
    stems = set()
    for path in notebooks:
        text = code(load(path))
        given = re.search(r"""\bReport\(\s*["'](.+?)["']""", text)
        name = given[1] if given else path.stem
        if name in figures or path.stem in stems:
            raise ValueError(
                f"{path} has the file name of another notebook, or gives Report the same name; "
                "change it, or run the two one at a time"
            )
        stems.add(path.stem)
        shown = re.findall(r"""report\.figure\(\s*["'](.+?)["']""", text)
        figures[name] = {f"{name.partition('-')[0]}-{figure}" for figure in shown}
    return figures


def defaults(notebook: Any) -> dict[str, Any]:
    """Return the literal assignments in a notebook's parameters cell."""
    source = next((cell.source for cell in notebook.cells if tagged(cell, "parameters")), "")
    statements: list[Any] = ast.parse(source).body
    return {line.targets[0].id: ast.literal_eval(line.value) for line in statements}


def resolve_parameters(
    paths: list[Path], profile: str, overrides: Mapping[str, str]
) -> dict[Path, dict[str, Any]]:
    """Return each notebook's parameters. An override goes to every notebook that declares it."""
    resolved = {}
    for path in paths:
        notebook = load(path)
        try:
            values = defaults(notebook)
            del values["figure_dir"]
        except (SyntaxError, ValueError, AttributeError, KeyError):
            raise ValueError(
                f"{path} needs a cell tagged 'parameters' that holds only plain values, "
                'such as n = 100, with figure_dir = "" among them'
            ) from None
        given = {n: _parse(n, text, values[n]) for n, text in overrides.items() if n in values}
        quick = notebook.metadata.get("quick_profile", {}) if profile == "quick" else {}
        resolved[path] = values | quick | given
    known = sorted({name for values in resolved.values() for name in values})
    for name in overrides:
        if name not in known:
            mend = "Use --out." if name == "figure_dir" else suggest(name, known)
            raise ValueError(f"unknown parameter {name!r}. {mend}")
    return resolved


def _parse(name: str, text: str, default: Any) -> Any:
    """Convert command-line text to the type of a parameter's default."""
    if isinstance(default, list | tuple):
        parts = text.strip().removeprefix("[").removesuffix("]").split(",")
        example = default[0] if default else None
        return [_parse(f"each of {name}", part.strip(" '\""), example) for part in parts]
    with contextlib.suppress(ValueError, KeyError):
        if isinstance(default, bool):
            return {"true": True, "false": False}[text.lower()]
        if isinstance(default, int | float) and math.isfinite(number := type(default)(text)):
            return number
        if isinstance(default, dict) and isinstance(mapping := json.loads(text), dict):
            return mapping
        if default is None:
            return json.loads(text)
    kinds = {bool: "true or false", int: "an integer", float: "a finite number"}
    kinds[dict] = """JSON, such as '{"name": "value"}'"""
    if type(default) in kinds:
        raise ValueError(f"parameter {name} must be {kinds[type(default)]}, got {text!r}")
    return text
