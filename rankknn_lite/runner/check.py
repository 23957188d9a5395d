"""Comparing a run's numbers and verdicts with the committed ones."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rankknn_lite.runner.results import SUFFIXES, Results, stored

_RELATIVE = 1e-4
_NUMBER = re.compile(r"[-+]?\d+(?:\.(\d+))?(?:e([-+]\d+))?")


def differences(run: Results, stage: Path, folder: Path, everything: bool) -> list[str]:
    """Name what moved, is missing or is orphaned, for the run's notebooks or for `everything`."""
    committed = stored(folder)
    others = committed.without(committed.notebooks if everything else run.notebooks)
    made, problems = run.figures.keys() | others.figures.keys(), []
    files = {path.stem for path in folder.glob("*") if path.suffix in SUFFIXES} - {"claims"}
    for name in sorted((files | committed.figures.keys()) - made):
        problems.append(f"{name}: orphaned, as no notebook makes it")
    for name, entry in run.figures.items():
        absent = [name + s for s in (".png", ".csv") if not (folder / (name + s)).exists()]
        if absent or name not in committed.figures:
            problems.append(
                f"{name}: missing from {folder.name}/ ({', '.join(absent) or 'manifest'})"
            )
            continue
        recorded = committed.figures[name]
        problems += [
            f"{name}: {k} changed" for k in ("parameters", "data") if entry[k] != recorded[k]
        ]
        old, new = (pd.read_csv(source / f"{name}.csv") for source in (folder, stage))
        problems += [f"{name}: {change}" for change in _moved(old, new, recorded["tolerance"])]
    return problems + list(_changed_claims(committed.without(others.notebooks).claims, run.claims))


def _moved(old: pd.DataFrame, new: pd.DataFrame, tolerance: Any) -> Iterator[str]:
    if list(old) != list(new) or len(old) != len(new):
        yield f"{len(old)} rows of {list(old)} became {len(new)} rows of {list(new)}"
        return
    for column in old:
        before, after = old[column], new[column]
        if before.dtype.kind in "if" and after.dtype.kind in "if":
            allowed = tolerance.get(column, 1e-6) if isinstance(tolerance, dict) else tolerance
            same = np.isclose(after, before, _RELATIVE, allowed, equal_nan=True)
        else:
            same = (before.fillna("") == after.fillna("")).to_numpy()
        if not same.all():
            row = int(np.argmin(same))
            example = f"line {row + 2}: {before[row]} became {after[row]}"
            yield f"{column} moved in {(~same).sum()} of {len(same)} rows ({example})"


def _changed_claims(old: pd.DataFrame, new: pd.DataFrame) -> Iterator[str]:
    before, after = ({row["claim"]: row for row in t.to_dict("records")} for t in (old, new))
    for name in dict.fromkeys([*before, *after]):
        if name not in before or name not in after:
            yield f"claim {name!r}: {'orphaned' if name in before else 'missing from claims.csv'}"
            continue
        for field in ("statement", "verdict", "measured"):
            was, now = before[name][field], after[name][field]
            if not (_close(was, now) if field == "measured" else was == now):
                yield f"claim {name!r}: {field} {was!r} became {now!r}"


def _close(old: str, new: str) -> bool:
    """Let each number in a sentence move by 2%, or by two units in its last decimal."""
    if _NUMBER.sub("#", old) != _NUMBER.sub("#", new):
        return False
    for a, b in zip(_NUMBER.finditer(old), _NUMBER.finditer(new), strict=True):
        unit = 10.0 ** (int(a[2] or 0) - len(a[1])) if a[1] else 0
        if abs(float(a[0]) - float(b[0])) > max(2.01 * unit, 0.02 * abs(float(a[0]))):
            return False
    return True
