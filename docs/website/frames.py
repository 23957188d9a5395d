"""Sliders without a kernel: a picture for each setting, taken from the notebook's own widget."""

import ast
import hashlib
import itertools
import json
import math
import shutil
import sys
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import rankknn_lite
from website.pictures import size_attributes

MAX_GRID = 200  # frames; each takes about 0.2 s, and a larger grid varies one slider at a time
_INDEX = "sliders.json"
_CHECKOUT = Path(rankknn_lite.__file__).parent.parent
_DATA_CHECKSUMS = "data/SHA256SUMS"
_PACKAGES = ["matplotlib", "numpy", "pandas", "scipy", "seaborn"]  # an upgrade may move a pixel

Setting = tuple[int, ...]
"""The step at which each slider stands."""


def render_all(code: dict[str, str], cache: Path) -> dict[str, Path]:
    """Return the folder with each program's frames, and draw those that `cache` lacks.

    A folder is named after its code, so editing a lesson's text or moving a cell draws nothing.
    """
    folders = {name: cache / hashlib.sha256(code[name].encode()).hexdigest() for name in code}
    missing = {folder: code[name] for name, folder in folders.items() if not is_current(folder)}
    if missing:
        print(f"Drawing the frames of {len(missing)} sets of sliders.", file=sys.stderr)
        # Each program has a process to itself, whose imports then show what the frames rest on.
        with ProcessPoolExecutor(mp_context=get_context("spawn"), max_tasks_per_child=1) as pool:
            list(pool.map(render, missing.values(), missing))
    for unused in set(cache.glob("*")) - set(folders.values()):
        shutil.rmtree(unused)
    return folders


def read_index(folder: Path) -> dict[str, Any]:
    """Return what `render` recorded about the frames in a folder."""
    return json.loads((folder / _INDEX).read_text("utf-8"))


def is_current(folder: Path) -> bool:
    """Tell whether a folder's frames are complete, and nothing that drew them has changed."""
    if not (folder / _INDEX).exists():
        return False
    index = read_index(folder)
    return index["fingerprint"] == _fingerprint(index["sources"])


def render(code: str, folder: Path) -> None:
    """Run code that ends in ``explore(...)``, move its sliders, and save each picture."""
    *controls, problem, picture = _run(code).children
    start = tuple(control.index for control in controls)
    width = int(picture.layout.max_width.removesuffix("px"))
    start_size = size_attributes(picture.value, width=width)
    sizes = [len(control.options) for control in controls]
    one_at_a_time = math.prod(sizes) > MAX_GRID
    settings = _single_moves(sizes, start) if one_at_a_time else whole_grid(sizes)

    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    problems = {}
    for setting in settings:
        for control, step in zip(controls, setting, strict=True):
            control.index = step
        (folder / f"{frame_name(setting)}.png").write_bytes(picture.value)
        if problem.value:
            problems[frame_name(setting)] = problem.value

    sliders = [
        {"name": control.description, "labels": [label for label, _ in control.options], "at": at}
        for control, at in zip(controls, start, strict=True)
    ]
    sources = _sources()
    index = {
        "sliders": sliders,
        "one_at_a_time": one_at_a_time,
        "problems": problems,
        "size": start_size,
        "sources": sources,
        "fingerprint": _fingerprint(sources),
    }
    (folder / _INDEX).write_text(json.dumps(index), "utf-8")


def frame_name(setting: Iterable[int]) -> str:
    """Name the picture of a setting, as site.js does."""
    return "-".join(map(str, setting))


def whole_grid(sizes: list[int]) -> list[Setting]:
    """List all settings, back and forth, so that each step moves one slider and draws once."""
    if not sizes:
        return [()]
    others = whole_grid(sizes[1:])
    sweeps = itertools.cycle([others, others[::-1]])
    return [(step, *rest) for step in range(sizes[0]) for rest in next(sweeps)]


def _single_moves(sizes: list[int], start: Setting) -> list[Setting]:
    """List the start, and the settings in which just one slider has left it."""
    settings = [start]
    for slider, size in enumerate(sizes):
        for step in range(size):
            if step != start[slider]:
                settings.append((*start[:slider], step, *start[slider + 1 :]))
    return settings


def _run(code: str) -> Any:
    """Run code as a notebook would, and return the value of its last line."""
    *before, last = ast.parse(code).body
    names: dict[str, Any] = {"__name__": "lesson", "display": lambda *_: None}
    exec(ast.unparse(ast.Module(body=before, type_ignores=[])), names)
    return eval(ast.unparse(last), names)


def _sources() -> list[str]:
    """List the library's files that this process has imported, and the data's checksums."""
    modules = [module for name, module in sys.modules.items() if name.startswith("rankknn_lite")]
    files = [Path(module.__file__).relative_to(_CHECKOUT).as_posix() for module in modules]
    return sorted([*files, _DATA_CHECKSUMS])


def _fingerprint(sources: list[str]) -> str:
    """Hash everything but a program's own code that decides what its frames look like."""
    digest = hashlib.sha256(Path(__file__).read_bytes())
    for package in _PACKAGES:
        digest.update(version(package).encode())
    for name in sources:
        if (_CHECKOUT / name).exists():
            digest.update((_CHECKOUT / name).read_bytes())
    return digest.hexdigest()
