"""What a notebook made, as told by the record that `Report.finish` leaves in `figure_dir`."""

import functools
import json
import platform
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from rankknn_lite import __version__
from rankknn_lite.runner.jobs import Job
from rankknn_lite.runner.results import Results, claims_table, files_of

_RECORD_TYPES = {"data": dict, "figures": dict, "claims": list}
_PACKAGES = ("numpy", "scipy", "pandas", "numba", "matplotlib")


class Outcome(NamedTuple):
    """A job that has run. `folder` holds its figures."""

    job: Job
    executed: Any
    folder: Path
    names: set[str]  # those that the notebook gave to `Report`, usually one
    results: Results
    other_files: list[Path]  # whatever else the notebook saved in `folder`

    def files(self, figures: Iterable[str]) -> dict[str, bytes]:
        """Return the contents of some of its figures' files, by file name."""
        return {name: (self.folder / name).read_bytes() for name in files_of(figures)}


def gather(job: Job, executed: Any, folder: Path) -> Outcome:
    """Collect what a job left in its folder."""
    saved = [path for path in sorted(folder.rglob("*")) if path.is_file()]
    records = {path: record for path in saved if (record := _as_record(path, folder))}
    figures: dict[str, dict[str, Any]] = {}
    for path, record in records.items():
        provenance = {
            "notebook": path.stem,
            "parameters": json.loads(json.dumps(job.parameters)),  # as they will be read back
            "seed": job.parameters.get("seed"),
            "data": record["data"],
            "versions": _versions(),
        }
        figures |= {name: provenance | entry for name, entry in record["figures"].items()}
    claims = claims_table([claim for record in records.values() for claim in record["claims"]])
    accounted_for = {*records, *(folder / name for name in files_of(figures))}
    return Outcome(
        job=job,
        executed=executed,
        folder=folder,
        names={path.stem for path in records},
        results=Results(figures, claims),
        other_files=[path for path in saved if path not in accounted_for],
    )


def _as_record(path: Path, folder: Path) -> dict[str, Any] | None:
    """Read a record, or return None for any other file."""
    if path.parent != folder or path.suffix != ".json":
        return None
    try:
        content = json.loads(path.read_bytes())
    except ValueError:
        return None
    if isinstance(content, dict) and all(
        isinstance(content.get(key), kind) for key, kind in _RECORD_TYPES.items()
    ):
        return content
    return None


@functools.cache
def _versions() -> dict[str, str]:
    ours = {"python": platform.python_version(), "rankknn-lite": __version__}
    return ours | {name: version(name) for name in _PACKAGES}


def require_distinct(outcome: Outcome, others: Iterable[Outcome]) -> None:
    """Refuse two notebooks whose results would replace each other."""
    for other in others:
        shared = outcome.names & other.names
        shared |= outcome.results.figures.keys() & other.results.figures.keys()
        if shared:
            both = " and ".join(sorted([outcome.job.path.name, other.job.path.name]))
            raise ValueError(
                f"{both} both save results as {min(shared)!r}; "
                "give Report another name in one of them, or run them one at a time"
            )
