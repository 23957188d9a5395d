"""Writing tables and files safely."""

import os
import re
from pathlib import Path
from typing import Any

import pandas as pd


def to_csv(table: pd.DataFrame, digits: int = 10) -> str:
    """Format a table as CSV in which no label can turn into a spreadsheet formula."""
    safe = table.rename(columns=_as_text)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].map(_as_text)
    return safe.to_csv(index=False, float_format=f"%.{digits}g", lineterminator="\n")


def _as_text(cell: Any) -> Any:
    risky = isinstance(cell, str) and re.match(r"\s*(?!-\d+(\.\d+)?$)[=+\-@]", cell)
    return f"'{cell}" if risky else cell


def write_atomically(path: Path, data: bytes) -> None:
    """Replace a file in one step, so that an interruption leaves the old one whole."""
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        draft.write_bytes(data)
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
