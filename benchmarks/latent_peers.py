"""The strongest peer of the latent method that we know of."""

import numpy as np
from scipy import sparse
from scipy.special import ndtri

import rankknn_lite as rk


def myfm_scores(train: rk.Rankings, test: rk.Rankings) -> np.ndarray:
    """Gibbs-sample a factorisation machine on normal scores, with implicit feedback both ways."""
    import myfm

    def features(ranked: sparse.sparray) -> sparse.csr_matrix:
        scale = 1 / np.sqrt(np.maximum(ranked.sum(axis=1), 1))
        return sparse.csr_matrix(sparse.hstack([sparse.eye(len(scale)), ranked * scale[:, None]]))

    def relations(entries: rk.Rankings) -> list:
        rows = train.agents.get_indexer(entries.agents)[entries.rows]
        return [myfm.RelationBlock(rows, agents), myfm.RelationBlock(entries.indices, items)]

    (n, m), ranked = train.shape, train.sparse(np.ones(train.size))
    agents, items = features(ranked), features(ranked.T)
    lengths = train.lengths[train.rows]
    targets = ndtri((train.standings * (lengths - 1) + 0.5) / lengths)
    machine = myfm.MyFMRegressor(rank=12, random_seed=0)
    machine.fit(
        None, targets, relations(train), n_iter=200, n_kept_samples=180, group_shapes=[n, m, m, n]
    )
    return machine.predict(None, relations(test))
