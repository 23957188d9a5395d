"""Whether a value stands for no answer."""

import numpy as np
import pandas as pd

from rankknn_lite.readers import vocabulary
from rankknn_lite.readers.cells import as_text
from rankknn_lite.readers.observations import Observations
from rankknn_lite.readers.patterns import MOST
from rankknn_lite.readers.plausibility.common import SHORT_SCALE
from rankknn_lite.readers.table import Table
from rankknn_lite.readers.values import ask_if_missing

_CODE_DISTANCE = 3  # times the end of a scale is where 99 cannot be an answer
_FIVE_POINTS = 5  # a scale so short is used in full, and one so long does not go below 0
_MANY_ANSWERS = 100  # among these, hardly any point of a short scale is unused


def no_codes(table: Table, found: Observations) -> None:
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
    low = scale.min()
    high = scale.max()
    stray = np.abs(codes) >= _CODE_DISTANCE * max(-low, high, SHORT_SCALE)  # 99 beside -10 to 10
    if len(scale) > 2 and low >= 0 and (low >= 1 or high >= _FIVE_POINTS):  # -1 beside 1 to 5
        stray |= codes < 0
    is_unbroken = len(scale) > 2 and low in (0, 1) and (np.diff(scale) == 1).all()
    is_whole_scale = high <= _FIVE_POINTS or len(values) >= _MANY_ANSWERS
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
    return from_one[ranked > 0].mean() > MOST and any(zeros[ranked > 0] != 1)
