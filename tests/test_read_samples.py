"""Files that invite a misreading give their right value, or stop with a command that does."""

import re
from pathlib import Path

import pytest
from reading import commands, outcomes, refusal, spelled, table

import rankknn_lite as rk

FILES = Path(__file__).parent / "exports" / "samples"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
LOWER, HIGHER = "--better lower", "--better higher"
READS, STOPS = True, False


def sample(number):
    return min(FILES.glob(f"{number:02}-*"))


VOTES = "motion A = motion B = motion D > motion C = motion E"
MOTIONS = "--header-row 2 --items 5..9"
# A file, flags, whether that reads it, the numbers of agents and items, and one agent's order.
RIGHT = [
    (1, LOWER, READS, (12, 5), "2", "Tea > Milk > Cocoa > Coffee > Juice"),
    (2, LOWER, READS, (2, 3), "2", "Coffee > Tea > Juice"),
    (3, "", READS, (400, 8), "v0", "E > A > D > B = C = F = G = H"),
    (3, "--unranked unobserved", READS, (400, 8), "v0", "E > A > D"),
    (4, "", READS, (3, 4), "Ada", "Garden > Radio > Choir > Robots"),
    (5, "", STOPS, (3, 4), "Ada", "Nuts > Figs > Crisps > Olives"),
    (6, "", READS, (3, 5), "ada", "owls > foxes > bears > hares > otters"),
    (7, "", STOPS, (4, 4), "Ada", "Garden > Radio > Choir"),
    (7, "--layout orders", STOPS, (4, 4), "Di", "Choir > Garden"),
    (8, LOWER, STOPS, (6, 3), "Member2", "Birch > Cedar > Ash"),
    (9, "", READS, (3, 3), "Ada", "R1 > W2 > W1"),
    (10, LOWER, STOPS, (4, 4), "9001", "Nuts > Figs > Crisps > Olives"),
    (10, f"{LOWER} --items 'Rank these snacks'", READS, (4, 4), "9003",
        "Figs > Nuts > Olives > Crisps"),
    (11, LOWER, READS, (6, 4), "2", "rank_figs > rank_nuts > rank_olives > rank_crisps"),
    (12, LOWER, STOPS, (3, 2), "R_a", "Mornings > Evenings"),
    (12, f"{LOWER} --items Q2", READS, (3, 3), "R_b", "Figs > Olives > Nuts"),
    (13, "", READS, (4, 3), "2", "Ash = Cedar > Birch"),
    (13, "", READS, (4, 3), "4", "Cedar > Ash = Birch"),
    (14, "", READS, (4, 4), "ada", "3 > 1 > 0"),
    (15, "", READS, (2, 3), "ben", "c > b > a"),
    (19, HIGHER, STOPS, (4, 4), "1", "wolves > museums > taxes > trains"),
    (20, LOWER, STOPS, (11, 4), "4", "figs > nuts > olives > crisps"),
    (21, LOWER, READS, (3, 3), "ana", "Choice 3 > Choice 1 > Choice 2"),
    (22, LOWER, STOPS, (4, 3), "2", "juice > coffee > tea"),
    (23, LOWER, READS, (3, 4), "R_2", "Cocoa > Juice > Coffee > Tea"),
    (24, LOWER, READS, (6, 4), "2", "Coffee > Tea > Juice > Cocoa"),
    (25, "", READS, (6, 4), "1", "Salary > 50k > Short commute > Good team > Remote work"),
    (26, HIGHER, READS, (6, 3), "ben", "cocoa > tea > juice"),
    (27, HIGHER, READS, (60, 6), "v2", "milk = tea > cocoa = soda > cider = juice"),
    (28, LOWER, STOPS, (40, 6), "1", "talk D > talk F > talk B > talk A > talk E > talk C"),
    (29, f"{LOWER} --items 1..3", READS, (8, 3), "1", "tea > juice > cocoa"),
    (29, LOWER, READS, (8, 6), "1", "soda > tea > milk > juice > cider > cocoa"),
    (30, f"{HIGHER} --transpose", READS, (4, 6), "ben (2)",
        "juice = milk > cider > cocoa = soda = tea"),
    (30, HIGHER, STOPS, (4, 6), "ana", "juice > milk > cider = cocoa > soda = tea"),
    (31, HIGHER, STOPS, (6, 8), "101", "2 = 6 > 3 > 1 = 4"),
    (32, f"{HIGHER} --items 'Q2*'", READS, (8, 3), "4", "juice > tea > cocoa"),
    (33, HIGHER, STOPS, (20, 6), "1", "cider = cocoa = juice > soda > milk = tea"),
    (33, HIGHER, STOPS, (20, 3), "1", "paper > radio > web"),
    (33, HIGHER, STOPS, (20, 2), "1", "bus > car"),
    (34, f"{MOTIONS} --scale No,Yes", READS, (8, 5), "ana", VOTES),
    (34, MOTIONS, STOPS, (8, 5), "ana", VOTES),
    (34, "", STOPS, (8, 5), "ana", VOTES),
    (35, "", STOPS, (10, 4), "1", "bill C = bill D > bill A"),
    (37, "--items 'Cup 1,Cup 2,Cup 3' --scale C,B,A", READS, (8, 3), "ana",
        "Cup 3 > Cup 2 > Cup 1"),
    (37, "--items 'Cup 1,Cup 2,Cup 3'", READS, (8, 3), "ben", "C > A > B"),
    (38, HIGHER, STOPS, (8, 4), "ana", "Cup A = Cup B > Cup C = Cup D"),
    (39, HIGHER, STOPS, (12, 3), "b0", "cat > ana > ben"),
    (39, HIGHER, STOPS, (12, 3), "b0", "fay > eve > dan"),
    (40, HIGHER, STOPS, (3, 4), "ana", "Dune [2021] > Alien > Heat > Dune [1984]"),
    (41, HIGHER, READS, (3, 4), "ana", "Face ID > Touch ID > Password > PIN"),
    (41, f"{HIGHER} --items '*'", READS, (3, 4), "ana", "Face ID > Touch ID > Password > PIN"),
    (42, "", STOPS, (2, 3), "ana", "juice > cocoa > tea"),
    (42, "", STOPS, (2, 3), "ana", "tea > juice > cocoa"),
    (43, LOWER, STOPS, (6, 4), "Ana", "Ash > Birch > Cedar = Dale"),
    (44, "", STOPS, (3, 3), "Ben", "tea > coffee > juice"),
]  # fmt: skip


