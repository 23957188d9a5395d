"""The one check of what was read, which stops where the result is not plausible.

Every stop names its cause and the option that settles it. None quotes what a person typed.
"""

import re
from collections import Counter

import numpy as np
import pandas as pd

from rankknn_lite.readers import vocabulary
from rankknn_lite.readers.agents import is_about_people, is_id
from rankknn_lite.readers.cells import as_text, folded, has_address, is_prose, matches, plain
from rankknn_lite.readers.observations import Layout, Observations
from rankknn_lite.readers.options import listing
from rankknn_lite.readers.patterns import (
    FEWEST_ITEMS,
    FEWEST_RANKS,
    MOST,
    are_rankings,
    counts_up,
    ranking_share,
    rankings_among,
)
from rankknn_lite.readers.table import Column, Table
from rankknn_lite.readers.values import ask_if_missing, quoted_words

_SHORT_SCALE = 10  # the top of the usual rating scales
_FAR_ABOVE = 1.5  # times the top of the other columns is another scale
_CODE_DISTANCE = 3  # times the end of a scale is where 99 cannot be an answer
_MANY_ANSWERS = 100  # among these, hardly any point of a short scale is unused
_MANY_PEOPLE = 30  # these do not all keep to two points of a longer scale
_FEW_ROWS = 4  # in so few, a column of ratings often rises, or is a ranking, by chance
_MANY_REPEATS = 0.4  # of the ballots; fewer name a candidate twice in a real election
_STRAY = "\"'`[](){}<>|;,:.*=/\\-–— "  # marks that a slip leaves around a name; + and # are not
_JOINT = re.compile(r"[\"\[\](){}<>|;,:*^=/&]+|\s(?:-|\+|and|or)\s")  # between names in one cell


def check(table: Table, found: Observations) -> None:
    """Stop unless the observations look like people's answers, and like all of them."""
    checks = {
        Layout.LONG: [_items_recur, _items_are_public, _labels_are_clean, _no_codes],
        Layout.WIDE: [
            _rows_are_agents,
            _items_are_public,
            _no_summary_row,
            _no_better_table,
            _columns_are_items,
            _no_item_left_out,
            _no_counts,
            _no_codes,
        ],
        Layout.ORDERS: [
            _no_summary_row,
            _no_better_table,
            _items_recur,
            _no_blanks_as_items,
            _items_are_public,
            _labels_are_clean,
            _ballots_name_each_once,
            _no_place_left_out,
            _no_counts,
        ],
        Layout.PREFLIB: [],
    }
    if len(found.rows):
        for step in checks[found.layout]:
            step(table, found)


def _left_out(table: Table, found: Observations) -> list[Column]:
    """Return the columns with answers that were not read, unless the user chose what to read."""
    if table.source.items or table.source.value_column is not None:
        return []
    used = {found.agent, *found.columns}
    return [c for c in table.named if c not in used and c.answers and not is_id(c)]


def _sample(table: Table, found: Observations) -> np.ndarray:
    """Return what was read from the sample's rows of a wide table, as rows x items."""
    values = np.full((len(table.sample), len(found.items)), np.nan)
    starts = np.searchsorted(found.rows, table.sample)
    ends = np.searchsorted(found.rows, table.sample, side="right")
    for row, entries in enumerate(map(slice, starts, ends)):
        values[row, found.codes[entries]] = found.values[entries]
    return values


# The table as a whole


def _rows_are_agents(table: Table, found: Observations) -> None:
    """Stop if the columns are rankings and the rows are not, or the header says as much."""
    source = table.source
    columns = list(found.columns)
    is_settled = source.agent_column is not None or all(c.singled_out for c in columns)
    if is_settled or table.is_export:
        return
    by_row = are_rankings(_sample(table, found))
    by_column = _columns_are_rankings(found)
    first = table.named[0] if table.named else columns[0]
    lists_items = first not in columns and first.called(*vocabulary.ROLES["item"])
    people = f"({vocabulary.PEOPLE})[0-9]+"
    if by_column and not by_row:
        problem = "each column is a ranking, and the rows are not"
    elif source.transpose or (by_row and not by_column):
        return
    elif lists_items and not (found.agent and str(found.agent)) and first.variety == 1:
        problem = f"the rows are named under {str(first)!r}, so they seem to be the items"
    elif sum(matches(people, [str(column.item)]) for column in columns) > len(columns) / 2:
        problem = f"the columns {listing(columns, shown=2)} seem to be the agents"
    else:
        return
    mend = "leave out" if source.transpose else "pass"
    raise table.error(f"{problem}; {mend} {source.option('transpose', True)}")


