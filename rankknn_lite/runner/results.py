"""A folder of figures with its claims.csv and manifest.json."""

import hashlib
import io
import json
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from rankknn_lite import __version__
from rankknn_lite._support.writing import to_csv

FORMAT_VERSION = 1
SUFFIXES = (".png", ".pdf", ".csv")
SHARED_FILES = ("claims.csv", "manifest.json")  # those that belong to no one figure
_REQUIRED_COLUMNS = ["notebook", "claim", "origin", "statement", "measured", "verdict"]
_CLAIM_COLUMNS = [*_REQUIRED_COLUMNS, "figure", "headline"]
_PACKAGES = ("numpy", "scipy", "pandas", "numba", "matplotlib")

Files = dict[Path, bytes | None]
"""New contents by path; None deletes a file."""


class Results(NamedTuple):
    """The manifest's entry for each figure, and the table of claims."""

    figures: dict[str, dict[str, Any]]
    claims: pd.DataFrame

    def only(self, notebooks: set[str]) -> "Results":
        """Keep what some notebooks made."""
        figures = {k: v for k, v in self.figures.items() if v["notebook"] in notebooks}
        return Results(figures, self.claims[self.claims["notebook"].isin(notebooks)])

    @property
    def notebooks(self) -> set[str]:
        """The notebooks that made something, by the names that they gave to `Report`."""
        return {entry["notebook"] for entry in self.figures.values()} | set(self.claims["notebook"])


def checksum(data: bytes) -> str:
    """Return the SHA-256 of some bytes."""
    return hashlib.sha256(data).hexdigest()


def files_of(figures: Any) -> list[str]:
    """List the file names of some figures."""
    return [Path(name + suffix).name for name in figures for suffix in SUFFIXES]


def gather(stage: Path, parameters: dict[Path, dict[str, Any]]) -> Results:
    """Collect what the notebooks left in their folders, and move their figures up into `stage`."""
    versions = {"python": platform.python_version(), "rankknn-lite": __version__}
    versions |= {name: version(name) for name in _PACKAGES}
    figures: dict[str, dict[str, Any]] = {}
    claims = []
    for notebook, values in parameters.items():
        for path in sorted((stage / notebook.stem).glob("*.json")):
            record = json.loads(path.read_text("utf-8"))
            if twice := figures.keys() & record["figures"]:
                raise ValueError(f"two notebooks make {min(twice)}; give Report another name")
            source = {"notebook": path.stem, "parameters": json.loads(json.dumps(values))}
            source |= {"seed": values.get("seed"), "data": record["data"], "versions": versions}
            figures |= {name: source | entry for name, entry in record["figures"].items()}
            claims += record["claims"]
            for name in files_of(record["figures"]):
                path.with_name(name).rename(stage / name)
    table = to_csv(pd.DataFrame(claims, columns=_CLAIM_COLUMNS))
    return Results(figures, _read_claims(io.StringIO(table)))  # as they will be read back


def read_manifest(folder: Path) -> dict[str, Any]:
    """Read a folder's manifest; empty if it has none."""
    path = folder / "manifest.json"
    try:
        manifest = json.loads(path.read_text("utf-8"))
        entries = manifest["figures"].values()
        if manifest["format"] == FORMAT_VERSION and all("notebook" in e for e in entries):
            return manifest
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise ValueError(f"{path} is not a manifest of this version of rankknn; move it, or use --out")


def stored(folder: Path) -> Results:
    """Read a folder's results; empty if it has none."""
    path = folder / "claims.csv"
    try:
        claims = _read_claims(path) if path.exists() else pd.DataFrame(columns=_CLAIM_COLUMNS)
    except ValueError:
        raise ValueError(f"{path} is not as rankknn writes it; move it, or use --out") from None
    return Results(read_manifest(folder).get("figures", {}), claims)


def _read_claims(source: Any) -> pd.DataFrame:
    claims = pd.read_csv(source, dtype=str, keep_default_na=False)
    if list(claims) not in (_CLAIM_COLUMNS, _REQUIRED_COLUMNS):
        raise ValueError("other columns")
    return claims.reindex(columns=_CLAIM_COLUMNS, fill_value="")


def updates(run: Results, stage: Path, folder: Path, replaced: set[str], checksums: bool) -> Files:
    """Return the files that put `run` in place of the `replaced` notebooks.

    With `checksums`, the manifest records what was written, so that a later run sees any change.
    """
    old = stored(folder)
    kept = old.only(old.notebooks - replaced)
    figures = dict(sorted((kept.figures | run.figures).items()))
    claims = pd.concat([kept.claims, run.claims]).sort_values("notebook", kind="stable")
    written = {name: (stage / name).read_bytes() for name in files_of(run.figures)}
    written["claims.csv"] = to_csv(claims).encode()
    manifest: dict[str, Any] = {"format": FORMAT_VERSION, "figures": figures}
    if checksums:
        present = [name for name in files_of(figures) if (folder / name).exists()]
        known = {name: checksum((folder / name).read_bytes()) for name in present}
        known |= read_manifest(folder).get("checksums", {})
        known |= {name: checksum(data) for name, data in written.items()}
        known["manifest.json"] = checksum(json.dumps(manifest).encode())
        names = [*files_of(figures), *SHARED_FILES]
        manifest["checksums"] = {name: known[name] for name in names if name in known}
    written["manifest.json"] = (json.dumps(manifest, indent=1) + "\n").encode()
    files = dict.fromkeys(files_of(old.figures.keys() - figures)) | written
    return {folder / name: data for name, data in files.items()}
