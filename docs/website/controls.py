"""The form in which site.js turns the frames of `frames.render` into working sliders."""

import json
import re
from typing import Any

import jinja2

from rankknn_lite.plots import LABELS
from website.frames import frame_name

_FORM = jinja2.Template(
    """<form class="sliders" autocomplete="off" data-frames="{{ url }}"
  data-problems="{{ problems }}" {% if one_at_a_time %}data-one-at-a-time{% endif %}>
{% for slider in sliders %}
  <label {% if only and slider.name != only %}hidden{% endif %}>
    <span>{{ caption(slider.name) | safe }}</span>
    <input type="range" name="{{ slider.name }}" min="0" max="{{ slider.labels | length - 1 }}"
      value="{{ slider.at }}" data-labels="{{ slider.labels | join(' ') }}">
    <output>{{ slider.labels[slider.at] }}</output>
  </label>
{% endfor %}
{% if one_at_a_time %}
  <p>One slider moves at a time here: the others go back to their start.</p>
{% endif %}
  <p class="problem" role="status"></p>
  <a href="{{ first }}"><img src="{{ first }}" {{ size | safe }} alt="{{ alt }}"></a>
</form>""",
    autoescape=True,
    trim_blocks=True,
)


def sliders_form(
    index: dict[str, Any],
    url: str,
    alt: str = "The figure at these settings of the sliders.",
    only: str = "",
) -> str:
    """Lay out sliders above their picture, whose frames are at `url`. `only` hides the others."""
    start = frame_name(slider["at"] for slider in index["sliders"])
    return _FORM.render(
        sliders=index["sliders"],
        problems=json.dumps(index["problems"]),
        size=index["size"],
        one_at_a_time=index["one_at_a_time"] and not only,
        only=only,
        url=url,
        first=f"{url}/{start}.png",
        alt=alt,
        caption=_caption,
    )


def _caption(name: str) -> str:
    """Call a slider what the axes call its quantity, with the formula in italics."""
    label = LABELS.get(name, name)
    is_symbol = re.fullmatch(r"\w(_\w)?", label)
    if is_symbol:
        label = f"${label}$"
    in_italics = re.sub(r"\$(.*?)\$", r"<i>\1</i>", label)
    return re.sub(r"_(\w)</i>", r"<sub>\1</sub></i>", in_italics)
