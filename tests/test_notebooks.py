import os
import shutil
import subprocess
import symtable
import sys
from collections import Counter

import numpy as np
import pytest

from rankknn_lite import datasets, plots
from rankknn_lite.runner import catalog, reproduce, results
from rankknn_lite.sliders import explore

NOTEBOOKS = catalog.select(datasets.HOME / "notebooks", ())
EACH = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def python(*arguments, cwd=None, **environment):
    command = [sys.executable, "-m", *map(str, arguments)]
    return subprocess.run(
        command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    out = tmp_path_factory.mktemp("quick")
    reproduce(profile="quick", out=out)
    return out


@EACH
def test_every_notebook_runs_without_warnings_and_makes_its_figures(path, quick):
    cells = catalog.load(quick / "notebooks" / path.name).cells
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    made, committed = (
        {
            name
            for name, entry in results.stored(home / "figures").figures.items()
            if entry["notebook"] == path.stem
        }
        for home in (quick, datasets.HOME)
    )
    assert made == committed != set()


@EACH
def test_every_notebook_keeps_the_conventions(path):
    notebook = catalog.load(path)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert not any(cell.outputs or cell.execution_count for cell in code)
    assert notebook.metadata.quick_profile.keys() <= catalog.defaults(notebook).keys()
    assert "**Question.**" in prose
    assert "## What we found" in prose
    bound = Counter(
        symbol.get_name()
        for cell in code
        for symbol in symtable.symtable(cell.source, "cell", "exec").get_symbols()
        if symbol.is_assigned() or symbol.is_imported()
    )
    assert [name for name, cells in bound.items() if cells > 1] == []
    if path.name[:2] not in ("00", "09"):
        solutions = [cell for cell in code if "solution" in cell.metadata.get("tags", [])]
        assert "**Prerequisites.**" in prose
        assert len(solutions) in (2, 3)
        assert all(cell.metadata.jupyter.source_hidden for cell in solutions)


def test_one_thread_gives_the_same_bytes(quick, tmp_path):
    single = {"NUMBA_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    arguments = ["0", "7", "9", "--profile", "quick", "--out", tmp_path]
    assert python("rankknn_lite", "reproduce", *arguments, **single).returncode == 0
    figures = sorted((tmp_path / "figures").glob("0*"))
    assert len(figures) > 20
    for path in figures:
        assert path.read_bytes() == (quick / "figures" / path.name).read_bytes(), path.name


def test_a_changed_formula_fails_the_check(tmp_path):
    for part in ("rankknn_lite", "notebooks", "figures"):
        shutil.copytree(datasets.HOME / part, tmp_path / part)
    check = ["rankknn_lite", "reproduce", "example-1", "--check"]
    assert python(*check, cwd=tmp_path).returncode == 0
    theory = tmp_path / "rankknn_lite/theory.py"
    theory.write_bytes(theory.read_bytes().replace(b"+ (1 - a) * b", b"+ (1 - a) * b**2"))
    result = python(*check, cwd=tmp_path)
    assert result.returncode == 1
    assert "02-expected-distance: distance moved" in result.stderr


def test_plain_papermill_works_and_saves_no_figures(tmp_path):
    result = python("papermill", NOTEBOOKS[2], "run.ipynb", "-p", "y_2", "0.8", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["run.ipynb"]


def test_the_real_data_notebook_takes_netflix_files(tmp_path):
    rng, folder = np.random.default_rng(0), tmp_path / "training_set"
    folder.mkdir()
    for movie in range(1, 41):
        lines = [f"{user},{rng.integers(1, 6)},2005-01-01" for user in rng.permutation(90)[:60]]
        (folder / f"mv_{movie:07}.txt").write_text("\n".join([f"{movie}:", *lines]))
    reproduce(["8"], "quick", {"path": str(folder), "min_ratings": "20"}, tmp_path / "out")
    figures, claims = results.stored(tmp_path / "out/figures")
    assert len(figures["08-accuracy"]["data"]) == 40
    assert claims["claim"].str.startswith("Your ratings").all()


@pytest.mark.parametrize("items", [["$b_$", "=2", "<i>"], ["a", "b"]])
def test_the_own_data_notebook_takes_tiny_files_with_odd_labels(items, write, tmp_path):
    agents = ["=1+1", "$a_$", "<b>", "007"]
    rows = [
        f"{who},{item},{i * j % 3}"
        for i, who in enumerate(agents, 1)
        for j, item in enumerate(items)
    ]
    path = write("\n".join(["user,item,rating", *rows]))
    places = write(
        "agent,place\n" + "".join(f"{who},{i}\n" for i, who in enumerate(agents)), "x.csv"
    )
    reproduce(
        ["9"], "quick", {"path": str(path), "positions": str(places), "agent": "007"}, tmp_path
    )
    assert ",'=1+1," in (tmp_path / "figures/09-hubs.csv").read_text()
    assert (tmp_path / "figures/09-drift.png").exists()


def test_the_own_data_notebook_names_a_mend_that_works(write, tmp_path):
    parameters = {"path": str(write("user,tea,coffee\nana,5,3\nben,4,3\ncat,1,2\ndan,2,5"))}
    with pytest.raises(ValueError, match=r"-p better higher, .* -p read_options"):
        reproduce(["9"], "quick", parameters, tmp_path)
    reproduce(["9"], "quick", parameters | {"better": "higher"}, tmp_path)
    assert (tmp_path / "figures/09-hubs.png").exists()


def test_a_slider_redraws_and_shows_a_refusal():
    def draw(height=2):
        if height > 2:
            raise ValueError("too high")
        figure, ax = plots.panels()
        ax.set_ylim(0, height)
        return figure, None

    slider, problem, picture = explore(draw, height=[1, 2, 3]).children
    first = picture.value
    slider.value = 1
    assert picture.value != first
    slider.value = 3
    assert "too high" in problem.value
