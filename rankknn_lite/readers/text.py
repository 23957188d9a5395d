"""From a file, plain or compressed, to bytes and to text."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import charset_normalizer

from rankknn_lite.readers.options import MAX_BYTES, InputError, refuse_above

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def load(path: Path) -> tuple[bytes, str]:
    """Return a file's unpacked bytes, and the suffix of its unpacked name."""
    suffix = path.suffix.lower()
    try:
        refuse_above(str(path), path.stat().st_size, MAX_BYTES, "bytes")
        if suffix == ".zip":
            return _only_member(path)
        if suffix not in _OPENERS:
            return path.read_bytes(), suffix
        data = io.BytesIO()
        with _OPENERS[suffix](path) as stream:
            while chunk := stream.read(1 << 24):
                refuse_above(str(path), data.tell() + len(chunk), MAX_BYTES, "bytes")
                data.write(chunk)
        return data.getvalue(), Path(path.stem).suffix.lower()
    except (
        OSError,
        EOFError,
        RuntimeError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
    ) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be opened ({reason}); check the path and file") from None


def _only_member(path: Path) -> tuple[bytes, str]:
    with zipfile.ZipFile(path) as archive:
        files = [f for f in archive.infolist() if not f.is_dir() and "__MACOSX" not in f.filename]
        if len(files) != 1:
            raise InputError(
                f"{path}: holds {len(files)} files; unpack it and name the one to read"
            )
        refuse_above(str(path), files[0].file_size, MAX_BYTES, "bytes")
        return archive.read(files[0]), Path(files[0].filename).suffix.lower()


def text_opener(data: bytes, name: str, encoding: str | None) -> Callable[[], io.TextIOWrapper]:
    """Return a way to open the text: as `encoding`, or as Unicode or Western European Windows."""
    usual = ["utf_8", "utf_16", "utf_32", "cp1252"]
    match = charset_normalizer.from_bytes(
        data, cp_isolation=[encoding] if encoding else usual, threshold=100, language_threshold=2
    ).best()
    if match is None:
        raise InputError(f"{name}: is not text in {encoding or 'UTF-8'}; name its --encoding")
    codec = match.encoding.replace("utf_8", "utf-8-sig")
    return lambda: io.TextIOWrapper(io.BytesIO(data), codec)
