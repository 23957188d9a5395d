"""Files as survey tools, election offices and statistics programs write them."""

import io
import re
from pathlib import Path

import pandas as pd
import pytest
from reading import keywords, outcomes, refusal

import rankknn_lite as rk

EXPORTS = Path(__file__).parent / "exports"
DRINKS = ["Tea", "Coffee", "Juice", "Cocoa"]
PEOPLE = [
    ["Tea", "Coffee", "Juice", "Cocoa"],
    ["Coffee", "Tea", "Juice", "Cocoa"],
    ["Cocoa", "Juice", "Coffee", "Tea"],
    ["Cocoa", "Juice", "Tea", "Coffee"],
]
RANKS = {drink: [order.index(drink) + 1 for order in PEOPLE] for drink in DRINKS}
PLACES = [list(drinks) for drinks in zip(*PEOPLE, strict=True)]
NAMES = ["Ana", "Ben", "Cat", "Dan"]
TIMES = [f"2025-03-01 09:0{minute}:00" for minute in range(4)]
AGREEMENT = ["Strongly disagree", "Disagree", "Agree", "Strongly agree"]
LOWER, HIGHER = {"better": "lower"}, {"better": "higher"}


def sample(number):
    return min(EXPORTS.glob(f"{number:02}-*"))


def orders(rankings):
    return [rankings.order(agent) for agent in rankings.agents]


def export(*columns):
    """Write columns, each a list of its header cells and four answers, as CSV."""
    return pd.DataFrame(columns).T.to_csv(index=False, header=False)


def qualtrics(*questions):
    own = [
        ["StartDate", "Start Date", *TIMES],
        ["Status", "Response Type", *["IP Address"] * 4],
        ["Progress", "Progress", 100, 100, 100, 80],
        ["Duration (in seconds)", "Duration (in seconds)", 3, 4, 2, 1],
        ["ResponseId", "Response ID", "R_a", "R_b", "R_c", "R_d"],
        ["Q_RecaptchaScore", "Q_RecaptchaScore", 0.9, 1, 1, 0.8],
    ]
    ids = '{{"ImportId":"{}","timeZone":"Etc/GMT+1"}}'
    return export(*([a, b, ids.format(a), *cells] for a, b, *cells in [*own, *questions]))


def qualtrics_ranks(code, text="Order these - best first"):
    return [[f"{code}_{2 * k + 1}", f"{text} - {d}", *RANKS[d]] for k, d in enumerate(DRINKS)]


def monkey(*questions):
    own = [["Respondent ID", "", 11, 12, 13, 14], ["Collector ID", "", 5, 5, 5, 5]]
    return export(*own, ["Start Date", "", *TIMES], *questions)


def monkey_ranks(question):
    return [[question * (drink == "Tea"), drink, *RANKS[drink]] for drink in DRINKS]


def google(*questions):
    return export(["Timestamp", *TIMES], *questions)


def grid(question, answer=str):
    return [[f"{question} [{drink}]", *map(answer, RANKS[drink])] for drink in DRINKS]


def microsoft(*questions):
    own = [["Id", 1, 2, 3, 4], ["Start time", *TIMES], ["Completion time", *TIMES]]
    return export(*own, ["Email", *["anonymous"] * 4], ["Name", *NAMES], *questions)


def microsoft_ranks(question):
    return [question, *(";".join(order) + ";" for order in PEOPLE)]


def lime(*questions):
    own = [["id", 3, 4, 7, 9], ["submitdate", *TIMES], ["lastpage", 1, 1, 2, 1]]
    return export(*own, ["seed", 71, 5, 902, 33], *questions)


def places(name):
    return [[name.format(k), *drinks] for k, drinks in enumerate(PLACES, 1)]


