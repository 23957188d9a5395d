"""The site's own code, on made-up notebooks. test_browser.py tests the built site."""

import importlib
import json

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from rankknn_lite import plots
from rankknn_lite._support.home import HOME

DRAW = """
from rankknn_lite import plots
from rankknn_lite.sliders import explore

def draw(a=2, b=1):
    if a == 3:
        raise ValueError("too high")
    figure, ax = plots.panels(height=1)
    ax.set(xlim=(0, a), ylim=(0, b))
    return figure, None
"""


@pytest.fixture
def website(monkeypatch):
    monkeypatch.syspath_prepend(HOME / "docs")
    importlib.import_module("website.lesson")
    return importlib.import_module("website")


def test_a_cell_runs_with_what_it_needs_and_no_more(website):
    cells = [
        "import math\nimport no_such_module\nsize = 3",
        "table = []\nfor step in range(size):\n    table.append(step)",
        "runs = figure = 1 / 0",
        "def total(scale=size):\n    runs = [later(x) for x in table]\n"
        "    return scale * sum(runs)\nprint(runs)",
        "def later(x):\n    return math.factorial(x)",
        "figure = total()\nresult = figure",
    ]
    names = {}
    exec(website.needed_code.needed_code(cells), names)
    assert names["result"] == 3 * (1 + 1 + 2)


@pytest.mark.parametrize(
    ("limit", "frames"),
    [(6, {"0-0", "0-1", "1-0", "1-1", "2-0", "2-1"}), (5, {"0-0", "1-0", "1-1", "2-0"})],
)
def test_frames_are_the_pictures_of_the_drawing_function(
    limit, frames, website, tmp_path, monkeypatch
):
    monkeypatch.setattr(website.frames, "MAX_GRID", limit)
    website.frames.render(DRAW + "explore(draw, a=[1, 2, 3], b=[1, 2])", tmp_path)
    assert {path.stem for path in tmp_path.glob("*.png")} == frames
    names = {}
    exec(DRAW, names)
    for frame, setting in {"0-0": (1, 1), "1-1": (2, 2)}.items():
        picture = plots.render(names["draw"](*setting)[0], dpi=130)
        assert (tmp_path / f"{frame}.png").read_bytes() == picture
    index = json.loads((tmp_path / "sliders.json").read_text())
    assert set(index["problems"]) == {frame for frame in frames if frame.startswith("2")}
    assert ("One slider moves" in website.frames.controls_html(index, "x")) == (limit < 6)


def test_a_claim_is_found_in_the_section_that_decides_it(website, tmp_path):
    verdict = new_output("display_data", {"text/markdown": "> holds"}, metadata={"claim": "A: b"})
    cells = [
        new_markdown_cell("# 3. Title\n\nText.\n\n## First\n\nText.\n\n## Second\n\nText."),
        new_code_cell("report.claim()", outputs=[verdict], metadata={"tags": ["claims"]}),
        new_markdown_cell("## Third"),
    ]
    lesson = website.lesson.Lesson(new_notebook(cells=cells), "03-x", {}, tmp_path)
    assert (lesson.title, lesson.sections) == ("3. Title", {"A: b": "Second"})
    assert "(claim-03-a-b)=\n## Second" in lesson.markdown
