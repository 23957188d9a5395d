"""The two pictures of a group. They are narrow, so that names stay legible on a phone."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from rankknn_lite import plots
from rankknn_lite.evaluation.findings.camps import NO_CAMP, Camps
from rankknn_lite.evaluation.findings.people import Group
from rankknn_lite.evaluation.findings.sentences import all_agree
from rankknn_lite.evaluation.findings.tastes import directions, taste_table

COLORS = [
    plots.INK,
    "#0072B2",
    "#C44E00",
    "#007A5A",
    "#AA3377",
    "#8C6D00",
    "#332288",
    "#882222",
    "#117788",
]
"""Each camp's colour, by its number. All are dark enough for text."""

_MARKERS = "oos^DvP<X"  # they tell the camps apart in greyscale too
_MOST_NAMED = 40  # more names than this do not fit a phone's screen
_MOST_IN_GRID = 300  # beyond this a person is thinner than a pixel
_LONGEST = 16  # characters of a label
_LONGEST_ON_AXIS = 20  # two such labels fill an axis of the map
_HEAD = 5  # characters that a label keeps of its start, if it differs from another only later
_NAME_SIZE = 8  # points
_LINE = 0.15  # inches from one name to the next
_CHARACTER = 0.068  # inches, on average
_MAP_SIDE = 3.1  # inches
_NAMES_SHARE = 0.45  # of the map's area, which is 26 names of full length
_NOT_COMPARED = "#F3E3B0"


class Picture(NamedTuple):
    """A figure, the numbers in it, and what it shows in words."""

    figure: Figure
    table: pd.DataFrame
    caption: str


def pictures(group: Group, camps: Camps) -> dict[str, Picture]:
    """Draw the map and the grid of pairs, as far as the group has something for them to show.

    Parameters
    ----------
    group : Group
        From `gather`.
    camps : Camps
        From `find_camps`.
    """
    tastes = taste_table(group.sample)
    if all_agree(group) or len(tastes) < 3:
        return {}
    # Every camp counts equally, or a small one could lie across the directions that are drawn.
    camp = camps.number.loc[tastes.index]
    size = camp.map(camp.value_counts()).where(camp != NO_CAMP, len(camp))
    places, axes = directions(tastes.to_numpy(), weights=1 / size.to_numpy())
    points = pd.DataFrame(places[:, :2], index=tastes.index, columns=["x", "y"]).round(9)
    points["camp"] = camp
    ends = [tastes.columns[[axis.argmin(), axis.argmax()]] for axis in axes[:2].round(9)]
    drawn = {"map": _map(points, ends, camps)}
    if len(points) <= _MOST_IN_GRID:
        drawn["pairs"] = _grid(points, group.pairs(), camps)
    return drawn


def _map(points: pd.DataFrame, ends: list[pd.Index], camps: Camps) -> Picture:
    is_named = len(points) <= _MOST_NAMED and _names_fit(points.index)
    figure, ax = plots.panels(height=_MAP_SIDE + 0.3 + _LINE * len(camps.favorites))
    for number, members in points.groupby("camp"):
        ax.scatter(
            members["x"],
            members["y"],
            s=16 if is_named else 8,
            color=COLORS[number],
            marker=_MARKERS[number],
            alpha=0.9 if is_named else 0.55,
            linewidth=0,
            zorder=4,
            label=_legend_entry(camps, number),
        )
    low = points[["x", "y"]].min()
    high = points[["x", "y"]].max()
    middle = (low + high) / 2
    reach = 0.65 * max((high - low).max(), 0.01)  # leaves a margin for names
    ax.set_xlim(middle["x"] - reach, middle["x"] + reach)
    ax.set_ylim(middle["y"] - reach, middle["y"] + reach)
    ax.set(aspect="equal", xticks=[], yticks=[])
    short = short_labels(ends[0].append(ends[1]).unique(), longest=_LONGEST_ON_AXIS)
    for axis, (low_end, high_end) in zip([ax.xaxis, ax.yaxis], ends, strict=True):
        axis.set_label_text(f"← {short[low_end]} | {short[high_end]} →", parse_math=False)
    _add_legend(figure, ax, camps)
    _write_names(ax, points, points.index if is_named else camps.apart[:_MOST_NAMED])

    caption = (
        "On the map, each dot is a person, placed along two main directions of taste. "
        "People toward an arrow tend to rank its item higher. Two directions leave much out, "
        "so dots that touch need not be each other's closest."
    )
    if not is_named:
        caption += " The names do not fit here, so look people up in the table."
    return Picture(figure, points.rename_axis("agent").reset_index(), caption)


def _legend_entry(camps: Camps, number: Any) -> str:
    if number == NO_CAMP:
        return "in no camp"
    favorite = short_labels(camps.favorites[number][:1]).values()
    return " ".join([f"Camp {number}", *(f"({item})" for item in favorite)])


def _add_legend(figure: Figure, ax: Axes, camps: Camps) -> None:
    if camps.favorites:
        entries = ax.get_legend_handles_labels()
        legend = figure.legend(
            *entries, loc="outside upper left", frameon=False, fontsize=_NAME_SIZE, labelspacing=0.2
        )
        for text in legend.get_texts():
            text.set_parse_math(False)


def _names_fit(names: pd.Index) -> bool:
    """Say whether the names would leave most of the map to the dots."""
    length = _CHARACTER * max(map(_width, short_labels(names).values()))
    return len(names) * length * _LINE <= _NAMES_SHARE * _MAP_SIDE**2