AGE = [19, 23, 21, 40]
WIDE = [[drink, *RANKS[drink]] for drink in DRINKS]
FURTHER = {
    "Qualtrics among other questions": qualtrics(
        ["Q1", "Your year of study", 1, 2, 3, 1],
        *qualtrics_ranks("Q2"),
        ["Q2_7_TEXT", "Order these - Other - Text", "", 7, "", ""],
        *([f"Q2_DO_{k}", f"Order these - Display Order - {k}", k, 5 - k, k, k] for k in (1, 2)),
        ["Q3_1", "Tick what you own - Kettle", 1, "", 1, 1],
        ["Q3_2", "Tick what you own - Press", "", 1, 1, ""],
        ["Q4_1", "Contact - Town", "Ayr", "Bath", "Cork", "Derry"],
        ["Q4_2", "Contact - Street", "High St", "Low St", "", ""],
        ["Q5_First Click", "Timing - First Click", 1.5, 2, 3, 4],
    ),
    "Qualtrics with its own codes": qualtrics(*qualtrics_ranks("rank")),
    "Qualtrics with a question for each place": qualtrics(
        *([f"Q{k}", f"What is your choice {k}?", *cells] for k, cells in enumerate(PLACES, 1))
    ),
    "Qualtrics without its own columns": export(
        ["ResponseId", "Response ID", "R_1", "R_2", "R_3", "R_4"], *qualtrics_ranks("Q1")
    ),
    "SurveyMonkey among other questions": monkey(
        ["Your age", "Open-Ended Response", *AGE],
        ["Your diet", "Response", "Vegan", "Any", "Any", ""],
        ["", "Other (please specify)", "", "", "", "Raw"],
        *monkey_ranks("Order the drinks"),
        ["What do you own?", "Kettle", "Kettle", "", "Kettle", ""],
        ["", "Press", "", "Press", "Press", ""],
    ),
    "SurveyMonkey with a question for each item": monkey(
        *([drink, "Response", *RANKS[drink]] for drink in DRINKS)
    ),
    "Google Forms among other questions": google(
        ["Email Address", *(f"{name}@example.org" for name in NAMES)],
        ["Your age", *AGE],
        *grid("Rank [1 is best] these"),
        ["What do you own?", "Kettle;Press", "Press", "Kettle", ""],
        ["Comments", "tea > all", "", "", ""],
    ),
    "Google Forms in words": google(
        *grid("Rank", lambda rank: ["First", "2nd", "Third choice", "4th (least)"][rank - 1])
    ),
    "Google Forms in Italian": export(["Informazioni cronologiche", *TIMES], *grid("Ordina")),
    "Google Forms with a question for each item": google(*WIDE),
    "Google Forms with a question for each place": google(*places("Your choice #{}")),
    "Microsoft Forms among other questions": microsoft(
        ["Your age", *AGE],
        ["What do you own?", "Kettle;Press;", "Press;", "Kettle;", "Kettle;Press;"],
        microsoft_ranks("Rank the drinks; best first"),
        ["Rate this form", 4, 5, 3, 4],
    ),
    "Microsoft Forms with a question for each item": microsoft(*WIDE),
    "Microsoft Forms in Dutch": export(
        ["ID", 1, 2, 3, 4], ["Begintijd", *TIMES], microsoft_ranks("Rangschik")
    ),
    "LimeSurvey among other questions": lime(
        ["age", *AGE], *places("G01Q02[{}]"), ["interviewtime", 30.5, 41, 12, 9]
    ),
    "LimeSurvey with full headings": export(
        ["Response ID", 1, 2, 3, 4],
        ["Date submitted", *TIMES],
        ["Last page", 1, 1, 1, 1],
        *places("Order the drinks [Rank {}]"),
    ),
    "LimeSurvey array": lime(*grid("Q1")),
    "a list with commas": export(["name", *NAMES], ["drinks", *map(", ".join, PEOPLE)]),
    "cast vote records": export(
        ["Ballot", 101, 102, 103, 104], ["Ward", 1, 1, 2, 2], *places("Mayor Rank {}")
    ),
    "an office that repeats": export(["Office", "N", "N", "S", "S"], *WIDE),
    "a column without answers": export(["id", 1, 2, 3, 4], *WIDE, ["Milk", "", "NA", "", ""]),
    "R's write.table": '"Tea" "Coffee" "Juice" "Cocoa"\n'
    + '"1" 1 2 3 4\n"2" 2 1 3 4\n"3" 4 3 2 1\n"4" 3 4 2 1\n',
}


@pytest.mark.parametrize("path", [p for p in sorted(EXPORTS.glob("0*")) if p != sample(2)], ids=str)
def test_each_tool_gives_the_four_people(path):
    numbers = path.name[:2] in ("01", "03", "04", "07")
    assert orders(rk.read(path, **LOWER if numbers else {})) == PEOPLE


@pytest.mark.parametrize("name", FURTHER)
def test_further_exports_give_the_four_people(name, write):
    found, seen = outcomes(write(FURTHER[name]), "--better lower")
    assert orders(found[0]) == PEOPLE
    assert len(found) == 1 or name == "Qualtrics among other questions", seen  # a year of 1 to 3


