"""The anchor idea on the map: two agents are near if they agree alike with everyone else."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from rankknn_lite._kernels.likelihood import SMOOTHING
from rankknn_lite._support.blocks import blocks
from rankknn_lite.latent.directions import leading
from rankknn_lite.latent.geometry import CURVATURE, Map
from rankknn_lite.rankings import Rankings

_ANCHORS = 200  # plenty to find the few directions in which fitted utilities vary
_DOUBT_WEIGHT = 2  # 1 is the Wasserstein distance; 2 finds closer neighbours in real surveys


class Profiles:
    """Turns positions into short vectors that keep the distances between rows of agreements."""

    def __init__(self, fitted: Map) -> None:
        self.fitted, distinct = fitted, np.unique(fitted.agents, axis=0, return_index=True)[1]
        agents = fitted.agents[np.sort(distinct)]  # in row order, which rounding cannot change
        anchors = self._leans(agents[:: 1 + len(agents) // _ANCHORS])
        anchors -= anchors.mean(axis=0)
        directions = leading(anchors, fitted.settings.d + 2)  # two more, as utilities are curved
        strengths = (anchors @ directions).std(axis=0)
        spread = np.linalg.norm(strengths**2)  # the unit: a typical agent's distance from the mean
        self.weights = directions * strengths / (spread or 1)

    def __call__(self, positions: np.ndarray, choices: np.ndarray, shrink: bool) -> np.ndarray:
        """Return the vectors. With `shrink`, a last coordinate says how uncertain each one is."""
        d, penalty, _ = self.fitted.settings
        parts = blocks(len(positions), 4 * len(self.weights))
        vectors = np.vstack([self._leans(positions[span]) @ self.weights for span in parts])
        doubt = 1 / np.sqrt(1 + CURVATURE * choices / d / penalty)
        return np.column_stack([vectors, shrink * _DOUBT_WEIGHT * doubt])

    def _leans(self, positions: np.ndarray) -> np.ndarray:
        """Return 2 P - 1, where P is an agent's chance of putting an item above an average one."""
        items = self.fitted.items
        utility = items[:, -1] - np.sqrt(cdist(positions, items[:, :-1], "sqeuclidean") + SMOOTHING)
        return np.tanh((utility - utility.mean(axis=1, keepdims=True)) / 2)


def groups(rankings: Rankings) -> list[np.ndarray]:
    """Number the agents' and the items' groups, between which no chain of preferences runs."""
    (n, m), links = rankings.shape, rankings.take(rankings.depths > 1)
    indptr = np.cumsum(np.pad(rankings.lengths * (rankings.depths > 1), (1, m)))
    graph = csr_array((np.ones(links.size), links.indices + n, indptr), (n + m, n + m))
    return np.split(connected_components(graph)[1], [n])
