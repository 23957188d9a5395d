"""The names and habits that the reader knows.

A pattern matches a whole heading, as written or in lower-case letters and digits alone.
"""

from string import ascii_lowercase

# Columns of people. Only these name the agents, unless the user chooses another.
_AGENT = "user|agent|respondent|voter|customer|participant|subject|person|rater|judge"
_ROLE = (
    f"{_AGENT}|student|pupil|child|member|pollster|panell?ist|assessor|annotator|evaluator|expert"
    "|critic|referee|ranker|player|employee|worker|applicant|senator|legislator|learner|camper"
    "|juror|taster|reviewer|examiner|consumer|[ée]l[èe]ve|[ée]tudiante?|personne|juge|alumn[oa]"
    "|estudiante|participante|juez|alun[oa]|alunn[oa]|studente|persona|schüler(in)?"
    "|teilnehmer(in)?|leerling|elev|uczeń|ученик"
)
PEOPLE = f"({_ROLE})s?"
NAME = (
    f"(whatis|whats|(please)?(enter|write|type))?(your|ihr|dein|votre|tu|su)?({PEOPLE})?"
    "(full|first|given|fore|last|family|sur|nick|firstandlast|vor|nach)?names?"
    f"(of(the)?({_ROLE}))?(optional)?|who|initials|pseudonym"
    "|nombre(completo|yapellidos?)?|nome(completo)?|nom|(nom(et)?)?pr[ée]nom|(voor)?naam"
    "|navn|namn|nimi|imię(inazwisko)?|имя|фио|姓名|名前|氏名|이름"
)
PERSON_ID = f"({_ROLE}|(id)?response|cvr|ballot|record|case)(id|no|number)|castvoterecord"
ID = f"{PERSON_ID}|id|uid|user|respondent|voter|ballot"
PERSON = f"{PEOPLE}|{NAME}|{ID}"
ROW_NUMBER = "#|№|no|nr|row|index|level0|(row|roll|serial|s[lr]?)(no|number)"
NO_HEADING = r"Unnamed: \d+(_level_\d+)?|\.\.\.\d+|rownames"  # what pandas and R write for none

# The other columns of a long table.
_ITEM = "item|movie|film|product|alternative|candidate|option|book|song|object"
ITEM = [f"({_ITEM})s?(id)?|iid", f"({_ITEM})(name|title)|title"]  # in order of preference
BETTER = {"higher": "(rating|score|star)s?", "lower": "(rank|ranking|position)s?"}
VALUE = "|".join(BETTER.values())
TIME = ".*(date|time|timestamp)"
ANY_ID = r"(?i:.*[ _.-]id)|.*[a-z]I[dD]"

ORDER = "(ranking|order|preference|ballot)s?"  # a column of a > b > c
RANKED_LIST = "rank(ing|ed).*|ballots?"  # even a;b;c is an order here, and not ticked boxes
LAST = r"(?i:.*\b(last|least|worst|bottom|veto)\b.*)"
WORST_FIRST = r"(?i:(least|worst)\b.*|.*\b(least \w+|least|worst) (first|to)\b.*)"

# Places are searched for among a text's words.
_ORDINAL_WORDS = "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth"
ORDINALS = {word: k for k, word in enumerate(_ORDINAL_WORDS.split("|"), start=1)} | {"top": 1}
_ORDINAL = rf"\d{{1,6}}(?:st|nd|rd|th)|{_ORDINAL_WORDS}"
_NOUN = "choice|preference|pref|place|pick|rank|favou?rite"
_FOREIGN_NOUN = "wahl|wunsch|platz|rang|choix|vœu|voeu|keuze|scelta|escolha|preferencia"
PLACE = (
    rf"\b({_ORDINAL}|top) ?(?:{_NOUN})\b"  # 2nd choice
    rf"|\b(?:{_NOUN}|{_FOREIGN_NOUN}) ?(\d{{1,6}})\b"  # Choice 2, Choix 2
    rf"|\b(\d{{1,6}})(?:er?|[èe]me|[ªºao])? ?(?:{_FOREIGN_NOUN})\b"  # 2. Wahl, 2e choix
    rf"|^({_ORDINAL})$"
)

# These are only ever reasons to ask. Nothing is left out for its heading.
COUNT = "n|counts?|(n|no|num|number)?(of)?(votes|voters|ballots)|.*freq(uency)?"
SUMMARY = (
    "(grand|class|overall)?(totals?|sum|average|avg|mean|median|maximum)(score|rank|points)?"
    "|max(score|points|marks)|all|overall|sd|place|rank"
)
BACKGROUND = f"(your)?(age|gender|sex)|year|weight|.*wgh?t|group|{SUMMARY}"
PAIRS = "winner|loser|(top|bottom)item"

