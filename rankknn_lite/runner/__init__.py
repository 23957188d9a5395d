"""Running the notebooks through papermill, and keeping or checking what they make."""

import shutil
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from rankknn_lite._checks import one_of
from rankknn_lite.datasets import HOME
from rankknn_lite.export import write_atomically
from rankknn_lite.runner import check, results
from rankknn_lite.runner.catalog import resolve_parameters, select
from rankknn_lite.runner.execution import NotebookError, execute, is_executed_copy


def reproduce(
    names: Sequence[str] = (),
    profile: str = "full",
    overrides: Mapping[str, str] | None = None,
    out: Path | None = None,
    compare: bool = False,
    home: Path = HOME,
) -> list[str]:
    """Run the named notebooks of `home`, or all, and write nothing unless all succeed.

    Only a full run with default parameters, no `out` and no `compare` updates a checkout's
    committed figures.

    Returns
    -------
    list of str
        With `compare`, what differs from the committed figures.
    """
    one_of("profile", profile, ["full", "quick"])
    notebooks = select(home / "notebooks", names)
    parameters = resolve_parameters(notebooks, profile, overrides or {})
    standard = profile == "full" and not overrides
    if compare and not standard:
        raise ValueError("--check compares the full profile; drop --profile and -p")
    commit = standard and not compare and out is None and (home / "pyproject.toml").exists()
    if out is None and not compare:
        out = Path("output", "" if standard else "custom" if overrides else profile)
    if out is not None:
        _check_destination(out, home, notebooks)

    with tempfile.TemporaryDirectory(prefix="rankknn-") as temporary:
        stage, began = Path(temporary), time.monotonic()
        for number, notebook in enumerate(notebooks, 1):
            label, start = f"[{number}/{len(notebooks)}] {notebook.stem}", time.monotonic()
            try:
                execute(notebook, stage, parameters[notebook], label)
            except NotebookError as error:
                if out is None:
                    raise
                out.mkdir(parents=True, exist_ok=True)
                kept = shutil.copy(stage / notebook.name, out / f"failed-{notebook.name}")
                raise NotebookError(f"{error}\nThe traceback is in {kept}") from None
            print(f"{label}: {time.monotonic() - start:.0f} s", file=sys.stderr)
        run = results.gather(stage, {path.stem: values for path, values in parameters.items()})

        targets = [*([out / "figures"] if out else []), *([home / "figures"] if commit else [])]
        for target in targets:
            results.publish(run, stage, target, everything=not names)
        if out is not None:
            (out / "notebooks").mkdir(exist_ok=True)
            for notebook in notebooks:
                executed = (stage / notebook.name).read_bytes()
                write_atomically(out / "notebooks" / notebook.name, executed)
            where = f"figures in {targets[-1]}, executed notebooks in {out / 'notebooks'}"
            print(f"done in {time.monotonic() - began:.0f} s: {where}", file=sys.stderr)
        return check.differences(run, stage, home / "figures", not names) if compare else []


def _check_destination(out: Path, home: Path, notebooks: list[Path]) -> None:
    if any((out / part).resolve() == (home / part).resolve() for part in ("figures", "notebooks")):
        raise ValueError(f"--out {out} would overwrite the committed files; name another folder")
    for target in (out / "notebooks" / notebook.name for notebook in notebooks):
        if target.exists() and not is_executed_copy(target):
            raise ValueError(f"--out {out} would overwrite your {target}; name another folder")
    for folder in (*out.parents, out, out / "figures", out / "notebooks"):
        if folder.exists() and not folder.is_dir():
            raise ValueError(f"--out needs {folder} to be a folder; name another")
