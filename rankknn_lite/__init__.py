"""Near-neighbour methods in random preference completion (Liu, Wu, Liu and Xia, AAAI 2019)."""

from rankknn_lite import datasets, evaluation, experiments, theory
from rankknn_lite.distances import anchor_distances, kendall_distances
from rankknn_lite.evaluation import evaluate
from rankknn_lite.models import Model, fit
from rankknn_lite.rankings import Rankings
from rankknn_lite.readers import read, read_positions
from rankknn_lite.readers.options import InputError
from rankknn_lite.simulation import Population, rank_items, simulate

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "Model",
    "Population",
    "Rankings",
    "anchor_distances",
    "datasets",
    "evaluate",
    "evaluation",
    "experiments",
    "fit",
    "kendall_distances",
    "rank_items",
    "read",
    "read_positions",
    "simulate",
    "theory",
]