@pytest.mark.parametrize("number", [1, 4, 5, 8, 9])
def test_an_export_may_come_as_a_frame_or_a_workbook_or_twice(number, tmp_path, write):
    frame = pd.read_csv(sample(number))
    assert orders(rk.read(frame, **LOWER)) == PEOPLE
    cells = pd.read_csv(sample(number), header=None)
    cells.to_excel(tmp_path / "x.xlsx", header=False, index=False)
    assert orders(rk.read(tmp_path / "x.xlsx", **LOWER)) == PEOPLE
    twice = write(sample(number).read_text() * 2)
    assert orders(rk.read(twice, agent_column="none", **LOWER)) == PEOPLE * 2


TWO_QUESTIONS = [
    qualtrics(*qualtrics_ranks("Q1"), *qualtrics_ranks("Q11")),
    monkey(*monkey_ranks("Morning"), *monkey_ranks("Evening")),
    google(*grid("Morning, early"), *grid("What's best at night?")),
    google(*places("Morning [Choice {}]"), *grid("Evening")),
    microsoft(microsoft_ranks("Morning"), microsoft_ranks("Evening")),
    lime(*places("Q1[{}]"), *places("Q2[{}]")),
    export(*places("Mayor Choice {} (1)"), *places("Clerk Choice {} (2)")),
]


@pytest.mark.parametrize("text", TWO_QUESTIONS, ids=range(len(TWO_QUESTIONS)))
def test_each_of_two_questions_is_offered_and_can_be_read(text, write):
    found, seen = outcomes(write(text), "--better lower")
    assert list(map(orders, found[:2])) == [PEOPLE, PEOPLE], seen


@pytest.mark.parametrize("items", ["Q1_*", "q1", DRINKS, "Tea, Coffee,Juice,Cocoa", "Order*"])
def test_items_takes_patterns_questions_and_names(items, write):
    text = qualtrics(*qualtrics_ranks("Q1"), ["Q1_7_TEXT", "Order - Text", 1, 2, 3, 4])
    assert orders(rk.read(write(text), items=items, **LOWER)) == PEOPLE


@pytest.mark.parametrize(
    "text",
    [
        google(["Age", *AGE], *grid("I like", lambda rank: AGREEMENT[-rank])),
        microsoft(["Age", *AGE], *([d, *(AGREEMENT[-r] for r in RANKS[d])] for d in DRINKS)),
    ],
    ids=["grid", "loose"],
)
def test_words_need_a_scale(text, write):
    with pytest.raises(
        rk.InputError, match="scale='Strongly disagree,Disagree,Agree,Strongly agree'"
    ):
        rk.read(write(text), **HIGHER)
    assert orders(rk.read(write(text), scale=", ".join(AGREEMENT).lower())) == PEOPLE
    with pytest.raises(rk.InputError, match=r"'Disagree' .* not on the `scale`"):
        rk.read(write(text), scale="Strongly disagree,Agree,Strongly agree")
    with pytest.raises(rk.InputError, match="`better` does not apply"):
        rk.read(write(text), scale=AGREEMENT, **LOWER)


def likert(middle):
    return {"scale": [*AGREEMENT[:2], middle, *AGREEMENT[2:]]}


