"""What a seaborn call needs to draw in the companion's style, and a few ready-made panels.

Nothing here changes a global setting. A figure gets its style from `panels` and `render`.

Examples
--------
>>> runs = pd.DataFrame({"method": "kt", "k": [5, 5, 9, 9], "neighbor_error": [1, 2, 3, 4]})
>>> figure, ax = panels()
>>> _ = sns.lineplot(runs, x="k", y="neighbor_error", ax=ax, **series(runs))
>>> png = render(figure)
>>> ax.get_ylabel()
'true distance to the neighbours'
"""

import io
import zlib
from collections.abc import Mapping
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rankknn_lite import methods
from rankknn_lite._support.intervals import interval
from rankknn_lite.methods import Look, Method, name_of

COLUMN_WIDTH = 3.4  # inches; each panel is one column of a two-column paper
INK, GREY = "#333333", "#777777"
METHODS = {name: entry.look for name, entry in methods.METHODS.items()}
LABELS = {
    "method": "",
    "n": "agents $n$",
    "m": "items $m$",
    "k": "neighbours $k$",
    "d": "dimension $d$",
    "p": "share of the items ranked, $p$",
    "temperature": "temperature $T$",
    "position": "agent's position",
    "x": "position $x$ of the other agent",
    "neighbor_position": "mean position of its neighbours",
    "neighbor_error": "true distance to the neighbours",
    "excess": "excess over the oracle",
    "vote_error": "error of the vote",
    "vote_bias": "bias of the vote",
    "kendall": "Kendall distance",
    "expected_kendall": "expected Kendall distance",
    "lists": "neighbour lists that it is in",
}
"""What an axis or a legend is called, by the name of the column that it shows."""

# Mostly Paul Tol's muted palette, and unlike any built-in method's colour.
_OWN_COLORS = ["#332288", "#999933", "#882255", "#44AA99", "#8C510A", "#AA4499", "#88CCEE"]
_DASHES = {"-": "", "--": (4, 2), ":": (1, 1.5)}
# Journals refuse Type 3 fonts. In an SVG, text stays text, which a browser draws in any script.
_SAVING: Any = {"pdf.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": "rankknn"}
_METADATA = {
    "png": ["Software"],
    "pdf": ["Creator", "Producer", "CreationDate"],
    "svg": ["Creator", "Date"],
}
_FONT_SIZE = 9
_FEW_POINTS = 12  # a line with more has no markers


def panels(
    columns: int = 1, rows: int = 1, height: float = 2.7, **shared: Any
) -> tuple[Figure, Any]:
    """Return a figure and its axes, as ``pyplot.subplots`` does, in the companion's style."""
    figure = Figure((COLUMN_WIDTH * columns, height * rows), layout="constrained")
    axes = figure.subplots(rows, columns, **shared)
    for ax in figure.axes:
        ax.set_prop_cycle(color=[INK])
        ax.spines[["top", "right"]].set_visible(False)
    return figure, axes


def render(figure: Figure, form: str = "png", dpi: int = 200) -> bytes:
    """Label a figure's axes, and return it as PNG, PDF or SVG bytes, the same on every run."""
    for ax in figure.axes:
        _label(ax)
    stream = io.BytesIO()
    with mpl.rc_context(_SAVING):
        figure.savefig(stream, format=form, dpi=dpi, metadata=dict.fromkeys(_METADATA[form]))
    return stream.getvalue()


