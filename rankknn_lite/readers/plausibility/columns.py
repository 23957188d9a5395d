"""Whether the columns of a wide table are its items, and all of them."""

import numpy as np
import pandas as pd

from rankknn_lite.readers import vocabulary
from rankknn_lite.readers.observations import Observations
from rankknn_lite.readers.options import listing
from rankknn_lite.readers.patterns import FEW_ROWS, MOST, are_rankings, counts_up, rankings_among
from rankknn_lite.readers.plausibility.common import (
    SHORT_SCALE,
    could_count,
    left_out,
    sample_values,
)
from rankknn_lite.readers.table import Table

_FAR_ABOVE = 1.5  # times the top of the other columns is another scale
_MANY_PEOPLE = 30  # these do not all keep to two points of a longer scale
_LONGER_SCALE = 4  # points


def no_column_of_rounds(table: Table, found: Observations) -> None:
    """Stop at a column that numbers each agent's rows, as when all answered on two days."""
    agent = found.agent
    if not agent or not 0 < agent.variety <= 1 / 2:
        return
    for column in found.columns:
        pairs = set(zip(agent.codes.tolist(), column.codes.tolist(), strict=True))
        is_key = len(pairs) == len(table.lines)
        if is_key and len(column.answers) == round(1 / agent.variety) and not column.spelled_out:
            problem = f"each {str(agent)!r} has a row for each {str(column)!r}"
            raise table.error(f"{problem}; keep the rows with one value of that, and delete it")


def columns_are_items(table: Table, found: Observations) -> None:
    """Stop at columns that are not answers like the others."""
    source = table.source
    columns = list(found.columns)
    if source.scale or found.top_few or all(column.singled_out for column in columns):
        return
    values = sample_values(table, found)
    is_ranked = are_rankings(values)
    ranked = [] if is_ranked else rankings_among(values)
    if ranked:
        strays = [column for k, column in enumerate(columns) if k not in ranked]
        problem = f"the rows are rankings, but for {listing(strays)}"
    else:
        odd = _are_flags(values, is_ranked)
        if not is_ranked:
            odd |= _are_far_above(values) | _are_fractions(values)
            odd |= _are_ids(values, has_agent=bool(found.agent))
            odd |= [c.called(vocabulary.BACKGROUND, vocabulary.SUMMARY) for c in columns]
        strays = [column for column, is_odd in zip(columns, odd, strict=True) if is_odd]
        problem = f"the numbers under {listing(strays)} do not seem to be answers like the others"
    if not strays:
        return
    ignore = source.ignoring(*strays)
    mend = f"pass {ignore}"
    stray = values[:, columns.index(strays[0])]
    is_nameless = not found.agent or not str(found.agent)
    is_unknown = len(strays) == 1 and not strays[0].called(vocabulary.BACKGROUND)
    if ranked and is_unknown and is_nameless and could_count(stray) and not counts_up(stray):
        count = source.option("count_column", str(strays[0]))
        mend = f"pass {count} if it counts the agents of each row, or else {ignore}"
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
    far = (lows > _FAR_ABOVE * highs.cummax().shift()) & (highs > SHORT_SCALE)
    # Above the first such gap, all are strays. Most columns, and at least two, are items.
    upper_half = far.iloc[max((len(far) + 1) // 2, 2) :]
    return np.isin(np.arange(values.shape[1]), upper_half.index[upper_half.cummax()])


def _are_flags(values: np.ndarray, is_ranked: bool) -> np.ndarray:
    """Find columns of yes and no, as 0 and 1 or as 1 and 2, beside a longer scale."""
    answered = ~np.isnan(values)
    zero_one = (np.isin(values, [0, 1]) | ~answered).all(axis=0) & (values == 1).any(axis=0)
    one_two = (np.isin(values, [1, 2]) | ~answered).all(axis=0)
    others = values[:, ~zero_one]
    scale = np.unique(others[~np.isnan(others)])
    if len(scale) <= 2:  # then all columns are of yes and no
        return np.zeros_like(zero_one)
    flags = zero_one & (values == 0).any(axis=0) & (0 not in scale)
    points = 1 + (np.diff(np.sort(values, axis=0), axis=0) > 0).sum(axis=0)
    if np.median(points) >= _LONGER_SCALE and not is_ranked:
        people = answered.sum(axis=0)
        flags |= (zero_one & (people >= 2 * FEW_ROWS)) | (one_two & (people >= _MANY_PEOPLE))
    return flags


def _are_fractions(values: np.ndarray) -> np.ndarray:
    """Find columns, such as a weight or an average, beside mostly whole or half points."""
    fractions = (values % 0.5 > 0).sum(axis=0)
    is_whole_scale = np.mean(fractions == 0) > 1 / 2
    return is_whole_scale & (fractions > max(len(values) / 2, 1))


def _are_ids(values: np.ndarray, has_agent: bool) -> np.ndarray:
    """Find columns that number the rows."""
    ids = counts_up(values)
    if len(values) <= FEW_ROWS:  # then only a first column 1, 2, 3 shows it
        ids[1:] = False
        ids[0] &= not has_agent and len(values) > 2 and (np.diff(values[:, 0]) == 1).all()
    return ids if ids.sum() < len(ids) / 2 else np.zeros_like(ids)


def no_item_left_out(table: Table, found: Observations) -> None:
    """Stop at a left-out column that completes the rankings, or is rated like the items."""
    source = table.source
    columns = list(found.columns)
    values = sample_values(table, found)
    if source.items or np.isnan(values).all() or are_rankings(values):
        return
    own = [c for c in table.columns if c.own and c not in table.ignored]
    others = [column for column in [*left_out(table, found), *own] if column.numeric]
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
