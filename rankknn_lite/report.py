"""A notebook's figures, their numbers, and its claims."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import Image, Markdown, display
from matplotlib.figure import Figure

from rankknn_lite._checks import one_of
from rankknn_lite.export import to_csv
from rankknn_lite.plots import render


class Report:
    """Shows figures and claims, and saves them if there is a `figure_dir`.

    Parameters
    ----------
    notebook : str
        The notebook's name, such as "03-lemma-2". Its number prefixes the files.
    figure_dir : str
        Where to save; empty saves nothing. A folder that holds a finished run is refused.
    """

    def __init__(self, notebook: str, figure_dir: str = "") -> None:
        self.notebook, self.folder = notebook, Path(figure_dir) if figure_dir else None
        self.record: dict[str, Any] = {"data": {}, "figures": {}, "claims": []}
        if self.folder:
            if (self.folder / "manifest.json").exists():
                raise ValueError(f"figure_dir {figure_dir} holds a finished run; name another")
            self.folder.mkdir(parents=True, exist_ok=True)
        pd.set_option("display.html.use_mathjax", False, "display.precision", 4)

    def uses(self, paths: Iterable[Any]) -> None:
        """Record the checksums of the data files, or folders of files, behind the figures."""
        for path in (Path(path).expanduser() for path in paths):
            for file in sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]:
                with file.open("rb") as stream:
                    digest = hashlib.file_digest(stream, "sha256").hexdigest()
                self.record["data"][file.name] = digest

    def figure(
        self, name: str, figure: Figure, table: pd.DataFrame, alt: str,
        tolerance: float | dict[str, float] = 1e-6,
    ) -> None:  # fmt: skip
        """Show a figure, and save it as PNG and PDF with the CSV of its numbers.

        `alt` describes it. ``reproduce --check`` lets each number move by `tolerance`, which may
        differ by column, plus one part in 10,000.
        """
        name, png = f"{self.notebook.partition('-')[0]}-{name}", render(figure)
        display(Image(png, alt=alt, width=int(110 * figure.get_figwidth())))
        self.record["figures"][name] = {"alt": alt, "tolerance": tolerance}
        if self.folder:
            (self.folder / f"{name}.png").write_bytes(png)
            (self.folder / f"{name}.pdf").write_bytes(render(figure, "pdf"))
            (self.folder / f"{name}.csv").write_bytes(to_csv(table, digits=6).encode())

    def claim(self, name: str, origin: str, statement: str, measured: str, holds: Any) -> None:
        """Record a claim, with its verdict.

        Parameters
        ----------
        name, statement, measured : str
            A short name, what is claimed, and what was found.
        origin : {"paper", "reconstructed", "ours"}
            "reconstructed" is the paper's claim in a form that we had to supply.
        holds : bool or (low, high)
            A computed test, or the confidence interval of a quantity that the claim says is
            positive. An interval around zero is inconclusive.
        """
        one_of("origin", origin, ["paper", "reconstructed", "ours"])
        low, high = holds if isinstance(holds, tuple) else (1, 1) if holds else (-1, -1)
        verdict = "holds" if low > 0 else "does not hold" if high < 0 else "inconclusive"
        row = {"notebook": self.notebook, "claim": name, "origin": origin, "statement": statement}
        self.record["claims"].append(row | {"measured": measured, "verdict": verdict})

    def finish(self) -> None:
        """Show the claims, and save the record that the runner gathers."""
        latest = {row["claim"]: row for row in self.record["claims"]}  # a cell may run twice
        self.record["claims"] = list(latest.values())
        line = "- **{claim}: {verdict}** ({origin}). {statement} *Measured:* {measured}."
        if latest:
            display(Markdown("\n".join(line.format(**row) for row in latest.values())))
        if self.folder:
            (self.folder / f"{self.notebook}.json").write_text(json.dumps(self.record), "utf-8")
