"""An executed notebook as one page for a reader: no code, and nothing to fetch."""

from base64 import b64encode
from html import escape
from typing import Any

import mistune

from rankknn_lite.runner.catalog import tagged

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
body {{ font: 1rem/1.5 system-ui, sans-serif; max-width: 54rem; margin: auto; padding: 1rem; }}
p, li {{ overflow-wrap: anywhere; }}
img {{ display: block; max-width: 100%; margin: 1rem auto; }}
table {{ display: block; overflow-x: auto; border-collapse: collapse; margin: 1rem 0; }}
th, td {{ padding: 0.2rem 0.7rem; border-bottom: 1px solid #ddd; text-align: left; }}
</style>
<h1>{title}</h1>
{body}
</html>
"""


def page(notebook: Any, title: str) -> str:
    """Return the prose and outputs, without cells tagged notebook-only, and findings first."""
    cells = [cell for cell in notebook.cells if not tagged(cell, "notebook-only")]
    cells.sort(key=lambda cell: not tagged(cell, "findings"))
    parts: list[Any] = []
    for cell in cells:
        if cell.cell_type == "markdown":
            parts.append(mistune.html(cell.source))
        parts += [_shown(output) for output in cell.get("outputs", []) if "data" in output]
    return _PAGE.format(title=escape(title), body="\n".join(parts))


def _shown(output: Any) -> str:
    data = output.data
    if "image/png" not in data:
        return data.get("text/html") or f"<pre>{escape(data['text/plain'])}</pre>"
    source = f"image/png;base64,{data['image/png']}"
    if "image/svg+xml" in data:  # its text is drawn by the browser, which knows every script
        source = f"image/svg+xml;base64,{b64encode(data['image/svg+xml'].encode()).decode()}"
    image = output.metadata["image/png"]
    return f'<img src="data:{source}" alt="{escape(image["alt"])}" width="{image["width"]}">'
