"""Judging methods on your own data: their predictions, their neighbours, and their drift."""

from rankknn_lite._support.intervals import interval, split_interval
from rankknn_lite.evaluation.predictions import (
    BASELINE,
    NothingToHoldOut,
    calibration,
    compare,
    evaluate,
    fit_arguments,
    held_out_scores,
    hub_counts,
    overlap_summary,
    train_test_splits,
    verdicts,
)

__all__ = [
    "BASELINE",
    "NothingToHoldOut",
    "calibration",
    "compare",
    "evaluate",
    "fit_arguments",
    "held_out_scores",
    "hub_counts",
    "interval",
    "overlap_summary",
    "split_interval",
    "train_test_splits",
    "verdicts",
]