def _columns_are_rankings(found: Observations) -> bool:
    """Tell whether each column holds 1, 2, 3, ... once, beyond chance and but for summaries."""
    rows = found.rows[-1] + 1
    longest = np.bincount(found.codes).max()
    if found.values.max() < longest / 2 or len(found.values) < FEWEST_RANKS:
        return False
    values = np.full((len(found.items), rows), np.nan)
    values[found.codes, found.rows] = found.values
    values = values[[not column.called(vocabulary.SUMMARY) for column in found.columns]]
    long_enough = np.count_nonzero(values > 0, axis=1) >= FEWEST_ITEMS
    rankings = ranking_share(values, shortest=FEWEST_ITEMS) * long_enough.sum()
    return rankings >= MOST * len(values) if rows <= _FEW_ROWS else rankings > len(values) / 2


def _no_summary_row(table: Table, found: Observations) -> None:
    first = found.agent or table.columns[0]
    last = np.flatnonzero(table.filled)[-1]
    if first not in found.columns and matches(vocabulary.SUMMARY, [first.text(last)]):
        if table.source.transpose:
            raise table.error("the last column is a summary; delete it", last)
        raise table.error("the last row is a summary; delete or rename it", last)


def _no_better_table(table: Table, found: Observations) -> None:
    """Stop if left-out columns hold rankings, or more ratings than were read."""
    others = [column for column in _left_out(table, found) if column.numeric]
    if not others or (not found.columns[0].question and found.layout is Layout.WIDE):
        return
    values = table.numbers(others)
    better = [others[k] for k in rankings_among(values)]
    if not better and not _is_convincing(table, found):
        is_short = np.nan_to_num(values).max(axis=0) <= _SHORT_SCALE
        rated = [column for column, short in zip(others, is_short, strict=True) if short]
        better = rated if len(rated) > max(len(set(found.items) - {""}), 2) else []
    if better:
        question = found.columns[0].question or str(found.columns[0])
        theirs = table.source.option("items", [str(column) for column in better])
        ours = table.source.option("items", question)
        problem = f"{listing(better, shown=3)} look more like the answers than {question!r} does"
        raise table.error(f"{problem}; pass {theirs} if they are, or else {ours}")


def _is_convincing(table: Table, found: Observations) -> bool:
    """Tell whether what was read is plainly a ranking, and not a grid or a few ticked boxes."""
    if found.layout is Layout.ORDERS:
        return found.top_few or len(set(map(as_text, found.items)) - {""}) > 2
    is_ranked = found.top_few or are_rankings(_sample(table, found))
    return is_ranked or bool(table.source.scale)


def _no_counts(table: Table, found: Observations) -> None:
    """Stop at a column that may say how many agents each row stands for."""
    source = table.source
    if source.count_column is not None or source.agent_column not in (None, "none"):
        return
    texts = [c for c in table.named if not c.numeric and c.answers and c not in found.columns]
    is_personal = table.is_export or any(column.variety == 1 for column in texts)
    is_anonymous = not is_personal and not (found.agent and str(found.agent))
    for column in table.named:
        if column is found.agent or column.singled_out or not column.numeric:
            continue
        is_called_so = column.called(vocabulary.COUNT)
        if column not in found.columns:
            is_called_so |= column.called("n|.*freq(uency)?")
            is_known = is_id(column) or column.called(vocabulary.BACKGROUND) or column.question
            is_called_so |= is_anonymous and not is_known and _is_tallied(table, found, column)
        if is_called_so and list(column.answers) != ["1"]:
            mend = f"pass {source.option('count_column', str(column))} if so"
            problem = f"{str(column)!r} may count the agents of each row"
            raise table.error(f"{problem}; {mend}, or else {source.ignoring(column)}")


