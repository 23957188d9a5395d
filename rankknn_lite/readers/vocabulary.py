"""The names and habits that the readers know.

A pattern matches a column's whole name, as written or in lower-case letters and digits alone.
"""

from string import ascii_lowercase
from typing import NamedTuple

AGENT = "user|agent|respondent|response|voter|customer|participant|subject|person|rater|judge"
_ITEM = "item|movie|film|product|alternative|candidate|option|book|song|object"
_RECORD = "id|idresponseid|castvoterecord|ballot|(cvr|ballot)(id|number)"
ID = f"({AGENT})(id|no|number)|user|respondent|uid|{_RECORD}"
BETTER = {"higher": "(rating|score)s?", "lower": "(rank|ranking|position)s?"}
ROLES = {  # each role's usual names, in order of preference
    "agent": [f"({AGENT})s?(id)?|uid", f"({AGENT})(name|no|number)", _RECORD, "name"],
    "item": [f"({_ITEM})s?(id)?|iid", f"({_ITEM})(name|title)|title"],
    "value": ["|".join(BETTER.values())],
}
# The second kind could be an item of a wide table.
COUNTS = ["counts?|(n|no|num|number)?(of)?(votes|voters|ballots)", "n|freq|frequency"]
PAIR = "(top|bottom)item|winner|loser"
SUMMARY = "(grand)?totals?|sum|average|mean"
SCALE_WORDS = "agree|like|satisf|important|neutral|never|often|good|poor|favou?r"

NO_ANSWER = {"na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n", "-", "–", "—", "."}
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
FOREIGN = {
    **dict.fromkeys([".xls", ".ods"], "a workbook in another format; save it as xlsx or CSV"),
    **dict.fromkeys([".sav", ".dta", ".json"], "SPSS, Stata or JSON data; save it as CSV"),
    ".blt": "BLT ballots; write them as a table with the columns count, 1st, 2nd, ...",
    ".order": "the Sushi orders; use PrefLib's copy, or a table with the columns 1st, 2nd, ...",
}


class Tool(NamedTuple):
    """What a survey tool adds to a table."""

    mark: str = ""  # a column that gives the tool away
    own: str = ""  # the other columns that it adds to the answers
    subheader: str = "(?!)"  # what further header rows hold under the mark, made plain
    code: str = r"(Q\d+)_\d+"  # the name of a column, with its question as the first group
    prefix: str = ""  # what the names of a question's items begin with
    spans: bool = False  # a question stands once, over its items in the second header row
    previews: tuple[str, ...] = ()  # what the column Status holds when the author tries the survey


TOOLS = {
    "Qualtrics": Tool(
        mark="ResponseI[dD]|durationinseconds|recordeddate|locationlatitude",
        own="(start|end)date|status|ipaddress|progress|finished|recipient.*|externalreference"
        "|responseset|location(longitude|accuracy)|distributionchannel|userlanguage|Q_[A-Z][a-zA-Z]+"
        "|SC[0-9]+|.*_TEXT|.*_DO(_.*)?|.*(firstclick|lastclick|pagesubmit|clickcount)",
        subheader="responseid|durationinseconds|recordeddate|locationlatitude|importid.*",
        code=r"(.+)_\d+(?:_RANK)?",
        prefix=".* [-–—] |.*-",
        previews=("Survey Preview", "1"),
    ),
    "SurveyMonkey": Tool(
        mark="collectorid",
        own="(start|end)date|date(created|modified)|ipaddress|emailaddress|(first|last)name"
        "|custom(data)?[0-9]+|otherpleasespecify",
        subheader="",
        spans=True,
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
    "Google Forms": Tool(
        mark="timestamp|zeitstempel|horodateur|marcatemporal",
        own=r"totalscore|.*\[(Score|Feedback)\]",
    ),
}
