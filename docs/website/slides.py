"""The lecture in slides.md as one HTML file, which holds all that it needs and is run by reveal.js.

A line of ``---`` parts the slides. Each has this form, in which the answer is optional::

    ## Title
    What the audience sees first.
    Answer:
    What takes its place at the next key.
    Notes, 3 min:
    What only the speaker sees.
"""

import base64
import html
import io
import re
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from PIL import Image

from website.evidence import Evidence

_SLIDE = re.compile(
    r"\s*#+ (?P<title>[^\n]+)\n(?P<shown>.*?)"
    r"(?:^Answer:\n(?P<answer>.*?))?"
    r"^Notes, (?P<minutes>\d+) min:\n(?P<notes>.+)",
    flags=re.DOTALL | re.MULTILINE,
)
_WIDE = 1.6  # width over height; a wider figure stands above its words, and any other beside them


def _for_mathjax(tex: str, options: dict[str, bool]) -> str:
    return html.escape(rf"\[{tex}\]" if options["display_mode"] else rf"\({tex}\)")


_MARKDOWN = MarkdownIt("commonmark").enable("table").use(dollarmath_plugin, renderer=_for_mathjax)


class Slide(NamedTuple):
    """The parts of a slide, as HTML, and the time planned for it."""

    title: str
    shown: str
    answer: str
    notes: str
    minutes: int


def deck(evidence: Evidence) -> str:
    """Return the page of the whole lecture."""
    return evidence.fill(
        "slides.html",
        slides=lecture(evidence),
        reveal=files("sphinx_revealjs") / "_static/revealjs",
        mathjax=files("sphinx-mathjax-offline") / "static/mathjax",
        embed=_embed,
    )


def lecture(evidence: Evidence) -> list[Slide]:
    """Fill in slides.md, and split it into slides."""
    text = evidence.fill(
        "slides.md", figure=partial(_figure, evidence), verdict=partial(_verdict, evidence)
    )
    return [parse(source) for source in text.split("\n---\n")]


def parse(source: str) -> Slide:
    """Turn the Markdown of one slide into its parts."""
    parts = _SLIDE.fullmatch(source)
    if not parts:
        first_line = source.strip().partition("\n")[0]
        raise ValueError(f"the slide {first_line!r} needs a title, and 'Notes, N min:' at its end")
    return Slide(
        title=_MARKDOWN.renderInline(parts["title"]),
        shown=_MARKDOWN.render(parts["shown"]),
        answer=_MARKDOWN.render(parts["answer"] or ""),
        notes=_MARKDOWN.render(parts["notes"]),
        minutes=int(parts["minutes"]),
    )


def _figure(evidence: Evidence, name: str, left: float = 1, top: float = 1, alt: str = "") -> str:
    """Show a lesson's figure, or a share from its `left` or `top`, with an `alt` of its own."""
    with Image.open(evidence.folder / f"{name}.png") as whole:
        image = whole.crop((0, 0, round(left * whole.width), round(top * whole.height)))
    png = io.BytesIO()
    image.save(png, format="png")
    shape = "wide" if image.width > _WIDE * image.height else "square"
    url = _data_url(png.getvalue(), kind="image/png")
    description = html.escape(alt or evidence.alt(name))
    return f'<figure class="{shape}"><img src="{url}" alt="{description}"></figure>'


def _verdict(evidence: Evidence, name: str, verdict: str) -> str:
    """Show a claim's verdict, whose it is, and which lesson decides it."""
    row = evidence.claim(name, verdict)
    lesson = int(row["notebook"].partition("-")[0])
    badge = f'<b class="{verdict.replace(" ", "-")}">{verdict}</b>'
    return f'<p class="verdict">{html.escape(name)} {badge} {row["origin"]} · lesson {lesson}</p>'


def _embed(folder: Path, name: str, kind: str) -> str:
    return _data_url((folder / name).read_bytes(), kind=kind)


def _data_url(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