@pytest.mark.parametrize(("number", "flags", "reads", "shape", "agent", "order"), RIGHT)
def test_samples_read_right_or_offer_a_command_that_does(number, flags, reads, shape, agent, order):
    found, seen = outcomes(sample(number), flags)
    assert (shape, order) in [(each.shape, spelled(each).get(agent)) for each in found], seen
    assert reads == (not commands(seen)), seen


@pytest.mark.parametrize("number", range(1, 47))
def test_every_printed_command_and_call_runs(number, cli):
    code, _, message = cli("neighbors", sample(number), "--method", "kt", "-k", 1)
    assert code == 0 or commands(message) or number in (16, 17, 18)
    for words in commands(message):
        assert words[:6] == ["neighbors", str(sample(number)), "--method", "kt", "-k", "1"]
        assert cli(*words)[0] == 0
    try:
        rk.read(sample(number))
    except rk.InputError as error:
        calls = [line for line in str(error).splitlines() if line.startswith("rk.read(")]
        assert len(calls) == len(commands(message))
        assert all(eval(call).size for call in calls)


@pytest.mark.parametrize("flags", ["", LOWER, HIGHER])
@pytest.mark.parametrize("number", [16, 17, 18])
def test_other_formats_stop_and_offer_nothing(number, flags):
    assert not commands(refusal(sample(number), flags))


def test_a_long_table_with_unusual_names_stops_once():
    found, seen = outcomes(sample(36))
    assert "song" not in seen.partition("Its columns")[0]
    assert all("8" in each.items for each in found)
    assert {each.size for each in found} == {159, 160}  # with and without the one 8 among points


def test_rows_without_a_person_are_skipped_and_said_to_be():
    _, seen = outcomes(sample(34), f"{MOTIONS} --scale No,Yes")
    assert "skipped line 3, line 12, line 13: no person is named" in seen


def test_a_question_mark_is_offered_as_no_answer():
    (words,) = commands(refusal(sample(35)))
    assert words[-4:] == ["--scale", "n,y", "--missing", "?"]


def test_a_repeated_name_stays_and_is_pointed_out():
    (rankings,), seen = outcomes(sample(46), LOWER)
    assert rankings.agents[:4].tolist() == ["Pupil 01", "Pupil 02", "Pupil 03", "Pupil 03 (2)"]
    assert "'Pupil 03' (line 4, line 5)" in seen
    assert len(outcomes(sample(46), f"{LOWER} --duplicates last")[0][0]) == len(rankings) - 1


