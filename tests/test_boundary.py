"""The helper is a real boundary: it lies at the top, and imports no folder of the toolkit."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import rankknn_lite as rk

PACKAGE = Path(rk.__file__).parent
HELPER = {path.stem for path in PACKAGE.glob("[a-z]*.py")}
SUPPORT = {"_support", "_kernels"}
TOOLKIT = {"readers", "models", "latent", "evaluation", "holdout"}
ENTRY = {"runner", "cli"}
# Where the helper reaches into the toolkit, from inside a function: for our own method, the floor.
ASKED_FOR = {("experiments", "models"), ("experiments", "latent")}


def part_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def imported_parts(node):
    """Return the parts of the package that one statement imports."""
    if isinstance(node, ast.Import):
        names = [alias.name for alias in node.names]
    elif isinstance(node, ast.ImportFrom):
        assert node.level == 0, "imports are absolute"
        names = [f"{node.module}.{alias.name}" for alias in node.names]
    else:
        return set()
    return {name.split(".")[1] for name in names if name.startswith("rankknn_lite.")}


def violations(part, source):
    tree = ast.parse(source)
    if part == "paper":
        allowed = set()
    elif part in SUPPORT:
        allowed = SUPPORT | {"rankings"}
    elif part in HELPER:
        allowed = HELPER | SUPPORT
    elif part in TOOLKIT:
        allowed = HELPER | SUPPORT | TOOLKIT
    else:
        allowed = HELPER | SUPPORT | TOOLKIT | ENTRY
    allowed = allowed | {"__version__"}
    at_the_top = set().union(*map(imported_parts, tree.body))
    anywhere = set().union(*map(imported_parts, ast.walk(tree)))
    asked_for = {target for source_part, target in ASKED_FOR if source_part == part}
    return (at_the_top - allowed) | (anywhere - allowed - asked_for)


def loaded_by(code):
    script = f"import sys\nimport rankknn_lite as rk\n{code}\nprint(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    return {name.removeprefix("rankknn_lite.").partition(".")[0] for name in modules}


def test_every_folder_has_its_place():
    folders = {path.parent.name for path in PACKAGE.glob("*/__init__.py")}
    assert folders == SUPPORT | TOOLKIT | ENTRY


def test_no_part_imports_what_it_may_not():
    found = {
        str(path.relative_to(PACKAGE)): violations(part_of(path), path.read_text("utf-8"))
        for path in PACKAGE.rglob("*.py")
    }
    assert {path: parts for path, parts in found.items() if parts} == {}


@pytest.mark.parametrize(
    ("part", "source"),
    [
        ("plots", "from rankknn_lite.evaluation import interval"),
        ("plots", "def draw():\n    from rankknn_lite import models"),
        ("experiments", "from rankknn_lite.models import fit"),
        ("paper", "import rankknn_lite.rankings"),
        ("_support", "from rankknn_lite import simulation"),
        ("models", "from rankknn_lite.cli import main"),
    ],
)
def test_the_check_notices_a_breach(part, source):
    assert violations(part, source)


def test_the_whole_helper_loads_neither_the_toolkit_nor_the_compiler():
    imports = "\n".join(f"import rankknn_lite.{name}" for name in HELPER)
    loaded = loaded_by(f"{imports}\nrk.simulate(5, 5), rk.datasets.senate()")
    assert loaded >= HELPER
    assert not loaded & (TOOLKIT | ENTRY | {"numba"})


def test_the_papers_methods_need_the_compiler_but_not_the_toolkit():
    loaded = loaded_by("rk.experiments.neighbor_trial(n=30, m=10)")
    assert "numba" in loaded
    assert not loaded & TOOLKIT


def test_documented_paths_resolve_on_a_fresh_import():
    names = "rk.latent.floor.posterior_distances, rk.report.Report, rk.sliders.explore"
    assert {"latent", "report", "sliders"} <= loaded_by(names)
