"""Finding the code that one cell needs, so that its sliders run without the heavy experiments.

This relies on a convention of the notebooks: a name is bound and changed in one cell only.
"""

import ast
import symtable
from collections.abc import Iterator
from itertools import groupby

_DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


def needed_code(cells: list[str]) -> str:
    """Return the last of the code cells, after those parts of the others that it depends on."""
    parts = [part for cell in cells[:-1] for part in _parts(cell)] + [cells[-1]]
    binder = {name: place for place, part in enumerate(parts) for name in _bound(part)}
    needed, waiting = set(), [len(parts) - 1]
    while waiting:
        place = waiting.pop()
        needed.add(place)
        names = set(_read(symtable.symtable(parts[place], "cell", "exec"))) - _bound(parts[place])
        waiting += {binder[name] for name in names if name in binder} - needed
    return "\n".join(parts[place] for place in sorted(needed))


def _parts(cell: str) -> Iterator[str]:
    """Split a cell at its definitions. Other statements stay together, as they may be one step."""
    statements = ast.parse(cell).body
    for are_definitions, run in groupby(statements, lambda s: isinstance(s, _DEFINITIONS)):
        sources = [ast.unparse(statement) for statement in run]
        yield from sources if are_definitions else ["\n".join(sources)]


def _bound(code: str) -> set[str]:
    symbols = symtable.symtable(code, "cell", "exec").get_symbols()
    return {symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()}


def _read(scope: symtable.SymbolTable) -> Iterator[str]:
    """Name the globals that a scope reads, or a scope inside it."""
    yield from (s.get_name() for s in scope.get_symbols() if s.is_global() and s.is_referenced())
    for inner in scope.get_children():
        yield from _read(inner)
