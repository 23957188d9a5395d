import ast
import os
import shutil
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

from rankknn_lite import datasets
from rankknn_lite.runner import catalog, reproduce, results

NOTEBOOKS = catalog.select(datasets.HOME / "notebooks", ())
EACH = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
LESSONS = [path for path in NOTEBOOKS if "your-own-data" not in path.name]
EACH_LESSON = pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
ROUTINE_TAGS = {"setup", "drawing", "claims"}
REUSED = {"figure", "ax", "axes", "left", "right", "alt", "statement", "measured", "headline"}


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
    assert notebook.metadata.quick_profile.keys() <= catalog.defaults(notebook).keys()
    bound = Counter()
    for cell in notebook.cells:
        statements = ast.parse(cell.source).body if cell.cell_type == "code" else []
        functions = [line for line in statements if isinstance(line, ast.FunctionDef)]
        assert all(map(ast.get_docstring, functions))
        targets = [t for line in statements if isinstance(line, ast.Assign) for t in line.targets]
        names = [node for t in targets for node in ast.walk(t) if isinstance(node, ast.Name)]
        stored = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        bound.update(stored | {function.name for function in functions})
    assert {name for name, cells in bound.items() if cells > 1} <= REUSED


@EACH
def test_routine_cells_are_folded_in_jupyterlab_and_no_others(path):
    for cell in catalog.load(path).cells:
        is_routine = bool(ROUTINE_TAGS & set(cell.metadata.get("tags", [])))
        assert cell.metadata.get("jupyter", {}).get("source_hidden", False) == is_routine


@EACH_LESSON
def test_every_lesson_is_mostly_words_and_hides_its_solutions(path):
    notebook = catalog.load(path)
    solutions = [cell for cell in notebook.cells if catalog.tagged(cell, "solution")]
    prose = "\n".join(c.source for c in notebook.cells if c.cell_type == "markdown")
    assert len(prose.split()) > 1000
    for part in (
        "**Question.**",
        "**Prerequisites.**",
        "**Predict.**",
        "## What we found",
        "Pencil",
    ):
        assert part in prose
    assert len(solutions) >= 2
    assert all(c.cell_type == "markdown" and c.source.startswith("<details>") for c in solutions)


@EACH_LESSON
def test_the_solutions_run_and_no_claim_is_lost(path, lesson):
    claims = results.stored(datasets.HOME / "figures").claims.query("notebook == @path.stem")
    assert lesson(path.name[:2], solutions=True).keys() == set(claims["claim"]) != set()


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
    notebook = tmp_path / "notebooks/02-example-1.ipynb"
    notebook.write_bytes(notebook.read_bytes().replace(b"0.5 - 0.5 * lean", b"0.5 - 0.4 * lean"))
    result = python(*check, cwd=tmp_path)
    assert result.returncode == 1
    assert "02-expected-distance: expected_kendall moved" in result.stderr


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
    stored = results.stored(tmp_path / "out/figures")
    assert len(stored.figures["08-accuracy"]["data"]) == 40
    assert {name.partition(":")[0] for name in stored.claims["claim"]} == {
        "Your ratings",
        "The paper's model",
    }