def _label(ax: Axes) -> None:
    """Replace the names of columns and methods by words, and set the sizes of all text."""
    ax.title.set(size=_FONT_SIZE, weight="bold")
    ax.tick_params(labelsize=_FONT_SIZE)
    for axis in (ax.xaxis, ax.yaxis):
        column = axis.label.get_text()
        axis.label.set(text=LABELS.get(column, column), size=_FONT_SIZE)
        if column == "method":
            names = [_called(text.get_text()) for text in axis.get_ticklabels()]
            axis.set_ticks(axis.get_ticklocs(), names)
        if isinstance(axis.get_major_formatter(), ticker.LogFormatter):
            low, high = sorted(axis.get_view_interval())
            steps: Any = "all" if high < 4 * low else (1, 2, 5) if high < 300 * low else (1,)
            axis.set_major_locator(ticker.LogLocator(subs=steps))
            axis.set_major_formatter("{x:g}")
            axis.set_minor_locator(ticker.NullLocator())
    if legend := ax.get_legend():
        column = legend.get_title().get_text()
        legend.set_title(LABELS.get(column, column))
        legend.get_title().set_fontsize(_FONT_SIZE - 1)
        legend.get_frame().set_edgecolor("none")
        for text in legend.get_texts():
            name = _called(text.get_text()) if column == "method" else text.get_text()
            text.set(text=name, size=_FONT_SIZE - 1)


def _called(name: str) -> str:
    return METHODS[name].label if name in METHODS else name


def looks(values: Any) -> dict[Any, Look]:
    """Give each series its look: a method its own, a name a colour by name, numbers a ramp."""
    values = [name_of(value) for value in dict.fromkeys(values)]
    ramp = mpl.colormaps["viridis"](np.linspace(0, 0.8, len(values)))
    styles: dict[Any, Look] = {}
    free: list[str] = []
    for value, shade in zip(values, ramp, strict=True):
        if value in METHODS:
            styles[value] = METHODS[value]
        elif isinstance(value, str):
            # A name keeps its colour from figure to figure, unless an earlier series took it.
            free = free or list(_OWN_COLORS)
            color = _OWN_COLORS[zlib.crc32(value.encode()) % len(_OWN_COLORS)]
            styles[value] = Look(value, free.pop(free.index(color) if color in free else 0), "^")
        else:
            label = f"{value:g}" if isinstance(value, float) else str(value)
            styles[value] = Look(label, tuple(shade))
    return styles


def palette(values: Any) -> dict[Any, Any]:
    """Return the colours of `looks`, for seaborn's ``palette=``."""
    return {value: look.color for value, look in looks(values).items()}


def t_interval(values: Any) -> tuple[float, float]:
    """Return the 95% t interval of a mean, for seaborn's ``errorbar=``."""
    return interval(values)[1:]


def series(table: pd.DataFrame, by: str = "method") -> dict[str, Any]:
    """Return the keywords that make ``sns.lineplot`` draw one line for each value of `by`.

    Repeats, such as seeds, become a mean with its 95% t interval.
    """
    styles = looks(table[by])
    return {
        "hue": by,
        "style": by,
        "palette": palette(table[by]),
        "markers": {value: look.marker or "o" for value, look in styles.items()},
        "dashes": {value: _DASHES[look.linestyle] for value, look in styles.items()},
        "markersize": 4.5,
        "markeredgewidth": 0,
        "errorbar": t_interval,
        "err_kws": {"linewidth": 0},
    }


def lines(
    ax: Axes,
    table: pd.DataFrame,
    x: str,
    y: str,
    by: str | None = None,
    legend: str | bool = True,
    **labels: Any,
) -> None:
    """Draw `y` against `x` for each value of `by`, with a band if there are low and high columns.

    `legend` may be a title. `labels` go to ``ax.set``.
    """
    for value, look in (looks(table[by]) if by else {None: Look("", INK)}).items():
        part = (table[table[by] == value] if by else table).reset_index(drop=True)
        marker = (look.marker or "o") if len(part) <= _FEW_POINTS else ""
        style = look._replace(marker=marker)._asdict() | {"markersize": 4, "markeredgewidth": 0}
        sns.lineplot(part, x=x, y=y, ax=ax, estimator=None, sort=False, legend=False, **style)
        if "low" in part:
            ax.fill_between(part[x], part["low"], part["high"], color=look.color, alpha=0.18, lw=0)
    ax.set(**labels)
    if by and legend:
        ax.legend(title=None if legend is True else legend, fontsize=_FONT_SIZE - 1)


