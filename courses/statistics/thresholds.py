"""Judging an exam's figures against its thresholds."""

from enum import StrEnum

from common.proportions import Proportion, wilson_interval

FIGURE_NAMES = {
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "npv": "NPV",
    "high_confidence_accuracy": "High-confidence accuracy",
    "low_confidence_accuracy": "Low-confidence accuracy",
    "high_confidence_npv": "High-confidence NPV",
    "high_confidence_share": "Share with high confidence",
}


class Verdict(StrEnum):
    SHOWN = "shown"  # the whole interval is at or above the threshold
    REACHED = "reached"  # the figure is, but chance could explain that
    BELOW = "below"
    UNKNOWN = "unknown"  # no answer bears on it


def verdict(proportion: Proportion, threshold_percent: int) -> Verdict:
    if not proportion.total:
        return Verdict.UNKNOWN
    if 100 * proportion.hits < threshold_percent * proportion.total:
        return Verdict.BELOW
    low, _ = wilson_interval(*proportion)
    return Verdict.SHOWN if 100 * low >= threshold_percent else Verdict.REACHED
