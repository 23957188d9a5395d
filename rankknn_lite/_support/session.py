"""Noticing that a notebook's cells were run out of order."""

import symtable
from collections.abc import Iterable, Iterator
from typing import Any

from IPython import get_ipython

# The cell that sets this name is the parameters cell, as it is for the runner.
_MARK_OF_PARAMETERS = "figure_dir"
_PLAIN = (bool, int, float, str, list, tuple, dict, type(None))


class Session:
    """Remembers a notebook's parameters as they were when its set-up cell ran.

    Outside IPython there are no cells, and nothing is ever out of date.

    Parameters
    ----------
    made_by_setup : type
        The set-up stores an object of this type. One that exists already marks an earlier run.
    """

    def __init__(self, made_by_setup: type) -> None:
        shell = get_ipython()
        self._variables: dict[str, Any] = shell.user_ns if shell else {}
        self._cells: list[str] = shell.history_manager.input_hist_parsed if shell else []
        self._setup = len(self._cells) - 1
        names = set()
        for cell in self._cells:
            if _MARK_OF_PARAMETERS in (bound := _bound([cell])):
                names |= bound
        self._parameters = {
            name: repr(value)
            for name, value in self._variables.items()
            if name in names and isinstance(value, _PLAIN)
        }
        self._leftovers = set(_defined_after(made_by_setup, self._variables)) - names
        self._changed: set[str] = set()

    def changed(self) -> list[str]:
        """Return the parameters seen with another value since the set-up, even if put back."""
        for name, written in self._parameters.items():
            if repr(self._variables.get(name)) != written:
                self._changed.add(name)
        return sorted(self._changed)

    def skipped(self) -> list[str]:
        """Return the variables in use whose cells have not run again since the set-up did."""
        cells = self._cells[self._setup :]
        return sorted((self._leftovers & _read(cells)) - _bound(cells))


def _defined_after(kind: type, variables: dict[str, Any]) -> Iterator[str]:
    """Yield the names first defined after an object of this kind; a dict keeps that order."""
    found = False
    for name, value in variables.items():
        if name.startswith("_"):  # IPython's own
            continue
        if found:
            yield name
        found = found or isinstance(value, kind)


def _scopes(cells: Iterable[str]) -> Iterator[symtable.SymbolTable]:
    for cell in cells:
        try:
            yield symtable.symtable(cell, "cell", "exec")
        except SyntaxError:  # such a cell did not run
            continue


def _bound(cells: Iterable[str]) -> set[str]:
    """Return the global names that these cells assign, define or import."""
    symbols = (symbol for scope in _scopes(cells) for symbol in scope.get_symbols())
    return {symbol.get_name() for symbol in symbols if symbol.is_local()}


def _read(cells: Iterable[str]) -> set[str]:
    """Return the global names that these cells use, also inside their functions."""
    names = set()
    scopes = list(_scopes(cells))
    while scopes:
        scope = scopes.pop()
        scopes += scope.get_children()
        names |= {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_global()}
    return names
