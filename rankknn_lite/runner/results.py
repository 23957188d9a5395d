"""A folder of figures with its claims.csv and manifest.json."""

import json
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from rankknn_lite.export import to_csv, write_atomically

FORMAT_VERSION = 1
SUFFIXES = (".png", ".pdf", ".csv")
_CLAIM_COLUMNS = ["notebook", "claim", "origin", "statement", "measured", "verdict"]
_PACKAGES = ("rankknn-lite", "numpy", "scipy", "pandas", "numba", "matplotlib")


class Results(NamedTuple):
    """The manifest's entry for each figure, and the table of claims."""

    figures: dict[str, dict[str, Any]]
    claims: pd.DataFrame

    def without(self, notebooks: set[str]) -> "Results":
        """Drop what some notebooks made."""
        figures = {k: v for k, v in self.figures.items() if v["notebook"] not in notebooks}
        return Results(figures, self.claims[~self.claims["notebook"].isin(notebooks)])

    @property
    def notebooks(self) -> set[str]:
        """The notebooks that made something."""
        return {entry["notebook"] for entry in self.figures.values()} | set(self.claims["notebook"])


def gather(stage: Path, parameters: dict[str, dict[str, Any]]) -> Results:
    """Collect the records that the notebooks left in `stage`."""
    versions = {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}
    figures: dict[str, dict[str, Any]] = {}
    claims = []
    for notebook, values in parameters.items():
        record = json.loads((stage / f"{notebook}.json").read_text("utf-8"))
        source = {"notebook": notebook, "parameters": values, "seed": values.get("seed")}
        source |= {"data": record["data"], "versions": versions}
        figures |= {name: source | entry for name, entry in record["figures"].items()}
        claims += record["claims"]
    return Results(figures, pd.DataFrame(claims, columns=_CLAIM_COLUMNS))


def stored(folder: Path) -> Results:
    """Read a folder's results; empty if it has none."""
    manifest, claims = folder / "manifest.json", folder / "claims.csv"
    return Results(
        json.loads(manifest.read_text("utf-8")).get("figures", {}) if manifest.exists() else {},
        pd.read_csv(claims, dtype=str) if claims.exists() else pd.DataFrame(columns=_CLAIM_COLUMNS),
    )


def publish(run: Results, stage: Path, folder: Path, everything: bool) -> None:
    """Replace what the run's notebooks made before, or `everything` that any notebook made."""
    old = stored(folder)
    kept = old.without(old.notebooks if everything else run.notebooks)
    figures = dict(sorted((kept.figures | run.figures).items()))
    claims = pd.concat([kept.claims, run.claims]).sort_values("notebook", kind="stable")
    manifest = json.dumps({"format": FORMAT_VERSION, "figures": figures}, indent=1) + "\n"
    names = [name + suffix for name in run.figures for suffix in SUFFIXES]
    files: dict[str, bytes | None] = {
        Path(name + suffix).name: None
        for name in old.figures.keys() - figures
        for suffix in SUFFIXES
    }
    files |= {name: (stage / name).read_bytes() for name in names}
    files |= {"claims.csv": to_csv(claims).encode(), "manifest.json": manifest.encode()}

    folder.mkdir(parents=True, exist_ok=True)
    before = {n: (folder / n).read_bytes() if (folder / n).exists() else None for n in files}
    try:
        _write(folder, files)
    except BaseException:  # Ctrl-C or a full disk must not leave a mixture of two runs
        _write(folder, before)
        raise


def _write(folder: Path, files: dict[str, bytes | None]) -> None:
    for name, data in files.items():
        if data is None:
            (folder / name).unlink(missing_ok=True)
        else:
            write_atomically(folder / name, data)
