"""Files as a teacher or a jury types them give their names and orders, or stop and say why."""

import pytest
from reading import follow_advice, keywords, offers, refusal, spelled

import rankknn_lite as rk

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

PEOPLE = ["Ana", "Ben", "Cleo", "Dev", "Eli"]
RATINGS = ["5,3,1", "2,4,3", "4,4,5", "5,1,2", "1,5,3"]
RATED = ["a > b > c", "b > c > a", "c > a = b", "a > c > b", "b > c > a"]
BALLOTS = ["a,b,c", "b,d,a", "c,a,e", "d,e,b", "e,c,d"]
TOP_THREE = "a > b > c > d = e"


def lines(header, *columns):
    return "\n".join([header, *map(",".join, zip(*columns, strict=True))]) + "\n"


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


@pytest.mark.parametrize(
    "names",
    [["María de los Ángeles Ruiz de la Vega", *PEOPLE[1:]], [f"{k} lee" for k in "vwxyz"]],
    ids=["particles", "lower case"],
)
def test_names_are_not_taken_for_sentences(names, write):
    assert set(orders(write(lines("Pupil,a,b,c", names, RATINGS)))) == set(names)


PRIVATE = {
    "a sentence without spaces": (
        lines("Name,a,b,c", ["secret我不想写名字。", *PEOPLE[1:]], RATINGS), "--better higher"),
    "a long table by address, with unusual names": (
        lines("Email,Dish,Marks", [f"secret{k}@example.org" for k in "112233"], "ababab", "542513"),
        "--better higher"),
    "a place for other wishes": (
        lines("Choice 1,Choice 2,Choice 3,Choice 4 (other)", BALLOTS, ["secret wish", *[""] * 4]),
        ""),
    "comments beside ratings": (
        lines("Private,a,b,c", [f"secret {k} that I want kept" for k in "12345"], RATINGS),
        "--better higher"),
}  # fmt: skip


@pytest.mark.parametrize(("text", "flags"), PRIVATE.values(), ids=PRIVATE)
def test_the_advice_shows_nothing_private(text, flags, write):
    rankings, seen = follow_advice(write(text), **keywords(flags))
    assert rankings is not None, seen
    assert "secret" not in seen


def test_answers_that_two_open_questions_share_are_not_quoted(write):
    worries = ["secret a", "secret b", "secret a", "secret b", "secret c"]
    assert "secret" not in refusal(write(lines("Name,Worry,Fear", PEOPLE, worries, worries)))


WINES = ["Red", "White", "Rosé"]
SCORES = ["15,12,17", "11,18,14", "13,16,19"]


@pytest.mark.parametrize(
    "text",
    [
        lines("Wine,Al,Bo,Cy", WINES, SCORES),
        lines("No,Wine,Al,Bo,Cy", "123", WINES, SCORES),
        lines("Date,Wine,Al,Bo,Cy", [f"2024-05-0{day}" for day in "123"], WINES, SCORES),
        lines("Name,Judge A,Judge B,Judge C", WINES, SCORES),
        lines(",Jurado 1,Jurado 2,Jurado 3", WINES, SCORES),
    ],
    ids=lambda text: text.partition("\n")[0],
)
def test_ratings_with_judges_across_the_top_are_turned(text, write):
    rankings, _ = follow_advice(write(text), better="higher")
    expected = ["Red > Rosé > White", "White > Rosé > Red", "Rosé > Red > White"]
    assert list(spelled(rankings).values()) == expected


def test_rows_under_an_unknown_heading_may_be_people(write):
    path = write(lines("Alias,a,b,c", PEOPLE, RATINGS))
    _, named, numbered = offers(refusal(path, better="higher"))
    assert rk.read(path, better="higher", **named).agents.tolist() == PEOPLE
    assert rk.read(path, better="higher", **numbered).agents.tolist() == list("12345")


def test_lists_under_names_need_only_be_turned(write):
    path = write("Rank,Al,Bo,Cy\n1,a,b,c\n2,b,c,a\n3,c,a,b\n")
    assert orders(path, "--transpose")["Bo"] == "b > c > a"


@pytest.mark.parametrize(
    ("foot", "cause"),
    [
        ("Summe,17,17,14", "line 7: this row is a summary"),
        ("Whole class,3.4,3.4,2.8", "line 7: this row is a summary"),
        ("Total,17,17,14\nPlace,1,1,3", "line 7: this row is a summary"),
        ("\nClass 7B\nFay,1,2,4", "line 8: seems to be a note"),
        ("Two pupils were away that day", "line 7: seems to be a note"),
        ("-----", "line 7: seems to be a note"),
    ],
)
def test_summaries_and_notes_are_no_people(foot, cause, write):
    path = write(lines("Name,a,b,c", PEOPLE, RATINGS) + foot)
    assert cause in refusal(path, better="higher")


@pytest.mark.parametrize("last", ["Fay,3,3,3", "Fay,,,"])
def test_an_average_or_silent_person_is_a_person(last, write):
    path = write(lines("Name,a,b,c", PEOPLE, RATINGS) + last)
    assert rk.read(path, better="higher").agents.tolist() == [*PEOPLE, "Fay"]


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
    rankings, _ = follow_advice(write(lines(f"Name,{places}", PEOPLE, BALLOTS)))
    assert spelled(rankings)["Ana"] == order


def test_places_are_read_in_the_order_in_which_they_are_named(write):
    path = write(lines("Name,Bronze,Silver,Gold", PEOPLE, BALLOTS))
    assert orders(path, "--layout orders --items Gold,Silver,Bronze")["Ana"] == "c > b > a"


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        ("Voters,Ranking\n4,a>b>c\n2,b>a>c\n7,c>a>b\n", "", "--count-column Voters"),
        ("Name,Ranking\nAl,a / b / c\nBo,b / c / a\n", "", "write each order as"),
        (lines("Name,1. Wahl,2. Wahl,3. Wahl", PEOPLE, RATINGS), "--better lower", "--layout"),
        (lines("Name,Group,a,b,c", PEOPLE, "13242", RATINGS), "--better higher", "--ignore Group"),
        ("Name,1st,2nd\nAl,a,b\nBo,b,No preference\n", "", "--missing 'No preference'"),
        ("Name,Up [old],Up [new],a,b,c\nAl,1,2,4,4,5\nBo,3,3,1,5,2\n", "--better higher", "'*'"),
        ("Film,Al,Bo,Place\na,5,4,1\nb,3,3,2\n", "--better higher --transpose", "--ignore Place"),
    ],
)
def test_what_is_no_answer_stops(text, flags, cause, write):
    assert cause in refusal(write(text), **keywords(flags))


def test_a_second_header_row_of_hints_does_not_name_the_items(write):
    path = write(lines("Name,a,b,c\n,1 to 5,1 to 5,1 to 5", PEOPLE, RATINGS))
    assert orders(path)["Ana"] == "a > b > c"


def test_spare_numbered_rows_are_no_people(write):
    path = write(lines("No,Pupil,a,b,c", "12345", PEOPLE, RATINGS) + "6,,,,\n7,,,,\n")
    assert orders(path) == dict(zip(PEOPLE, RATED, strict=True))
