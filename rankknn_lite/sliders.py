"""Sliders for a function that draws a figure."""

import base64
import html
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets
from IPython.display import display

from rankknn_lite.plots import COLUMN_WIDTH, SCREEN_DPI, render

_DPI = 130  # sharp enough on a screen, and quicker to draw than a saved figure

# Without its kernel, JupyterLab prints an error in a saved widget's place. This covers the error.
_REOPENED = """<img class="still" style="display: none" width="{width}" alt="{alt}"
src="data:image/png;base64,{png}"><style>
.jp-OutputArea:has(.still):has(.lm-Panel.jp-OutputArea-output):not(:has(.widget-image)) {{
  & .still {{ display: block !important; }}
  & .lm-Panel.jp-OutputArea-output {{ display: none; }}
}}</style>"""


class _Sliders(ipywidgets.VBox):
    """Sliders that leave a still picture in the saved notebook."""

    def _ipython_display_(self) -> None:
        *controls, _, picture = self.children
        settings = [f"{control.description} = {control.label}" for control in controls]
        alt = "The figure at " + ", ".join(settings)
        png = base64.b64encode(picture.value).decode()
        width = int(picture.layout.max_width.removesuffix("px"))
        shown = self._repr_mimebundle_() | {"image/png": png, "text/plain": alt}
        display(shown, metadata={"image/png": {"alt": alt, "width": width}}, raw=True)
        cover = _REOPENED.format(width=width, alt=html.escape(alt), png=png)
        display({"text/html": cover}, metadata={"needs_widget": True}, raw=True)


def _slider(name: str, values: Sequence[float], start: float) -> ipywidgets.SelectionSlider:
    distances = [abs(value - start) for value in values]
    return ipywidgets.SelectionSlider(
        options=[(f"{value:zg}", value) for value in values],  # z writes -0.0 as 0
        index=distances.index(min(distances)),
        description=name,
        continuous_update=False,
        style={"description_width": "7em"},
        layout={"width": "28em"},
    )


def explore(draw: Callable[..., tuple], **choices: Sequence[float]) -> ipywidgets.VBox:
    """Redraw a figure whenever one of its sliders is released.

    Parameters
    ----------
    draw : callable
        Returns a figure and the table of its numbers.
    **choices
        The values that each keyword of `draw` can take. A slider starts nearest to the default.

    Returns
    -------
    ipywidgets.VBox
        The sliders above the picture. A notebook that is opened again shows the picture alone.
    """
    defaults = inspect.signature(draw).parameters
    for name in choices:
        if name not in defaults or defaults[name].default is inspect.Parameter.empty:
            raise ValueError(f"{name} must be a keyword of the drawing function, with a default")
    controls = {
        name: _slider(name, values, start=defaults[name].default)
        for name, values in choices.items()
    }
    picture = ipywidgets.Image(format="png")
    problem = ipywidgets.Label()

    def redraw() -> None:
        settings = {name: control.value for name, control in controls.items()}
        figure = draw(**settings)[0]
        inches = max(figure.get_figwidth(), COLUMN_WIDTH)
        picture.layout.max_width = f"{SCREEN_DPI * inches:.0f}px"
        picture.value = render(figure, dpi=_DPI)

    def on_release(change: Any) -> None:
        try:
            redraw()
            problem.value = ""
        except ValueError as error:  # Jupyter would hide it in a log, and keep the old picture
            problem.value = f"Not redrawn: {error}"

    redraw()  # outside any callback, so that a fault fails a headless run
    for control in controls.values():
        control.observe(on_release, names="value")
    return _Sliders([*controls.values(), problem, picture])
