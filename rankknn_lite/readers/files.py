"""From a file, an archive or a folder to a sheet, or to the text of a PrefLib file."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import pandas as pd

from rankknn_lite.readers import sheets
from rankknn_lite.readers.foreign import refuse_foreign_text
from rankknn_lite.readers.options import Source
from rankknn_lite.readers.vocabulary import FOREIGN, RATINGS_FILES

MAX_BYTES = 4_000_000_000
# Tables shrink about tenfold. A large one that shrank far more is refused before it fills memory.
_MAX_SHRINKAGE = 100
_LARGE = 250_000_000
_CHUNK = 1 << 20  # bytes; asking for all that may come would reserve that much memory
_PREFLIB_HEADER = 10_000  # characters within which a PrefLib file counts its alternatives
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def open_path(path: Path, source: Source) -> pd.DataFrame | str:
    """Tell the format, and read it."""
    try:
        files = _load(path, source)
    except _DAMAGE as error:
        reason = getattr(error, "strerror", None) or error
        raise source.error(f"cannot be opened ({reason}); check the path and file") from None
    suffix = Path(min(files)).suffix.lower()
    if suffix in FOREIGN:
        raise source.error(f"is not read, as it seems to be {FOREIGN[suffix]}")
    if suffix in (".xlsx", ".xlsm"):
        source.refuse("encoding", reading="a workbook")
        return sheets.from_workbook(files.popitem()[1], source)
    if suffix in (".parquet", ".pq"):
        source.refuse("no_header", "encoding", "sheet", reading="a Parquet file")
        return sheets.from_parquet(files.popitem()[1], source)

    source.refuse("sheet", reading="a text file")
    text = "".join(_texts(files, source))
    has_preflib_header = "# NUMBER ALTERNATIVES:" in text[:_PREFLIB_HEADER]
    if has_preflib_header or re.fullmatch(r"\.([st]o[ci]|cat)", suffix):
        return text
    refuse_foreign_text(text, source)
    header = []
    if re.match(r"\s*\d+: *\n\d+(,\d{4}-\d\d-\d\d)?\n", text):
        raise source.error("the qualifying and probe files hold no ratings; use the training files")
    if re.match(r"\s*\d+: *\n", text):
        text = "".join(_netflix_rows(text))
        header = ["movie", "customer", "rating", "date"]
    elif re.match(r"\s*\d+(::|\t)\d+\1[\d.]+\1\d{9,}\n", text):
        header = ["user", "movie", "rating", "timestamp"]
    data = text.encode()
    del text  # a large file would otherwise be in memory three times
    sheet = sheets.from_text(data, source)
    return _with_header(sheet, header, source) if header else sheet


def _with_header(sheet: pd.DataFrame, header: list[str], source: Source) -> pd.DataFrame:
    """Name the columns of MovieLens or Netflix, of which the third holds the rating."""
    source.no_header = False  # true of these files, and dealt with here
    sheet = sheet.rename(columns=lambda k: header[k] if k < len(header) else "")
    if "rating" in sheet:
        is_cut = sheet[header[1]][sheet["rating"].eq("")].str.strip().ne("")
        if is_cut.any():
            raise source.error("expected a rating; is the file complete?", is_cut.idxmax())
    return sheet


def _load(path: Path, source: Source) -> dict[str, bytes]:
    """Return the unpacked name and the bytes of each file to read; only Netflix has several."""
    paths = _ratings_among(list(path.iterdir()), source) if path.is_dir() else [path]
    size = sum(file.stat().st_size for file in paths)
    source.limit(size, MAX_BYTES, "bytes")
    limit = min(max(_MAX_SHRINKAGE * size, _LARGE), MAX_BYTES)
    files = {}
    total = 0
    for file in paths:
        for name, stream in _streams(file, source):
            buffer = io.BytesIO()
            while chunk := stream.read(_CHUNK):
                total += buffer.write(chunk)
                source.limit(total, limit, "bytes unpacked")
            files[name] = buffer.getvalue()
    return files


def _streams(path: Path, source: Source) -> Iterator[tuple[str, IO[bytes]]]:
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            members = (name for name in archive.namelist() if not re.search("__MACOSX|/$", name))
            names = list(map(Path, members))
            for name in names if len(names) == 1 else _ratings_among(names, source):
                yield str(path / name), archive.open(name.as_posix())
    else:
        opener = _OPENERS.get(path.suffix.lower())
        with (opener or open)(path, "rb") as stream:
            yield str(path.with_suffix("") if opener else path), stream


def _ratings_among(paths: list[Path], source: Source) -> list[Path]:
    """Pick the ratings of MovieLens or Netflix, and only one of a file and its packed copies."""
    for pattern in RATINGS_FILES:
        found = {}  # by the unpacked name
        for path in paths:
            if name := re.fullmatch(rf"({pattern})(\.gz|\.bz2|\.xz|\.zip)?", path.name):
                found[path.with_name(name[1])] = path
        if len({path.parent for path in found}) == 1:
            return list(found.values())
    raise source.error(f"holds {len(paths)} files; name the one to read, unpacked if need be")


def _texts(files: dict[str, bytes], source: Source) -> Iterator[str]:
    """Decode and let go of each file, noting where each of several starts."""
    names = sorted(files)
    line = 0
    for name in names:
        text = _decode(files.pop(name), source)
        yield text
        if len(names) > 1:
            source.parts.append((line, name))
            line += text.count("\n")


def _decode(data: bytes, source: Source) -> str:
    """Return the text of a file, with a newline at the end of every line."""
    from bs4.dammit import UnicodeDammit

    wanted = [source.encoding] if source.encoding else ["utf-8", "windows-1252"]
    # Latin-1 fits any bytes, so the library stops there and never goes on to guess.
    found = UnicodeDammit(
        data or b"\n",
        known_definite_encodings=wanted if source.encoding else [],
        user_encodings=[*wanted, "l1"],
    )
    text = found.unicode_markup or ""
    if found.original_encoding == "l1" or "\0" in text:
        mend = f"name its {source.option('encoding')}, or save it as CSV (UTF-8), xlsx or Parquet"
        raise source.error(f"is not text in {' or '.join(wanted)}; {mend}")
    text = io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)
    return text if text.endswith("\n") else text + "\n"


def _netflix_rows(text: str) -> Iterator[str]:
    """Blank each ``movie:`` line, and put the movie before each of the ratings under it."""
    movie, *sections = text.split(":")
    yield "\n" * movie.count("\n")
    for section in sections:
        ratings, _, following = section.rpartition("\n")
        yield ratings.lstrip(" ").replace("\n", f"\n{movie.strip()},") + "\n"
        movie = following
