"""The site's own code, on made-up notebooks. test_browser.py tests the built site."""

import importlib
import json
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, product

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
    for name in ("archive", "lesson", "needed_code"):
        importlib.import_module(f"website.{name}")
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
    assert ("One slider moves" in website.controls.sliders_form(index, "x")) == (limit < 6)


@pytest.mark.parametrize("sizes", [[4], [3, 2], [2, 3, 4], [3, 1, 3, 2]])
def test_the_grid_is_walked_with_one_redraw_for_each_frame(sizes, website):
    walk = website.frames.whole_grid(sizes)
    assert sorted(walk) == list(product(*map(range, sizes)))
    for before, after in pairwise(walk):
        assert sum(a != b for a, b in zip(before, after, strict=True)) == 1


def test_frames_are_drawn_again_only_when_what_drew_them_changes(website, tmp_path, monkeypatch):
    frames = website.frames
    checkout = tmp_path / "checkout"
    checkout.mkdir()
    (checkout / "used.py").write_text("old")
    monkeypatch.setattr(frames, "ProcessPoolExecutor", lambda **_: ThreadPoolExecutor(1))
    monkeypatch.setattr(frames, "_CHECKOUT", checkout)
    monkeypatch.setattr(frames, "_sources", lambda: ["used.py"])

    def is_drawn(name, code):
        folder = frames.render_all({name: DRAW + code}, cache=tmp_path / "cache")[name]
        assert list((tmp_path / "cache").iterdir()) == [folder]
        was_there = (folder / "seen").exists()
        (folder / "seen").touch()
        return not was_there

    assert is_drawn("00-x-5", "explore(draw, a=[1])")
    assert not is_drawn("00-x-6", "explore(draw, a=[1])")  # the cell has moved
    (checkout / "unused.py").write_text("new")
    assert not is_drawn("00-x-6", "explore(draw, a=[1])")
    (checkout / "used.py").write_text("new")
    assert is_drawn("00-x-6", "explore(draw, a=[1])")
    assert is_drawn("00-x-6", "explore(draw, a=[2])")


def test_frames_rest_on_the_modules_that_drew_them_and_on_the_data(website, tmp_path):
    website.frames.render(DRAW + "explore(draw, a=[1])", tmp_path)
    sources = website.frames.read_index(tmp_path)["sources"]
    assert {"rankknn_lite/plots.py", "rankknn_lite/sliders.py", "data/SHA256SUMS"} <= set(sources)


def test_the_archive_holds_the_projects_files_and_can_make_itself(website, tmp_path):
    def archive_of(root):
        website.archive.write(root, folder=tmp_path)
        with zipfile.ZipFile(tmp_path / "rankknn-lite.zip") as archive:
            archive.extractall(tmp_path / "unpacked")
            return {name: archive.read(name) for name in archive.namelist()}

    clone = tmp_path / "clone"
    (clone / "data").mkdir(parents=True)
    (clone / "data/café au lait.csv").write_text("shipped")
    with pytest.raises(SystemExit, match="neither a git clone"):
        archive_of(clone)
    subprocess.run(["git", "init", "--quiet"], cwd=clone, check=True)
    subprocess.run(["git", "add", "data"], cwd=clone, check=True)
    (clone / "data/my-class.csv").write_text("private")
    first = archive_of(clone)
    assert set(first) == {"rankknn-lite/data/café au lait.csv", "rankknn-lite/SOURCES.txt"}

    unpacked = tmp_path / "unpacked/rankknn-lite"
    (unpacked / "data/my-class.csv").write_text("private")
    assert archive_of(unpacked) == first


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
