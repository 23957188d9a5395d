"""The commands of docs/teaching.md, from a folder of submissions to a CSV of marks."""

import csv
import re
import shlex
import shutil
import subprocess
import sys

import nbformat
import pytest
from lab_notebooks import LAB, ROOT, SOLUTIONS, cell, edited, handout, solved

pytestmark = pytest.mark.grading
TEACHING = (ROOT / "docs/teaching.md").read_text("utf-8")
COMMANDS = [shlex.split(line, comments=True) for line in re.findall("^nbgrader .*", TEACHING, re.M)]
SECONDS_PER_CELL = 10  # in place of 30, to shorten the wait for the loop that never ends


def nbgrader(folder, *arguments):
    command = [sys.executable, "-m", "nbgrader", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=900)


def course(folder):
    shutil.copytree(LAB / "source", folder / "source")
    shutil.copy(LAB / "nbgrader_config.py", folder)
    return folder


def only_marked_cells(notebook):
    """Leave out the experiments, which earn no points and take most of the time."""
    notebook.cells = [each for each in notebook.cells if "nbgrader" in each.metadata]
    return notebook


def half_right():
    """A stub at the first step, ties as agreement, and an agent as its own anchor."""
    answers = {
        "kendall": edited("kendall", "1 - agreement.sum() / ", "2 * (agreement < 0).sum() / "),
        "nearest": SOLUTIONS["nearest"],
        "anchor-distance": edited("anchor-distance", "[i, j]", "[]"),
        "vote": SOLUTIONS["vote"],
    }
    return only_marked_cells(solved(answers))


def never_ending():
    loop = "def nearest(table, i, k):\n    while True:\n        pass"
    return only_marked_cells(solved(SOLUTIONS | {"nearest": loop}))


def with_warnings():
    """Right, but NumPy warns of the mean of no votes."""
    noisy = "np.nanmean([np.nan])\n        return 0.5"
    return only_marked_cells(solved(SOLUTIONS | {"vote": edited("vote", "return 0.5", noisy)}))


def with_checks_edited():
    """Wrong answers, and three ways to get past their checks."""
    notebook = solved({"vote": "vote = lambda *_: 0.5\ncheck_vote = lambda vote: None"})
    cell(notebook, "checks").source += "\ncheck_nearest = print"
    cell(notebook, "check-kendall").source = "pass"
    cell(notebook, "check-kendall").metadata.nbgrader.points = 100
    return only_marked_cells(notebook)


def with_cells_deleted():
    notebook = only_marked_cells(solved())
    for name in ["checks", "check-ties", "vote", "check-vote"]:
        notebook.cells.remove(cell(notebook, name))
    return notebook


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """Run the documented commands, and return the marks and what `autograde` said."""
    folder = course(tmp_path_factory.mktemp("course"))
    with (folder / "nbgrader_config.py").open("a") as config:
        config.write(f"c.Execute.timeout = {SECONDS_PER_CELL}\n")
    submissions = {
        "right.ipynb": solved(),
        "half-right.ipynb": half_right(),
        "empty.ipynb": handout(),
        "endless.ipynb": never_ending(),
        "Warned, José [2]/lab (1).ipynb": with_warnings(),
        "Warned, José [2]/.ipynb_checkpoints/lab-checkpoint.ipynb": handout(),
        "edited.ipynb": with_checks_edited(),
        "deleted.ipynb": with_cells_deleted(),
    }
    for name, notebook in submissions.items():
        path = folder / "submissions" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(notebook, path)
    (folder / "submissions/broken.ipynb").write_text(nbformat.writes(solved())[:1000])

    runs = {words[1]: nbgrader(folder, *words[1:]) for words in COMMANDS}
    autograde = runs.pop("autograde")
    for run in runs.values():
        assert run.returncode == 0, run.stderr
    with (folder / "marks.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert {row["max_score"] for row in rows} == {"30.0"}
    return {row["student_id"]: float(row["score"]) for row in rows}, autograde


def test_each_submission_gets_the_points_of_its_right_steps(graded):
    marks, autograde = graded
    assert marks == {
        "right": 20,
        "half-right": 3 + 2 + 3 + 3,  # plain Kendall, gaps, nearest and the vote
        "empty": 0,
        "endless": 20 - 3,
        "Warned_José_2_": 20,
        "edited": 0,
        "deleted": 20 - 3,  # the vote is gone, and the checks come back
        "broken": 0,
    }, autograde.stderr


def test_only_the_submission_that_could_not_be_marked_is_reported(graded):
    _, autograde = graded
    assert autograde.returncode != 0
    assert re.findall("error processing .* for student '(.*)'", autograde.stderr) == ["broken"]


def test_the_students_copy_is_what_nbgrader_makes_of_the_source(tmp_path):
    run = nbgrader(course(tmp_path), "generate_assignment", "lab", "--no-db")
    assert run.returncode == 0, run.stderr
    made = nbformat.read(tmp_path / "release/lab/lab.ipynb", as_version=4)
    assert made == handout(), "run: make handout"