def test_complete_keeps_a_voters_own_choices_on_top(cli):
    _, out, _ = cli("complete", sample(3), "--method", "kt", "-k", 5, "--top", 3)
    completed = [line.split(",")[1] for line in out.splitlines()[1:]]
    ballots = [line.split(",")[1:] for line in sample(3).read_text().splitlines()[1:]]
    assert completed == [item for ballot in ballots for item in ballot]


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
    "ratings with judges across the top": (
        "Film,Ann,Bob,Cyd,Dee / a,9,2,5,8 / b,7,9,3,2 / c,4,6,7,5", HIGHER, ABC),
    "numbered judges across the top": (
        ",Judge 1,Judge 2,Judge 3,Judge 4 / a,9,2,5,8 / b,7,9,3,2 / c,4,6,7,5", "", ABC),
    "judges across the top, with a club and a total": (
        "Skater,Club,J1,J2,J3,J4,Total / a,N,1,3,2,1,7 / b,S,2,1,3,3,9 / c,N,3,2,1,2,8",
        LOWER, ABC),
    "a column for each person's order": (
        "Ann,Bob,Cyd,Dee / a,b,c,a / b,c,a,c / c,a,b,b", "", ABC),
    "a column for each person's order, by place": (
        "Place,Ann,Bob,Cyd,Dee / 1st,a,b,c,a / 2nd,b,c,a,c / 3rd,c,a,b,b", "", ABC),
    "who rates whom": (
        "year,from,to,points / 1,a,b,1 / 1,a,c,2 / 1,b,a,3 / 1,b,c,1 / 1,c,a,3 / 1,c,b,2", HIGHER,
        ["c > b", "a > c", "a > b"]),
    "votes in words with the members across the top": (
        "Motion,Kind,Al,Bo,Cy / a,tax,Yes,Yes,Yes / b,tax,No,No,No / c,park,No,Yes,No"
        " / c,park,Yes,No,No", "",
        ["a = c (2) > b = c", "a = c > b = c (2)", "a > b = c = c (2)"]),
    "three unfamiliar grades": (
        "name,a,b,c / u,keen,free,busy / v,busy,keen,free / w,keen,keen,busy", "",
        [*ABC[:2], "a = b > c"]),
    "two items of one name": (
        "name,Dune,Dune,Up / u,5,3,1 / v,1,5,3", HIGHER,
        ["Dune > Dune (2) > Up", "Dune (2) > Up > Dune"]),
    "judges across the top of R's row numbers": (
        ",j1,j2 / 1,5,1 / 2,3,2 / 3,1,4", "", ["1 > 2 > 3", "3 > 2 > 1"]),
    "a ruled table": ("=,=,=,= / name,a,b,c / ----,--,--,-- / u,5,4,1 / v,1,5,3 / ```", HIGHER,
        ABC[:2]),
    "a pivot table of pandas": (
        ",rating,rating,rating,rating / item,a,b,c,All / user,,,, / u,5,4,1,3 / v,1,5,3,3"
        " / All,3,4.5,2,3", HIGHER, ABC[:2]),
    "a last column without a heading": (
        "a,b,c / 5,3,1,fine / 2,4,3,ok / 4,1,5,meh", HIGHER, ABC[:3]),
    "years as a question's items": (
        "Respondent ID,Collector ID,Rank them,, / ,,1990,1991,1992 / 11,5,1,2,3 / 12,5,3,1,2",
        LOWER, ["1990 > 1991 > 1992", "1991 > 1992 > 1990"]),
    "numbered lists": (
        'name,ranking / u,"1. a, 2. b, 3. c" / v,"1) b, 2) c, 3) a"', "", ABC[:2]),
    "a jury": ("Student,Judge,Score / a,X,5 / b,X,3 / a,Y,1 / b,Y,4", "", ["a > b", "b > a"]),
    "none as a grade": ("name,a,b,c / u,High,Low,None / v,None,High,Low", "", ABC[:2]),
    "people who rate each other": (
        "Rates,a,b,c / a,9,5,1 / b,1,9,5 / c,5,1,9", HIGHER, ABC[:3]),
    "numbers with words at the ends": (
        "name,a,b,c / u,3 - Best,2,1 - Worst / v,1 - Worst,3 - Best,2", "", ABC[:2]),
    "a guess at the winner beside ratings": (
        "name,Winner,a,b,c,d / u,b,5,4,2,1 / v,b,2,5,4,1", HIGHER,
        [f"{order} > d" for order in ABC[:2]]),
    "numbered samples down the side": (
        "Sample,Al,Bo / 101,5,1 / 102,3,2", f"{HIGHER} --transpose", ["101 > 102", "102 > 101"]),
    "a battery of questions among other numbers": (
        "id,income,edu,a,b,c,kids / 1,900,5,3,2,1,0 / 2,4000,1,1,3,2,4 / 3,75,2,2,0,3,1"
        " / 4,60,4,3,0,2,2", HIGHER, ABC),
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
        "V1,V2,V3,Q1_1,Q1_2,Q1_3 / ResponseID,ResponseSet,Status,Rank-a,Rank-b,Rank-c"
        " / R_1,x,0,1,2,3 / R_2,x,8,3,2,1 / R_3,x,16,3,1,2 / R_4,x,2,3,2,1", LOWER, ABC[:2]),
    "a candidate who is only ever tied": (
        "id,1st,2nd / 1,a,b / 2,a|c,b", "--write-ins show", [ABC[0], "a = c > b"]),
    "a first name beside the places": (
        "first,last,1st,2nd,3rd / Al,Li,a,b,c / Bo,Wu,b,c,a", "", ABC[:2]),
    "another race with one place": (
        "Chair [First],Chair [Second],Clerk [First] / a,b,c / b,c,a / c,a,b", "", ABC[:3]),
    "a column for each person's order, by rank": (
        "Rank,Ann,Bob,Cyd / 1,a,b,c / 2,b,c,a / 3,c,a,b", "", ABC[:3]),
    "numbered items under an unknown heading": (
        "Sommelier,1,2,3 / Al,1,3,2 / Bo,3,1,2", LOWER, ["1 > 3 > 2", "2 > 3 > 1"]),
    "two blanks in the corner, and stars for gaps": (
        "Voters,,,, / ,,a,b,c / 1,Ms Li,1,*,2 / 2,Mr Wu,3,1,2 / 3,Ms Ng,*,1,2", LOWER,
        ["b > c > a", "a > c", "b > c"]),
    "a weight among ratings": ("id,wgt,a,b,c / 1,0.83,5,4,1 / 2,1.21,1,5,3 / 3,0.9,3,2,4",
        HIGHER, ABC[:3]),
    "numbers between spaces": ("id,ranking / 1,3 1 2 / 2,2 1", "", ["3 > 1 > 2", "2 > 1"]),
    "places in French": (
        "Nom,Choix 1,Choix 2 / u,a,b / v,b,c / w,c,a / x,a,c", "", ABC),
    "a blank ballot": ("id,1st,2nd / 1,a,b / 2,undervote, / 3,c,", "--write-ins show",
        [ABC[0], "", "c > a = b"]),
}  # fmt: skip


