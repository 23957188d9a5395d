"""Adding up neighbours' normalised ranks, and their duels between items."""

import numpy as np

from rankknn_lite._kernels.runtime import kernel, unsigned


@kernel
def add_standings(
    indptr: np.ndarray,
    indices: np.ndarray,
    standings: np.ndarray,
    voters: np.ndarray,
    totals: np.ndarray,
    votes: np.ndarray,
) -> None:
    """Add what the agents ``voters[i]`` say of each item to row i; a voter of -1 is nobody."""
    for i in range(len(voters)):
        for voter in voters[i]:
            if voter >= 0:
                for entry in range(unsigned(indptr[voter]), unsigned(indptr[voter + 1])):
                    totals[i, unsigned(indices[entry])] += standings[entry]
                    votes[i, unsigned(indices[entry])] += 1


@kernel
def add_duels(
    rows: tuple, index: tuple, stated: np.ndarray, k: int, first: int, wins: np.ndarray
) -> None:
    """Add duels won less duels lost for the items from `first`; see `completion.copeland`."""
    indptr, indices, levels = rows
    starts, rankers = index
    m = len(stated)
    for item in range(first, first + len(wins)):
        margin = np.zeros(m, np.int32)
        cast = np.zeros(m, np.int32)
        undecided = m
        for slot in range(starts[item], starts[item + 1]):
            voter = rankers[slot, 0]
            level = rankers[slot, 1]
            for entry in range(unsigned(indptr[voter]), unsigned(indptr[voter + 1])):
                rival = unsigned(indices[entry])
                margin[rival] += (cast[rival] < k) * np.sign(levels[entry] - level)
                cast[rival] += 1
                undecided -= cast[rival] == k
            if not undecided:
                break
        for other in range(m):
            lead = stated[other] - stated[item]  # NaN unless the agent ranked both
            wins[item - first] += np.sign(lead if abs(lead) > 0 else margin[other])
