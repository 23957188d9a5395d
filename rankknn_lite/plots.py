"""Drawing tidy tables on given axes, in one style and with one colour per method."""

import io
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

COLUMN_WIDTH = 3.4  # inches; each panel is one column of a two-column paper


class Look(NamedTuple):
    """How a series is drawn."""

    label: str
    color: Any
    marker: str = ""
    linestyle: str = "-"


# Okabe and Ito's colour-blind-safe palette; markers tell the methods apart in greyscale too.
METHODS = {
    "kt": Look("KT-kNN", "#D55E00", "s"),
    "anchor": Look("Anchor-kNN", "#0072B2", "o"),
    "cosine": Look("Cosine", "#009E73", "^", "-."),
    "latent": Look("Latent (ours)", "#CC79A7", "D"),
    "floor": Look("Floor", "#E69F00", "v", "--"),
    "oracle": Look("Oracle", "#000000", "x", "--"),
    "popularity": Look("Popularity", "#777777", "P", ":"),
    "random": Look("Random", "#AAAAAA", "+", ":"),
}
_STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titleweight": "bold",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": "cycler(color=['#333333'])",
    "legend.fontsize": 8,
    "legend.title_fontsize": 8,
    "legend.edgecolor": "none",
    "legend.framealpha": 0.85,
    "lines.linewidth": 1.4,
    "lines.markersize": 3.5,
    "pdf.fonttype": 42,
}


def panels(
    columns: int = 1, rows: int = 1, height: float = 2.7, **shared: Any
) -> tuple[Figure, Any]:
    """Return a figure and its axes, as ``pyplot.subplots`` does, in the companion's style."""
    mpl.rcParams.update(_STYLE)
    figure = Figure((COLUMN_WIDTH * columns, height * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, **shared)


def render(figure: Figure, form: str = "png", dpi: int = 200) -> bytes:
    """Return a figure as PNG or PDF bytes, without the metadata that differs between runs."""
    blank = ["Software"] if form == "png" else ["Creator", "Producer", "CreationDate"]
    stream = io.BytesIO()
    figure.savefig(stream, format=form, dpi=dpi, metadata=dict.fromkeys(blank))
    return stream.getvalue()


def looks(values: Any) -> dict[Any, Look]:
    """Give methods their own looks, and other series a dark-to-light ramp."""
    values = list(dict.fromkeys(values))
    ramp = mpl.colormaps["viridis"](np.linspace(0, 0.8, len(values)))
    return {
        value: METHODS.get(
            value, Look(f"{value:g}" if isinstance(value, float) else str(value), hue)
        )
        for value, hue in zip(values, ramp, strict=True)
    }


def lines(
    ax: Axes, table: pd.DataFrame, x: str, y: str, by: str | None = None,
    legend: str | bool = True, **labels: Any,
) -> None:  # fmt: skip
    """Draw `y` against `x` for each value of `by`, with a band if there are low and high columns.

    `legend` may be a title. `labels` go to ``ax.set``.
    """
    styles = looks(table[by]) if by else {None: Look("", "#333333")}
    for value, look in styles.items():
        part = table[table[by] == value] if by else table
        marker = (look.marker or "o") if len(part) <= 12 else ""
        ax.plot(part[x], part[y], **look._replace(marker=marker)._asdict())
        if "low" in part:
            ax.fill_between(part[x], part["low"], part["high"], color=look.color, alpha=0.18, lw=0)
    ax.set(**labels)
    ticks = table[x].unique()
    if ax.get_xscale() == "log" and len(ticks) <= 9:
        ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        ax.set_xticks([], minor=True)
    if by and legend:
        ax.legend(title=None if legend is True else legend)


def legend_above(figure: Figure, ax: Axes) -> None:
    """Show the legend of `ax` above all panels."""
    handles, names = ax.get_legend_handles_labels()
    columns = min(len(names), 6 if figure.get_figwidth() > COLUMN_WIDTH else 2)
    figure.legend(handles, names, loc="outside upper center", ncols=columns, columnspacing=1.2)


def diagonal(ax: Axes, label: str = "", at: float = 0) -> None:
    """Draw the line y = x, which widens the axes to the point (`at`, `at`)."""
    ax.axline((at, at), slope=1, color="#777777", lw=0.8, ls=":", label=label)


def drift(ax: Axes, table: pd.DataFrame, method: str) -> None:
    """Draw one method's neighbor_position against position, an agent a dot."""
    part, look = table[table["method"] == method], METHODS[method]
    diagonal(ax, "no drift")
    ax.scatter(part["position"], part["neighbor_position"], s=5, color=look.color, alpha=0.6, lw=0)
    ax.set(title=look.label, xlabel="agent's position", ylabel="mean position of its neighbours")


def intervals(
    ax: Axes, table: pd.DataFrame, value: str, low: str = "low", high: str = "high", **labels: Any
) -> None:
    """Draw each method's value with its interval, one method a row."""
    for place, (_, row) in enumerate(table.iterrows()):
        look = METHODS[row["method"]]
        ax.plot([row[low], row[high]], [place, place], color=look.color)
        ax.plot(row[value], place, marker=look.marker, color=look.color, markersize=5)
    ax.set_yticks(range(len(table)), [METHODS[method].label for method in table["method"]])
    ax.locator_params(axis="x", nbins=5)
    ax.set(ylim=(len(table) - 0.5, -0.5), **labels)


def heatmap(
    ax: Axes, table: pd.DataFrame, x: str, y: str, z: str, label: str, signed: bool = False,
    **labels: Any,
) -> None:  # fmt: skip
    """Colour a grid by `z`; with `signed`, white is zero."""
    grid = table.pivot(index=y, columns=x, values=z)
    colors = {"cmap": "PuOr_r", "norm": mpl.colors.CenteredNorm()} if signed else {}
    mesh = ax.pcolormesh(grid.columns, grid.index, grid, rasterized=True, **colors)  # type: ignore[arg-type]
    ax.figure.colorbar(mesh, ax=ax, label=label)
    ax.set(**labels)


def bars(ax: Axes, names: Any, values: Any, color: Any = "#777777", **labels: Any) -> None:
    """Draw horizontal bars, first on top. Names are shown as they are, never as formulas."""
    texts = [text if len(text) <= 28 else text[:27] + "…" for text in map(str, names)]
    ax.barh(range(len(texts)), values, color=color)
    ax.set_yticks(range(len(texts)), texts, parse_math=False)
    ax.set(ylim=(len(texts) - 0.5, -0.5), **labels)