def _is_tallied(table: Table, found: Observations, column: Column) -> bool:
    """Tell whether no ballot repeats, as in a tally, and a column could hold the counts."""
    if table.source.items:
        return False
    ballots = list(map(tuple, table.words(list(found.columns))))
    values = column.numbers(table.sample)
    numbers_rows = len(values) > 2 and (np.diff(values) == 1).all()
    return len(set(ballots)) == len(ballots) and _could_count(values) and not numbers_rows


def _could_count(values: np.ndarray) -> bool:
    return bool(((values >= 1) & (values % 1 == 0)).all())


# The columns of a wide table


def _columns_are_items(table: Table, found: Observations) -> None:
    """Stop at columns that are not answers like the others."""
    source = table.source
    columns = list(found.columns)
    if source.scale or found.top_few or all(column.singled_out for column in columns):
        return
    values = _sample(table, found)
    is_ranked = are_rankings(values)
    ranked = [] if is_ranked else rankings_among(values)
    if ranked:
        strays = [column for k, column in enumerate(columns) if k not in ranked]
        problem = f"the rows are rankings, but for {listing(strays)}"
    else:
        odd = _are_flags(values, is_ranked)
        if not is_ranked:
            odd |= _are_far_above(values) | _are_ids(values, has_agent=bool(found.agent))
            odd |= [c.called(vocabulary.BACKGROUND, vocabulary.SUMMARY) for c in columns]
        strays = [column for column, is_odd in zip(columns, odd, strict=True) if is_odd]
        problem = f"the numbers under {listing(strays)} do not seem to be answers like the others"
    if not strays:
        return
    mend = f"pass {source.ignoring(*strays)}"
    stray = values[:, columns.index(strays[0])]
    is_nameless = not found.agent or not str(found.agent)
    is_unknown = len(strays) == 1 and not strays[0].called(vocabulary.BACKGROUND)
    if ranked and is_unknown and is_nameless and _could_count(stray) and not counts_up(stray):
        count = source.option("count_column", str(strays[0]))
        mend = (
            f"pass {count} if it counts the agents of each row, or else {source.ignoring(*strays)}"
        )
    elif not ranked:
        names = "*" if not columns[0].question else [str(column) for column in columns]
        mend += f". If all are items, name them in {source.option('items', names)}"
    raise table.error(f"{problem}; {mend}")


