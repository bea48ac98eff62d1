"""The change in accuracy between two readings of the same cases, with 95% intervals."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from common.proportions import wilson_interval


class Gain(NamedTuple):
    value: float
    low: float | None = None
    high: float | None = None


def trainee_gain(before: Sequence[bool], after: Sequence[bool]) -> Gain:
    """Return one trainee's gain, with Newcombe's interval for paired proportions."""
    pairs = list(zip(before, after, strict=True))
    first, second = sum(before) / len(pairs), sum(after) / len(pairs)
    first_low, first_high = wilson_interval(sum(before), len(pairs))
    second_low, second_high = wilson_interval(sum(after), len(pairs))
    correlation = _phi(pairs)

    def combined(a: float, b: float) -> float:
        return math.sqrt(a**2 - 2 * correlation * a * b + b**2)

    gain = second - first
    return Gain(
        gain,
        gain - combined(second - second_low, first_high - first),
        gain + combined(second_high - second, first - first_low),
    )


def _phi(pairs: list[tuple[bool, bool]]) -> float:
    kept, never = pairs.count((True, True)), pairs.count((False, False))
    gained, lost = pairs.count((False, True)), pairs.count((True, False))
    margins = (kept + gained) * (kept + lost) * (never + gained) * (never + lost)
    agreement: float = kept * never - gained * lost
    if agreement > 0:  # without this continuity correction, identical readings get no width
        agreement = max(agreement - len(pairs) / 2, 0)
    return agreement / math.sqrt(margins) if margins else 0.0


def course_gain(before: Sequence[Sequence[bool]], after: Sequence[Sequence[bool]]) -> Gain:
    """Return the mean gain over (trainees, cases), both random, as in a multi-reader study.

    The interval is from a two-way random-effects analysis of the changes. There is none with one
    case, or without two trainees whose gains differ.
    """
    changes = np.array(after, float) - np.array(before, float)
    trainees, cases = changes.shape
    mean = float(changes.mean())
    if cases < 2 or np.ptp(changes.sum(axis=1)) == 0:
        return Gain(mean)
    by_trainee = changes.mean(axis=1, keepdims=True) - mean
    by_case = changes.mean(axis=0, keepdims=True) - mean
    residuals = changes - mean - by_trainee - by_case
    noise = (residuals**2).sum() / ((trainees - 1) * (cases - 1))
    trainee_square = cases * (by_trainee**2).sum() / (trainees - 1)
    case_square = trainees * (by_case**2).sum() / (cases - 1)
    # A mean square below the noise would stand for a negative variance.
    total = trainee_square + max(case_square - noise, 0)
    freedom = (trainees - 1) * (total / trainee_square) ** 2
    margin = float(stdtrit(freedom, 0.975)) * math.sqrt(total / changes.size)
    return Gain(mean, max(mean - margin, -1.0), min(mean + margin, 1.0))
