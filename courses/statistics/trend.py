"""Classifying a trainee's learning trend from their ability estimates."""

from collections.abc import Sequence
from enum import StrEnum

WINDOW = 40  # answers that count towards ability
# At first the estimate moves to find the trainee's level, which says nothing about learning.
MIN_ANSWERS = WINDOW + 20
RISE = 0.2  # logits
STRONG_ACCURACY = 0.9
IDLE_DAYS = 14


class Trend(StrEnum):
    """Learning trends, those that need attention first."""

    STUCK = "Stuck"
    INACTIVE = "Inactive"
    NOT_STARTED = "Not started"
    REPEATING = "Out of new cases"
    STARTING = "Starting"
    PROGRESSING = "Progressing"
    STRONG = "Strong"


def trend(
    abilities: Sequence[float], answers: int, accuracy: float | None, idle_days: float
) -> Trend:
    """Classify a trend from the estimate after each counted answer. `answers` includes repeats."""
    if not answers:
        return Trend.NOT_STARTED
    if len(abilities) >= WINDOW and accuracy is not None and accuracy >= STRONG_ACCURACY:
        return Trend.STRONG
    if idle_days >= IDLE_DAYS:
        return Trend.INACTIVE
    if len(abilities) < MIN_ANSWERS:
        return Trend.REPEATING if answers - len(abilities) >= WINDOW else Trend.STARTING
    return Trend.PROGRESSING if abilities[-1] - abilities[-WINDOW] >= RISE else Trend.STUCK
