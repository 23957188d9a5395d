"""Judging methods on your own data: their predictions, their neighbours, and their drift."""

from rankknn_lite._support.intervals import interval, split_interval
from rankknn_lite.evaluation.comparison import compare, verdicts
from rankknn_lite.evaluation.cross_tuning import cross_tuned_scores
from rankknn_lite.evaluation.drift import held_out_drift
from rankknn_lite.evaluation.neighbors import neighbor_scores
from rankknn_lite.evaluation.predictions import (
    NothingToHoldOut,
    calibration,
    evaluate,
    fit_arguments,
    held_out_scores,
    hub_counts,
    overlap_summary,
    train_test_splits,
)

__all__ = [
    "NothingToHoldOut",
    "calibration",
    "compare",
    "cross_tuned_scores",
    "evaluate",
    "fit_arguments",
    "held_out_drift",
    "held_out_scores",
    "hub_counts",
    "interval",
    "neighbor_scores",
    "overlap_summary",
    "split_interval",
    "train_test_splits",
    "verdicts",
]
