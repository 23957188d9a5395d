"""A folder of figures with its claims.csv and manifest.json."""

import hashlib
import io
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from rankknn_lite._support.writing import Files, to_csv

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
CLAIMS = "claims.csv"
SUFFIXES = (".png", ".pdf", ".csv")
_COLUMNS_OF_0_1 = ["notebook", "claim", "origin", "statement", "measured", "verdict"]
_CLAIM_COLUMNS = [*_COLUMNS_OF_0_1, "figure", "headline"]


class Results(NamedTuple):
    """The manifest's entry for each figure, and the table of claims."""

    figures: dict[str, dict[str, Any]]
    claims: pd.DataFrame

    def only(self, notebooks: set[str]) -> "Results":
        """Keep what some notebooks made."""
        figures = {
            name: entry for name, entry in self.figures.items() if entry["notebook"] in notebooks
        }
        return Results(figures, self.claims[self.claims["notebook"].isin(notebooks)])

    @property
    def notebooks(self) -> set[str]:
        """The notebooks that made something, by the names that they gave to `Report`."""
        return {entry["notebook"] for entry in self.figures.values()} | set(self.claims["notebook"])


def join(parts: list[Results]) -> Results:
    """Put the results of different notebooks together, in the order of their names."""
    figures = {name: entry for part in parts for name, entry in part.figures.items()}
    claims = pd.concat([part.claims for part in parts]).sort_values("notebook", kind="stable")
    return Results(dict(sorted(figures.items())), claims)


def checksum(data: bytes) -> str:
    """Return the SHA-256 of some bytes."""
    return hashlib.sha256(data).hexdigest()


def manifest_checksum(manifest: dict[str, Any]) -> str:
    """Return the checksum that a manifest records for itself, which leaves out the checksums."""
    rest = {key: value for key, value in manifest.items() if key != "checksums"}
    return checksum(json.dumps(rest).encode())


def files_of(figures: Iterable[str]) -> list[str]:
    """List the file names of some figures."""
    return [Path(name + suffix).name for name in figures for suffix in SUFFIXES]


def claims_table(claims: list[dict[str, str]]) -> pd.DataFrame:
    """Return claims as they will be read back from claims.csv."""
    text = to_csv(pd.DataFrame(claims, columns=_CLAIM_COLUMNS))
    return _parse_claims(io.StringIO(text))


def _parse_claims(source: Any) -> pd.DataFrame:
    claims = pd.read_csv(source, dtype=str, keep_default_na=False)
    if list(claims) not in (_CLAIM_COLUMNS, _COLUMNS_OF_0_1):
        raise ValueError("other columns")
    return claims.reindex(columns=_CLAIM_COLUMNS, fill_value="")


def _read_claims(folder: Path) -> pd.DataFrame:
    path = folder / CLAIMS
    try:
        return _parse_claims(path) if path.is_file() else claims_table([])
    except ValueError:
        raise ValueError(f"{path} is not as rankknn writes it") from None


def _read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not path.is_file():
        return {}
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        manifest = json.loads(path.read_bytes())
        entries = manifest["figures"].values()
        if manifest["format"] == FORMAT_VERSION and all("notebook" in entry for entry in entries):
            return manifest
    raise ValueError(f"{path} is not a manifest of this version of rankknn")


def stored(folder: Path) -> Results:
    """Read a folder's results, which are empty if it has none."""
    return Results(_read_manifest(folder).get("figures", {}), _read_claims(folder))


def readable_manifest(folder: Path) -> dict[str, Any]:
    """Read a folder's manifest. One that is not ours counts as empty."""
    try:
        return _read_manifest(folder)
    except ValueError:
        return {}


def readable(folder: Path) -> Results:
    """Read a folder's results. A manifest or a table of claims that is not ours counts as empty."""
    try:
        claims = _read_claims(folder)
    except ValueError:
        claims = claims_table([])
    return Results(readable_manifest(folder).get("figures", {}), claims)


def checksums(folder: Path) -> dict[str, str]:
    """Return the checksums that a folder's manifest has on record, by file name."""
    return readable_manifest(folder).get("checksums", {})


def updates(folder: Path, new: Results, new_files: dict[str, bytes], replaced: set[str]) -> Files:
    """Return the changes to `folder` that put `new` in place of the `replaced` notebooks' results.

    A figure of `new` that has no files in `new_files` keeps those that it has in `folder`.
    """
    old = readable(folder)
    merged = join([old.only(old.notebooks - replaced), new])
    gone = files_of(old.figures.keys() - merged.figures.keys())
    written = new_files | {CLAIMS: to_csv(merged.claims).encode()}

    manifest: dict[str, Any] = {"format": FORMAT_VERSION, "figures": merged.figures}
    on_record = {name: digest for name, digest in checksums(folder).items() if name not in gone}
    on_record |= {name: checksum(data) for name, data in written.items()}
    on_record[MANIFEST] = manifest_checksum(manifest)
    manifest["checksums"] = dict(sorted(on_record.items()))
    written[MANIFEST] = (json.dumps(manifest, indent=1) + "\n").encode()

    files: Files = {folder / name: None for name in gone}
    return files | {folder / name: data for name, data in written.items()}
