"""Where every layout ends: (agent, item, value) cells, checked and turned into `Rankings`."""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice
from typing import Any

import numpy as np
import pandas as pd

from rankknn_lite._progress import progress
from rankknn_lite.rankings import Rankings, as_labels, label_key
from rankknn_lite.readers.bulk import Chunk
from rankknn_lite.readers.grids import as_cell
from rankknn_lite.readers.numbers import parse_values
from rankknn_lite.readers.options import MAX_OBSERVATIONS, InputError, Options, at, refuse_above


def clean_label(cell: Any) -> str:
    """Drop what nobody sees in a label, and the guards that keep it text in a spreadsheet."""
    text = unicodedata.normalize("NFC", as_cell(cell))
    text = text.replace("\xa0", " ").replace("\ufeff", "").replace("\u200b", "").strip()
    return re.sub(r"""^'(?=[=+\-@]|\d+$)|^="(.*)"$""", r"\1", text)


class Observations:
    """Collects cells as small codes, so that each distinct text is examined once."""

    def __init__(self, name: str, options: Options) -> None:
        self.name, self.options = name, options
        self.clear()
        self.files: list[tuple[int, str]] = [(0, name)]
        self.layout, self.better, self.hint = "", "lower", ""

    def __len__(self) -> int:
        return len(self.codes[0])

    def clear(self) -> None:
        """Forget everything collected."""
        self.coders: list[dict[Any, int]] = [defaultdict(count().__next__) for _ in range(3)]
        self.agents, self.items, self.values = self.coders
        self.codes = [array("i") for _ in range(4)]

    def add(self, chunks: Iterable[Chunk]) -> None:
        """Add columns of agents, items and values."""
        for lines, columns in progress(chunks, "reading"):
            refuse_above(self.name, len(self) + len(lines), MAX_OBSERVATIONS, "observations")
            self.codes[0].frombytes(lines.astype(np.int32).tobytes())
            for codes, coder, column in zip(self.codes[1:], self.coders, columns, strict=True):
                local, cells = pd.factorize(column)
                known = [coder[cell] for cell in [*cells.tolist(), ""]]  # a missing cell is -1
                codes.frombytes(np.array(known, np.int32)[local].tobytes())

    def extend(self, cells: Iterable[tuple[int, Any, Any, Any]]) -> None:
        """Add (line, agent, item, value) tuples."""

        def chunks(cells: Iterator[tuple]) -> Iterator[Chunk]:
            while flat := list(chain.from_iterable(islice(cells, 200_000))):
                yield np.array(flat[::4]), [pd.Series(flat[k::4], dtype=object) for k in (1, 2, 3)]

        self.add(chunks(iter(cells)))

    def declare(self, agents: Iterable[Any] = (), items: Iterable[Any] = ()) -> None:
        """Keep labels even if nothing is observed for them."""
        for codes, labels in ((self.agents, agents), (self.items, items)):
            for label in labels:
                codes[label]

    def rankings(self, shortest: int = 2) -> Rankings:
        """Check everything, and build rankings that are sorted by label."""
        _, agent_codes, item_codes, value_codes = (np.asarray(codes) for codes in self.codes)
        agents, rows = self._labels(self.agents, agent_codes)
        items, columns = self._labels(self.items, item_codes)

        def where(value: int) -> str:
            entry = int(np.argmax(value_codes == value))
            column = f", column {items[columns[entry]]!r}" if self.layout == "wide" else ""
            return self._where(entry) + column

        values = parse_values(list(self.values), self.options, where, self.hint)
        kept = ~np.isnan(values)[value_codes]
        for kind, positions in (("agent", rows), ("item", columns)):
            if (nameless := kept & (positions < 0)).any():
                mend = "fill it in, or delete the line if it is a total or a note"
                raise InputError(f"{self._where(nameless.argmax())}: no {kind} is named; {mend}")
        self._resolve_duplicates(kept, rows, columns, agents, items)
        scores = (values if self.better == "higher" else -values)[value_codes[kept]]
        rows, columns = rows[kept], columns[kept]
        self.codes.clear()
        del _, agent_codes, item_codes, kept
        if np.bincount(rows, minlength=1).max() < (1 if self._unranked_last else shortest):
            mend = "check the separator and the columns"
            raise InputError(
                f"{self.name}: no agent has {shortest} or more values; {mend}{self.hint}"
            )
        if self._unranked_last:
            refuse_above(self.name, len(agents) * len(items), MAX_OBSERVATIONS, "observations")
            table = np.full((len(agents), len(items)), np.nextafter(scores.min() - 1, -np.inf))
            table[rows, columns] = scores
            rows, columns, scores = *np.indices(table.shape).reshape(2, -1), table.ravel()
        rated = self.better == "higher" and not self._unranked_last
        return Rankings.from_entries(agents, items, rows, columns, scores, rated=rated)

    @property
    def _unranked_last(self) -> bool:
        return self.options.unranked == "last"

    def _labels(self, cells: Iterable[Any], codes: np.ndarray) -> tuple[pd.Index, np.ndarray]:
        """Return the sorted labels and each entry's position among them, -1 for a blank."""
        typed = self.name == "DataFrame"
        names = [c if typed and not isinstance(c, str) else clean_label(c) for c in cells]
        labels = as_labels(sorted(set(names) - {""}, key=label_key))
        return labels, labels.get_indexer(as_labels(names)).astype(np.int32)[codes]

    def _resolve_duplicates(
        self, kept: np.ndarray, rows: np.ndarray, columns: np.ndarray, agents: Any, items: Any
    ) -> None:
        keys = rows[kept] * np.int64(len(items)) + columns[kept]
        if np.diff(np.sort(keys)).all():
            return
        entries = np.flatnonzero(kept)
        if self.options.duplicates == "last":
            kept[entries[pd.Index(keys).duplicated(keep="last")]] = False
            return
        first, second = entries[keys == keys[pd.Index(keys).duplicated().argmax()]][:2]
        agent, item = agents.tolist()[rows[first]], items.tolist()[columns[first]]
        start, _, line = self._where(first).rpartition(" ")
        other_start, _, other_line = self._where(second).rpartition(" ")
        place = f"{start}s {line} and {other_line}"
        if start != other_start:
            place = f"{self._where(first)} and {self._where(second)}"
        raise InputError(
            f"{place}: agent {agent!r} has two values for item {item!r}; "
            f"delete one, or keep the last with --duplicates last{self.hint}"
        )

    def _where(self, entry: Any) -> str:
        file = next(name for start, name in reversed(self.files) if start <= entry)
        return at(file, self.codes[0][entry])
