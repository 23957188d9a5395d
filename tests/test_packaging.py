"""What a wheel and an sdist ship, and that the lists of dependencies agree."""

import re
import shutil
import tarfile
import tomllib
import zipfile
from itertools import chain

import hatchling.build
import pytest
from packaging.requirements import Requirement

from rankknn_lite._support.home import HOME

PROJECT = tomllib.loads((HOME / "pyproject.toml").read_text("utf-8"))["project"]
PINS = [Requirement(line) for line in (HOME / "constraints.txt").read_text().splitlines()]
SHIPPED = ["notebooks/[0-9]*.ipynb", "lab/lab.ipynb", "figures/*.csv", "figures/*.png", "data/*.gz"]
PRIVATE = [
    "private.csv",
    "data/private.csv",
    "figures/01-private.csv",
    "lab/private-marks.csv",
    "lab/submitted/private/lab/lab.ipynb",
    "notebooks/private.csv",
    "notebooks/12-private.ipynb",
    "notebooks/.ipynb_checkpoints/private-checkpoint.ipynb",
    "rankknn_lite/private.csv",
    "rankknn_lite/.ipynb_checkpoints/private-checkpoint.py",
    "results/figures/private.csv",
]


def test_a_used_checkout_ships_the_project_and_nothing_of_its_owners(tmp_path, monkeypatch):
    used = tmp_path / "used"
    for folder in ("rankknn_lite", "notebooks", "figures", "data"):
        shutil.copytree(HOME / folder, used / folder, ignore=shutil.ignore_patterns("__pycache__"))
    (used / "lab").mkdir()
    for name in ("pyproject.toml", "hatch_build.py", "README.md", "LICENSE", "lab/lab.ipynb"):
        shutil.copy(HOME / name, used / name)
    for name in PRIVATE:
        (used / name).parent.mkdir(parents=True, exist_ok=True)
        (used / name).touch()

    def wheel_of(folder):
        monkeypatch.chdir(folder)
        with zipfile.ZipFile(tmp_path / hatchling.build.build_wheel(tmp_path)) as wheel:
            return set(wheel.namelist())

    names = wheel_of(used)
    with tarfile.open(tmp_path / hatchling.build.build_sdist(tmp_path)) as sdist:
        assert [name for name in [*names, *sdist.getnames()] if "private" in name] == []
        sdist.extractall(tmp_path / "unpacked", filter="data")
    assert wheel_of(next(tmp_path.glob("unpacked/*"))) == names
    for pattern in SHIPPED:
        for path in HOME.glob(pattern):
            assert f"rankknn_lite/_bundled/{path.relative_to(HOME).as_posix()}" in names
    assert {"rankknn_lite/__init__.pyi", "rankknn_lite/runner/check.py"} <= names


@pytest.mark.parametrize(
    ("system", "machine"), [("linux", "x86_64"), ("darwin", "x86_64"), ("win32", "AMD64")]
)
def test_every_dependency_has_one_pin_that_satisfies_it(system, machine):
    def applies(requirement):
        platform = {"sys_platform": system, "platform_machine": machine}
        return not requirement.marker or requirement.marker.evaluate(platform)

    pinned = {pin.name: next(iter(pin.specifier)).version for pin in filter(applies, PINS)}
    wanted = chain(PROJECT["dependencies"], *PROJECT["optional-dependencies"].values())
    for requirement in filter(applies, map(Requirement, wanted)):
        assert pinned[requirement.name] in requirement.specifier, "run: make lock"
    assert pinned["numba"].startswith("0.62.") == (system == "darwin")


def test_the_conda_environment_has_the_same_dependencies():
    text = (HOME / "environment.yml").read_text().replace("-base>", ">")
    listed = set(re.findall(r"- (\S+>=\S+)", text)) - {"python>=3.11"}
    assert listed == {line for line in PROJECT["dependencies"] if ";" not in line}
