"""The one table of methods. It imports nothing heavy, because ``rankknn --help`` reads it."""

from collections.abc import Callable, Iterable
from functools import partial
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
    """A method's look, and the keywords of `fit` that apply to it."""

    look: Look
    options: tuple[str, ...] = ()


_VOTING = ("k", "validation_share", "shrink")
_MAP = ("d", "penalty", "bias_penalty", "max_iter")

# Okabe and Ito's colour-blind-safe palette; markers tell the methods apart in greyscale too.
METHODS = {
    "latent": Entry(Look("Latent (ours)", "#CC79A7", "D"), ("k", "shrink", *_MAP)),
    "anchor": Entry(Look("Anchor-kNN", "#0072B2", "o"), (*_VOTING, "anchors")),
    "kt": Entry(Look("KT-kNN", "#D55E00", "s"), _VOTING),
    "cosine": Entry(Look("Cosine", "#009E73", ".", ":"), _VOTING),
    "popularity": Entry(Look("Popularity", "#777777", "P", ":")),
    "oracle": Entry(Look("Oracle", "#000000", "X", "--"), (*_VOTING, "positions")),
    "floor": Entry(Look("Floor", "#E69F00", "v", "--")),
    "random": Entry(Look("Random", "#AAAAAA", "*", ":")),
}
YARDSTICKS = ("floor", "random")  # for simulations; `fit` does not take them
DEFAULT_METHOD = "latent"
COMPARED = ("latent", "anchor", "kt", "cosine")
MANY_ANCHORS = 10_000  # agents; beyond this, exact anchor distances take minutes
SAMPLED_ANCHORS = 512  # find nearly as close neighbours as all do; see docs/performance.md
_FEWEST_ANCHORS = 3  # two agents are no anchors for their own pair, so a third is needed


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
        return _VOTING
    known = [name for name in METHODS if name not in YARDSTICKS]
    if not isinstance(method, str) or method not in known:
        names = ", ".join(map(repr, known))
        raise ValueError(f"method must be one of {names}, or a function, got {method!r}")
    return METHODS[method].options


def require_applicable(method: Method, options: Iterable[str]) -> None:
    """Refuse an option that `method` would ignore, and say which methods take it."""
    allowed = () if method in YARDSTICKS else options_of(method)
    for option in options:
        if option not in allowed:
            owners = [repr(name) for name, entry in METHODS.items() if option in entry.options]
            owner = f"method {' or '.join(owners)}" if owners else "no method"
            raise ValueError(f"{option} applies to {owner}, not to {name_of(method)!r}")


def metric_maker(
    method: Method,
    rankings: Any,
    rng: Any,
    *,
    shrink: bool,
    anchors: int | None = None,
    positions: Any = None,
    kendall: Callable | None = None,
) -> Callable:
    """Return what builds a method's distance from these agents' rankings, or from part of them.

    `kendall` stands in for the Kendall kernel, so that two methods can share its result.
    """
    from rankknn_lite import neighbors
    from rankknn_lite._support.checks import one_of, whole

    one_of("shrink", shrink, [True, False])
    if callable(method):
        return partial(neighbors.FunctionMetric, function=method)
    if method == "oracle":
        from rankknn_lite.simulation import labelled_positions  # slow to import

        positions = labelled_positions(positions, rankings.agents)
        return partial(neighbors.OracleMetric, shrink=shrink, positions=positions)
    if method == "cosine":
        return partial(neighbors.CosineMetric, shrink=shrink)
    shared: dict[str, Any] = {"kendall": kendall} if kendall else {}
    if method == "kt":
        return partial(neighbors.KendallMetric, shrink=shrink, **shared)
    rows = None
    if anchors is not None:
        rows = rng.permutation(len(rankings))[: whole("anchors", anchors, _FEWEST_ANCHORS)]
        rows.sort()
    return partial(neighbors.AnchorMetric, shrink=shrink, anchors=rows, **shared)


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
