"""Holding preferences out, and scoring predictions of them."""

from rankknn_lite.holdout.metrics import METRICS, agent_metrics
from rankknn_lite.holdout.splits import scramble, split, validation_split

__all__ = ["METRICS", "agent_metrics", "scramble", "split", "validation_split"]
