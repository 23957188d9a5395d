"""An output folder. A run replaces only what the runner wrote there, and nobody changed since."""

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import nbformat

from rankknn_lite._support.writing import require_writable, write_all
from rankknn_lite.runner import results
from rankknn_lite.runner.catalog import load, tagged
from rankknn_lite.runner.results import Results, checksum, files_of, read_manifest, stored

# Version 0.1.0 kept no checksums. These, of its notebooks' text, recognise its unedited copies.
_RELEASED = (
    "aff0c853 7282e4f9 514d2e92 49610d4b 5bef4283 205ae023 6d0fc29f f7d1f8c7 7dac643e "
    "0113db93 385b6d1d"
)
_PAPERMILL_TAGS = ("injected-parameters", "papermill-error-cell-tag")


def guard(out: Path, notebooks: list[Path], replaced: set[str], figures: Iterable[str]) -> None:
    """Refuse a folder that cannot be written, or in which a run would harm a file."""
    for folder in (out, out / "notebooks"):
        require_writable(folder)
    guard_figures(out / "figures", replaced, figures)
    for source in notebooks:
        copy = out / "notebooks" / source.name
        if os.path.lexists(copy) and not _is_untouched(copy, source):
            raise _refusal(copy, "may hold your own work")


def guard_figures(folder: Path, replaced: set[str], figures: Iterable[str]) -> None:
    """Refuse a folder in which new `figures`, from the `replaced` notebooks, would harm a file."""
    require_writable(folder)
    old, manifest = stored(folder), read_manifest(folder)
    checksums = manifest.pop("checksums", None)
    listed = [*files_of(old.figures), *results.SHARED_FILES] if manifest else []
    touched = files_of(sorted({*figures, *old.only(replaced).figures}))
    for name in [*touched, *results.SHARED_FILES]:
        path = folder / name
        if os.path.lexists(path):
            if name not in listed:
                raise _refusal(path, "rankknn did not write")
            data = json.dumps(manifest).encode() if name == "manifest.json" else path.read_bytes()
            if checksums is not None and checksum(data) != checksums.get(name):
                raise _refusal(path, "was changed after rankknn wrote it")


def _refusal(path: Path, reason: str) -> ValueError:
    mend = "move or delete it, or name another folder with --out"
    return ValueError(f"this run would overwrite {path}, which {reason}; {mend}")


def back_up_unchecked(folder: Path) -> None:
    """Copy figures that have no checksums aside, as a change in them would go unnoticed."""
    manifest = read_manifest(folder)
    if manifest and "checksums" not in manifest:
        backup = tempfile.mkdtemp(prefix="earlier-figures-", dir=folder.parent)
        for name in [*files_of(manifest["figures"]), *results.SHARED_FILES]:
            if (folder / name).exists():
                shutil.copy2(folder / name, backup)
        print(f"note: the earlier figures are kept in {backup}", file=sys.stderr)


def updates(run: Results, stage: Path, out: Path, notebooks: list[Path]) -> results.Files:
    """Return the files to change in `out`: figures, executed notebooks and past failures."""
    files = results.updates(run, stage, out / "figures", run.notebooks, checksums=True)
    for source in notebooks:
        files[out / "notebooks" / source.name] = _sealed(stage / source.stem / source.name)
        for path in out.glob("failed-*.ipynb"):
            if path.name.endswith(f"failed-{source.name}") and _is_untouched(path, source):
                files[path] = None
    return files


def keep_failure(out: Path, executed: Path) -> Path:
    """Put a notebook that failed where the user can read it, beside any that they worked in."""
    kept = out / f"failed-{executed.name}"
    while kept.exists() and not _is_untouched(kept, executed):
        kept = kept.with_name(f"failed-{kept.name}")
    write_all({kept: _sealed(executed)})
    return kept


def _sealed(executed: Path) -> bytes:
    """Return an executed notebook that carries the checksum of its cells."""
    notebook = load(executed)
    notebook.metadata["checksum"] = _cells_checksum(notebook)
    return f"{nbformat.writes(notebook)}\n".encode()


def _cells_checksum(notebook: Any) -> str:
    """Leave out the metadata, which Jupyter changes when it merely opens and saves a notebook."""
    parts = ("cell_type", "source", "attachments", "outputs")
    cells = [[cell.get(part) or None for part in parts] for cell in notebook.cells]
    return checksum(json.dumps(cells, sort_keys=True).encode())


def _is_untouched(copy: Path, source: Path) -> bool:
    """Tell whether a file is an executed copy of `source` that nobody changed."""
    try:
        notebook = load(copy)
    except (ValueError, OSError):
        return False
    if "papermill" in notebook.metadata:
        text = _text_checksum(notebook)
        return text in _RELEASED.split() or text == _text_checksum(load(source))
    return notebook.metadata.get("checksum") == _cells_checksum(notebook)


def _text_checksum(notebook: Any) -> str:
    cells = [c for c in notebook.cells if not any(tagged(c, tag) for tag in _PAPERMILL_TAGS)]
    return checksum(json.dumps([cell.source for cell in cells]).encode())[:8]
