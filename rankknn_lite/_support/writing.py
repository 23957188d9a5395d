"""Writing tables and files safely."""

import os
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


def to_csv(table: "pd.DataFrame", digits: int = 10) -> str:
    """Format a table as CSV in which no label can turn into a spreadsheet formula."""
    safe = table.rename(columns=_as_text)
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].map(_as_text)
    return safe.to_csv(index=False, float_format=f"%.{digits}g", lineterminator="\n")


def _as_text(cell: Any) -> Any:
    risky = isinstance(cell, str) and re.match(r"\s*(?!-\d+(\.\d+)?$)[=+\-@]", cell)
    return f"'{cell}" if risky else cell


def writable_file(out: str | Path, *inputs: str | Path) -> Path:
    """Return `out` with ``~`` expanded, or refuse it now if writing it later would fail or harm."""
    out = Path(out).expanduser()
    if not out.parent.is_dir() or (out.exists() and not out.is_file()):
        raise ValueError(f"--out must name a regular file in an existing folder, got {out}")
    if out.exists():
        for source in (Path(path).expanduser() for path in inputs):
            if source.exists() and any(map(source.samefile, [out, out.resolve().parent])):
                raise ValueError("--out would overwrite the input; name another file")
        if not os.access(out, os.W_OK):
            raise ValueError(f"{out} is read-only; name another --out")
    require_writable(out.resolve().parent)
    return out


def require_writable(folder: Path) -> None:
    """Refuse a folder in which no file can be made, or which cannot be made itself."""
    existing = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        problem = f"cannot write in {existing} ({error.strerror})"
        raise ValueError(f"{problem}; name another place with --out") from None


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


def write_all(files: Mapping[Path, bytes | None]) -> None:
    """Write several files, or none if that is interrupted. None deletes a file."""
    before = {path: _contents(path) for path in files}
    try:
        _write_changed(files)
    except BaseException:  # Ctrl-C or a full disk must not leave a mixture of old and new
        _write_changed(before)
        raise


def _contents(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _write_changed(files: Mapping[Path, bytes | None]) -> None:
    for path, data in files.items():
        if data is None:
            path.unlink(missing_ok=True)
        elif data != _contents(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, data)