YEARS = {"agent_column": "from_country", "item_column": "to_country", "value_column": "points"}
# A sample, options, the numbers of agents and items, and one agent's order.
READ = [
    (2, LOWER, (4, 4), "R_3", ["Q1_4", "Q1_3", "Q1_2", "Q1_1"]),
    (10, likert("Neither agree nor disagree"), (3, 3), "p1", ["Tea", "Coffee", "Juice"]),
    (11, likert("Neutral"), (3, 3), "p1", ["Tea", "Coffee", "Juice"]),
    (12, {}, (4, 3), "2", ["Oak", "Elm", "Ash"]),
    (12, {"unranked": "unobserved"}, (4, 3), "2", ["Oak", "Elm"]),
    (13, {"duplicates": "best"}, (4, 3), "2", ["Oak", "Elm", "Ash"]),
    (14, {"count_column": "Count"}, (93, 3), "91", ["Ash", "Elm", "Oak"]),
    (15, {}, (3, 3), "2", ["Elm", "Oak", "Ash"]),
    (16, {}, (4, 3), "4", ["Ash", "Oak", "Elm"]),
    (16, {"duplicates": "best"}, (4, 3), "1", ["Oak", "Elm", "Ash"]),
    (
        17,
        {"missing": 8, **HIGHER},
        (4, 4),
        "1",
        ["q_parks", "q_buses", "q_schools"],
    ),
    (18, {"missing": -99, **LOWER}, (3, 4), "p1", ["Tea", "Coffee", "Juice"]),
    (18, {"missing": "", **LOWER}, (3, 4), "p1", ["Cocoa", "Tea", "Coffee", "Juice"]),
    (19, {"missing": 0, "unranked": "unobserved", **LOWER}, (3, 4), "3", ["Cocoa", "Tea"]),
    (20, {"layout": "orders"}, (3, 5), "1", ["41", "7", "23", {"12", "58"}]),
    (
        21,
        {"no_header": True, "agent_column": "none", "ignore": 1, "missing": 99, **HIGHER},
        (4, 5),
        "1",
        ["2", "5", "3"],
    ),
    (26, {"value_column": "Rank the drinks"}, (3, 3), "2", ["juice", "tea", "coffee"]),
    (
        26,
        {"value_column": "Rank the drinks", "layout": "orders"},
        (3, 3),
        "1",
        ["tea", "coffee", "juice"],
    ),
    (27, {}, (3, 3), "2", ["juice", "tea", "coffee"]),
    (28, {"no_header": True, **HIGHER}, (3, 3), "11", ["201", "202"]),
    (29, LOWER, (3, 3), "p1", ["Tea", "Coffee", "Juice"]),
    (30, HIGHER, (3, 3), "1", ["Tea", "Juice"]),
    (31, HIGHER, (4, 3), "1", ["Tea", "Coffee", "Juice"]),
    (32, LOWER, (3, 3), "2", ["Juice", "Coffee", "Tea"]),
    (33, {}, (200, 2), "u0", ["Pepsi®", "Coke®"]),
    (33, {"encoding": "utf-8-sig"}, (200, 2), "u0", ["Pepsi®", "Coke®"]),
    (34, {}, (20, 3), "u0", ["tea", "juice", "coffee"]),
    (35, HIGHER, (3, 3), "1", ["liked", "neutral", "disliked"]),
    (36, {"ignore": "juice", **HIGHER}, (3, 2), "ana", ["tea", "coffee"]),
    (37, {"ignore": "juice", **HIGHER}, (3, 2), "ana", ["tea", "coffee"]),
    (38, HIGHER, (3, 3), "ana", ["tea", "coffee"]),
    (39, HIGHER, (3, 3), "ana", ["Nurse", "Judge", "Lawyer"]),
]


@pytest.mark.parametrize(("number", "options", "shape", "agent", "order"), READ)
def test_samples_that_are_read(number, options, shape, agent, order):
    rankings = rk.read(sample(number), **options)
    assert (rankings.shape, rankings.order(agent)) == (shape, order)


COUNTRIES = "--agent-column from_country --item-column to_country --value-column points"
STOPPED = [
    (11, "--better higher", "--scale 'Strongly disagree,Disagree,Neutral,Agree,Strongly agree'"),
    (13, "", "line 3: 'Oak' is ranked twice.* --duplicates best"),
    (13, "--duplicates last", "--duplicates best"),
    (14, "", "--count-column Count"),
    (17, "--better higher", "line 2: 8 .* --missing 8 .* --missing= "),
    (18, "--better lower", "line 2: -99 .* --missing=-99"),
    (19, "--better lower", "line 2: 0 .* --missing 0"),
    (20, "--better lower", "--layout orders"),
    (21, "--better higher", "--no-header.* --missing 99"),
    (22, "", "not read"),
    (23, "", "not read"),
    (24, "--better higher", "pairs"),
    (25, f"{COUNTRIES} --better higher", "line 2, line 6: .*differ under 'year'"),
    (26, "", "--items 'Rank the drinks'"),
    (28, "--better higher", "--no-header"),
    (35, "", "'Disapproved', 'Neutral/Skipped', 'Approved'.* --better"),
    (36, "--better higher", "line 2: a formula under 'juice' has no stored result"),
    (37, "--better higher", "line 2: a formula under 'juice' has no stored result"),
]


@pytest.mark.parametrize(("number", "flags", "message"), STOPPED)
def test_samples_that_stop(number, flags, message):
    assert re.search(message, refusal(sample(number), flags), re.S)
    with pytest.raises(rk.InputError) as for_python:
        rk.read(sample(number), **keywords(flags))
    assert " --" not in str(for_python.value)


def ratings(*rows):
    return pd.DataFrame(rows, index=[f"p{k}" for k in range(len(rows))]).add_prefix("item")


@pytest.mark.parametrize(
    ("code", "scale"),
    [
        (9, range(1, 6)),
        (9, range(1, 8)),
        (-1, range(1, 6)),
        (-1, range(11)),
        (98, range(11)),
        (999, range(0, 101, 5)),
        (-9, range(0, 101, 5)),
    ],
)
def test_a_code_for_no_answer_stops_until_it_is_explained(code, scale):
    table = ratings(*[list(scale)] * 20, [code, *scale[1:]])
    with pytest.raises(rk.InputError, match=f"row 20: {code} may be a code"):
        rk.read(table, **HIGHER)
    assert rk.read(table, missing=code, **HIGHER).size == table.size - 1
    assert rk.read(table, missing="", **HIGHER).size == table.size


