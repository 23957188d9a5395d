"""Comparing a run's numbers and verdicts with the committed ones."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rankknn_lite.runner.results import SUFFIXES, Results, stored

ROUNDING = 1e-6  # the tolerance of a figure that sets none
_RELATIVE = 1e-4
_NUMBER = re.compile(r"[-+]?\d+(?:\.(\d+))?(?:e([-+]\d{1,2}))?")
_AS_GOOD_AS_ZERO = 1e-9  # such as the error of an identity, whose digits are all rounding


def differences(run: Results, stage: Path, folder: Path, replaced: set[str]) -> list[str]:
    """Name what moved, is missing or is orphaned among the results of the `replaced` notebooks."""
    committed = stored(folder)
    made = run.figures.keys() | committed.only(committed.notebooks - replaced).figures.keys()
    files = {path.stem for path in folder.glob("*") if path.suffix in SUFFIXES} - {"claims"}
    orphans = sorted((files | committed.figures.keys()) - made)
    problems = [f"{name}: orphaned, as no notebook makes it" for name in orphans]
    for name, entry in run.figures.items():
        changes = figure_changes(name, entry, committed, stage, folder)
        problems += [f"{name}: {change}" for change in changes]
    for notebook in sorted(replaced):
        problems += claim_changes(committed.only({notebook}).claims, run.only({notebook}).claims)
    return problems


def figure_changes(
    name: str, entry: dict[str, Any], committed: Results, stage: Path, folder: Path
) -> list[str]:
    """Say how a new figure, with its manifest `entry`, differs from the committed one."""
    absent = [name + s for s in (".png", ".csv") if not (folder / (name + s)).exists()]
    if absent or name not in committed.figures:
        return [f"missing from {folder.name}/ ({', '.join(absent) or 'manifest'})"]
    recorded = committed.figures[name]
    changes = [f"{key} changed" for key in ("parameters", "data") if entry[key] != recorded[key]]
    return [*changes, *moved(folder / f"{name}.csv", stage / f"{name}.csv", recorded["tolerance"])]


def moved(committed: Path, fresh: Path, tolerance: Any) -> Iterator[str]:
    """Name each column of a figure's table that moved beyond `tolerance`."""
    old, new = pd.read_csv(committed), pd.read_csv(fresh)
    if list(old) != list(new) or len(old) != len(new):
        yield f"{len(old)} rows of {list(old)} became {len(new)} rows of {list(new)}"
        return
    for column in old:
        before, after = old[column], new[column]
        if before.dtype.kind in "if" and after.dtype.kind in "if":
            allowed = tolerance.get(column, ROUNDING) if isinstance(tolerance, dict) else tolerance
            same = np.isclose(after, before, _RELATIVE, allowed, equal_nan=True)
        else:
            same = (before.fillna("") == after.fillna("")).to_numpy()
        if not same.all():
            row = int(np.argmin(same))
            example = f"line {row + 2}: {before[row]} became {after[row]}"
            yield f"{column} moved in {(~same).sum()} of {len(same)} rows ({example})"


def claim_changes(old: pd.DataFrame, new: pd.DataFrame) -> Iterator[str]:
    """Say how one notebook's claims changed."""
    before, after = ({row["claim"]: row for row in t.to_dict("records")} for t in (old, new))
    for name in dict.fromkeys([*before, *after]):
        if name not in before or name not in after:
            yield f"claim {name!r}: {'orphaned' if name in before else 'missing from claims.csv'}"
            continue
        for field in ("origin", "statement", "verdict", "measured", "figure", "headline"):
            was, now = before[name][field], after[name][field]
            if not (close(was, now) if field in ("measured", "headline") else was == now):
                yield f"claim {name!r}: {field} {was!r} became {now!r}"


def close(old: str, new: str) -> bool:
    """Let each number in a text move by 2%, or by two units in its last decimal."""
    if _NUMBER.sub("#", old).split() != _NUMBER.sub("#", new).split():
        return False
    for a, b in zip(_NUMBER.finditer(old), _NUMBER.finditer(new), strict=True):
        unit = 10.0 ** (int(a[2] or 0) - len(a[1])) if a[1] else 0
        allowed = max(2.01 * unit, 0.02 * abs(float(a[0])), _AS_GOOD_AS_ZERO)
        if abs(float(a[0]) - float(b[0])) > allowed:
            return False
    return True
