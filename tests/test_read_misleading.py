"""Files that invite a misreading give their right value, if need be by the advice, or stop."""

import re
from pathlib import Path

import pytest
from reading import follow_advice, keywords, offers, refusal, spelled

import rankknn_lite as rk

FILES = Path(__file__).parent / "exports" / "misleading"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def sample(number):
    return min(FILES.glob(f"{number:02}-*"))


LOWER, HIGHER = "--better lower", "--better higher"
# A file, flags, the numbers of agents and items, and one agent's order.
READ = [
    (1, LOWER, (12, 5), "2", "Tea > Milk > Cocoa > Coffee > Juice"),
    (2, LOWER, (2, 3), "2", "Coffee > Tea > Juice"),
    (3, "", (400, 8), "v0", "E > A > D > B = C = F = G = H"),
    (3, "--unranked unobserved", (400, 8), "v0", "E > A > D"),
    (4, "", (3, 4), "Ada", "Garden > Radio > Choir > Robots"),
    (10, f"{LOWER} --items 'Rank these snacks'", (4, 4), "9003", "Figs > Nuts > Olives > Crisps"),
    (11, LOWER, (6, 4), "2", "rank_figs > rank_nuts > rank_olives > rank_crisps"),
    (12, f"{LOWER} --items Q2", (3, 3), "R_b", "Figs > Olives > Nuts"),
    (13, "", (4, 3), "2", "Ash = Cedar > Birch"),
    (13, "", (4, 3), "4", "Cedar > Ash = Birch"),
    (14, "", (4, 4), "ada", "3 > 1 > 0"),
    (15, "", (2, 3), "ben", "c > b > a"),
    (21, LOWER, (3, 3), "ana", "Choice 3 > Choice 1 > Choice 2"),
    (22, LOWER, (4, 3), "2", "juice > coffee > tea"),
    (23, LOWER, (3, 4), "R_2", "Cocoa > Juice > Coffee > Tea"),
    (24, LOWER, (6, 4), "2", "Coffee > Tea > Juice > Cocoa"),
    (25, "", (6, 4), "1", "Salary > 50k > Short commute > Good team > Remote work"),
]
# The same, after a stop with the given advice.
ADVISED = [
    (5, "", "'Last choice' holds the same", (3, 4), "Ada", "Nuts > Figs > Crisps > Olives"),
    (6, "", "--layout orders", (3, 5), "ada", "owls > foxes > bears > hares > otters"),
    (7, "", "--no-header", (4, 4), "Ada", "Garden > Radio > Choir"),
    (7, "--layout orders", "--no-header", (4, 4), "Di", "Choir > Garden"),
    (8, LOWER, "--transpose", (6, 3), "Member2", "Birch > Cedar > Ash"),
    (9, "", "--item-column wine", (3, 3), "Ada", "R1 > W2 > W1"),
    (10, LOWER, "several questions", (4, 4), "9001", "Nuts > Figs > Crisps > Olives"),
    (12, LOWER, "--items Q1 .* --items Q2", (3, 2), "R_a", "Mornings > Evenings"),
    (19, HIGHER, "--ignore elected", (4, 4), "1", "wolves > museums > taxes > trains"),
    (20, LOWER, "--count-column obs_freq", (11, 4), "4", "figs > nuts > olives > crisps"),
]


@pytest.mark.parametrize(("number", "flags", "shape", "agent", "order"), READ)
def test_files_that_are_read(number, flags, shape, agent, order):
    rankings = rk.read(sample(number), **keywords(flags))
    own = rankings.take(rankings.agents == agent)
    assert (rankings.shape, spelled(own)) == (shape, {agent: order})


@pytest.mark.parametrize(("number", "flags", "advice", "shape", "agent", "order"), ADVISED)
def test_files_that_are_read_by_the_advice(number, flags, advice, shape, agent, order):
    assert re.search(advice, refusal(sample(number), **keywords(flags)))
    rankings, _ = follow_advice(sample(number), **keywords(flags))
    assert (rankings.shape, spelled(rankings)[agent]) == (shape, order)


