import runpy
import sys

from tiny_notebooks import DRAW, add_notebook, edit

from rankknn_lite._support.home import HOME
from rankknn_lite.runner import reproduce

pytest_plugins = ["tiny_notebooks"]


def test_a_verdict_that_changes_with_the_seed_is_named_and_fails(home, monkeypatch, capsys):
    path = add_notebook(home / "notebooks", "01-first", "size -= seed % 2", DRAW)
    edit(path, "size = 3", "size = 3; seed = 0")
    reproduce(["1"])
    main = runpy.run_path(str(HOME / "benchmarks/seeds.py"))["main"]
    monkeypatch.setitem(main.__globals__, "ROOT", home)
    monkeypatch.setattr(sys, "argv", ["seeds.py", "first", "--seeds", "1", "2"])
    assert main() == 1
    flip, total = capsys.readouterr().out.splitlines()
    assert flip.startswith("seed 1: 01-first, 'big': holds became does not hold")
    assert total == "1 of 2 verdicts differ"