@pytest.mark.parametrize(
    "scale",
    [
        [1, 2, 5],
        [1, 3, 9],
        [5, 6, 7, 8, 9],
        [1, 2, 3, 5, 8],
        [1, 2, 3, 4, 5, 6, 7, 8, 10, 12],
        [0, 15, 50, 85, 99],
        [-2, -1, 0, 1, 2],
        [-1, 0, 1],
        [0, 1, 2, 3],
        [0, 0, 1],
        [0.5, 3, 4.5],
    ],
    ids=str,
)
@pytest.mark.parametrize("better", ["higher", "lower"])
def test_ordinary_scales_with_gaps_are_not_stopped(scale, better):
    table = ratings(scale, scale[::-1], scale[1:] + scale[:1])
    assert rk.read(table, better=better).size == table.size


@pytest.mark.parametrize("name", ["Judge", "ID"])
def test_an_item_may_have_an_agents_name(name):
    table = pd.read_csv(io.StringIO(sample(39).read_text().replace("Judge", name)), index_col=0)
    rankings = rk.read(table, **HIGHER)
    assert (rankings.agents.tolist(), len(rankings.items)) == (["ana", "bob", "cat"], 3)


@pytest.mark.parametrize("separator", [",", "::"])
def test_text_without_a_header_loses_no_row(separator, write):
    path = write("ana,tea,4\nana,juice,2\nben,tea,1\nben,juice,5\n".replace(",", separator))
    with pytest.raises(rk.InputError, match="no_header=True"):
        rk.read(path, **HIGHER)
    assert orders(rk.read(path, no_header=True, **HIGHER)) == [["tea", "juice"], ["juice", "tea"]]


def test_orders_without_a_header_lose_no_row(write):
    path = write("".join(",".join(order) + "\n" for order in PEOPLE))
    with pytest.raises(rk.InputError, match="no_header=True"):
        rk.read(path)
    assert orders(rk.read(path, no_header=True, layout="orders")) == PEOPLE


def test_numbering_the_rows_makes_no_item_of_an_id(write):
    path = write(export(["id", 1, 1, 2, 3], *WIDE))
    with pytest.raises(rk.InputError, match="agent_column='none'"):
        rk.read(path, **LOWER)
    assert orders(rk.read(path, agent_column="none", **LOWER)) == PEOPLE


def test_typed_ballots_in_two_spellings_stop(write):
    path = write("id,order\n1,tea > juice\n2,JUICE > tea\n")
    with pytest.raises(rk.InputError, match="line 2, line 3: two labels differ only in case"):
        rk.read(path)
    assert len(rk.read(path, spellings="keep", write_ins="show").items) == 3
    assert len(rk.read(path, spellings="merge").items) == 2


def test_the_result_says_how_it_was_read():
    rankings = rk.read(sample(32), **LOWER)
    assert repr(rankings).splitlines()[1:] == [
        "People: 3, numbered from 1.",
        "Items: 3 ('Coffee', 'Juice', 'Tea').",
        "Values: 1 to 3, and lower is better.",
        "Left out: 'Timestamp', 'Which office are you in?'.",
    ]
    assert "Which office" in rankings._repr_html_()
    assert "office" not in str(rankings.reading.lines(public=True))
    assert "'Disapproved', 'Neutral/Skipped', 'Approved'" in str(rk.read(sample(35), **HIGHER))


@pytest.mark.parametrize(("real", "preview"), [("IP Address", "Survey Preview"), ("0", "1")])
@pytest.mark.parametrize("name", ["Status", "STATUS"])
def test_the_authors_preview_is_no_respondent(real, preview, name, tmp_path):
    path, text = tmp_path / "export.csv", qualtrics(*qualtrics_ranks("Q1")).replace("Status", name)
    path.write_text(text.replace("IP Address", preview, 1).replace("IP Address", real))
    with pytest.warns(UserWarning, match="skipped line 4: previews"):
        assert orders(rk.read(path, **LOWER)) == PEOPLE[1:]
    assert orders(rk.read(path, ignore="Status", **LOWER)) == PEOPLE
    path.write_text(text.replace("IP Address", preview))
    assert orders(rk.read(path, **LOWER)) == PEOPLE  # the author is trying the export too