@pytest.mark.parametrize("flags", ["", LOWER, "--no-header", "--layout orders", "--items '*'"])
@pytest.mark.parametrize(("number", "cause"), [(16, "Condorcet"), (17, "0 or 1"), (18, "BLT")])
def test_other_formats_stop_whatever_they_are_called(number, cause, flags, write):
    message = refusal(write(sample(number).read_text()), **keywords(flags))
    assert not offers(message) or (number, flags) == (17, "--no-header")
    assert cause in message or (number, flags) == (17, "--no-header")


def test_complete_keeps_a_voters_own_choices_on_top(cli):
    _, out, _ = cli("complete", sample(3), "--method", "kt", "-k", 5, "--top", 3)
    completed = [line.split(",")[1] for line in out.splitlines()[1:]]
    ballots = [line.split(",")[1:] for line in sample(3).read_text().splitlines()[1:]]
    assert completed == [item for ballot in ballots for item in ballot]


def table(text):
    """Write a table whose lines are separated by " / "."""
    return text.replace(" / ", "\n") + "\n"


ABC = ["a > b > c", "b > c > a", "c > a > b", "a > c > b"]
# Other files of the same kinds: the text, flags, and every agent's order once advice is followed.
KINDS = {
    "a favourite before the places": (
        "name,Favourite,2nd choice,3rd choice / u,a,b,c / v,b,c,a / w,c,a,b / x,a,c,b", "", ABC),
    "each place in other words": (
        "name,My 1st pick is,And a 2nd pick?,Third choice of all / u,a,b,c / v,b,c,a / w,c,a,b"
        " / x,a,c,b", "", ABC),
    "medals": ("name,Age,Gold,Silver,Bronze / u,9,a,b,c / v,9,b,c,a / w,8,c,a,b / x,7,a,c,b",
        "", ABC),
    "places beside what was assigned": (
        "name,1st,2nd,3rd,Assigned / u,a,b,c,a / v,b,c,a,c / w,c,a,b,c / x,a,c,b,a", "", ABC),
    "a reason for each place": (
        "Timestamp,1st choice,Why first choice?,2nd choice,Why second choice?,3rd choice"
        " / 9:00,a,it is near,b,my aunt is there,c / 9:01,b,cheap,c,no reason,a"
        " / 9:02,c,friends,a,the view,b / 9:03,a,quiet,c,big,b", "", ABC),
    "numbered items beside a week": (
        "Pollster,Week,1,2,3 / u,1,1,2,3 / v,1,2,3,1 / w,1,3,1,2", "--layout orders",
        ["1 > 2 > 3", "2 > 3 > 1", "3 > 1 > 2"]),
    "counts before orders, without a header": (
        "2,a,b,c / 1,b,c,a / 1,c,a,b", "", [ABC[0], *ABC[:3]]),
    "counts by an unknown name beside places": (
        "people,1st,2nd,3rd / 2,a,b,c / 1,b,c,a / 1,c,a,b", "", [ABC[0], *ABC[:3]]),
    "ratings with judges across the top": (
        "Film,Ann,Bob,Cyd,Dee / a,9,2,5,8 / b,7,9,3,2 / c,4,6,7,5", HIGHER, ABC),
    "numbered judges across the top": (
        ",Judge 1,Judge 2,Judge 3,Judge 4 / a,9,2,5,8 / b,7,9,3,2 / c,4,6,7,5", HIGHER, ABC),
    "judges across the top, with a club and a total": (
        "Skater,Club,J1,J2,J3,J4,Total / a,N,1,3,2,1,7 / b,S,2,1,3,3,9 / c,N,3,2,1,2,8",
        LOWER, ABC),
    "a column for each person's order": (
        "Ann,Bob,Cyd,Dee / a,b,c,a / b,c,a,c / c,a,b,b", "", ABC),
    "a column for each person's order, by place": (
        "Place,Ann,Bob,Cyd,Dee / 1st,a,b,c,a / 2nd,b,c,a,c / 3rd,c,a,b,b", "", ABC),
    "a long table in other words": (
        "Prüfer,Wein,Punkte / u,a,9 / u,b,5 / u,c,1 / v,a,1 / v,b,7 / v,c,3", HIGHER, ABC[:2]),
    "a long table with two numbers": (
        "rater,dish,score,seconds / u,a,9,30 / u,b,5,31 / u,c,1,20 / v,a,1,9 / v,b,7,8 / v,c,3,7",
        "", ABC[:2]),
    "words and numbers as items, without a header": (
        "u::Up::5 / u::1984::3 / v::Up::1 / v::1984::4", HIGHER, ["Up > 1984", "1984 > Up"]),
    "two header rows in German": (
        "Teilnehmer,Alter,Ordnen Sie,, / ,Antwort,a,b,c / 71,30,1,2,3 / 72,41,3,1,2", LOWER,
        ABC[:2]),
    "a title above two header rows": (
        "Snack survey /  / Respondent ID,Collector ID,Rank them,,,,Town / ,,a,b,c,d,Response"
        " / 71,5,1,2,3,4,Ayr / 72,5,3,1,2,4,Ayr / 73,5,2,3,1,4,Cork", LOWER,
        [f"{order} > d" for order in ABC[:3]]),
    "questions above a full header": (
        ",,Rank them,, / name,age,a,b,c / u,30,1,2,3 / v,41,3,1,2", LOWER, ABC[:2]),
    "codes above labels": (
        "nr,F1_1,F1_2,F1_3,F2 / Nummer,Ordre - a,Ordre - b,Ordre - c,Âge / 1,1,2,3,30 / 2,3,1,2,41",
        LOWER, ABC[:2]),
    "a stem beside other numbers": (
        "key,done,q.a,q.b,q.c,km / k1,2,1,2,3,14 / k2,2,3,1,2,2 / k3,0,2,3,1,3", LOWER,
        ["q.a > q.b > q.c", "q.b > q.c > q.a", "q.c > q.a > q.b"]),
    "items that start alike": (
        "name,tea_red,tea_green,tea_black,milk / u,1,2,3,4 / v,4,3,2,1", LOWER,
        ["tea_red > tea_green > tea_black > milk", "milk > tea_black > tea_green > tea_red"]),
    "quoted lists": (
        """id,prefs / 1,"['a', 'b', 'c']" / 2,"['b', 'c', 'a']" / 3,"['c', 'a']" """.strip(), "",
        [*ABC[:2], "c > a"]),
    "tuples": ('id,order / 1,"(a, b, c)" / 2,"(b, c, a)"', "", ABC[:2]),
    "other arrows": ("id,order / 1,a → b → c / 2,b => c => a / 3,c >> a > b", "", ABC[:3]),
    "bars": ("id,drinks / 1,a|b|c / 2,b|c|a / 3,c|a|b", "", ABC[:3]),
    "commas in the items of an order": (
        'id,order / 1,"Li, J > Wu, A" / 2,"Wu, A > Li, J"', "", ["Li, J > Wu, A", "Wu, A > Li, J"]),
    "a > in names": ("name,a,b,c / x>y,1,2,3 / y>x,3,1,2", LOWER, ABC[:2]),
    "a > in a nickname": ("Alias,a,b,c / x>y,1,2,3 / p>q,3,1,2", LOWER, ABC[:2]),
    "consent in either order": (
        "Timestamp,Consent,a,b,c / 9:00,adult;agree,1,2,3 / 9:01,agree;adult,3,1,2"
        " / 9:02,adult;agree,2,3,1", LOWER, ABC[:3]),
    "three boxes beside ratings": (
        "Timestamp,Consent,a,b,c,d / 9:00,x;y;z,5,4,3,1 / 9:01,y;x;z,2,5,4,1", HIGHER,
        [f"{order} > d" for order in ABC[:2]]),
    "a small grid beside the ranking": (
        "Timestamp,How often [am],How often [pm],a,b,c / 9:00,4,4,1,2,3 / 9:01,1,5,3,1,2"
        " / 9:02,2,2,2,3,1", LOWER, ABC[:3]),
    "ratings beside the ranking": (
        "name,fun,pace,use,a,b,c,mood / u,3,3,2,1,2,3,2 / v,1,1,4,3,1,2,2 / w,2,5,5,2,3,1,1",
        LOWER, ABC[:3]),
    "gender among ratings": ("name,gender,a,b,c / u,1,5,4,1 / v,2,1,5,3", HIGHER, ABC[:2]),
    "an item called like a tool's column": (
        "ResponseId,Status,b,c / 1,1,2,3 / 2,3,1,2 / 3,2,3,1", LOWER,
        [order.replace("a", "Status") for order in ABC[:3]]),
    "tests in Qualtrics's legacy layout": (
        "V1,V2,Q1_1,Q1_2,Q1_3 / ResponseID,Status,Rank-a,Rank-b,Rank-c / R_1,0,1,2,3 / R_2,8,3,2,1"
        " / R_3,16,3,1,2 / R_4,2,3,2,1", LOWER, ABC[:2]),
    "first and second choices among the columns": (
        "name,a,b,c,d / u,1st choice,2nd choice,, / v,,,2nd choice,1st choice", "",
        ["a > b > c = d", "d > c > a = b"]),
    "a candidate who is only ever tied": (
        "id,1st,2nd / 1,a,b / 2,a|c,b", "", [ABC[0], "a = c > b"]),
    "a first name beside the places": (
        "first,last,1st,2nd,3rd / Al,Li,a,b,c / Bo,Wu,b,c,a", "", ABC[:2]),
    "another race with one place": (
        "Chair [First],Chair [Second],Clerk [First] / a,b,c / b,c,a / c,a,b", "", ABC[:3]),
    "a column for each person's order, by rank": (
        "Rank,Ann,Bob,Cyd / 1,a,b,c / 2,b,c,a / 3,c,a,b", "", ABC[:3]),
    "numbered films and a time, without a header": (
        "1::Up::5::97830 / 1::1984::3::97831 / 2::Up::2::97832 / 2::1984::4::97833", HIGHER,
        ["Up > 1984", "1984 > Up"]),
    "numbered items under an unknown heading": (
        "Sommelier,1,2,3 / Al,1,3,2 / Bo,3,1,2", LOWER, ["1 > 3 > 2", "2 > 3 > 1"]),
    "two blanks in the corner, and stars for gaps": (
        "Voters,,,, / ,,a,b,c / 1,Ms Li,1,*,2 / 2,Mr Wu,3,1,2 / 3,Ms Ng,*,1,2", LOWER,
        ["a > c", "b > c > a", "b > c"]),
    "a weight among ratings": ("id,w,a,b,c / 1,0.83,5,4,1 / 2,1.21,1,5,3", HIGHER, ABC[:2]),
    "numbers between spaces": ("id,ranking / 1,3 1 2 / 2,2 1", "", ["3 > 1 > 2", "2 > 1"]),
    "places in French": (
        "Nom,Choix 1,Choix 2 / u,a,b / v,b,c / w,c,a / x,a,c", "", ABC),
    "a blank ballot": ("id,1st,2nd / 1,a,b / 2,undervote, / 3,c,", "", [ABC[0], "", "c > a = b"]),
}  # fmt: skip


