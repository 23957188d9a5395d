"""An output folder never loses a file that is not the runner's, or that someone changed."""

import json
import os
import re
import shutil
from pathlib import Path

import nbformat
import pytest
from tiny_notebooks import DRAW, add_notebook, edit, snapshot

from rankknn_lite._support import writing
from rankknn_lite.runner import catalog, reproduce, results

pytest_plugins = ["tiny_notebooks"]


def add_note(path):
    notebook = catalog.load(path)
    notebook.cells.append(nbformat.v4.new_markdown_cell("my note"))
    nbformat.write(notebook, path)


@pytest.fixture
def released(home):
    """What `reproduce 2 --profile quick` wrote in version 0.1.0, less the cells' outputs."""
    add_notebook(home / "mine", "02-example-1", DRAW.replace('"line"', '"threshold"'))
    return shutil.copytree(Path(__file__).with_name("released-output"), home / "released")


@pytest.mark.parametrize(
    ("options", "folder"),
    [({"profile": "quick"}, "output/quick"), ({"overrides": {"size": "1"}}, "output/custom")],
)
def test_other_runs_leave_the_committed_files(options, folder, home):
    before = snapshot(home / "figures", home / "notebooks")
    reproduce(["first"], **options)
    assert snapshot(home / "figures", home / "notebooks") == before
    assert results.stored(home / folder / "figures").claims["verdict"].item() == "does not hold"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("figures/manifest.json", '{"name": "my web app"}'),
        ("figures/manifest.json", "[1]"),
        ("figures/manifest.json", '{"format": 2, "figures": {}}'),
        ("figures/claims.csv", "policy,amount\n1,2\n"),
        ("figures/claims.csv", ""),
        ("figures/claims.csv", "notebook,claim,origin,statement,measured,verdict\n"),
        ("figures/01-line.png", "my picture"),
        ("notebooks/01-first.ipynb", "not even JSON"),
        ("notebooks/01-first.ipynb", nbformat.writes(nbformat.v4.new_notebook())),
    ],
)
def test_a_foreign_file_is_refused_before_the_run(name, content, home, no_run):
    path = home / "theirs" / name
    path.parent.mkdir(parents=True)
    path.write_text(content)
    with pytest.raises(ValueError, match=re.escape(str(path))):
        reproduce(out=home / "theirs")
    assert snapshot(home / "theirs") == {path: content.encode()}


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("figures/01-line.csv", "y", "height"),
        ("figures/claims.csv", "holds", "I doubt it"),
        ("figures/manifest.json", "A line.", "My words."),
        ("notebooks/01-first.ipynb", "# Title", "# Title, and my note"),
    ],
)
def test_a_changed_file_is_refused_before_the_run(name, old, new, home, no_run):
    edit(home / "output" / name, old, new)
    with pytest.raises(ValueError, match=f"would overwrite .*{Path(name).name}"):
        reproduce()


def test_a_figure_whose_name_is_computed_is_known_from_the_committed_ones(home, no_run):
    add_notebook(home / "notebooks", "01-first", DRAW.replace('"line"', 'str("line")'))
    (home / "theirs/figures").mkdir(parents=True)
    (home / "theirs/figures/01-line.png").write_text("my picture")
    with pytest.raises(ValueError, match="rankknn did not write"):
        reproduce(["1"], out=home / "theirs")


def test_files_that_the_run_does_not_touch_are_no_obstacle(home):
    (home / "output/figures/01-mine.png").write_text("my picture")
    edit(home / "output/figures/02-line.csv", "y", "height")
    add_note(home / "output/notebooks/02-second.ipynb")
    opened = home / "output/notebooks/01-first.ipynb"
    opened.write_text(json.dumps(json.loads(opened.read_text())).replace("ipython3", "ipython4"))
    before = snapshot(home / "output")
    reproduce(["1"])
    assert snapshot(home / "output") | {opened: b""} == before | {opened: b""}
    with pytest.raises(ValueError, match=r"02-line\.csv, which was changed"):
        reproduce(["2"])


