"""Finding the code that one cell needs, so that its sliders run without the heavy experiments.

This relies on a convention of the notebooks: a name is bound and changed in one cell only.
"""

import ast
import symtable
from collections.abc import Iterator
from itertools import groupby
from typing import Any

_DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


def programs(notebook: Any, name: str) -> dict[str, str]:
    """Return the code behind each sliders cell, by the lesson's name and the cell's place."""
    found = {}
    sources = []
    for place, cell in enumerate(notebook.cells):
        if cell.cell_type != "code":
            continue
        sources.append(cell.source)
        if "sliders" in cell.metadata.get("tags", []):
            found[f"{name}-{place}"] = needed_code(sources)
    return found


def needed_code(cells: list[str]) -> str:
    """Return the last of the code cells, after those parts of the others that it depends on."""
    parts = [part for cell in cells[:-1] for part in _parts(cell)] + [cells[-1]]
    binder = {name: place for place, part in enumerate(parts) for name in _bound(part)}
    needed = set()
    waiting = [len(parts) - 1]
    while waiting:
        place = waiting.pop()
        needed.add(place)
        names = set(_read(_scope(parts[place]))) - _bound(parts[place])
        waiting += {binder[name] for name in names if name in binder} - needed
    return "\n".join(parts[place] for place in sorted(needed))


def _parts(cell: str) -> Iterator[str]:
    """Split a cell at its definitions. Other statements stay together, as they may be one step."""
    statements = ast.parse(cell).body
    for are_definitions, run in groupby(statements, key=_is_definition):
        sources = [ast.unparse(statement) for statement in run]
        if are_definitions:
            yield from sources
        else:
            yield "\n".join(sources)


def _is_definition(statement: ast.stmt) -> bool:
    return isinstance(statement, _DEFINITIONS)


def _scope(code: str) -> symtable.SymbolTable:
    return symtable.symtable(code, filename="cell", compile_type="exec")


def _bound(code: str) -> set[str]:
    symbols = _scope(code).get_symbols()
    return {symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()}


def _read(scope: symtable.SymbolTable) -> Iterator[str]:
    """Name the globals that a scope reads, or a scope inside it."""
    for symbol in scope.get_symbols():
        if symbol.is_global() and symbol.is_referenced():
            yield symbol.get_name()
    for inner in scope.get_children():
        yield from _read(inner)
