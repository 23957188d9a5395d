"""The notebooks, their parameters, and copies for students."""

import ast
import contextlib
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import nbformat

from rankknn_lite._checks import suggest


def load(path: Path) -> Any:
    """Read a notebook."""
    return nbformat.read(path, as_version=4)


def select(folder: Path, names: Sequence[str]) -> list[Path]:
    """Find notebooks by number, file name or a part of it; no `names` means all."""
    known, chosen = sorted(folder.glob("[0-9]*.ipynb")), set()
    for name in names:
        wanted = Path(name).name.removesuffix(".ipynb")
        start = f"{wanted:0>2}-" if wanted.isdigit() else None
        found = [p for p in known if (p.stem.startswith(start) if start else wanted in p.stem)]
        if len(found) != 1:
            problem = "several notebooks match" if found else "no notebook matches"
            raise ValueError(
                f"{problem} {name!r}. {suggest(wanted, [p.stem for p in found or known])}"
            )
        chosen.update(found)
    return sorted(chosen) if names else known


def defaults(notebook: Any) -> dict[str, Any]:
    """Return the literal assignments in a notebook's parameters cell."""
    cell = next(c for c in notebook.cells if "parameters" in c.metadata.get("tags", []))
    statements: list[Any] = ast.parse(cell.source).body
    return {line.targets[0].id: ast.literal_eval(line.value) for line in statements}


def resolve_parameters(
    paths: list[Path], profile: str, overrides: Mapping[str, str]
) -> dict[Path, dict[str, Any]]:
    """Return each notebook's parameters. An override goes to every notebook that declares it."""
    resolved = {}
    for path in paths:
        notebook = load(path)
        values = defaults(notebook)
        del values["figure_dir"]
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
    if isinstance(default, list):
        parts = text.strip().removeprefix("[").removesuffix("]").split(",")
        return [_parse(f"each of {name}", part.strip(" '\""), default[0]) for part in parts]
    if isinstance(default, str):
        return text
    with contextlib.suppress(ValueError, KeyError):
        if isinstance(default, bool):
            return {"true": True, "false": False}[text.lower()]
        if math.isfinite(value := type(default)(text)):
            return value
    kind = {bool: "true or false", int: "an integer", float: "a finite number"}[type(default)]
    raise ValueError(f"parameter {name} must be {kind}, got {text!r}")


def copy_notebooks(source: Path, folder: Path, solutions: bool) -> dict[Path, bool]:
    """Copy the notebooks, never over an existing file. Return whether each was written."""
    folder.mkdir(parents=True, exist_ok=True)
    written = {}
    for path in select(source, ()):
        notebook, target = load(path), folder / path.name
        for cell in notebook.cells:
            if not solutions and "solution" in cell.metadata.get("tags", []):
                cell.source, cell.metadata = "# Your answer", {}
        try:
            with target.open("x", encoding="utf-8") as stream:
                nbformat.write(notebook, stream)
            written[target] = True
        except FileExistsError:
            written[target] = False
    return written