def test_a_note_added_during_the_run_is_kept_and_so_are_the_results(home):
    copy = "output/notebooks/01-first.ipynb"
    add_notebook(home / "notebooks", "01-first", f"open({copy!r}, 'w').write('my note')", DRAW)
    with pytest.raises(ValueError, match="The results are in") as error:
        reproduce(["1"])
    spare = Path(re.search("are in (.*) instead", str(error.value))[1])
    assert list(results.stored(spare / "figures").figures) == ["01-line"]
    assert (home / copy).read_text() == "my note"
    shutil.rmtree(spare)


def test_a_released_folder_opens_merges_and_loses_nothing(released):
    assert results.stored(released / "figures").claims["headline"].tolist() == ["", ""]
    (released / "figures/02-threshold.png").write_text("retouched")
    before = {path.name: data for path, data in snapshot(released / "figures").items()}
    reproduce(["1"], out=released)
    merged = results.stored(released / "figures")
    assert list(merged.figures) == ["01-line", "02-expected-distance", "02-threshold"]
    assert merged.claims["figure"].tolist() == ["01-line", "", ""]
    reproduce(["mine"], out=released)
    assert list(results.stored(released / "figures").figures) == ["01-line", "02-threshold"]
    (backup,) = released.glob("earlier-figures-*")
    assert {path.name: data for path, data in snapshot(backup).items()} == before


@pytest.mark.parametrize("change", [add_note, lambda path: edit(path, "two items", "my note")])
def test_notes_in_a_released_notebook_are_noticed(change, released, no_run):
    change(released / "notebooks/02-example-1.ipynb")
    with pytest.raises(ValueError, match="may hold your own work"):
        reproduce(["mine"], out=released)


def test_out_never_overwrites_sources(home, no_run):
    with pytest.raises(ValueError, match="committed files"):
        reproduce(profile="quick", out=home)
    shutil.copytree(home / "notebooks", home / "mine/notebooks")
    with pytest.raises(ValueError, match="your own work"):
        reproduce(out=home / "mine")


def test_an_unwritable_out_is_refused_before_the_run(home, no_run):
    with pytest.raises(ValueError, match="cannot write in"):
        reproduce(out=home / "pyproject.toml/results")
    (home / "locked").mkdir(mode=0o555)
    if not os.access(home / "locked", os.W_OK):  # root may write anywhere
        with pytest.raises(ValueError, match="cannot write in"):
            reproduce(out=home / "locked/results")


def test_a_good_run_removes_old_failures_unless_someone_worked_in_them(home):
    path = add_notebook(home / "notebooks", "01-first", "1 / 0", DRAW)
    with pytest.raises(ValueError, match=r"traceback is in output.failed-01-first"):
        reproduce(["1"])
    add_note(home / "output/failed-01-first.ipynb")
    with pytest.raises(ValueError, match=r"traceback is in output.failed-failed-01-first"):
        reproduce(["1"])
    edit(path, "1 / 0", "1 / 1")
    reproduce(["1"])
    assert ["my note" in path.read_text() for path in home.glob("output/failed-*")] == [True]


def test_an_interrupt_while_writing_is_rolled_back(home, monkeypatch):
    add_notebook(home / "notebooks", "01-first", DRAW.replace("/ 3", "/ 4"))
    before, write = snapshot(home), writing.write_atomically

    def fail_once_at_the_end(path, data):
        if path == home / "notebooks/01-first.ipynb":
            monkeypatch.setattr(writing, "write_atomically", write)
            raise KeyboardInterrupt
        write(path, data)

    monkeypatch.setattr(writing, "write_atomically", fail_once_at_the_end)
    with pytest.raises(KeyboardInterrupt):
        reproduce(["1"])
    assert snapshot(home) == before
