"""Settings for grading the lab with nbgrader. docs/teaching.md has the commands."""

import os
import re
import sysconfig
from pathlib import Path

from nbgrader.plugins import FileNameCollectorPlugin

SECONDS_PER_CELL = 30  # the lab tells students this limit; its own cells take a few seconds


class StudentByName(FileNameCollectorPlugin):
    """Take `submissions/NAME.ipynb`, or the notebook in `submissions/NAME/`, as NAME's lab."""

    def collect(self, submitted_file: str) -> dict[str, str] | None:
        """Return whose lab a file is, or None if it is not a submission."""
        path = Path(submitted_file).resolve().relative_to(Path("extracted").resolve())
        hidden = any(part.startswith(".") for part in path.parts)  # such as Jupyter's checkpoints
        if hidden or path.suffix != ".ipynb":
            return None
        name = path.parts[0].removesuffix(".ipynb")
        # nbgrader puts the name in file patterns, and in its CSV without quotes.
        return {"student_id": re.sub(r"[^\w.@-]+", "_", name), "file_id": "lab"}


# nbgrader runs `alembic` by name, which an environment that is not activated would not find.
os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])

c = get_config()  # noqa: F821

c.ClearSolutions.code_stub = {"python": "# Replace these two lines.\nraise NotImplementedError"}
c.ClearSolutions.text_stub = "*Double-click here, and write your answer.*"

c.ZipCollectApp.collect_directory_structure = "{collect_step}"
c.ZipCollectApp.archive_directory = "submissions"
c.ZipCollectApp.collector_plugin = StudentByName

c.Execute.timeout = SECONDS_PER_CELL
c.OverwriteCells.add_missing_cells = True  # a check that a student deleted is put back

# By default, any warning costs a step's marks, though the student saw its check pass.
c.IgnorePattern.enabled = True
c.IgnorePattern.pattern = "."
