"""Cells that run out of order must not give a false verdict."""

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from rankknn_lite import report
from rankknn_lite._support import session

PARAMETERS = "sizes = [1, 2]\nx = {x}\nfigure_dir = {figure_dir!r}"
SETUP = "from rankknn_lite.report import Report\nreport = Report('1-test', figure_dir)"
EXPECT = "expected = 2 * x"
MEASURE = "def error():\n    return x + x - expected"
CLAIM = "report.claim('Sum', 'ours', 'x + x is 2x.', 'nothing', error() == 0)"
FINISH = "report.finish()"


def parameters(x=1, figure_dir=""):
    return PARAMETERS.format(x=x, figure_dir=figure_dir)


def everything(**given):
    return [parameters(**given), SETUP, EXPECT, MEASURE, CLAIM, FINISH]


@pytest.fixture
def run(monkeypatch, tmp_path):
    """Run cells in one IPython session, and return the last thing that the report showed."""
    shown = [""]
    config = Config({"HistoryManager": {"enabled": False}})
    # A shell makes itself the module __main__, which must not outlast the test.
    monkeypatch.setattr(InteractiveShell, "init_sys_modules", lambda self: None)
    shell = InteractiveShell(config=config, ipython_dir=str(tmp_path))
    monkeypatch.setattr(session, "get_ipython", lambda: shell)
    monkeypatch.setattr(report, "display", lambda markdown, **_: shown.append(markdown.data))

    def run(*cells):
        for cell in cells:
            shell.run_cell(cell, store_history=True).raise_error()
        return shown[-1]

    return run


@pytest.mark.parametrize(
    ("cells", "named"),
    [
        ([parameters(x=5)], "`x`"),
        (["x = 10 / 2"], "`x`"),
        (["sizes.append(3)"], "`sizes`"),
        ([parameters(x=5), SETUP, MEASURE], "`expected`"),
        (["x = 5", EXPECT, CLAIM, "x = 1"], "`x`"),
    ],
)
def test_a_partial_rerun_gets_no_verdict_until_all_cells_have_run(run, cells, named):
    assert "Sum: holds" in run(*everything())
    for said in (run(*cells, CLAIM), run(FINISH)):
        assert "run all cells" in said
        assert named in said
        assert "hold" not in said
    assert "Sum: holds" in run(*everything(x=5))


def test_other_variables_and_repeated_cells_are_no_fault(run):
    run(*everything(), "scratch = 1", *everything())
    with pytest.raises(SyntaxError):
        run("a typing error")
    assert run("scratch = 2", MEASURE, CLAIM, CLAIM, FINISH).count("Sum: holds") == 1


def test_a_mixed_run_is_never_saved(run, tmp_path):
    with pytest.raises(ValueError, match="changed `x`"):
        run(*everything(figure_dir=str(tmp_path))[:-1], "x = 2", FINISH)
    assert not (tmp_path / "1-test.json").exists()
