"""Sliders for a function that draws a figure."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets

from rankknn_lite.plots import COLUMN_WIDTH, render


def explore(draw: Callable[..., tuple], **choices: Sequence[float]) -> ipywidgets.VBox:
    """Redraw a figure whenever one of its sliders is released.

    Parameters
    ----------
    draw : callable
        Returns a figure and the table of its numbers.
    **choices
        The values that each keyword of `draw` can take. A slider starts nearest to the default.
    """
    defaults = inspect.signature(draw).parameters
    controls = {
        name: ipywidgets.SelectionSlider(
            options=[(f"{value:g}", value) for value in values],
            index=min(range(len(values)), key=lambda i: abs(values[i] - defaults[name].default)),
            description=name,
            continuous_update=False,
            style={"description_width": "7em"},
            layout={"width": "28em"},
        )
        for name, values in choices.items()
    }
    picture, problem = ipywidgets.Image(format="png"), ipywidgets.Label()

    def redraw() -> None:
        figure = draw(**{name: control.value for name, control in controls.items()})[0]
        picture.layout.max_width = f"{110 * max(figure.get_figwidth(), COLUMN_WIDTH):.0f}px"
        picture.value = render(figure, dpi=130)

    def on_release(change: Any) -> None:
        try:
            redraw()
            problem.value = ""
        except ValueError as error:  # Jupyter would hide it in a log, and keep the old picture
            problem.value = f"Not redrawn: {error}"

    redraw()  # outside any callback, so that a fault fails a headless run
    for control in controls.values():
        control.observe(on_release, "value")
    return ipywidgets.VBox([*controls.values(), problem, picture])
