"""Rankings as sparse tables, from which every part of the latent method starts."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtri

from rankknn_lite.rankings import Rankings


def ranked_table(rankings: Rankings) -> csr_array:
    """Return an agents x items table with a one for each item that an agent ranked."""
    return rankings.sparse(np.ones(rankings.size))


def normal_scores(rankings: Rankings) -> np.ndarray:
    """Return the standard normal quantile of each entry's rank; the best item scores highest."""
    lengths = rankings.lengths[rankings.rows]
    beaten = rankings.standings * (lengths - 1)
    return ndtri((beaten + 0.5) / lengths)


def unit_rows(ranked: csr_array) -> csr_array:
    """Scale each row of a table of ones to length one."""
    lengths = np.sqrt(np.maximum(ranked.sum(axis=1), 1))
    return csr_array(ranked / lengths[:, None])
