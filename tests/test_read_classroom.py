"""Files as a teacher or a jury types them give their names and orders, or stop and say why."""

import pytest
from reading import keywords, lines, outcomes, refusal, spelled

import rankknn_lite as rk

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

PEOPLE = ["Ana", "Ben", "Cleo", "Dev", "Eli"]
RATINGS = ["5,3,1", "2,4,3", "4,4,5", "5,1,2", "1,5,3"]
RATED = ["a > b > c", "b > c > a", "c > a = b", "a > c > b", "b > c > a"]
BALLOTS = ["a,b,c", "b,d,a", "c,a,e", "d,e,b", "e,c,d"]
TOP_THREE = "a > b > c > d = e"


def orders(path, flags="--better higher"):
    return spelled(rk.read(path, **keywords(flags)))


@pytest.mark.parametrize(
    "heading", ["Name of student", "Learner", "Initials", "Prénom", "Élève", "Alumno", "Schüler"]
)
def test_usual_headings_name_people(heading, write):
    path = write(lines(f"{heading},a,b,c", PEOPLE, RATINGS))
    assert orders(path) == dict(zip(PEOPLE, RATED, strict=True))


@pytest.mark.parametrize("heading", ["#", "№", "Roll No", "S.No"])
def test_a_running_number_is_neither_an_item_nor_the_name(heading, write):
    path = write(lines(f"{heading},Pupil,a,b,c", "12345", PEOPLE, RATINGS))
    assert orders(path) == dict(zip(PEOPLE, RATED, strict=True))


WINES = ["Red", "White", "Rosé"]
SCORES = ["15,12,17", "11,18,14", "13,16,19"]


@pytest.mark.parametrize(
    "text",
    [
        lines("Wine,Al,Bo,Cy", WINES, SCORES),
        lines("No,Wine,Al,Bo,Cy", "123", WINES, SCORES),
        lines("Date,Wine,Al,Bo,Cy", [f"2024-05-0{day}" for day in "123"], WINES, SCORES),
        lines(",Al,Bo,Cy", WINES, SCORES),
    ],
    ids=lambda text: text.partition("\n")[0],
)
def test_ratings_with_judges_across_the_top_are_turned(text, write):
    found, seen = outcomes(write(text))
    expected = ["Red > Rosé > White", "White > Rosé > Red", "Rosé > Red > White"]
    assert expected in [list(spelled(each).values()) for each in found], seen


def test_rows_under_an_unknown_heading_may_be_people_or_items(write):
    found, _ = outcomes(write(lines("Alias,a,b,c", PEOPLE, RATINGS)), "--better higher")
    assert [each.agents.tolist() for each in found] == [PEOPLE, list("12345"), list("abc")]


def test_lists_under_names_need_only_be_turned(write):
    path = write("Rank,Al,Bo,Cy\n1,a,b,c\n2,b,c,a\n3,c,a,b\n")
    assert orders(path, "--transpose")["Bo"] == "b > c > a"


@pytest.mark.parametrize(
    "foot",
    [
        "Summe,17,17,14",
        "Whole class,3.4,3.4,2.8",
        "Total,17,17,14\nPlace,1,1,3",
        "Two pupils were away that day",
        "\n-----\nClass 7B",
    ],
)
def test_totals_and_notes_are_asked_about(foot, write):
    path = write(lines("Name,a,b,c", PEOPLE, RATINGS) + foot)
    assert "may be a total or a note" in refusal(path, "--better higher")
    assert orders(path, "--better higher --totals drop") == dict(zip(PEOPLE, RATED, strict=True))


def test_an_average_or_silent_person_is_a_person(write):
    path = write(lines("Name,a,b,c", PEOPLE, RATINGS) + "Fay,,,\nMax,3,3,3")
    assert rk.read(path, better="higher").agents.tolist() == [*PEOPLE, "Fay", "Max"]


def test_a_column_of_empty_lists_is_left_out(write):
    path = write(lines("Name,a,b,c,tags", PEOPLE, RATINGS, ["[]"] * 5))
    assert orders(path) == dict(zip(PEOPLE, RATED, strict=True))


def test_a_turned_table_speaks_of_its_rows_as_rows(write):
    message = refusal(
        write(lines("Wine,Al,Bo,Cy", WINES, SCORES).replace("18", "x")), "--transpose"
    )
    assert "column 3: the text under row 2 is not a number" in message


@pytest.mark.parametrize("row", [0, 2, 4])
def test_somebody_without_a_name_keeps_their_answers(row, write):
    names = [name * (k != row) for k, name in enumerate(PEOPLE)]
    found = orders(write(lines("Name,a,b,c", names, RATINGS)))
    assert found == {n or f"(line {row + 2})": o for n, o in zip(names, RATED, strict=True)}


@pytest.mark.parametrize(
    "places", ["1. Wahl,2. Wahl,3. Wahl", "1er choix,2e choix,3e choix", "Keuze 1,Keuze 2,Keuze 3"]
)
def test_places_in_other_languages(places, write):
    assert orders(write(lines(f"Name,{places}", PEOPLE, BALLOTS)), "")["Ana"] == TOP_THREE


@pytest.mark.parametrize(
    ("places", "order"),
    [
        ("1st choice,2nd choice,Reserve", TOP_THREE),
        ("Favourite,Second favourite,Third favourite", TOP_THREE),
        ("1st choice,2nd choice,Least liked", "a > b > c"),
        ("3. Wahl,2. Wahl,1. Wahl", "c > b > a > d = e"),
    ],
)
def test_unlisted_items_come_last_unless_the_worst_is_listed(places, order, write):
    found, seen = outcomes(write(lines(f"Name,{places}", PEOPLE, BALLOTS)))
    assert order in [spelled(each)["Ana"] for each in found], seen


def test_places_are_read_in_the_order_in_which_they_are_named(write):
    path = write(lines("Name,Bronze,Silver,Gold", PEOPLE, BALLOTS))
    assert orders(path, "--layout orders --items Gold,Silver,Bronze")["Ana"] == "c > b > a"


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        ("Voters,Ranking\n4,a>b>c\n2,b>a>c\n7,c>a>b\n", "", "--count-column Voters"),
        (lines("Name,Group,a,b,c", PEOPLE, "13242", RATINGS), "--better higher", "--items a..c"),
        ("Name,Up [old],Up [new],a,b,c\nAl,1,2,4,4,5\nBo,3,3,1,5,2\n", "", "'Up [old]..c'"),
    ],
)
def test_what_may_be_no_answer_stops(text, flags, cause, write):
    assert cause in refusal(write(text), flags)


def test_a_second_header_row_of_hints_does_not_name_the_items(write):
    path = write(lines("Name,a,b,c\n,1 to 5,1 to 5,1 to 5", PEOPLE, RATINGS))
    assert orders(path)["Ana"] == "a > b > c"


def test_spare_numbered_rows_are_no_people(write):
    path = write(lines("No,Pupil,a,b,c", "12345", PEOPLE, RATINGS) + "6,,,,\n7,,,,\n")
    assert orders(path) == dict(zip(PEOPLE, RATED, strict=True))
