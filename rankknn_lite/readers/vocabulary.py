"""The names and habits that the readers know.

A pattern matches a column's whole name, as written or in lower-case letters and digits alone.
"""

from string import ascii_lowercase
from typing import NamedTuple

# Columns of people. Only these name the agents, unless the user chooses another.
AGENT = "user|agent|respondent|voter|customer|participant|subject|person|rater|judge"
# These can also be an answer ("Your role") or an item, so they count only where nothing repeats.
OTHER_PEOPLE = (
    "student|pupil|child|member|pollster|panell?ist|assessor|annotator|evaluator"
    "|expert|critic|referee|ranker|player|employee|worker|applicant|senator|legislator"
    "|learner|camper|[ée]l[èe]ve|[ée]tudiante?|personne|alumn[oa]|estudiante|participante"
    "|alun[oa]|alunn[oa]|studente|persona|schüler(in)?|teilnehmer(in)?|leerling|elev|uczeń|ученик"
)
JUDGES = "judge|juror|jury|rater|taster|reviewer|examiner|juge|juez|jurado|giudice|richter"
PEOPLE = f"{AGENT}|{OTHER_PEOPLE}|{JUDGES}"
NAME = (
    f"(whatis|whats|(please)?(enter|write|type))?(your|ihr|dein|votre|tu|su)?(({PEOPLE})s?)?"
    "(full|first|given|fore|last|family|sur|nick|firstandlast|vor|nach)?names?"
    f"(of(the)?({PEOPLE}))?(optional)?|who|initials|pseudonym"
    "|nombre(completo|yapellidos?)?|nome(completo)?|nom|(nom(et)?)?pr[ée]nom|(voor)?naam"
    "|navn|namn|nimi|imię(inazwisko)?|имя|фио|姓名|名前|氏名|이름"
)
_RECORD = "id|(id)?responseid|castvoterecord|ballot|(cvr|ballot|record)(id|number)"
ID = f"({PEOPLE}|response)(id|no|number)|user|respondent|uid|{_RECORD}"
# A number that counts the rows, or identifies something else, such as a precinct.
OTHER_ID = (
    r"(?i:.*[ _.-]id)|.*[a-z]I[dD]|(case|p|s)id|#|№|no|nr|row|index"
    "|(row|roll|serial|s[lr]?)(no|number)"
)

_ITEM = "item|movie|film|product|alternative|candidate|option|book|song|object"
BETTER = {"higher": "(rating|score)s?", "lower": "(rank|ranking|position)s?"}
ROLES = {  # each role's usual names, in order of preference
    "agent": [
        f"({AGENT})s?(id)?|responseid|uid",
        f"({AGENT})(name|no|number)|response(no|number)",
        _RECORD,
        "name",
    ],
    "item": [f"({_ITEM})s?(id)?|iid", f"({_ITEM})(name|title)|title"],
    "value": ["|".join(BETTER.values())],
}
PLACES = f"{BETTER['lower']}|place|choice"  # a column of 1, 2, 3, ...
ORDER = "(ranking|order|preference|ballot)s?"  # a column of a > b > c
RANKED_LIST = "rank(ing|ed).*|ballots?"  # even a;b;c is an order here, and not ticked boxes
TIME = "date|time|timestamp"
COUNT = "counts?|(n|no|num|number)?(of)?(votes|voters|ballots)"
FREQUENCY = "n|.*freq(uency)?"  # a count too, unless it is among the items
PAIR = "(top|bottom)item|winner|loser"
SUMMARY = "(grand)?totals?|sum|average|mean"
BACKGROUND = "(your)?(age|gender|sex)|year|wave|week|season|session|duration|grade|group|class"
REMARKS = ".*(comment|komment|remark|note|feedback|reason|why|other).*"  # over free text
LAST_PLACE = r"(?i:.*\b(last|least|worst|bottom|veto)\b.*)"
SCALE_WORDS = "agree|like|satisf|important|neutral|never|often|good|poor|favou?r"

NO_ANSWER = {"na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n", "-", "–", "—", "."}
# In a place of an order these are no item, but among grades they may be one.
NO_CHOICE = {"no preference", "no choice", "no vote", "no answer", "abstain", "absent"}
# Unlike NA, these cannot be an item: the marks of cast vote records, and Stata's .a to .z.
BLANK = {"", "undervote", "overvote", "skipped", *(f".{letter}" for letter in ascii_lowercase)}
# What codebooks use for "don't know", "refused" and "not asked".
LONG_CODES = [66, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 9998, 9999, 99999]
CODES = [8, 9, -1, -2, -7, -8, -9, *LONG_CODES, *(-code for code in LONG_CODES)]

RATINGS_FILES = [
    r"ratings\.csv",
    r"ratings\.dat",
    r"u\.data",
    r"combined_data_\d+\.txt",
    r"mv_\d+\.txt",
]
AS_BALLOTS = "write them as a table with the columns count, 1st, 2nd, ..."
FOREIGN = {
    **dict.fromkeys([".xls", ".ods"], "a workbook in another format; save it as xlsx or CSV"),
    **dict.fromkeys([".sav", ".dta", ".json"], "SPSS, Stata or JSON data; save it as CSV"),
    ".blt": f"BLT ballots; {AS_BALLOTS}",
    ".cvotes": f"ballots in the Condorcet Election Format; {AS_BALLOTS}",
    ".abif": f"ABIF ballots; {AS_BALLOTS}",
    ".order": "the Sushi orders; use PrefLib's copy, or a table with the columns 1st, 2nd, ...",
}


class Tool(NamedTuple):
    """What a survey tool adds to a table."""

    mark: str  # a column that gives the tool away
    own: str  # the other columns that it adds to the answers


QUALTRICS = Tool(
    mark="ResponseI[dD]|durationinseconds|recordeddate|locationlatitude",
    own="(start|end)date|status|ipaddress|progress|finished|recipient.*|externalreference"
    "|responseset|location(longitude|accuracy)|distributionchannel|userlanguage|Q_[A-Z][a-zA-Z]+"
    "|SC[0-9]+|.*_TEXT|.*_DO(_.*)?|.*(firstclick|lastclick|pagesubmit|clickcount)",
)
# What Qualtrics writes under Status for previews (1, 9, 17), tests (2) and spam (8, 12, 40).
NOT_PEOPLE = "1|2|8|9|12|17|40|.*(preview|surveytest|spam)"

TOOLS = {
    "Qualtrics": QUALTRICS,
    "SurveyMonkey": Tool(
        mark="collectorid",
        own="(start|end)date|date(created|modified)|ipaddress|emailaddress|(first|last)name"
        "|custom(data)?[0-9]+|otherpleasespecify",
    ),
    "Microsoft Forms": Tool(
        mark="completiontime",
        own="(start|lastmodified)time|email|totalpoints|quizfeedback|(Points|Feedback) - .*",
    ),
    "LimeSurvey": Tool(
        mark=".*(submitdate|datesubmitted)|lastpage|startlanguage",
        own=r".*(lastpage|startlanguage|seed)|token|startdate|date(stamp|started|lastaction)"
        r"|ipaddr(ess)?|refurl|(interview|total|group|question)time.*|\w+Time|.*\[other\]",
    ),
    "REDCap": Tool(mark="record_id|redcap_.*", own=".*_(timestamp|complete)"),
    "Google Forms": Tool(
        mark="timestamp|zeitstempel|horodateur|marcatemporal",
        own=r"totalscore|.*\[(Score|Feedback)\]",
    ),
}