@pytest.mark.parametrize(("text", "flags", "orders"), KINDS.values(), ids=KINDS)
def test_the_advice_leads_to_the_right_orders(text, flags, orders, write):
    rankings, seen = follow_advice(write(table(text)), **keywords(flags))
    assert rankings is not None, seen
    assert list(spelled(rankings).values()) == orders, seen


STOPPED = {
    "two in one place": (
        "id,1st,2nd / 1,a,b / 2,a/c,b / 3,c,a", "", "line 3: .*runs other items together"),
    "nested lists": ('id,ranking / 1,"[[1, 2], [3]]" / 2,"[[3], [1, 2]]"', "", "brackets"),
    "ties in braces": ('id,ranking / 1,"{1,2},3" / 2,"2,1,3"', "", "brackets"),
    "another mark for ties": ("id,ranking / 1,a>b~c / 2,c>b>a", "", "marks"),
    "numbered lists": (
        'id,ranking / 1,"1. a, 2. b" / 2,"1. b, 2. a" / 3,"1. a, 2. b"', "", "list's brackets"),
    "excuses in the first row": (
        "name,a,b,c / Al,no idea,not tried,skip it / Bo,1,2,3 / Cy,3,2,1", LOWER,
        "line 2: the text"),
    "units": ("name,a,b,c / u,1,2,3 stars / v,3,1,2 stars", HIGHER, "'c' have words"),
    "grades in a long table": (
        "user,item,rating / u,a,Good / u,b,Poor", "", "list 'Good', 'Poor' from worst to best"),
    "two sittings": (
        "id,day,a,b / 1,1,5,3 / 1,2,4,3 / 2,1,1,3 / 2,2,2,3", HIGHER, "a row for each 'day'"),
    "a stray dot": ("id,1st,2nd / 1,a,b / 2,b.,a / 3,b,a", "", "line 3: .*only by punctuation"),
    "a stray quote": ("user,item,rating / u,a,1 / u,b,2 / v,a',1 / v,b,3", "", "punctuation"),
    "orders from worst to best": ("id,ranking / 1,a < b < c / 2,c < b < a", "", "a > b = c"),
    "counted orders": ("27:a>b>c / 12:b>c>a", "", "with their counts"),
    "weighted orders": ("a > b > c * 27 / b > c > a * 12", "", "with their counts"),
    "BLT with spaces": ('3 1 / 4 1 2 0 / 2 3 0 / 0 / "a" / "b" / "c" / "Ward"', "", "BLT"),
    "marks": ("id,a(1),a(2),b(1),b(2) / 1,1,0,0,1 / 2,0,1,1,0", HIGHER, "0 or 1 for each"),
    "no first place": ("id,Best,2nd,3rd / 1,a,b,c / 2,a,c,b", "", "as place 1"),
    "one first for all": ("id,p,q,r / 1,a,b,c / 2,a,c,b", "--layout orders", "'p' holds other"),
    "ranks or items": ("id,1st,2nd,3rd / 1,2,3,1 / 2,3,1,2", LOWER, "--layout orders"),
    "grades under places": (
        "id,Choice 1,Choice 2,Choice 3 / 1,Good,Good,Poor / 2,Poor,Good,Poor", "", "--scale"),
    "a filler": ("id,1st,2nd,3rd / 1,a,x,x / 2,b,x,x / 3,a,b,x", "", "--missing"),
    "turned for nothing": (
        "name,a,b,c / u,1,2,3 / v,1,3,2 / w,1,2,3 / x,2,1,3", f"{LOWER} --transpose",
        "leave out --transpose"),
}  # fmt: skip


@pytest.mark.parametrize(("text", "flags", "cause"), STOPPED.values(), ids=STOPPED)
def test_implausible_results_stop_with_their_cause(text, flags, cause, write):
    assert re.search(cause, refusal(write(table(text)), **keywords(flags)))


def test_items_that_only_look_alike_are_read(write):
    path = write(table("id,1st,2nd,3rd / 1,C,C++,C# / 2,C#,C,C++ / 3,Alien,Alien: Covenant,C"))
    assert len(rk.read(path).items) == 5
    grades = write(table("id,1st,2nd / 1,A,A- / 2,A-,A"))
    assert spelled(follow_advice(grades)[0]) == {"1": "A > A-", "2": "A- > A"}
