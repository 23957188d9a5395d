"""Running one notebook in the current interpreter."""

import logging
import sys
from pathlib import Path
from typing import Any

import papermill
from jupyter_client.kernelspec import KernelSpec, KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError

from rankknn_lite.runner.catalog import load


class NotebookError(ValueError):
    """A notebook did not run to its end."""


class _ThisInterpreter(KernelSpecManager):
    """Ignores installed kernels: a user's "python3" may belong to another environment."""

    def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
        argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        argv.append("--IPKernelApp.log_level=CRITICAL")
        return KernelSpec(argv=argv, language="python", env={"TQDM_DISABLE": "1"})


class _Manager(AsyncKernelManager):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options, kernel_spec_manager=_ThisInterpreter())


def execute(path: Path, stage: Path, parameters: dict[str, Any], label: str) -> None:
    """Leave the executed copy, the figures and the record of a notebook in `stage`."""
    logging.getLogger("papermill").setLevel(logging.ERROR)
    problem = ""
    try:
        papermill.execute_notebook(
            path,
            stage / path.name,
            parameters | {"figure_dir": str(stage)},
            kernel_manager_class=_Manager,
            progress_bar=sys.stderr.isatty() and {"desc": label, "leave": False},
        )
    except papermill.PapermillExecutionError as error:
        problem = f"{error.ename}: {error.evalue}"
    except (DeadKernelError, RuntimeError) as error:
        problem = str(error)
    notebook = load(stage / path.name)
    injected = {"injected-parameters", "papermill-error-cell-tag"}
    cells = [c for c in notebook.cells if not injected & set(c.metadata.get("tags", []))]
    # papermill lets sys.exit(0) pass, and marks a dead kernel's cells as completed.
    started = [cell for cell in cells if cell.metadata["papermill"]["start_time"]]
    if problem or any(output.output_type == "error" for output in started[-1].get("outputs", [])):
        first = started[-1].source.partition("\n")[0]
        place = f"{path.name} failed in cell {len(started)} ({first})"
        raise NotebookError(f"{place}: {problem or 'stopped before its end'}")
    if not (stage / f"{path.stem}.json").exists():
        raise NotebookError(f"{path.name} never called report.finish()")


def is_executed_copy(path: Path) -> bool:
    """Tell a copy that `execute` made, and that may be replaced, from someone's own notebook."""
    return "papermill" in load(path).metadata
