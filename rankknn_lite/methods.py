"""The one table of methods. It imports nothing heavy, because ``rankknn --help`` reads it."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeAlias

Method: TypeAlias = str | Callable[[Any], Any]
"""A name in `METHODS`, or a function from `Rankings` to an (n, n) array of distances."""


class Look(NamedTuple):
    """How a series is drawn."""

    label: str
    color: Any
    marker: str = ""
    linestyle: str = "-"


class Entry(NamedTuple):
    """A method's look, its keywords in `fit`, and its distance in `neighbors`, if it is there."""

    look: Look
    options: tuple[str, ...] = ()
    metric: str = ""


_COMMON = ("k", "shrink", "validation_share")
_LATENT = (*_COMMON, "d", "penalty", "bias_penalty", "max_iter")

# Okabe and Ito's colour-blind-safe palette; markers tell the methods apart in greyscale too.
METHODS = {
    "latent": Entry(Look("Latent (ours)", "#CC79A7", "D"), _LATENT),
    "anchor": Entry(Look("Anchor-kNN", "#0072B2", "o"), (*_COMMON, "anchors"), "AnchorMetric"),
    "kt": Entry(Look("KT-kNN", "#D55E00", "s"), _COMMON, "KendallMetric"),
    "cosine": Entry(Look("Cosine", "#009E73", ".", ":"), _COMMON, "CosineMetric"),
    "popularity": Entry(Look("Popularity", "#777777", "P", ":"), _COMMON),
    "oracle": Entry(Look("Oracle", "#000000", "X", "--"), (*_COMMON, "positions"), "OracleMetric"),
    # Yardsticks for simulations, which `fit` does not take.
    "floor": Entry(Look("Floor", "#E69F00", "v", "--")),
    "random": Entry(Look("Random", "#AAAAAA", "*", ":")),
}
DEFAULT_METHOD = "latent"
COMPARED = ("latent", "anchor", "kt", "cosine")


def name_of(method: Method) -> str:
    """Return what tables and legends call a method."""
    if not callable(method):
        return method
    function = getattr(method, "func", method)  # looks through functools.partial
    name = getattr(method, "__name__", getattr(function, "__name__", type(function).__name__))
    if name in METHODS:
        raise ValueError(f"your function has the name of the built-in method {name!r}; rename it")
    return name.strip("<>")


def options_of(method: Method) -> tuple[str, ...]:
    """Return the keywords that `fit` takes for a method, and refuse one that it cannot fit."""
    if callable(method):
        return _COMMON
    known = [name for name, entry in METHODS.items() if entry.options]
    if not isinstance(method, str) or method not in known:
        names = ", ".join(map(repr, known))
        raise ValueError(f"method must be one of {names}, or a function, got {method!r}")
    return METHODS[method].options


def named(methods: Method | Iterable[Method]) -> dict[str, Method]:
    """Key one method, or several, by name."""
    by_name: dict[str, Method] = {}
    for method in [methods] if isinstance(methods, str) or callable(methods) else methods:
        name = name_of(method)
        if by_name.setdefault(name, method) != method:
            raise ValueError(f"two methods are called {name!r}; give each function its own name")
    return by_name


def labelled_options(rankings: Any, options: dict[str, Any]) -> dict[str, Any]:
    """Index the oracle's positions by agent, so that the order of the rows no longer matters."""
    from rankknn_lite.simulation import labelled_positions

    if options.get("positions") is None:
        return options
    return options | {"positions": labelled_positions(options["positions"], rankings.agents)}