def legend_above(figure: Figure, ax: Axes) -> None:
    """Move the legend of `ax` above all panels, where it covers no data."""
    handles, names = ax.get_legend_handles_labels()
    title = ""
    if legend := ax.get_legend():
        title = legend.get_title().get_text()
        legend.remove()
    figure.legend(
        handles,
        [_called(name) for name in names],
        title=LABELS.get(title, title),
        loc="outside upper center",
        ncols=min(len(names), 6 if figure.get_figwidth() > COLUMN_WIDTH else 2),
        columnspacing=1.2,
        frameon=False,
        fontsize=_FONT_SIZE - 1,
        title_fontsize=_FONT_SIZE - 1,
    )


def diagonal(ax: Axes, label: str = "", at: float = 0) -> None:
    """Draw the line y = x, which widens the axes to the point (`at`, `at`)."""
    ax.axline((at, at), slope=1, color=GREY, lw=0.8, ls=":", label=label)


def number_line(ax: Axes, agents: Mapping[str, float], items: Mapping[str, float]) -> None:
    """Draw named agents above the line from -1 to 1, and named items below it."""
    for places, side, marker, color in ((agents, 1, "v", INK), (items, -1, "s", GREY)):
        for name, place in places.items():
            ax.plot(place, 0.25 * side, marker=marker, markersize=7, color=color)
            ax.text(place, 0.65 * side, name, ha="center", va="center", size=_FONT_SIZE)
    ax.axhline(0, color=INK, lw=1)
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.tick_params(left=False)
    ax.set(xlim=(-1.1, 1.1), ylim=(-1, 1), xticks=[-1, -0.5, 0, 0.5, 1], xlabel="hidden position")
    ax.set_yticks([0.4, -0.4], ["agents", "items"])


def drift(ax: Axes, table: pd.DataFrame, method: Method) -> None:
    """Draw one method's neighbor_position against position, an agent a dot."""
    name = name_of(method)
    part, look = table[table["method"] == name], looks([*table["method"], name])[name]
    dots = {"color": look.color, "s": 6, "alpha": 0.6, "linewidth": 0}
    sns.scatterplot(part, x="position", y="neighbor_position", ax=ax, **dots)
    diagonal(ax, "no drift")
    ax.set(title=look.label)


def intervals(
    ax: Axes, table: pd.DataFrame, value: str, low: str = "low", high: str = "high", **labels: Any
) -> None:
    """Draw each method's value with its interval, one method a row."""
    styles = looks(table["method"])
    for place, (_, row) in enumerate(table.iterrows()):
        look = styles[row["method"]]
        ax.plot([row[low], row[high]], [place, place], color=look.color)
        ax.plot(row[value], place, marker=look.marker, color=look.color, markersize=5)
    ax.set_yticks(range(len(table)), [styles[method].label for method in table["method"]])
    ax.locator_params(axis="x", nbins=5)
    ax.set(ylim=(len(table) - 0.5, -0.5), **labels)


def heatmap(
    ax: Axes,
    table: pd.DataFrame,
    x: str,
    y: str,
    z: str,
    label: str,
    signed: bool = False,
    **labels: Any,
) -> None:
    """Colour a grid by `z`, on axes in the units of `x` and `y`; with `signed`, white is zero."""
    grid = table.pivot(index=y, columns=x, values=z)
    colors: dict[str, Any] = {"cmap": "PuOr_r", "norm": mpl.colors.CenteredNorm()} if signed else {}
    mesh = ax.pcolormesh(grid.columns, grid.index, grid, rasterized=True, **colors)
    ax.figure.colorbar(mesh, ax=ax, label=label)
    ax.set(**labels)


def bars(ax: Axes, names: Any, values: Any, color: Any = GREY, **labels: Any) -> None:
    """Draw horizontal bars, first on top. Names are shown as they are, never as formulas."""
    texts = [text if len(text) <= 28 else text[:27] + "…" for text in map(str, names)]
    ax.barh(range(len(texts)), values, color=color)
    ax.set_yticks(range(len(texts)), texts, parse_math=False)
    ax.set(ylim=(len(texts) - 0.5, -0.5), **labels)
