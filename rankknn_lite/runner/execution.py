"""Running notebooks through papermill, in the current interpreter and side by side."""

import contextlib
import logging
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.kernelspec import KernelSpec, KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from papermill.engines import NBClientEngine
from papermill.iorw import load_notebook_node
from papermill.parameterize import parameterize_notebook
from tqdm import tqdm

from rankknn_lite._support.memory import free_memory
from rankknn_lite.runner.catalog import defaults, is_checkout, tagged

_BYTES_PER_NOTEBOOK = 1_500_000_000  # a generous allowance, so that small machines run fewer
# Threaded BLAS rounds differently on each core count, and spins on cores that others need.
_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
# Linux otherwise takes back every large temporary array, and hands out the next a page at a time.
_REUSE_MEMORY = dict.fromkeys(["MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"], "500000000")
_WIDGET = "application/vnd.jupyter.widget-view+json"


class NotebookError(ValueError):
    """A notebook did not run to its end. `executed` is its copy, with the traceback."""

    def __init__(self, message: str, executed: Path) -> None:
        super().__init__(message)
        self.executed = executed


def execute_all(parameters: dict[Path, dict[str, Any]], stage: Path) -> None:
    """Run each notebook into its own folder of `stage`. A failure or Ctrl-C stops them all."""
    kernels: list[Any] = []

    def run(path: Path) -> str:
        start = time.monotonic()
        execute(path, stage / path.stem, parameters[path], path.stem, kernels)
        return f"{path.stem}: {time.monotonic() - start:.0f} s"

    pool = ThreadPoolExecutor(_workers())
    # Later lessons take longer, so this order leaves the short ones to fill the gaps at the end.
    runs = [pool.submit(run, path) for path in reversed(parameters)]
    try:
        for number, finished in enumerate(as_completed(runs), 1):
            tqdm.write(f"[{number}/{len(runs)}] {finished.result()}", file=sys.stderr)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        while not all(run.done() for run in runs):
            for kernel in kernels:
                with contextlib.suppress(AttributeError):  # not yet started, or already gone
                    kernel.provisioner.process.kill()
            time.sleep(0.1)


def _workers() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    allowed = int(os.environ.get("NUMBA_NUM_THREADS") or cores or 1)
    return max(1, min(allowed, free_memory() // _BYTES_PER_NOTEBOOK))


def execute(
    path: Path,
    stage: Path,
    parameters: dict[str, Any],
    label: str = "",
    kernels: list[Any] | None = None,
) -> None:
    """Leave the executed copy, the figures and the record of a notebook in `stage`.

    The kernel's manager is added to `kernels`, so that another thread can stop it.
    """
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    stage.mkdir(exist_ok=True)
    source = load_notebook_node(str(path))
    usual = defaults(source)
    changed = {name: value for name, value in parameters.items() if value != usual.get(name)}
    changed["figure_dir"] = str(stage)
    notebook = parameterize_notebook(source, changed, kernel_name="python3", language="python")
    problem = ""
    try:
        NBClientEngine.execute_notebook(
            notebook,
            "python3",
            progress_bar=sys.stderr.isatty() and {"desc": label, "leave": False},
            kernel_manager_class=_manager_class(path, [] if kernels is None else kernels),
            record_timing=False,
        )
    except RuntimeError as error:  # the kernel died
        problem = str(error)
    cells = [cell for cell in notebook.cells if not tagged(cell, "injected-parameters")]
    started = [cell for cell in cells if cell.metadata.papermill["start_time"]] or cells[:1]
    for output in started[-1].get("outputs", []):
        if output.output_type == "error":
            problem = f"{output.ename}: {output.evalue}"

    _tidy(notebook)
    executed = stage / path.name
    nbformat.write(notebook, executed)
    if problem:
        first = started[-1].source.partition("\n")[0]
        place = f"{path.name} failed in cell {len(started)} ({first})"
        raise NotebookError(f"{place}: {problem}", executed)
    if not any(stage.glob("*.json")):
        raise NotebookError(f"{path.name} never called report.finish()", executed)


def _manager_class(notebook: Path, kernels: list[Any]) -> type:
    """Start this interpreter, as a user's "python3" kernel may belong to another environment."""
    environment = dict.fromkeys([*_ONE_THREAD, "TQDM_DISABLE"], "1") | _REUSE_MEMORY
    if is_checkout(root := notebook.parent.parent):  # a clone's notebooks test that clone's library
        search = filter(None, [str(root), os.environ.get("PYTHONPATH")])
        environment["PYTHONPATH"] = os.pathsep.join(search)
    find_modules_beside_it = f"__import__('sys').path.append({str(notebook.parent)!r})"
    command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    command.append("--IPKernelApp.log_level=CRITICAL")
    command.append(f"--IPKernelApp.exec_lines={find_modules_beside_it}")

    class Specs(KernelSpecManager):
        def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
            return KernelSpec(argv=command, language="python", env=environment)

    class Manager(AsyncKernelManager):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options, kernel_spec_manager=Specs())
            kernels.append(self)

    return Manager


def _tidy(notebook: Any) -> None:
    """Remove timings, the temporary folder's name and widgets."""
    for key in ("papermill", "widgets"):
        notebook.metadata.pop(key, None)
    for cell in list(notebook.cells):
        cell.metadata.pop("papermill", None)
        if tagged(cell, "injected-parameters"):
            cell.source = cell.source.rpartition("\nfigure_dir =")[0]
            if "\n" not in cell.source:  # only its heading is left
                notebook.cells.remove(cell)
        if cell.cell_type == "code":
            cell.outputs = _lasting(cell.outputs)


def _lasting(outputs: list[Any]) -> list[Any]:
    """Drop widgets, which are dead without a kernel, and join text that timing cut into pieces."""
    kept: list[Any] = []
    for output in outputs:
        is_bare = output.get("data", {}).pop(_WIDGET, None) and "image/png" not in output.data
        if is_bare or output.get("metadata", {}).get("needs_widget"):
            continue
        if output.output_type == "stream" and kept and kept[-1].get("name") == output.name:
            kept[-1].text += output.text
        else:
            kept.append(output)
    return kept
