"""Reading whole columns at a time, which large files of one rating per line need."""

import io
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

import numpy as np
import pandas as pd

Chunk: TypeAlias = tuple[np.ndarray, list[pd.Series]]
"""Line numbers, and some columns of those lines."""
_CHARACTERS = 1 << 24


class Irregular(Exception):
    """A line does not have the expected cells."""

    def __init__(self, line: int, text: str) -> None:
        self.line, self.text = line, text


def text_chunks(
    text: io.TextIOBase, separator: str, width: int, columns: list[int], line: int = 1,
    tidy: Callable[[str], str] = str,
) -> Iterator[Chunk]:  # fmt: skip
    """Split the rest of `text`, from `line` on, after passing it through `tidy`."""
    from pyarrow import BufferReader, csv

    names = [str(column) for column in range(width)]
    wanted = [names[column] for column in columns]
    reading = csv.ReadOptions(column_names=names, use_threads=False, block_size=8 * _CHARACTERS)
    converting = csv.ConvertOptions(
        column_types=dict.fromkeys(wanted, "string"), include_columns=wanted
    )
    odd: list = []

    def set_aside(row: csv.InvalidRow) -> str:
        odd.append(row)
        return "error" if row.text.strip() else "skip"

    parsing = csv.ParseOptions(
        delimiter=separator, ignore_empty_lines=False, invalid_row_handler=set_aside
    )
    while block := text.read(_CHARACTERS) + text.readline():
        odd.clear()
        data = tidy(block.removesuffix("\n") + "\n").encode()
        try:
            table = csv.read_csv(BufferReader(data), reading, parsing, converting)
        except ValueError:
            raise Irregular(
                *((line + odd[-1].number - 1, odd[-1].text) if odd else (line, ""))
            ) from None
        count = data.count(b"\n")
        lines = np.delete(line + np.arange(count), [row.number - 1 for row in odd])
        if len(lines) != len(table):  # a quotation runs over the end of a line
            raise Irregular(line, "")
        yield lines, [table[name].to_pandas() for name in wanted]
        line += count


def frame_columns(frame: pd.DataFrame) -> list[pd.Series]:
    """Return the levels of a frame's index, and then its columns."""
    return [column for part in (frame.index.to_frame(), frame) for _, column in part.items()]


def frame_chunks(frames: Iterable[pd.DataFrame], columns: list[int], line: int) -> Iterator[Chunk]:
    """Pick `columns` out of consecutive parts of a frame."""
    for frame in frames:
        every = frame_columns(frame)
        yield line + np.arange(len(frame)), [every[column] for column in columns]
        line += len(frame)
