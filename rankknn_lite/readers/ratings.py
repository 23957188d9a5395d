"""The Netflix Prize and MovieLens files that have no header."""

import io
import re
from collections.abc import Iterator

from rankknn_lite.readers.bulk import Chunk, Irregular, text_chunks
from rankknn_lite.readers.observations import Observations
from rankknn_lite.readers.options import InputError, at

NETFLIX = re.compile(r"\d+:")
MOVIELENS = re.compile(r"\d+(::|\t)\d+\1[\d.]+\1\d{9,}")


def read_netflix(text: io.TextIOBase, name: str, found: Observations) -> None:
    """Read a ``movie:`` line, then its ``customer,rating,date`` lines, and so on."""

    def chunks() -> Iterator[Chunk]:
        movie = ""
        padded = text_chunks(
            text, ",", 3, [0, 1], tidy=lambda block: re.sub(": *\n", ":,,\n", block)
        )
        for lines, (first, rating) in padded:
            heading = first.str.endswith(":").to_numpy(bool)
            movies = first.where(heading).ffill().fillna(movie)
            movie, rated = movies.iloc[-1] if len(movies) else movie, ~heading
            yield lines[rated], [first[rated], movies[rated].str.removesuffix(":"), rating[rated]]

    found.layout, found.better = "Netflix Prize", found.options.better or "higher"
    found.files.append((len(found), name))
    try:
        found.add(chunks())
    except Irregular as odd:
        problem = "expected customer,rating,date or movie:"
        if re.fullmatch(r"\d+(,\d{4}-\d\d-\d\d)?", odd.text.strip()):
            problem = "the qualifying and probe files hold no ratings; use the training files"
        raise InputError(f"{at(name, odd.line)}: {problem}") from None


def read_movielens(text: io.TextIOBase, separator: str, found: Observations) -> None:
    """Read user, movie, rating and timestamp from ``u.data`` or ``ratings.dat``."""
    found.layout, found.better = "MovieLens", found.options.better or "higher"
    try:
        found.add(
            text_chunks(text, "\t", 4, [0, 1, 2], tidy=lambda block: block.replace("::", "\t"))
        )
    except Irregular as odd:
        expected = separator.join(["user", "movie", "rating", "timestamp"])
        raise InputError(f"{at(found.name, odd.line)}: expected {expected!r}") from None
