"""An executed notebook as a page of MyST Markdown."""

import base64
import html
import re
from pathlib import Path
from typing import Any

from website.controls import sliders_form
from website.pictures import size_attributes

FOLDED = {
    "setup": "Set-up code",
    "drawing": "Drawing code",
    "claims": "How the verdict is computed",
    "sliders": "Code of the sliders",
    "findings": "Code of the summary",
}
_ONLY_OUTPUT = re.compile(r"report\.(finish|source)\([^()]*\)")  # code that tells a reader nothing


class Lesson:
    """Converts one notebook, and remembers the section in which each claim is decided.

    Parameters
    ----------
    notebook : NotebookNode
        With its outputs.
    name : str
        The notebook's name, such as "03-lemma-2".
    sliders : dict
        The index of each sliders cell's frames, from `frames.read_index`.
    images : Path
        The folder for its pictures.
    """

    def __init__(self, notebook: Any, name: str, sliders: dict[str, dict], images: Path) -> None:
        self.name = name
        self.images = images
        self.sections: dict[str, str] = {}  # by claim
        self.figures: dict[str, str] = {}  # the HTML of each, by name
        self._blocks: list[str] = []
        self._heading = 0  # the block that opens the current section
        for place, cell in enumerate(notebook.cells):
            if cell.cell_type == "markdown":
                self._prose(cell.source)
            elif cell.cell_type == "code":
                self._code(cell, name=f"{name}-{place}", sliders=sliders)
        heading, _, rest = self._blocks[0].partition("\n")
        self.title = heading.removeprefix("# ")
        download = f'<a href="{name}.ipynb" download>Download this lesson as a notebook</a>'
        opening = [heading, f'<p class="download-lesson">{download}</p>', rest]
        self.markdown = "\n\n".join([*opening, *self._blocks[1:]]) + "\n"

    def _prose(self, source: str) -> None:
        # Markdown inside HTML counts only after a blank line.
        source = re.sub(r"(</?summary>|</details>)", r"\n\n\1\n\n", source)
        for piece in re.split(r"^(?=##+ )", source, flags=re.M):
            if piece.startswith("##"):
                self._heading = len(self._blocks)
            self._blocks.append(piece)

    def _code(self, cell: Any, name: str, sliders: dict[str, dict]) -> None:
        code = fenced("python", cell.source)
        summaries = [FOLDED[tag] for tag in cell.metadata.get("tags", []) if tag in FOLDED]
        if summaries:
            summary = f"<summary>{summaries[0]}</summary>"
            code = f'<details class="code">{summary}\n\n{code}\n\n</details>'
        if not _ONLY_OUTPUT.fullmatch(cell.source):
            self._blocks.append(code)
        if name in sliders:
            self._blocks.append(raw(sliders_form(sliders[name], url=f"../frames/{name}")))
            return
        for number, output in enumerate(cell.outputs):
            self._blocks.append(self._output(output, f"{name}-{number}"))

    def _output(self, output: Any, name: str) -> str:
        data = output.get("data", {})
        metadata = output.get("metadata", {})
        if "claim" in metadata:
            return self._claim(metadata["claim"], data["text/markdown"])
        if "image/png" in data:
            return self._figure(data, metadata, name)
        if "text/markdown" in data:
            return data["text/markdown"]
        if "text/html" in data:
            return raw(f'<div class="table-wrapper result">{data["text/html"]}</div>')
        return box("printed", fenced("text", output.get("text") or data["text/plain"]))

    def _claim(self, claim: str, verdict: str) -> str:
        heading = self._blocks[self._heading]
        self.sections[claim] = re.findall(r"^#+ (.*)", heading, flags=re.M)[0]
        target = f"({claim_label(self.name, claim)})=\n"
        if self._heading == 0:  # the page's title must stay its first line
            return target + box("verdict", verdict)
        self._blocks[self._heading] = target + heading
        return box("verdict", verdict)

    def _figure(self, data: Any, metadata: Any, name: str) -> str:
        figure = metadata.get("figure")
        about = metadata["image/png"]
        png = base64.b64decode(data["image/png"])
        if "image/svg+xml" in data:
            file = f"{figure or name}.svg"
            (self.images / file).write_text(data["image/svg+xml"], "utf-8")
        else:
            file = f"{figure or name}.png"
            (self.images / file).write_bytes(png)
        size = size_attributes(png, width=about["width"])
        shown = (
            f'<a href="../images/{file}"><img src="../images/{file}" loading="lazy" '
            f'{size} alt="{html.escape(about["alt"])}"></a>'
        )
        if not figure:
            return raw(f"<figure>{shown}</figure>")
        self.figures[figure] = (
            f"<figure>{shown}<figcaption>Figure {figure} · "
            f'<a href="../figures/{figure}.pdf" download>PDF</a> · '
            f'<a href="../figures/{figure}.csv" download>CSV</a></figcaption></figure>'
        )
        return f"(figure-{figure})=\n" + box("evidence", raw(self.figures[figure]))


def claim_label(notebook: str, claim: str) -> str:
    """Name the target of the links to a claim's section."""
    number = notebook.partition("-")[0]
    words = re.findall("[a-z0-9]+", claim.lower())
    return "-".join(["claim", number, *words])


def fenced(kind: str, text: str) -> str:
    """Fence a text, with more backticks than any row of them inside it."""
    fence = "```"
    while fence in text:
        fence += "`"
    return f"{fence}{kind}\n{text.rstrip()}\n{fence}"


def raw(markup: str) -> str:
    """Pass HTML through as it is, blank lines and all."""
    return fenced("{raw} html", markup)


def box(classes: str, markdown: str) -> str:
    """Wrap Markdown in an element that the style sheet can name."""
    return fenced(f"{{container}} {classes}", f"\n{markdown}")
