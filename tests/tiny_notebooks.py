"""Tiny notebooks and checkouts for the runner's tests. Also imported, so: PYTEST_DONT_REWRITE."""

import shutil

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from rankknn_lite.runner import reproduce

# Leaves what Report leaves, without the seconds that pandas and matplotlib take to import.
QUICK_REPORT = """\
import base64, json
from pathlib import Path
from IPython.display import display
from PIL import Image

COLOUR, NOISE = 0, 0.0

class Report:
    def __init__(self, name, folder):
        self.name, self.folder = name, Path(folder)

    def figure(self, name, y, tolerance=1e-6):
        y += NOISE
        self.shown, self.tolerance = f"{self.name.partition('-')[0]}-{name}", tolerance
        path = self.folder / self.shown
        Image.new("L", (20, 20), COLOUR + int(1000 * y) % 100).save(f"{path}.png")
        Path(f"{path}.pdf").write_text(repr(y))
        Path(f"{path}.csv").write_text(f"y\\n{y:.6g}\\n")
        png = base64.b64encode(Path(f"{path}.png").read_bytes()).decode()
        display({"image/png": png}, metadata={"figure": self.shown}, raw=True)
        print(f"y is {y:.6f}")

    def finish(self, size):
        claim = dict(notebook=self.name, claim="big", origin="ours", statement="It is big.")
        claim |= dict(measured=f"+{size + NOISE:.6f}", figure=self.shown, headline="NA")
        claim["verdict"] = "holds" if size > 2 else "does not hold"
        figures = {self.shown: {"alt": "A line.", "tolerance": self.tolerance}}
        record = {"data": {}, "figures": figures, "claims": [claim]}
        (self.folder / f"{self.name}.json").write_text(json.dumps(record))
"""
DRAW = """\
from quick_report import Report  # stands in for rankknn_lite.report
report = Report("NAME", figure_dir)
report.figure("line", size / 3)
report.finish(size)
"""
PARAMETERS = 'size = 3\nrates = [0.5]\nlabel = ""\nexact = True\noptions = {}\nfigure_dir = ""'


def add_notebook(folder, name, *cells, report_name=None):
    """Write a notebook with the given code cells, and the module that it imports."""
    cells = [cell.replace("NAME", report_name or name) for cell in cells or [DRAW]]
    first = new_code_cell(PARAMETERS, metadata={"tags": ["parameters"]})
    notebook = new_notebook(cells=[new_markdown_cell("# Title"), first, *map(new_code_cell, cells)])
    notebook.metadata.quick_profile = {"size": 1}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "quick_report.py").write_text(QUICK_REPORT)
    nbformat.write(notebook, folder / f"{name}.ipynb")
    return folder / f"{name}.ipynb"


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def snapshot(*folders):
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if path.suffix not in (".py", ".pyc")}


def make_checkout(home):
    (home / "rankknn_lite").mkdir(parents=True)
    (home / "pyproject.toml").touch()
    return home


_FINISHED = []


@pytest.fixture
def home(tmp_path, tmp_path_factory, monkeypatch):
    """Stand in a checkout of two notebooks, after a full run."""
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # tests edit modules within a second
    if not _FINISHED:
        first = make_checkout(tmp_path_factory.mktemp("checkout"))
        add_notebook(first / "notebooks", "01-first")
        add_notebook(first / "notebooks", "02-second", DRAW.replace("/ 3", "/ 3, tolerance=0.1"))
        monkeypatch.chdir(first)
        reproduce()
        _FINISHED.append(first)
    home = shutil.copytree(_FINISHED[0], tmp_path / "checkout")
    monkeypatch.chdir(home)
    return home


@pytest.fixture
def no_run(monkeypatch):
    """Fail if any notebook starts."""
    monkeypatch.setattr("rankknn_lite.runner.execute_all", lambda *_: pytest.fail("it ran"))