@pytest.mark.parametrize(("text", "flags", "orders"), KINDS.values(), ids=KINDS)
def test_other_files_read_right_or_offer_a_command_that_does(text, flags, orders, write):
    found, seen = outcomes(write(table(text)), flags)
    assert orders in [list(spelled(each).values()) for each in found], seen


STOPPED = {
    "units": ("name,a,b,c / u,1,2,$3 / v,3,1,$2", HIGHER, "under 'c' is not a number"),
    "nested lists": ('id,ranking / 1,"[[1, 2], [3]]" / 2,"[[3], [1, 2]]"', "", "a > b = c"),
    "ties in braces": ('id,ranking / 1,"{1,2},3" / 2,"2,1,3"', "", "a > b = c"),
    "another mark for ties": ("id,ranking / 1,a>b~c / 2,c>b>a", "", "a > b = c"),
    "orders from worst to best": ("id,ranking / 1,a < b < c / 2,c < b < a", "", "a > b = c"),
    "excuses in the first row": (
        "name,a,b,c / Al,no idea,not tried,skip it / Bo,1,2,3 / Cy,3,2,1", LOWER,
        "line 2: the text"),
    "grades in a long table": ("user,item,rating / u,a,Good / u,b,Poor", "", "--scale Poor,Good"),
    "two sittings": (
        "id,day,a,b / 1,1,5,3 / 1,2,4,3 / 2,1,1,3 / 2,2,2,3", HIGHER, "answered twice"),
    "a stray dot": ("id,1st,2nd / 1,a,b / 2,b.,a / 3,b,a", "", "line 3: .*punctuation"),
    "a stray quote": ("user,item,rating / u,a,1 / u,b,2 / v,a',1 / v,b,3", "", "punctuation"),
    "ranks or items": ("id,1st,2nd,3rd / 1,2,3,1 / 2,3,1,2", LOWER, "--layout orders"),
    "grades under places": (
        "id,Choice 1,Choice 2,Choice 3 / 1,Good,Good,Poor / 2,Poor,Good,Poor", "", "--scale"),
    "a filler": ("id,1st,2nd,3rd / 1,a,x,x / 2,b,x,x / 3,a,b,x", "", "--missing x"),
    "a subtotal": (
        "user,item,rating / u,a,5 / u,b,3 / u,Total,8 / v,a,1 / v,b,4 / v,Total,5", "",
        "line 4, line 7: .*a total"),
    "judges in the header": ("name,Judge 1,Judge 2 / a,5,3 / b,2,4", HIGHER, "--transpose"),
    "rankings down the columns": (",J,K / a,1,3 / b,2,1 / c,3,2", LOWER, "--transpose"),
    "absentees": ("name,1st,2nd / u,a,b / v,b,a / w,absent, / x,absent,", "", "--missing absent"),
    "names in merged cells": (
        "user,item,rating / u,a,5 / ,b,3 / v,a,2 / ,b,4", "", "line 3, line 5: no person"),
    "items 8 and 9 under places": (
        "id,Choice 1,Choice 2,Choice 3 / 1,1,8,2 / 2,9,3,1", LOWER, "--layout orders"),
    "a column amid the answers": (
        "name,a,b,age,c,d / u,1,2,40,3,4 / v,2,1,51,5,3", HIGHER, "'a' to 'd', without 'age'"),
    "a median": ("name,a,b,c / u,1,2,3 / v,3,1,2 / Median,2,1,2", HIGHER, "line 4: .*a total"),
    "a total among the judges": (
        "Film,Al,Bo,Place / a,5,4,1 / b,3,3,2", f"{HIGHER} --transpose", "--totals drop"),
}  # fmt: skip


