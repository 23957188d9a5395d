"""Sliders without a kernel: a picture for each setting, taken from the notebook's own widget."""

import ast
import hashlib
import html
import io
import itertools
import json
import math
import re
import shutil
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from PIL import Image

import rankknn_lite
from rankknn_lite.plots import LABELS
from rankknn_lite.runner.catalog import tagged
from website.needed_code import needed_code

MAX_GRID = 200  # frames; each takes about 0.2 s, and a larger grid varies one slider at a time
_INDEX = "sliders.json"


def programs(notebook: Any, name: str) -> dict[str, str]:
    """Return the code behind each sliders cell, by the name of the folder for its frames."""
    cells = [(place, cell) for place, cell in enumerate(notebook.cells) if cell.cell_type == "code"]
    return {
        f"{name}-{place}": needed_code([earlier.source for _, earlier in cells[: count + 1]])
        for count, (place, cell) in enumerate(cells)
        if tagged(cell, "sliders")
    }


def render_all(code: dict[str, str], cache: Path) -> dict[str, dict]:
    """Fill a folder of `cache` for each program, unless it is current. Return their indexes."""
    sources = [Path(__file__), *sorted(Path(rankknn_lite.__file__).parent.rglob("*.py"))]
    library = b"".join(path.read_bytes() for path in sources)
    digests = {name: hashlib.sha256(library + code[name].encode()).hexdigest() for name in code}
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        jobs = [
            pool.submit(render, code[name], cache / name, digest)
            for name, digest in digests.items()
            if _index(cache / name).get("digest") != digest
        ]
        for job in jobs:
            job.result()
    return {name: _index(cache / name) for name in code}


def _index(folder: Path) -> dict:
    return json.loads((folder / _INDEX).read_text("utf-8")) if (folder / _INDEX).exists() else {}


def render(code: str, folder: Path, digest: str = "") -> None:
    """Run code that ends in ``explore(...)``, move its sliders, and save each picture."""
    *before, last = ast.parse(code).body
    names: dict[str, Any] = {"__name__": "lesson", "display": lambda *_: None}
    exec(ast.unparse(ast.Module(before, [])), names)
    *controls, problem, picture = eval(ast.unparse(last), names).children

    start = tuple(control.index for control in controls)
    sizes = [len(control.options) for control in controls]
    one_at_a_time = math.prod(sizes) > MAX_GRID
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    problems = {}
    for setting in itertools.product(*map(range, sizes)):
        if one_at_a_time and sum(a != b for a, b in zip(setting, start, strict=True)) > 1:
            continue
        for control, index in zip(controls, setting, strict=True):
            control.index = index
        (folder / f"{_key(setting)}.png").write_bytes(picture.value)
        if problem.value:
            problems[_key(setting)] = problem.value

    sliders = [
        {"name": control.description, "labels": [label for label, _ in control.options], "at": at}
        for control, at in zip(controls, start, strict=True)
    ]
    size = image_size(picture.value, int(picture.layout.max_width.removesuffix("px")))
    index = {"sliders": sliders, "one_at_a_time": one_at_a_time, "problems": problems}
    (folder / _INDEX).write_text(json.dumps(index | {"size": size, "digest": digest}), "utf-8")


def image_size(png: bytes, width: int) -> str:
    """Return the attributes that reserve an image's room, so that the page does not jump."""
    with Image.open(io.BytesIO(png)) as image:
        return f'width="{width}" height="{round(width * image.height / image.width)}"'


def _key(setting: Any) -> str:
    return "-".join(map(str, setting))


def controls_html(index: dict, url: str, alt: str = "", only: str = "") -> str:
    """Lay out the sliders above their picture. With `only`, hide the other sliders."""
    rows = []
    for slider in index["sliders"]:
        name, labels, at = slider["name"], slider["labels"], slider["at"]
        hidden = " hidden" if only and name != only else ""
        rows.append(
            f'<label{hidden}><span>{_label(name)}</span><input type="range" name="{name}" min="0" '
            f'max="{len(labels) - 1}" value="{at}" data-labels="{" ".join(labels)}">'
            f"<output>{labels[at]}</output></label>"
        )
    single = index["one_at_a_time"] and not only
    if single:
        rows.append("<p>One slider moves at a time here: the others go back to their start.</p>")
    first = _key(slider["at"] for slider in index["sliders"])
    return (
        f'<form class="sliders" autocomplete="off" data-frames="{url}" '
        f'data-problems="{html.escape(json.dumps(index["problems"]))}"'
        f"{' data-one-at-a-time' if single else ''}>{''.join(rows)}"
        f'<p class="problem" role="status"></p><img src="{url}/{first}.png" {index["size"]} '
        f'alt="{html.escape(alt or "The figure at these settings of the sliders.")}"></form>'
    )


def _label(name: str) -> str:
    """Call a slider what the axes call its quantity, with the formula in italics."""
    label = LABELS.get(name, name)
    if re.fullmatch(r"\w(_\w)?", label):
        label = f"${label}$"
    return re.sub(r"_(\w)</i>", r"<sub>\1</sub></i>", re.sub(r"\$(.*?)\$", r"<i>\1</i>", label))