def _write_names(ax: Axes, points: pd.DataFrame, names: pd.Index) -> None:
    """Give each name a cell of a grid, as near to its dot as the others allow."""
    named = points[points.index.isin(names)]
    if named.empty:
        return
    labels = short_labels(named.index)
    width = (max(map(_width, labels.values())) + 1) * _CHARACTER / _MAP_SIDE
    columns = int(np.clip(1 / width, 2, 12))
    rows = int(_MAP_SIDE / _LINE) + 1
    xs = (np.arange(columns) + 0.5) / columns
    ys = (np.arange(rows) + 0.5) / rows
    cells = np.array([(x, y) for x in xs for y in ys])
    dots = ax.transLimits.transform(points[["x", "y"]])
    covers_dot = (np.abs(cells[:, None] - dots) < [width / 2, 0.7 / rows]).all(axis=2).any(axis=1)
    costs = cdist(ax.transLimits.transform(named[["x", "y"]]), cells, "sqeuclidean") + covers_dot
    _, chosen = linear_sum_assignment(costs.round(9))
    for (person, x, y, camp), cell in zip(named.itertuples(), cells[chosen], strict=True):
        line = np.array([(x, y), ax.transLimits.inverted().transform(cell)])
        ax.plot(*line.T, color="#BBBBBB", linewidth=0.5, zorder=1)
        ax.text(
            x=cell[0],
            y=cell[1],
            s=labels[person],
            transform=ax.transAxes,
            color=COLORS[camp],
            size=_NAME_SIZE,
            ha="center",
            va="center",
            parse_math=False,
            in_layout=False,
            bbox={"color": "white", "pad": 0, "linewidth": 0},
        )


def _grid(points: pd.DataFrame, pairs: pd.DataFrame, camps: Camps) -> Picture:
    ordered = points.assign(last=points.index.isin(camps.apart))
    ordered = ordered.sort_values(["last", "camp", "x"], kind="stable")
    grid = pairs.loc[ordered.index, ordered.index]
    count = len(grid)
    is_named = count <= _MOST_NAMED
    height = max(_LINE * count, 1.5) if is_named else _MAP_SIDE
    figure, ax = plots.panels(height=height + 0.7 + _LINE * len(camps.favorites))

    shades = colormaps["gray"].with_extremes(bad=_NOT_COMPARED)
    values = np.where(np.eye(count, dtype=bool), 0, grid)
    image = ax.imshow(values, cmap=shades, vmin=0, aspect="auto", interpolation="none")
    bar = figure.colorbar(image, ax=ax, location="bottom", format="{x:.0%}", pad=0.02, aspect=25)
    bar.set_label("disagreement")
    bar.ax.locator_params(nbins=3)
    ax.spines[:].set_visible(False)
    ax.set(xticks=[], yticks=[])
    if is_named:
        ax.set_yticks(range(count), short_labels(grid.index).values(), parse_math=False)
        ax.tick_params(length=0)
        for text, camp in zip(ax.get_yticklabels(), ordered["camp"], strict=True):
            text.set_color(COLORS[camp])
    for number in camps.favorites:
        rows = np.flatnonzero(ordered["camp"] == number)
        if len(rows):
            frame = Rectangle(
                (rows[0] - 0.5, rows[0] - 0.5),
                width=len(rows),
                height=len(rows),
                fill=False,
                edgecolor=COLORS[number],
                linewidth=2,
                clip_on=False,
                label=_legend_entry(camps, number),
            )
            ax.add_patch(frame)
    _add_legend(figure, ax, camps)

    caption = (
        "In the grid, each cell is two people: the darker, the less they disagree. "
        "The columns are in the order of the rows."
    )
    if np.isnan(values).any():
        caption += " Yellow marks two who share too few items."
    if not is_named:
        caption += " There are too many people to name here."
    cells = grid.rename_axis(index="agent", columns=None).reset_index()
    table = cells.melt(id_vars="agent", var_name="other", value_name="disagreement")
    return Picture(figure, table, caption)


def short_labels(labels: Iterable[Any], longest: int = _LONGEST) -> dict[Any, str]:
    """Shorten labels for a figure, keeping the part in which each differs from the others.

    Examples
    --------
    >>> names = ["Ann", "Maria Garcia-Lopez de Vega", "Maria Garcia-Lopez de Luna"]
    >>> list(short_labels(names).values())
    ['Ann', 'Maria…ez de Vega', 'Maria…ez de Luna']
    """
    texts = {label: _printable(str(label)) for label in labels}
    short = {label: _shorten(text, texts.values(), longest) for label, text in texts.items()}
    uses = Counter(short.values())
    return {
        label: text if uses[text] == 1 else f"{text[: longest - 3]} {place}"
        for place, (label, text) in enumerate(short.items(), start=1)
    }


def _shorten(text: str, everyone: Iterable[str], longest: int) -> str:
    if len(text) <= longest:
        return text
    rivals = [other for other in everyone if other != text]
    common = max((_common_start(text, other) for other in rivals), default=0)
    if common < longest - 1:
        return text[: longest - 1] + "…"
    room = longest - _HEAD - 1
    start = common - room // 3  # shows a little of what leads up to the difference
    if start + room >= len(text):
        return f"{text[:_HEAD]}…{text[-room:]}"
    return f"{text[:_HEAD]}…{text[start : start + room - 1]}…"


def _common_start(first: str, second: str) -> int:
    """Count the characters before two texts part."""
    differing = (place for place, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))


def _printable(text: str) -> str:
    """Replace line breaks and other control characters, which an SVG file may not hold."""
    return "".join(" " if unicodedata.category(letter) == "Cc" else letter for letter in text)


def _width(text: str) -> int:
    """Count characters, and those of Chinese, Japanese and Korean twice."""
    return len(text) + sum(unicodedata.east_asian_width(letter) == "W" for letter in text)
