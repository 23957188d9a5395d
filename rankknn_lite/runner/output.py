"""An output folder, and its one rule: a file whose checksum is not on record is moved aside.

A manifest holds the checksums of the files in its folder. An executed notebook holds its own.
"""

import itertools
import json
import os
import sys
from pathlib import Path
from typing import Any

from rankknn_lite._support.signals import uninterrupted
from rankknn_lite._support.writing import (
    Files,
    contents,
    locked,
    require_replaceable,
    require_writable,
    write_all,
)
from rankknn_lite.runner import catalog, results
from rankknn_lite.runner.jobs import Job
from rankknn_lite.runner.records import Outcome
from rankknn_lite.runner.results import checksum


def require_usable(out: Path, jobs: list[Job], home: Path) -> None:
    """Refuse, before the work, a folder that cannot be written or that holds the run's input."""
    if (out / "figures").resolve() == (home / "figures").resolve():
        raise ValueError(f"--out {out} would overwrite the committed files; name another folder")
    for job in jobs:
        if (out / "notebooks" / job.path.name).resolve() == job.path.resolve():
            raise ValueError(f"the executed copy would overwrite {job.path}; name another --out")
    require_folders(out)


def require_folders(root: Path) -> None:
    """Refuse a figures/ or notebooks/ that cannot be written, as when Excel holds a table in it."""
    for folder in (root, root / "notebooks", root / "figures"):
        require_writable(folder)
    require_replaceable(root / "figures" / results.CLAIMS)
    for name in results.files_of(results.readable(root / "figures").figures):
        require_replaceable(root / "figures" / name)


def updates(outcomes: list[Outcome], out: Path) -> Files:
    """Return the changes to `out`: new figures and executed notebooks, and no past failures."""
    new_files: dict[str, bytes] = {}
    notebooks: Files = {}
    for outcome in outcomes:
        source = outcome.job.path
        new_files |= outcome.files(outcome.results.figures)
        for path in outcome.other_files:
            name = path.relative_to(outcome.folder).as_posix()
            new_files[f"{source.stem}/{name}"] = path.read_bytes()
        notebooks[out / "notebooks" / source.name] = _with_checksum(outcome.executed)
        notebooks[_failure_path(out, source.name)] = None
    new = results.join([outcome.results for outcome in outcomes])
    replaced = {name for outcome in outcomes for name in outcome.names}
    return results.updates(out / "figures", new, new_files, replaced) | notebooks


def keep_failure(out: Path, name: str, executed: Any) -> Path:
    """Put a notebook that failed where the user can read it, and return its path."""
    path = _failure_path(out, name)
    with locked(out):
        write({path: _with_checksum(executed)}, on_record=set(), out=out)
    return path


def _failure_path(out: Path, name: str) -> Path:
    return out / f"failed-{name}"


def checksums_in(root: Path) -> set[str]:
    """Return the checksums that the figures/ in `root` has on record."""
    return set(results.checksums(root / "figures").values())


def write(files: Files, on_record: set[str], out: Path) -> None:
    """Make the changes. What they would destroy goes to a new folder of `out`, unless on record."""
    strangers = [path for path, data in files.items() if _would_be_lost(path, data, on_record)]
    folders = (out / f"moved-aside-{number}" for number in itertools.count(1))
    aside = next(folder for folder in folders if not os.path.lexists(folder))
    moves = {path: aside / _place(path, out) for path in strangers}
    with uninterrupted():
        write_all(files, move_first=moves)
        for path, kept in moves.items():
            print(f"note: {path} may hold your work, so it was moved to {kept}", file=sys.stderr)


def _would_be_lost(path: Path, new: bytes | None, on_record: set[str]) -> bool:
    old = contents(path)
    if old is None:
        return os.path.lexists(path)  # a folder, or a link to nothing
    if old == new or checksum(old) in on_record:
        return False
    if path.name == results.MANIFEST:
        return results.manifest_checksum(results.readable_manifest(path.parent)) not in on_record
    return not (path.suffix == ".ipynb" and _has_own_checksum(path))


def _place(path: Path, out: Path) -> Path:
    """Return where a file of `out`, or of the checkout, goes within the folder set aside."""
    if path.is_relative_to(out):
        return path.relative_to(out)
    return Path("clone", path.parent.name, path.name)


def _with_checksum(executed: Any) -> bytes:
    executed.metadata["checksum"] = _cells_checksum(executed)
    return catalog.to_bytes(executed)


def _has_own_checksum(path: Path) -> bool:
    try:
        notebook = catalog.load(path)
    except ValueError:
        return False
    return notebook.metadata.get("checksum") == _cells_checksum(notebook)


def _cells_checksum(notebook: Any) -> str:
    """Leave out the metadata, which Jupyter changes when it merely opens and saves a notebook."""
    parts = ("cell_type", "source", "attachments", "outputs")
    cells = [[cell.get(part) or None for part in parts] for cell in notebook.cells]
    return checksum(json.dumps(cells, sort_keys=True).encode())
