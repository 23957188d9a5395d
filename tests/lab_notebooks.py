"""The lab's two notebooks: the source with its solutions, and the students' copy."""

from pathlib import Path

import nbformat

ROOT = Path(__file__).resolve().parent.parent
LAB = ROOT / "lab"
ANSWERS = ["noisy-ranks", "kendall", "nearest", "anchor-distance", "vote"]


def source():
    return nbformat.read(LAB / "source/lab/lab.ipynb", as_version=4)


def handout():
    return nbformat.read(LAB / "lab.ipynb", as_version=4)


def cell(notebook, name):
    (found,) = [each for each in notebook.cells if each.id == name]
    return found


SOLUTIONS = {name: cell(source(), name).source for name in ANSWERS}


def solved(answers=SOLUTIONS):
    """The students' copy, with these answers in place of their stubs."""
    notebook = handout()
    for name, code in answers.items():
        cell(notebook, name).source = code
    return notebook


def edited(name, old, new):
    """A solution with one thing changed."""
    assert SOLUTIONS[name].count(old) == 1
    return SOLUTIONS[name].replace(old, new)
