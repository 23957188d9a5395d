"""Bringing a checkout's figures/ and notebooks' outputs up to date, and leaving the rest alone."""

import base64
import json
import os
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import nbformat
import numpy as np
import pandas as pd
from PIL import Image

from rankknn_lite._support.writing import require_writable
from rankknn_lite.runner import check, results
from rankknn_lite.runner.catalog import code, load, tagged
from rankknn_lite.runner.output import guard_figures
from rankknn_lite.runner.results import Files, Results, checksum, stored

_FAINT = 16  # of 255; rounding shifts the shade of a smoothed edge by less
_STRAY_PIXELS = 50  # rounding can also snap one marker to the next pixel


def guard(home: Path, notebooks: list[Path], made: set[str], figures: Iterable[str]) -> None:
    """Refuse a run whose results the checkout could not take."""
    if strangers := made - {path.stem for path in notebooks}:
        mend = "give Report the name of the notebook's file, or use --out"
        raise ValueError(f"a notebook in {home} calls itself {min(strangers)!r}; {mend}")
    for path in notebooks:
        if any(tagged(cell, "injected-parameters") for cell in load(path).cells):
            raise ValueError(f"{path} has an earlier run's '# Parameters' cell; delete that cell")
    require_writable(home / "notebooks")
    guard_figures(home / "figures", made, figures)


def stale_notebooks(stage: Path, home: Path, notebooks: Iterable[Path]) -> list[str]:
    """Name the notebooks whose committed outputs are not those of the run in `stage`."""
    return [
        f"{path.name}: its outputs are missing or stale"
        for path in notebooks
        if _is_stale(load(path), _fresh_outputs(path, stage, home), home / "figures")
    ]


def updates(
    run: Results, stage: Path, home: Path, sources: dict[Path, bytes], replaced: set[str]
) -> Files:
    """Return the files to change in `home`. `sources` are its notebooks as the run found them."""
    folder, committed = home / "figures", stored(home / "figures")
    figures, claims = dict(run.figures), [run.claims[:0]]
    notebooks: Files = {}
    for path, source in sources.items():
        notebook = nbformat.reads(source.decode(), as_version=4)
        old, new = committed.only({path.stem}), run.only({path.stem})
        for name, entry in new.figures.items():
            if _is_settled(name, entry, committed, stage, folder, _code_changed(notebook)):
                figures[name] = committed.figures[name]
                _keep_committed(name, stage, folder)
        outputs = _fresh_outputs(path, stage, home)
        stale = _is_stale(notebook, outputs, stage)
        changed = stale or any(check.claim_changes(old.claims, new.claims))
        claims.append(new.claims if changed else old.claims)
        if changed:
            notebooks[path] = _with_outputs(notebook, outputs, stage)
    settled = Results(figures, pd.concat(claims))
    files = results.updates(settled, stage, folder, replaced, checksums=False) | notebooks
    for path, source in sources.items():  # last, so that no edit slips in before the writing
        if not path.exists() or path.read_bytes() != source:
            print(f"note: {path} was edited during the run, and is left as it is", file=sys.stderr)
            files.pop(path, None)
    return files


def _is_settled(
    name: str, entry: dict[str, Any], committed: Results, stage: Path, folder: Path, edited: bool
) -> bool:
    """Tell whether a figure's numbers are within tolerance, and its drawing is the same."""
    if check.figure_changes(name, entry, committed, stage, folder):
        return False
    if entry | {"versions": None} != committed.figures[name] | {"versions": None}:
        return False
    tables = folder / f"{name}.csv", stage / f"{name}.csv"
    if not edited and any(check.moved(*tables, check.ROUNDING)):
        return True  # the numbers, moving within their tolerance, explain another picture
    old, new = (_pixels(place / f"{name}.png") for place in (folder, stage))
    allowed = 0 if edited else _STRAY_PIXELS
    return old.shape == new.shape and (abs(old - new) > _FAINT).any(axis=2).sum() <= allowed


def _pixels(path: Path) -> np.ndarray:
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB"), dtype=np.int16)


def _keep_committed(name: str, stage: Path, folder: Path) -> None:
    png, pdf = folder / f"{name}.png", folder / f"{name}.pdf"
    shutil.copy(png, stage)
    shutil.copy(folder / f"{name}.csv", stage)
    # git ignores the PDFs, so one may be missing, or be older than a picture that was pulled.
    if pdf.exists() and pdf.stat().st_mtime >= png.stat().st_mtime:
        shutil.copy(pdf, stage)


def _fresh_outputs(path: Path, stage: Path, home: Path) -> list[list[Any]]:
    """Return the outputs of each code cell of a run, without warnings, paths and answers."""
    outputs = []
    for cell in load(stage / path.stem / path.name).cells:
        if cell.cell_type == "code":
            shown = [] if tagged(cell, "solution") else cell.outputs
            outputs.append([output for output in shown if output.get("name") != "stderr"])
    place = json.dumps(f"{home}{os.sep}").strip('"')
    return nbformat.from_dict(json.loads(json.dumps(outputs).replace(place, "")))


def _is_stale(notebook: Any, outputs: list[list[Any]], pictures: Path) -> bool:
    """Tell whether a notebook shows other things than fresh `outputs` and a folder's `pictures`."""
    if _code_changed(notebook) or "widgets" in notebook.metadata:
        return True
    shown = [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]
    for output in (output for cell in shown for output in cell):
        picture = _picture(output, pictures)
        if picture and picture != output.data.get("image/png", "").strip():
            return True
    return not check.close(_as_text(shown), _as_text(outputs))


def _code_changed(notebook: Any) -> bool:
    return notebook.metadata.get("outputs_of") != checksum(code(notebook).encode())


def _picture(output: Any, pictures: Path) -> str:
    """Return the saved picture of the figure that an output shows, encoded as in a notebook."""
    name = output.get("metadata", {}).get("figure")
    path = pictures / f"{name}.png"
    return base64.b64encode(path.read_bytes()).decode() if name and path.exists() else ""


def _as_text(outputs: list[list[Any]]) -> str:
    """Spell out outputs, but for the bytes of pictures, which differ between machines."""
    words = []
    for cell in outputs:
        words.append("cell")
        for output in cell:
            words += [output.output_type, output.get("text", "")]
            for kind, content in sorted(output.get("data", {}).items()):
                words += [kind, "" if kind.startswith("image/") else str(content)]
    return " ".join(words)


def _with_outputs(notebook: Any, outputs: list[list[Any]], pictures: Path) -> bytes:
    for key in ("widgets", "papermill", "checksum"):
        notebook.metadata.pop(key, None)
    notebook.metadata["outputs_of"] = checksum(code(notebook).encode())
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for count, (cell, shown) in enumerate(zip(cells, outputs, strict=True), 1):
        cell.update(execution_count=count, outputs=shown)
        for output in shown:
            if "execution_count" in output:
                output.execution_count = count
            if picture := _picture(output, pictures):
                output.data["image/png"] = picture
    return f"{nbformat.writes(notebook)}\n".encode()
