"""The Netflix Prize and MovieLens files that have no header."""

import re
from collections.abc import Iterable, Iterator

from rankknn_lite.readers.observations import Observations
from rankknn_lite.readers.options import InputError, at

NETFLIX = re.compile(r"\d+:")
MOVIELENS = re.compile(r"\d+(::|\t)\d+\1[\d.]+\1\d{9,}")


def read_netflix(lines: Iterable[str], name: str, found: Observations) -> None:
    """Read a ``movie:`` line, then its ``customer,rating,date`` lines, and so on."""

    def cells() -> Iterator[tuple]:
        movie = ""
        for number, line in enumerate(lines, 1):
            fields = line.split(",")
            if len(fields) == 3:
                yield number, fields[0], movie, fields[1]
            elif NETFLIX.fullmatch(line.strip()):
                movie = line.strip()[:-1]
            elif re.fullmatch(r"\d+(,\d{4}-\d\d-\d\d)?", line.strip()):
                problem = "no rating here; the qualifying and probe files hold no ratings"
                raise InputError(f"{at(name, number)}: {problem}, so use the training files")
            elif line.strip():
                raise InputError(f"{at(name, number)}: expected customer,rating,date or movie:")

    found.layout, found.better = "Netflix Prize", found.options.better or "higher"
    found.extend(cells(), name)


def read_movielens(lines: Iterable[str], separator: str, found: Observations) -> None:
    """Read user, movie, rating and timestamp from ``u.data`` or ``ratings.dat``."""

    def cells() -> Iterator[tuple]:
        for number, line in enumerate(lines, 1):
            fields = line.split(separator)
            if len(fields) == 4:
                yield number, fields[0], fields[1], fields[2]
            elif line.strip():
                expected = separator.join(["user", "movie", "rating", "timestamp"])
                raise InputError(f"{at(found.name, number)}: expected {expected!r}")

    found.layout, found.better = "MovieLens", found.options.better or "higher"
    found.extend(cells())
