import json
import shutil
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from rankknn_lite.report import Report
from rankknn_lite.runner import reproduce, results

DRAW = """\
import pandas as pd
from rankknn_lite import plots
from rankknn_lite.report import Report
report = Report(name, figure_dir)
report.figure("line", plots.panels()[0], pd.DataFrame({"y": [size / 3]}), alt="A line.")
report.claim(name, "ours", "It is big.", f"size {size:.2f}", size > 2)
report.finish()
"""


def add_notebook(home, name, *cells):
    parameters = 'size = 3\nrates = [0.5]\nlabel = ""\nexact = True\nfigure_dir = ""'
    first = new_code_cell(parameters, metadata={"tags": ["parameters"]})
    notebook = new_notebook(cells=[first, *map(new_code_cell, [f"name = {name!r}", *cells])])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "", "language": "python"}
    notebook.metadata.quick_profile = {"size": 1}
    nbformat.write(notebook, home / "notebooks" / f"{name}.ipynb")


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def committed(tmp_path_factory):
    home = tmp_path_factory.mktemp("checkout")
    (home / "notebooks").mkdir()
    (home / "pyproject.toml").touch()
    add_notebook(home, "01-first", DRAW)
    add_notebook(home, "02-second", DRAW)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        reproduce(home=home)
    return home


@pytest.fixture
def home(committed, tmp_path, monkeypatch):
    home = shutil.copytree(committed, tmp_path / "checkout")
    monkeypatch.chdir(home)
    return home


def test_a_full_run_commits_figures_claims_and_their_origin(home):
    figures, claims = results.stored(home / "figures")
    assert claims["verdict"].tolist() == ["holds", "holds"]
    assert figures["01-line"]["parameters"]["size"] == 3
    assert "numpy" in figures["01-line"]["versions"]
    assert {"01-line.png", "01-line.pdf", "01-line.csv"} < snapshot(home / "figures").keys()


def test_a_named_notebook_replaces_only_its_own_results(home):
    add_notebook(home, "01-first", DRAW.replace('"line"', '"curve"').replace("> 2", "> 9"))
    reproduce(["1"], home=home)
    figures, claims = results.stored(home / "figures")
    assert list(figures) == ["01-curve", "02-line"]
    assert claims["verdict"].tolist() == ["does not hold", "holds"]
    assert not (home / "figures/01-line.png").exists()


@pytest.mark.parametrize(
    ("options", "folder"),
    [({"profile": "quick"}, "output/quick"), ({"overrides": {"size": "1"}}, "output/custom")],
)
def test_other_runs_leave_the_committed_figures(options, folder, home):
    before = snapshot(home / "figures")
    reproduce(["first"], home=home, **options)
    assert snapshot(home / "figures") == before
    assert results.stored(home / folder / "figures").claims["verdict"].item() == "does not hold"


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("raise SystemExit(0)", "stopped"),
        ("import os; os._exit(1)", ""),
    ],
)
def test_a_failure_names_notebook_and_cell_and_changes_nothing(cell, message, home):
    before = snapshot(home / "figures")
    add_notebook(home, "01-first", DRAW.replace("/ 3", "/ 4"))
    add_notebook(home, "02-second", cell, DRAW)
    with pytest.raises(ValueError, match=f"02-second.ipynb failed in cell 3 .*{message}"):
        reproduce(home=home)
    assert snapshot(home / "figures") == before


def test_an_interrupt_while_publishing_is_rolled_back(home, monkeypatch):
    before, write = snapshot(home / "figures"), results.write_atomically

    def fail_once_at_the_end(path, data):
        if path == home / "figures/manifest.json":
            monkeypatch.setattr(results, "write_atomically", write)
            raise KeyboardInterrupt
        write(path, data)

    monkeypatch.setattr(results, "write_atomically", fail_once_at_the_end)
    add_notebook(home, "01-first", DRAW.replace("/ 3", "/ 4"))
    with pytest.raises(KeyboardInterrupt):
        reproduce(["1"], home=home)
    assert snapshot(home / "figures") == before


def test_a_notebook_cannot_save_into_the_committed_figures(home):
    with pytest.raises(ValueError, match="holds a finished run"):
        Report("01-first", str(home / "figures"))


def test_parameters_keep_their_types_and_the_interpreter_is_ours(home, tmp_path, monkeypatch):
    stranger = tmp_path / "jupyter/kernels/python3"
    stranger.mkdir(parents=True)
    (stranger / "kernel.json").write_text(json.dumps({"argv": ["false"], "display_name": ""}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    checks = f"import sys\nassert sys.executable == {sys.executable!r}\n"
    add_notebook(
        home, "01-first", checks + "assert (label, exact, rates) == ('007', False, [1, 2.5])", DRAW
    )
    reproduce(["1"], overrides={"label": "007", "exact": "false", "rates": "1,2.5"}, home=home)
    assert (home / "output/custom/notebooks/01-first.ipynb").exists()


def test_out_never_overwrites_sources(home, tmp_path):
    with pytest.raises(ValueError, match="committed files"):
        reproduce(profile="quick", out=home, home=home)
    shutil.copytree(home / "notebooks", tmp_path / "mine/notebooks")
    with pytest.raises(ValueError, match="overwrite your"):
        reproduce(out=tmp_path / "mine", home=home)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-p", "sead", "1"], "unknown parameter 'sead'. Did you mean 'seed'"),
        (["-p", "n", "1.5"], "n must be an integer"),
        (["-p", "ks", "1,x"], "each of ks must be an integer"),
        (["lemma-9"], "no notebook matches"),
        (["--check", "--profile", "quick"], "full profile"),
    ],
)
def test_a_bad_request_fails_before_anything_runs(arguments, message, cli, tmp_path):
    code, _, err = cli("reproduce", "--out", tmp_path / "out", *arguments)
    assert (code, (tmp_path / "out").exists()) == (1, False)
    assert message in err


def test_check_passes_then_names_what_is_missing_orphaned_or_moved(home):
    assert reproduce(compare=True, home=home) == []
    (home / "figures/01-line.png").rename(home / "figures/stray.png")
    add_notebook(home, "02-second", "size = 2", DRAW)
    before = snapshot(home / "figures")
    assert reproduce(compare=True, home=home) == [
        "stray: orphaned, as no notebook makes it",
        "01-line: missing from figures/ (01-line.png)",
        "02-line: y moved in 1 of 1 rows (line 2: 1 became 0.666667)",
        "claim '02-second': verdict 'holds' became 'does not hold'",
        "claim '02-second': measured 'size 3.00' became 'size 2.00'",
    ]
    assert snapshot(home / "figures") == before


def test_init_never_overwrites_and_can_drop_solutions(cli, tmp_path):
    cli("init", tmp_path / "teacher")
    (tmp_path / "student").mkdir()
    mine = tmp_path / "student/01-model.ipynb"
    mine.write_text("my work")
    code, _, err = cli("init", tmp_path / "student", "--no-solutions")
    assert (code, mine.read_text()) == (0, "my work")
    assert "kept your" in err
    teacher, student = (tmp_path / who / "03-lemma-2.ipynb" for who in ("teacher", "student"))
    assert b"# Solution" in teacher.read_bytes()
    assert b"# Solution" not in student.read_bytes()
