"""Adding up neighbours' normalised ranks."""

import numpy as np

from rankknn_lite._kernels.runtime import kernel, unsigned


@kernel
def add_standings(
    indptr: np.ndarray, indices: np.ndarray, standings: np.ndarray, voters: np.ndarray,
    totals: np.ndarray, votes: np.ndarray,
) -> None:  # fmt: skip
    """Add what the agents ``voters[i]`` say of each item to row i; a voter of -1 is nobody."""
    for i in range(len(voters)):
        for voter in voters[i]:
            if voter >= 0:
                for entry in range(unsigned(indptr[voter]), unsigned(indptr[voter + 1])):
                    totals[i, unsigned(indices[entry])] += standings[entry]
                    votes[i, unsigned(indices[entry])] += 1
