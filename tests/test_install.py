"""A plain install, far from the checkout, carries the notebooks and the data."""

import os
import subprocess
import sys

import pytest
from pinned_study import follow_the_manual

from rankknn_lite._support.home import HOME

pytestmark = pytest.mark.install


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_plain_install_reproduces_and_inits(source, tmp_path, monkeypatch):
    programs = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")

    def run(*command):
        subprocess.run(command, check=True)

    def rankknn(*arguments):
        run(programs / "rankknn", *arguments)

    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    target = f"git+{HOME.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", HOME)
        target = next(tmp_path.glob("*.whl"))
    run(sys.executable, "-m", "venv", "env")
    run(programs / "pip", "install", "--quiet", "-c", HOME / "constraints.txt", target)
    rankknn("reproduce", "start-here", "real-data", "--profile", "quick")
    assert list(tmp_path.glob("output/quick/figures/08-*.png"))
    rankknn("reproduce", "example-1", "--check")
    rankknn("init", "class")
    lessons = {path.name for path in HOME.glob("notebooks/*.ipynb")}
    assert {path.name for path in tmp_path.glob("class/*")} == lessons | {"lab.ipynb"}
    if source == "git":
        follow_the_manual(tmp_path, rankknn, monkeypatch)
