"""Takes the steps of "Figures in your own CI", as read from the manual."""

import re
import shlex
import shutil
from pathlib import Path

from rankknn_lite._support.home import HOME
from rankknn_lite.runner import catalog, results

MANUAL = (HOME / "docs/running.md").read_text("utf-8")
SECTION = MANUAL.partition("## Figures in your own CI")[2].partition("\n## ")[0]


def follow_the_manual(folder, rankknn, monkeypatch):
    """Pin a study, and run its workflow on what was committed. The caller installs the package."""
    committed = []
    programs = {
        "rankknn": rankknn,
        "cp": shutil.copy,
        "git": lambda _add, *names: committed.extend(names),
        "pip": lambda _install, _r, requirements: Path(requirements).stat(),
    }

    def run(lines):
        for line in lines:
            program, *arguments = shlex.split(line, comments=True)
            programs[program](*arguments)

    researcher = folder / "researcher"
    researcher.mkdir()
    monkeypatch.chdir(researcher)
    Path("requirements.txt").touch()
    copying, pinning = re.findall(r"```sh\n(.*?)```", SECTION, re.S)
    run(copying.splitlines())

    old_name, new_name = re.findall(r"`(Report\(.*?)`", SECTION)
    study = catalog.load(Path("study.ipynb"))
    for cell in study.cells:
        cell.source = cell.source.replace(old_name, new_name)
    Path("study.ipynb").write_bytes(catalog.to_bytes(study))
    run(pinning.splitlines())
    assert results.stored(Path("figures")).notebooks == {"study"}

    service = folder / "service"
    service.mkdir()
    for name in committed:
        shutil.move(name, service)
    monkeypatch.chdir(service)
    workflow = re.findall(r"- run: (.*)", SECTION)
    assert "--check" in workflow[-1]
    run(workflow)
    (uploaded,) = re.findall(r"path: (.*)", SECTION)
    assert list(service.glob(f"{uploaded}/figures/study-*.png"))