@pytest.mark.parametrize(("text", "flags", "cause"), STOPPED.values(), ids=STOPPED)
def test_doubtful_files_stop_with_their_cause(text, flags, cause, write):
    assert re.search(cause, refusal(write(table(text)), flags))


@pytest.mark.parametrize("flags", ["", HIGHER])
@pytest.mark.parametrize(
    "text",
    [
        "judge,model_a,model_b,winner / u,x,y,x / u,y,z,z / u,x,z,x / v,x,y,y / v,z,y,z / v,z,x,x",
        "judge,model_a,model_b,winner / u,x,y,model_a / u,y,z,tie / v,x,y,model_b / v,z,y,tie",
        "judge,model_a,model_b,winner / u,x,y,1 / u,y,z,0 / v,x,y,0 / v,z,y,1",
        "27:a>b>c / 12:b>c>a / 3:c>a>b",
        "id,a(1),a(2),b(1),b(2) / 1,1,0,0,1 / 2,0,1,1,0",
    ],
)
def test_what_holds_no_rankings_offers_no_command(text, flags, write):
    assert not commands(refusal(write(table(text)), flags))


@pytest.mark.parametrize(
    "text",
    [
        "name,Ranking (worst first) / u,c > b > a / v,a > c > b",
        "name,Least favourite 1,Least favourite 2,Least favourite 3 / u,c,b,a / v,a,c,b",
    ],
)
def test_a_heading_that_puts_the_worst_first_is_asked_about(text, write):
    found, seen = outcomes(write(table(text)))
    assert [spelled(each)["u"] for each in found] == ["a > b > c", "c > b > a"]
    assert "in which the last is the best" in seen


def test_spellings_of_a_name_merge_in_a_wide_table_too(write):
    path = write(table("name,a,b / Ana,1,2 / Bo,1,2 / ana,2,1 / Cy,2,1"))
    rankings = rk.read(path, better="lower", spellings="merge", duplicates="last")
    assert spelled(rankings) == {"ana": "b > a", "Bo": "a > b", "Cy": "b > a"}


def test_items_that_only_look_alike_are_read(write):
    path = write(table("id,1st,2nd,3rd / 1,C,C++,C# / 2,C#,C,C++ / 3,A,A-,C / 4,A-,A,C"))
    assert len(rk.read(path).items) == 5


def test_an_item_may_have_the_name_of_a_tools_column(write):
    path = write(table("name,Price,Completion time,Status / u,1,2,3 / v,3,1,2"))
    assert spelled(rk.read(path, better="lower"))["v"] == "Completion time > Status > Price"


def test_each_check_has_its_own_override(write):
    text = "user,item,rating / u,a,1 / u,b,99 / v,A,2 / v,b,3 / w,a,4 / w,b,5 / Total,a,7"
    message = refusal(write(table(text)), "--missing=")
    assert "--spellings merge" in message
    assert "--totals drop" in message
    assert "99 may be" not in message
