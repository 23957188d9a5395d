"""Build site/ from the committed notebooks and figures, and the manual."""

import shutil
import sys
from pathlib import Path

import nbformat
from sphinx.cmd.build import main as sphinx_build
from website import frames, results
from website.lesson import Lesson, raw

from rankknn_lite.runner import reproduce
from rankknn_lite.runner.check import figure_changes
from rankknn_lite.runner.results import stored

ROOT = Path(__file__).resolve().parent.parent
MANUAL = [
    "Overview <README>",
    "docs/claims",
    "docs/methods",
    "docs/latent",
    "docs/evaluation",
    "docs/inputs",
    "docs/running",
    "docs/performance",
    "docs/teaching",
    "docs/contributing",
    "docs/api",
    "data/README",
    "CHANGELOG",
]
LINKED = ["docs", "figures", "data", "benchmarks", "rankknn_lite", "tests"]  # by the manual
FRONT_SLIDER = "temperature"  # of the first lesson


def copy_figures(root: Path, folder: Path) -> None:
    """Copy the committed CSVs, and the PDFs of a run that agrees with them."""
    committed, latest = stored(root / "figures"), root / "output/figures"

    def outdated() -> set[str]:
        made = stored(latest).figures
        return {
            entry["notebook"]
            for name, entry in committed.figures.items()
            if name not in made
            or not (latest / f"{name}.pdf").exists()
            or figure_changes(name, made[name], committed, latest, root / "figures")
        }

    if names := sorted(outdated()):
        print("PDFs are not committed, so their notebooks run first.", file=sys.stderr)
        reproduce(names, out=root / "output", home=root)
    if names := sorted(outdated()):
        sys.exit(f"figures/ is out of date for {', '.join(names)}: run `make reproduce`")
    shutil.copy(root / "figures/claims.csv", folder)
    for name in committed.figures:
        shutil.copy(root / f"figures/{name}.csv", folder)
        shutil.copy(latest / f"{name}.pdf", folder)


def convert_lessons(root: Path, files: Path) -> tuple[dict[str, Lesson], dict[str, dict]]:
    """Return each notebook's page and the sliders' indexes, and put their pictures in `files`."""
    notebooks, code = {}, {}
    for path in sorted(root.glob("notebooks/*.ipynb")):
        notebooks[path.stem] = notebook = nbformat.read(path, as_version=4)
        if not any(cell.get("outputs") for cell in notebook.cells):
            sys.exit(f"{path.name} has no outputs: run `make reproduce`")
        code |= frames.programs(notebook, path.stem)
        shutil.copy(path, files / "notebooks")
    cache = root / "output/frames"
    sliders = frames.render_all(code, cache)
    for name in sliders:
        shutil.copytree(cache / name, files / "frames" / name)
    lessons = {name: Lesson(nb, name, sliders, files / "images") for name, nb in notebooks.items()}
    return lessons, sliders


def toctree(caption: str, pages: list[str]) -> str:
    """Make one section of the sidebar."""
    return f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n" + "\n".join(pages) + "\n```\n"


def pages(root: Path, lessons: dict[str, Lesson], sliders: dict[str, dict]) -> dict[str, str]:
    """Return the text of each page that is not in the manual, by its path."""
    figures, claims = stored(root / "figures")
    story, alt = next(iter(sliders)), figures["00-story"]["alt"]
    slider = frames.controls_html(sliders[story], f"frames/{story}", alt, only=FRONT_SLIDER)
    front = (ROOT / "docs/website/front.md").read_text("utf-8")
    front = front.replace("{{ slider }}", raw(slider))
    front = front.replace("{{ headlines }}", results.headlines(claims, lessons))
    front += toctree("Lessons", [f"notebooks/{name}" for name in lessons])
    front += toctree("Results", ["results/claims", "results/figures"])
    front += toctree("Manual", MANUAL)
    readme = (root / "README.md").read_text("utf-8")
    return {f"notebooks/{name}.ipynb": lesson.markdown for name, lesson in lessons.items()} | {
        "index.md": front,
        "README.md": results.with_evidence(readme, claims),
        "results/claims.md": results.every_claim(claims, lessons),
        "results/figures.md": results.gallery(figures, lessons),
    }


def main(root: Path = ROOT) -> int:
    """Lay the sources out as in the repository, so that its links work, and run Sphinx."""
    build = root / "output/site-build"
    source, site = build / "source", build / "html"
    shutil.rmtree(build, ignore_errors=True)
    for part in LINKED:
        shutil.copytree(root / part, source / part, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("CHANGELOG.md", "CITATION.cff", "LICENSE"):
        shutil.copy(root / name, source)
    for part in ("figures", "images", "notebooks"):
        (site / part).mkdir(parents=True)

    lessons, sliders = convert_lessons(root, site)
    copy_figures(root, site / "figures")
    for name, text in pages(root, lessons, sliders).items():
        (source / name).parent.mkdir(exist_ok=True)
        (source / name).write_text(text, "utf-8")
    options = ["-q", "-W", "--keep-going", "-c", ROOT / "docs", "-d", build / "doctrees"]
    status = sphinx_build([*map(str, [*options, source, site])])
    if status == 0:
        shutil.rmtree(root / "site", ignore_errors=True)
        shutil.move(site, root / "site")
        print(f"Open {root / 'site/index.html'}")
    return status


if __name__ == "__main__":
    sys.exit(main())
