"""From a file, an archive or a folder to a sheet, or to the text of a PrefLib file."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from rankknn_lite.readers import sheets, workbooks
from rankknn_lite.readers.options import Doubt, Options, limit

MAX_BYTES = 4_000_000_000
# Tables shrink about tenfold. A large one that shrank far more is refused before it fills memory.
_MAX_SHRINKAGE = 100
_LARGE = 250_000_000
_CHUNK = 1 << 20  # bytes; asking for all that may come would reserve that much memory
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_MOVIELENS_FILES = [r"ratings\.csv", r"ratings\.dat", r"u\.data"]
_NETFLIX_FILES = [r"combined_data_\d+\.txt", r"mv_\d+\.txt"]


def open_path(path: Path, options: Options) -> sheets.Sheet | str:
    """Tell the format, and read it."""
    try:
        suffix, data = _load(path)
    except _DAMAGE as error:
        reason = getattr(error, "strerror", None) or error
        raise Doubt(f"cannot be opened ({reason}); check the path and file") from None
    if re.fullmatch(r"\.(xls|ods|sav|dta|rds|json|blt|abif|cvotes|order)", suffix):
        raise Doubt(f"{suffix} files are not read; save it as a table, in CSV or xlsx")
    if suffix in (".xlsx", ".xlsm"):
        options.refuse("encoding", reading="a workbook")
        return workbooks.from_workbook(data, options.sheet)
    if suffix in (".parquet", ".pq"):
        options.refuse("encoding", "sheet", reading="a Parquet file")
        return sheets.from_parquet(data)

    options.refuse("sheet", reading="a text file")
    text = _decode(data, options.encoding)
    del data  # a large file would otherwise be in memory several times
    if re.fullmatch(r"\.([st]o[ci]|cat)", suffix) or "# NUMBER ALTERNATIVES:" in text[:10_000]:
        return text
    names = []
    if re.match(r"\s*\d+: *\n", text):
        text = re.sub(r"(\d+): *([^:]*)\n", _netflix_rows, text)
        names = ["movie", "customer", "rating", "date"]
    elif re.match(r"\s*\d+(::|\t)\d+\1[\d.]+\1\d{9,}\n", text):  # MovieLens
        names = ["user", "movie", "rating", "timestamp"]
    if names and re.search(r"\n\d+((,|::|\t)[\d-]*){0,2}\s*$", text[-100:]):
        raise Doubt("the last line is cut short, or the lines hold no ratings")
    data = text.encode()
    del text
    return replace(sheets.from_text(data), names=names)


def _load(path: Path) -> tuple[str, bytes]:
    """Return the suffix and the bytes after unpacking. Netflix's several files are joined."""
    paths = _ratings_among(list(path.iterdir())) if path.is_dir() else [path]
    size = sum(file.stat().st_size for file in paths)
    limit(size, MAX_BYTES, "bytes")
    most = min(max(_MAX_SHRINKAGE * size, _LARGE), MAX_BYTES)
    buffer = io.BytesIO()
    for name, stream in (opened for file in paths for opened in _streams(file)):
        suffix = name.suffix.lower()
        if buffer.tell():
            buffer.write(b"\n")
        while chunk := stream.read(_CHUNK):
            buffer.write(chunk)
            limit(buffer.tell(), most, "bytes unpacked")
    return suffix, buffer.getvalue()


def _streams(path: Path) -> Iterator[tuple[Path, IO[bytes]]]:
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            names = [Path(name) for name in archive.namelist() if not re.search("__MAC|/$", name)]
            for name in names if len(names) == 1 else _ratings_among(names):
                yield name, archive.open(name.as_posix())
    else:
        opener = _OPENERS.get(path.suffix.lower())
        with (opener or open)(path, "rb") as stream:
            yield path.with_suffix("") if opener else path, stream


def _ratings_among(paths: list[Path]) -> list[Path]:
    """Pick the ratings of MovieLens or Netflix, and only one of a file and its packed copies."""
    for pattern in _MOVIELENS_FILES + _NETFLIX_FILES:
        found = {}
        for path in sorted(paths):
            if name := re.fullmatch(rf"({pattern})(\.gz|\.bz2|\.xz|\.zip)?", path.name):
                found[path.parent, name[1]] = path
        if len({folder for folder, _ in found}) == 1:
            return list(found.values())
    raise Doubt(f"holds {len(paths)} files; name the one to read, unpacked if need be")


def _decode(data: bytes, encoding: str | None) -> str:
    """Return the text of a file, with a newline at the end of every line."""
    from bs4.dammit import UnicodeDammit

    wanted = [encoding] if encoding else ["utf-8", "windows-1252"]
    # Latin-1 fits any bytes, so the library stops there and never goes on to guess.
    found = UnicodeDammit(
        data or b"\n",
        known_definite_encodings=wanted if encoding else [],
        user_encodings=[*wanted, "l1"],
    )
    text = found.unicode_markup or ""
    if found.original_encoding == "l1" or "\0" in text:
        mend = "name its `encoding`, or save it as CSV (UTF-8), xlsx or Parquet"
        raise Doubt(f"is not text in {' or '.join(wanted)}; {mend}")
    text = io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)
    return text if text.endswith("\n") else text + "\n"


def _netflix_rows(section: re.Match) -> str:
    """Put the movie of a ``movie:`` line before each of the ratings under it."""
    movie, ratings = section.groups()
    return movie + ratings.replace("\n", f"\n{movie},") + "\n"
