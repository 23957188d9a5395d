"""A researcher pins their own figures, and checks them in their own repository."""

import shutil

import pytest
from pinned_study import follow_the_manual
from tiny_notebooks import DRAW, add_notebook, edit, replace_kernels, snapshot

from rankknn_lite.runner import reproduce

pytest_plugins = ["tiny_notebooks"]


@pytest.fixture
def study(tmp_path, monkeypatch):
    """Stand in a repository that is not a clone, with a pinned study and a picture of its own."""
    replace_kernels(monkeypatch)
    monkeypatch.chdir(tmp_path)
    path = add_notebook(tmp_path, "study")
    reproduce(["study.ipynb"], out=tmp_path)
    (tmp_path / "figures/diagram.png").write_text("drawn by hand")
    return path


def test_the_manuals_steps_lead_from_a_lesson_to_a_checked_study(cli, tmp_path, monkeypatch):
    def rankknn(*arguments):
        code, _, err = cli(*arguments)
        assert code == 0, err

    replace_kernels(monkeypatch)  # tests/test_install.py takes the same steps with real ones
    monkeypatch.setattr("rankknn_lite.sliders.explore", lambda *_, **__: None)
    monkeypatch.setattr("rankknn_lite.report.render", lambda *_: b"a picture")
    follow_the_manual(tmp_path, rankknn, monkeypatch)


def test_check_uses_the_figures_where_the_researcher_stands(study, cli):
    before = snapshot(study.parent)
    assert cli("reproduce", "study.ipynb", "--check")[0] == 0
    assert snapshot(study.parent) == before
    edit(study, "size / 3", "size / 2")
    code, _, err = cli("reproduce", "study.ipynb", "--check")
    assert code == 1
    assert "study-line: y moved in 1 of 1 rows (line 2: 1 became 1.5)" in err


def test_check_answers_only_for_the_notebooks_that_ran(study):
    add_notebook(study.parent, "other")
    reproduce(["other.ipynb"], out=study.parent)
    add_notebook(study.parent, "study", DRAW.replace('"line"', '"curve"'))
    problems = reproduce(["study.ipynb"], compare=True)
    assert "study-line: orphaned, as no notebook makes it" in problems
    assert not any("other" in problem or "diagram" in problem for problem in problems)


def test_a_baseline_may_be_anywhere_and_have_other_parameters(study, cli):
    reproduce(["study.ipynb"], overrides={"size": "6"}, out=study.parent / "large")
    check = ["reproduce", "study.ipynb", "--check", "--baseline", "large/figures"]
    assert cli(*check, "-p", "size", "6")[0] == 0
    code, _, err = cli(*check)
    assert code == 1
    assert "study-line: parameters changed" in err


def test_a_check_may_not_overwrite_its_baseline(study, no_run):
    with pytest.raises(ValueError, match="would overwrite the baseline"):
        reproduce(["study.ipynb"], compare=True, out=study.parent)


def test_a_study_that_is_not_pinned_is_told_how_before_the_run(study, no_run):
    shutil.rmtree(study.parent / "figures")
    with pytest.raises(ValueError, match=r"nothing to compare with.*`--out \.`"):
        reproduce(["study.ipynb"], compare=True)


def test_a_copied_lesson_is_checked_against_ours_until_it_is_pinned(home, tmp_path, monkeypatch):
    mine = tmp_path / "class"
    add_notebook(mine, "01-first", "size = 6", DRAW)
    monkeypatch.chdir(mine)
    assert any("y moved" in problem for problem in reproduce(["1"], compare=True, home=home))
    reproduce(["1"], out=mine, home=home)
    assert reproduce(["1"], compare=True, home=home) == []
