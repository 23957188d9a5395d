"""Build site/ from the manual, the committed figures and the notebooks in output/notebooks."""

import re
import shutil
import sys
from pathlib import Path

import nbformat
from claims_table import claims_table
from sphinx.cmd.build import main as sphinx_build

from rankknn_lite.runner.results import stored

ROOT = Path(__file__).resolve().parent.parent
BUILD, SITE = ROOT / "output/site-build", ROOT / "site"
SOURCE = BUILD / "source"
MANUAL = ["claims", "methods", "inputs", "performance", "teaching", "contributing"]


def copy_notebook(name: str) -> str:
    """Copy an executed notebook, with alt texts and its routine code folded. Return its title."""
    notebook = nbformat.read(ROOT / "output/notebooks" / name, as_version=4)
    notebook.metadata.pop("widgets", None)
    notebook.cells = [c for c in notebook.cells if "injected-parameters" not in c.metadata.tags]
    for cell in notebook.cells:
        if "sliders" in cell.metadata.tags:
            note = "*The sliders need a kernel: open this notebook with `make lab`.*"
            cell.clear()
            cell.update(nbformat.v4.new_markdown_cell(note))
        elif "solution" in cell.metadata.tags:
            cell.metadata.tags = ["hide-cell"]
            cell.metadata.mystnb = {"code_prompt_show": "Solution", "code_prompt_hide": "Solution"}
        elif re.match("def draw", cell.source) or "report.claim(" in cell.source:
            cell.metadata.tags = ["hide-input"]
        for output in cell.get("outputs", []):
            if alt := output.get("metadata", {}).get("image/png", {}).get("alt"):
                cell.metadata.mystnb = {"image": {"alt": alt}}
    nbformat.write(notebook, SOURCE / "notebooks" / name)
    return notebook.cells[0].source.partition("\n")[0].removeprefix("# ")


def gallery(titles: dict[str, str]) -> str:
    """Show every committed figure under its notebook."""
    figures, lines = stored(ROOT / "figures").figures, ["# Gallery"]
    for notebook, title in titles.items():
        lines.append(f"## [{title}](notebooks/{notebook}.ipynb)")
        for name, entry in figures.items():
            if entry["notebook"] == notebook:
                lines.append(f"![{entry['alt']}](figures/{name}.png){{.gallery}}")
                lines.append(f"{entry['alt']} [Numbers](figures/{name}.csv).")
    return "\n\n".join(lines)


def toctree(caption: str, pages: list[str]) -> str:
    """Make one section of the sidebar."""
    return f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n" + "\n".join(pages) + "\n```\n"


def main() -> int:
    """Lay the sources out as in the repository, so that its links work, and run Sphinx."""
    for folder in (BUILD, SITE):
        shutil.rmtree(folder, ignore_errors=True)
    for part in ("docs", "figures", "data"):
        shutil.copytree(ROOT / part, SOURCE / part)
    for name in ("CHANGELOG.md", "LICENSE"):
        shutil.copy(ROOT / name, SOURCE)
    (SOURCE / "notebooks").mkdir()
    titles = {p.stem: copy_notebook(p.name) for p in sorted(ROOT.glob("notebooks/*.ipynb"))}
    index = (ROOT / "README.md").read_text("utf-8")
    index += toctree("Notebooks", [f"notebooks/{name}" for name in titles])
    index += toctree("Results", ["results", "gallery"])
    more = ["docs/api", "data/README", "CHANGELOG"]
    index += toctree("Manual", [*(f"docs/{page}" for page in MANUAL), *more])
    pages = {
        "index.md": re.sub(r"\(figures/claims\.csv\)", "(results.md)", index),
        "results.md": "# Every claim\n\n" + claims_table(["paper", "reconstructed", "ours"]),
        "gallery.md": gallery(titles),
    }
    for name, text in pages.items():
        (SOURCE / name).write_text(text, "utf-8")
    options = ["-q", "-W", "--keep-going", "-c", ROOT / "docs", "-d", BUILD / "doctrees"]
    status = sphinx_build([*map(str, [*options, SOURCE, BUILD / "html"])])
    if status == 0:
        shutil.move(BUILD / "html", SITE)
    return status


if __name__ == "__main__":
    sys.exit(main())
