"""Sliders for a function that draws a figure."""

import base64
import html
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets
from IPython.display import display

from rankknn_lite.plots import COLUMN_WIDTH, render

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
        alt = "The figure at " + ", ".join(f"{c.description} = {c.label}" for c in controls)
        png = base64.b64encode(picture.value).decode()
        width = int(picture.layout.max_width.removesuffix("px"))
        shown = self._repr_mimebundle_() | {"image/png": png, "text/plain": alt}
        display(shown, metadata={"image/png": {"alt": alt, "width": width}}, raw=True)
        cover = _REOPENED.format(width=width, alt=html.escape(alt), png=png)
        display({"text/html": cover}, metadata={"needs_widget": True}, raw=True)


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
    controls = {
        name: ipywidgets.SelectionSlider(
            options=[(f"{value + 0:g}", value) for value in values],  # + 0 turns -0.0 into 0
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
    return _Sliders([*controls.values(), problem, picture])
