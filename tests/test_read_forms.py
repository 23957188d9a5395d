"""However a sample was saved, it has the readings of the clean file."""

import csv
import io
import re
from pathlib import Path

import pytest
from reading import outcomes

import rankknn_lite as rk

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
EXPORTS = Path(__file__).parent / "exports"
HEADED = [path for path in sorted(EXPORTS.rglob("*.csv")) if not re.search("no-h|blt", path.name)]


def written(rows, **style):
    text = io.StringIO()
    csv.writer(text, **style).writerows(rows)
    return text.getvalue()


def padded(titles, rows):
    return [[*title, *[""] * (len(rows[0]) - len(title))] for title in titles]


FORMS = {
    "semicolons": lambda rows: written(rows, delimiter=";"),
    "tabs": lambda rows: written(rows, delimiter="\t"),
    "bars": lambda rows: written(rows, delimiter="|"),
    "spaces": lambda rows: written(rows, delimiter=" ", quoting=csv.QUOTE_ALL),
    "capitals": lambda rows: written([[cell.upper() for cell in rows[0]], *rows[1:]]),
    "blank rows": lambda rows: written([[], *rows[:4], [], *padded([[]], rows), *rows[4:], []]),
    "a title": lambda rows: written([["Spring survey"], *rows]),
    "titles from a spreadsheet": lambda rows: written(
        padded([["Spring survey"], ["Exported", "2027-01-02"], []], rows) + rows
    ),
    "trailing separators": lambda rows: written([[*row, ""] for row in rows]),
}


def readings(path):
    found, _ = outcomes(path)
    return [sorted(each.to_frame().to_csv(index=False).upper().splitlines()) for each in found]


@pytest.mark.parametrize("sample", HEADED, ids=lambda path: path.stem)
def test_other_forms_have_the_same_readings(sample, write):
    rows = list(csv.reader(io.StringIO(sample.read_text())))
    clean = readings(sample)
    differing = [name for name, form in FORMS.items() if readings(write(form(rows))) != clean]
    assert not differing


def test_without_a_header_a_title_is_skipped_but_a_ballot_for_one_is_not(write):
    ballots = "Oak\nElm,Oak,Ash\nAsh,Elm\n"
    for text in (ballots, "Spring vote\n" + ballots):
        rankings = rk.read(write(text), no_header=True, layout="orders")
        assert rankings.lengths.tolist() == [1, 3, 2]