def _are_far_above(values: np.ndarray) -> np.ndarray:
    """Find columns, such as age, that lie mostly far above the top of most others."""
    real = pd.DataFrame(np.where(np.isin(values, vocabulary.LONG_CODES), np.nan, values))
    real = real.loc[:, real.count() > max(real.count().max() / 2, 1)]  # a few answers show nothing
    lows = real.quantile(0.25).sort_values()
    highs = real.max()[lows.index]
    far = (lows > _FAR_ABOVE * highs.cummax().shift()) & (highs > _SHORT_SCALE)
    upper_half = far.iloc[max((len(far) + 1) // 2, 2) :]
    return np.isin(np.arange(values.shape[1]), upper_half.index[upper_half.cummax()])


def _are_flags(values: np.ndarray, is_ranked: bool) -> np.ndarray:
    """Find columns of yes and no, as 0 and 1 or as 1 and 2, beside a longer scale."""
    answered = ~np.isnan(values)
    zero_one = (np.isin(values, [0, 1]) | ~answered).all(axis=0) & (values == 1).any(axis=0)
    one_two = (np.isin(values, [1, 2]) | ~answered).all(axis=0)
    others = values[:, ~zero_one]
    scale = np.unique(others[~np.isnan(others)])
    if len(scale) < 3:
        return np.zeros_like(zero_one)
    flags = zero_one & (values == 0).any(axis=0) & (0 not in scale)
    points = pd.DataFrame(values).nunique().to_numpy()
    if np.median(points) >= 4 and not is_ranked:
        flags |= (zero_one | one_two) & (answered.sum(axis=0) >= _MANY_PEOPLE)
    return flags


def _are_ids(values: np.ndarray, has_agent: bool) -> np.ndarray:
    """Find columns that number the rows."""
    ids = np.array([counts_up(column) for column in values.T])
    if len(values) <= _FEW_ROWS:  # then only a first column 1, 2, 3 shows it
        ids[1:] = False
        ids[0] &= not has_agent and len(values) > 2 and (np.diff(values[:, 0]) == 1).all()
    return ids if ids.sum() < len(ids) / 2 else np.zeros_like(ids)


def _no_item_left_out(table: Table, found: Observations) -> None:
    """Stop at a left-out column that completes the rankings, or is rated like the items."""
    source = table.source
    columns = list(found.columns)
    values = _sample(table, found)
    if source.items or np.isnan(values).all() or are_rankings(values):
        return
    own = [c for c in table.columns if c.own and c not in table.ignored]
    others = [column for column in [*_left_out(table, found), *own] if column.numeric]
    both = sorted([*columns, *others], key=lambda column: column.position)
    ranked = [both[k] for k in rankings_among(table.numbers(both))] if others else []
    if set(ranked) > set(columns):
        missed = [column for column in ranked if column not in columns]
        mend = f"pass {source.option('items', [str(column) for column in ranked])}"
        raise table.error(f"the rows are rankings only with {listing(missed)}; {mend}")
    if not (columns[0].by_stem and columns[0].question) or len({c.question for c in columns}) > 1:
        return
    for column in others:
        answers = column.numbers(table.sample)
        answers = answers[~np.isnan(answers)]
        on_scale = (np.nanmin(values) <= answers) & (answers <= np.nanmax(values))
        is_known = column.own or column.called(vocabulary.BACKGROUND)
        if not is_known and len(answers) and on_scale.mean() >= MOST:
            question = columns[0].question
            problem = f"{str(column)!r} is on the same scale as the columns of {question!r}"
            mend = f"pass {source.option('items', question)} to read only those"
            raise table.error(f"{problem}; {mend}, or {source.option('items', '*')} to read all")


# The places of orders


def _no_place_left_out(table: Table, found: Observations) -> None:
    """Stop at a left-out column that holds further items of the orders, or a missing place."""
    source = table.source
    columns = list(found.columns)
    items = set(map(folded, found.items)) - {""}
    ballots = table.words(columns) if len(columns) > 1 else []
    further = [
        column
        for column in _left_out(table, found)
        if ballots and not is_about_people(column) and not column.called(".*name.*")
        if _continues(ballots, table.words([column]), items)
    ]
    if further:
        places = sorted([*columns, *further], key=lambda column: column.position)
        option = source.option("items", [str(column) for column in places])
        problem = f"{listing(further)} holds the same items as {listing(columns, shown=2)}"
        mend = f"pass {option} if these are the places from best to worst"
        raise table.error(f"{problem}; {mend}, or else {source.ignoring(*further)}")
    if found.top_few and not source.items and not source.ignore:
        absent = set(range(1, columns[-1].place or 0)) - {column.place for column in columns}
        if absent and columns[0].place != 0:
            mend = f"name all the places in {source.option('items')}"
            raise table.error(f"no column is headed as place {min(absent)}; {mend}")


def _continues(ballots: list[list[str]], cells: list[list[str]], items: set[str]) -> bool:
    """Tell whether a column holds the ballots' items, and as a rule one that its row lacks."""
    answers = [(cell, ballot) for (cell,), ballot in zip(cells, ballots, strict=True) if cell]
    known = sum(cell in items for cell, _ in answers)
    repeated = sum(cell in ballot for cell, ballot in answers)
    return known > 0 and known >= len(answers) / 2 and repeated <= (1 - MOST) * len(answers)


def _ballots_name_each_once(table: Table, found: Observations) -> None:
    """Stop if so many rows repeat an item that they cannot be orders as they stand."""
    source = table.source
    columns = list(found.columns)
    if len(columns) < 2 or source.duplicates == "best":
        return
    items = set(map(folded, found.items)) - {""}
    ballots = table.words(columns)
    repeats = [_repeated(ballot, items) for ballot in ballots]
    spoilt = sum(map(bool, repeats))
    if spoilt < max(_MANY_REPEATS * len(ballots), 2):
        return
    problem = "many rows name an item twice"
    if all(column.variety == 1 for column in columns) and not found.top_few:
        raise table.error(f"{problem}, and no column does; pass {source.option('transpose', True)}")
    for k, column in enumerate(columns if not found.top_few else []):
        if not any(_repeated(ballot[:k] + ballot[k + 1 :], items) for ballot in ballots):
            mend = f"pass {source.ignoring(column)} if it is no place"
            raise table.error(f"{problem}, always with column {str(column)!r}; {mend}")
    if len(set().union(*repeats)) == 1:
        mend = f"if it means no answer, name it in {source.option('missing')}"
        raise table.error(f"many rows repeat the same answer; {mend}", repeats.index(max(repeats)))
    grades = f"list {quoted_words(table, columns)} from worst to best in {source.option('scale')}"
    if all(column.numeric for column in columns):
        grades = f"pass {source.option('layout', 'wide')}"
    best = source.option("duplicates", "best")
    mend = f"if the answers are grades, {grades}. If they are items, {best} keeps the best place"
    raise table.error(f"{problem}; {mend}")


def _repeated(ballot: list[str], items: set[str]) -> set[str]:
    return {item for item, times in Counter(ballot).items() if times > 1 and item in items}


# The items' names


def _uses(found: Observations) -> Counter[str]:
    """Count the observations of each item."""
    uses: Counter[str] = Counter()
    times = np.bincount(found.codes, minlength=len(found.items))
    for item, count in zip(found.items, times.tolist(), strict=True):
        uses[as_text(item)] += count
    return +uses


def _first_row(found: Observations, name: str) -> int:
    codes = [code for code, item in enumerate(found.items) if as_text(item) == name]
    return found.rows[np.isin(found.codes, codes)][0]


def _items_recur(table: Table, found: Observations) -> None:
    """Stop if hardly any item is named twice, as in free text or wrongly split lists."""
    source = table.source
    column = found.columns[0]
    is_long = found.layout is Layout.LONG
    if source.values_are_real or (is_long and column.chosen) or found.rows[0] == found.rows[-1]:
        return
    if is_long and found.agent and len(found.agent.answers) < 2:
        return
    once = sum(times == 1 for times in _uses(found).values())
    if once >= MOST * len(found.rows) and once > FEWEST_ITEMS:
        problem = f"nearly every item under {str(column)!r} occurs once, so nobody can be compared"
        option = source.option("item_column" if is_long else "items")
        raise table.error(f"{problem}; name the column(s) that hold the items in {option}")


def _items_are_public(table: Table, found: Observations) -> None:
    """Stop before an address, or one person's sentence, is shown as an item unasked."""
    source = table.source
    columns = found.columns[:1] if found.layout is Layout.LONG else found.columns
    if all(column.chosen for column in columns):
        return
    uses = _uses(found)
    private = [name for name in uses if has_address(name)]
    if found.layout is Layout.ORDERS:
        sentences = [name for name in uses if is_prose(name)]
        if len(sentences) < len(uses) / 2 and all(uses[name] == 1 for name in sentences):
            private += sentences
    if private:
        if found.layout is Layout.LONG:
            option = source.option("item_column", str(columns[0]))
        elif found.layout is Layout.WIDE:
            option = source.option("items", "*")
        else:
            option = source.option("items", columns[0].question or list(map(str, columns)))
        problem = "an item is an e-mail address or free text, which the output would show"
        mend = f"replace it, or pass {option} if it may be shown"
        raise table.error(f"{problem}; {mend}", _first_row(found, private[0]))


def _no_blanks_as_items(table: Table, found: Observations) -> None:
    blanks = [name for name in _uses(found) if folded(name) in vocabulary.NO_ANSWER]
    if blanks and not table.source.values_are_real:
        raise ask_if_missing(table, blanks, "is ambiguous", _first_row(found, blanks[0]))


def _labels_are_clean(table: Table, found: Observations) -> None:
    """Stop at items that differ only by stray punctuation, or are other items run together."""
    source = table.source
    names = sorted((name for name in _uses(found) if name), key=len)
    is_orders = found.layout is Layout.ORDERS
    if is_orders:
        spellings = Counter(map(folded, names))
        if alike := sorted((name for name in names if spellings[folded(name)] > 1), key=_by_case):
            source.note(f"{listing(alike)} count as different items")
    if source.values_are_real:
        return
    known = set(names)
    cores: dict[str, str] = {}
    for name in names:
        core = name.strip(_STRAY)
        parts = [part.strip() for part in _JOINT.split(name) if part.strip()] if is_orders else []
        if plain(core) and cores.setdefault(core, name) != name:
            problem = f"the items {cores[core]!r} and {name!r} differ only by punctuation"
        elif len(parts) > 1 and _is_run_together(name, parts, known):
            problem = f"an item holds another, {next(filter(known.__contains__, parts))!r}"
        else:
            continue
        mend = "correct the cell"
        if is_orders:
            mend += ", and write a tie as a = b"
        mend += f". Only if they really are different items, pass {source.adding_missing('')}"
        raise table.error(f"{problem}; {mend}", _first_row(found, name))


def _by_case(name: str) -> tuple[str, str]:
    return folded(name), name


def _is_run_together(name: str, parts: list[str], known: set[str]) -> bool:
    """Tell "Ash/Cedar" and "Ash * 3" from "Alien: Resurrection" beside "Alien"."""
    if not known.intersection(parts):
        return False
    has_count = bool(re.search(r"^\d+ ?[:*]|[*^] ?\d+$|\|\|", name))
    return has_count or known.issuperset(parts)


# The values


def _no_codes(table: Table, found: Observations) -> None:
    """Stop at a value that seems to stand for no answer."""
    if table.source.scale or table.source.values_are_real:
        return
    codes = _stray_codes(found.values)
    if found.higher_is_better is False and _zero_is_unranked(found):
        codes.append(0)
    if codes:
        row = found.rows[np.argmax(found.values == codes[0])]
        raise ask_if_missing(table, list(map(as_text, codes)), "looks like a code", row)


def _stray_codes(values: np.ndarray) -> list[float]:
    """Return the customary codes for no answer that lie apart from the other values."""
    distinct = pd.unique(values)
    codes = np.intersect1d(distinct, vocabulary.CODES)
    scale = np.setdiff1d(distinct, vocabulary.CODES)
    if len(scale) < 2:
        return []
    low, high = scale[0], scale[-1]
    stray = np.abs(codes) >= _CODE_DISTANCE * max(-low, high, _SHORT_SCALE)  # 99 beside -10 to 10
    if len(scale) > 2 and low >= 0 and (low >= 1 or high >= 5):  # -1 beside 1 to 5
        stray |= codes < 0
    is_unbroken = len(scale) > 2 and low in (0, 1) and (np.diff(scale) == 1).all()
    is_whole_scale = high <= 5 or len(values) >= _MANY_ANSWERS
    if is_unbroken and is_whole_scale and high + 1 not in codes:  # 8 after 1 to 4
        stray |= codes > high
    return codes[stray].tolist()


def _zero_is_unranked(found: Observations) -> bool:
    """Tell whether most agents give the ranks 1, 2, ..., and 0 is not everyone's first place."""
    ranks = found.values
    if not (ranks == 0).any() or ranks.max() < 2:
        return False
    agents = found.agent.codes[found.rows] if found.agent else found.rows
    ranked = np.bincount(agents, weights=ranks > 0)
    zeros = np.bincount(agents, weights=ranks == 0)
    from_one = np.bincount(agents, weights=ranks) == ranked * (ranked + 1) / 2
    return from_one[ranked > 0].mean() > 3 / 4 and any(zeros[ranked > 0] != 1)
