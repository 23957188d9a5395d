"""A plain install, far from the checkout, carries the notebooks and the data."""

import subprocess
import sys

import pytest

from rankknn_lite.datasets import HOME

pytestmark = pytest.mark.install


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_plain_install_reproduces_and_inits(source, tmp_path):
    def run(*command):
        subprocess.run(command, cwd=tmp_path, check=True)

    target = f"git+{HOME.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", HOME)
        target = next(tmp_path.glob("*.whl"))
    run(sys.executable, "-m", "venv", "env")
    run("env/bin/pip", "install", "--quiet", "-c", HOME / "constraints.txt", target)
    run("env/bin/rankknn", "reproduce", "start-here", "real-data", "--profile", "quick")
    run("env/bin/rankknn", "reproduce", "example-1", "--check")
    run("env/bin/rankknn", "init", "class")
    assert list(tmp_path.glob("output/quick/figures/08-*.png"))
    assert len(list(tmp_path.glob("class/*.ipynb"))) == len(list(HOME.glob("notebooks/*.ipynb")))