NO_ANSWER = {"na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n", "-", "–", "—", "."}
# Unlike NA, these cannot be an item: the marks of cast vote records, and Stata's .a to .z.
BLANK = {"", "undervote", "overvote", "skipped", *(f".{letter}" for letter in ascii_lowercase)}
# These are offered as `missing`, and not as a grade or an item.
NO_OPINION = (
    r"\?+|\*|(i )?(don['’]?t|do not) know|dk|not (applicable|sure|voting|answered)|absent|refused"
    "|no (preference|choice|vote|answer|opinion)|prefer not to (say|answer)"
)
# What codebooks use for "don't know", "refused" and "not asked".
_LONG_CODES = [66, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 9998, 9999, 99999]
CODES = [8, 9, -1, -2, -7, -8, -9, *_LONG_CODES, *(-code for code in _LONG_CODES)]

# Usual grades, from worst to best. A stop proposes a scale from them, and reads nothing by them.
_LIKED = (
    "agree|like( it)?|likely|satisfied|important|happy|interested|useful|approve|favou?rabl[ey]"
)
_GOOD = f"(?:{_LIKED}|good|high|support|favou?r|for|yes|y|yea|aye|true|often|better)"
_BAD = f"(?:(?:dis|un|not )(?:{_LIKED})|bad|poor|low|oppose|against|no|n|nay|false|rarely|worse)"
GRADES = [
    f"(extremely|completely|totally) {_BAD}|terrible|awful|hate( it)?|never|not at all( {_GOOD})?",
    f"(very|strongly) {_BAD}|{_BAD} (strongly|a lot)",
    _BAD,
    f"(somewhat|slightly|tend to) {_BAD}|{_BAD} (somewhat|slightly|a little)|not very {_GOOD}",
    r"neutral|neither( \w+ nor \w+( \(neutral\))?)?|so-so|ok|fair|average|medium|maybe|perhaps"
    "|sometimes|abstain",
    f"(slightly|a little)( {_GOOD})?|{_GOOD} (slightly|a little)",
    f"(somewhat|tend to)( {_GOOD})?|{_GOOD} somewhat",
    f"(moderately|fairly)( {_GOOD})?",
    f"{_GOOD}|quite( {_GOOD})?",
    f"(very|strongly)( {_GOOD})?|{_GOOD} (strongly|a lot)|a lot|very much",
    f"(extremely|completely|totally)( {_GOOD})?|excellent|great|love( it)?|always",
]


_QUALTRICS = (
    "responseid|durationinseconds|recordeddate|locationlatitude|distributionchannel|responseset"
    "|userlanguage|externalreference|ipaddress"
)
_LIME = ".*(submitdate|datesubmitted|lastpage|startlanguage)"
_REDCAP = "(?i:redcap_.*|.*_complete)"
TOOLS = {  # the headings of which two identify a tool, and the columns that are then left out
    "SurveyMonkey": (
        "respondentid|collectorid",
        "collectorid|ipaddress|(first|last)name|custom(data)?[0-9]+|.*otherpleasespecify",
    ),
    "Qualtrics": (
        _QUALTRICS,
        f"{_QUALTRICS}|status|progress|finished|recipient.*|location(longitude|accuracy)"
        "|Q_[A-Z][a-zA-Z]+|(?i:SC[0-9]+|.*_TEXT|.*_DO(_.*)?)"
        "|.*(firstclick|lastclick|pagesubmit|clickcount)",
    ),
    "Microsoft Forms": (
        "(start|completion|lastmodified)time",
        "totalpoints|quizfeedback|(Points|Feedback) - .*",
    ),
    "LimeSurvey": (
        _LIME,
        rf"{_LIME}|.*seed|token|ipaddr(ess)?|refurl|(interview|total|group|question)time.*"
        r"|\w+Time|.*\[other\]",
    ),
    "REDCap": (f"recordid|{_REDCAP}", _REDCAP),
    "Google Forms": (r"timestamp|totalscore|.*\[Score\]", r"totalscore|.*\[(Score|Feedback)\]"),
}
# What Qualtrics writes under Status for previews (1, 9, 17), tests (2) and spam (8, 12, 40).
TRIALS = "1|2|8|9|12|17|40|.*(preview|surveytest|spam)"
