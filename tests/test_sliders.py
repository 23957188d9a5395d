import base64

import pytest

from rankknn_lite import plots, sliders


def draw(height=2):
    if height > 2:
        raise ValueError("too high")
    figure, ax = plots.panels()
    ax.set_ylim(0, height)
    return figure, None


def test_a_slider_redraws_and_shows_a_refusal():
    slider, problem, picture = sliders.explore(draw, height=[1, 2, 3]).children
    first = picture.value
    slider.value = 1
    assert picture.value != first
    slider.value = 3
    assert "too high" in problem.value


def test_the_output_has_a_described_still_beside_the_widget(monkeypatch):
    outputs = []
    monkeypatch.setattr(sliders, "display", lambda data, **rest: outputs.append((data, rest)))
    sliders.explore(draw, height=[1, 1.9, 3])._ipython_display_()
    data, rest = outputs[0]
    assert "application/vnd.jupyter.widget-view+json" in data
    assert base64.b64decode(data["image/png"]) == plots.render(draw(1.9)[0], dpi=130)
    assert rest["metadata"]["image/png"]["alt"] == "The figure at height = 1.9"


def test_a_slider_for_no_keyword_is_refused():
    with pytest.raises(ValueError, match=r"^hieght must"):
        sliders.explore(draw, hieght=[1, 2])
