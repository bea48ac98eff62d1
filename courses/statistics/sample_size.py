"""How many people a trial needs for `compare_arms` to find a difference between two given arms."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from courses.statistics.arms import MIN_PER_ARM, critical_value

MIN_SCORES = 10  # a spread from fewer is more misleading than the default
# What is assumed of a course that has not sat the exam.
_ACCURACY, _SKILL_SPREAD = 0.7, 0.1
# People learn at different rates, so even a long exam predicts its next sitting only so well.
_HIGHEST_CORRELATION = 0.5
_MANY = 5000  # degrees of freedom past which the critical value no longer changes


@dataclass(frozen=True)
class Assumptions:
    """What is expected of the people. Scores are shares of right answers."""

    accuracy: float  # the mean outcome in the weaker arm
    spread: float  # its standard deviation there
    correlation: float  # of the outcome with the score before
    missing: float = 0.1  # the share of those allocated who will have no outcome


def default_assumptions(cases: int, before: Sequence[float] = ()) -> Assumptions:
    """Suggest assumptions for an exam of so many cases, from its first scores if there are enough.

    Part of any spread is luck, which is larger in a short exam and which no earlier score predicts.
    """
    measured = len(before) >= MIN_SCORES
    # Scores that are all perfect still leave room for luck next time.
    accuracy = float(np.clip(np.mean(before), 0.1, 0.9)) if measured else _ACCURACY
    luck = accuracy * (1 - accuracy) / max(cases, 1)
    variance = max(float(np.var(before, ddof=1)), luck) if measured else _SKILL_SPREAD**2 + luck
    return Assumptions(
        accuracy, math.sqrt(variance), min(1 - luck / variance, _HIGHEST_CORRELATION)
    )


def power(gain: float, people: int, arms: int, assumed: Assumptions) -> float:
    """Return the chance of finding that one arm beats another by `gain`, with so many allocated."""
    from scipy.stats import nct

    analysed = people * (1 - assumed.missing)
    freedom = min(round(analysed) - arms - 1, _MANY)
    if freedom < 2 or analysed < MIN_PER_ARM * arms:
        return 0.0
    true, pooled = _variances(gain, arms, assumed)
    # The last factor is the price of the arms' chance difference in the score before.
    error = math.sqrt(true * arms / analysed * (1 + 1 / (freedom - 1)))
    needed = critical_value(arms, freedom) * math.sqrt(pooled / true)
    return float(nct.sf(needed, freedom, gain / error))


def people_needed(gain: float, arms: int, assumed: Assumptions, wanted: float = 0.8) -> int:
    """Return the fewest people to allocate, in equal arms, for a power of `wanted`."""
    from scipy.stats import norm

    # With a known spread fewer would do, so the search only has to step up from there.
    true, pooled = _variances(gain, arms, assumed)
    distance = critical_value(arms, _MANY) * math.sqrt(pooled) + norm.ppf(wanted) * math.sqrt(true)
    each = math.ceil(max((distance / gain) ** 2, MIN_PER_ARM) / (1 - assumed.missing))
    while power(gain, each * arms, arms, assumed) < wanted:
        each += 1
    return each * arms


def smallest_gain(
    people: int, arms: int, assumed: Assumptions, wanted: float = 0.8
) -> float | None:
    """Return the gain that so many would find with a power of `wanted`, if there is room for it."""
    from scipy.optimize import brentq

    def shortfall(gain: float) -> float:
        return wanted - power(gain, people, arms, assumed)

    room = 1 - assumed.accuracy
    return float(brentq(shortfall, 0, room, xtol=1e-5)) if shortfall(room) < 0 else None


def _variances(gain: float, arms: int, assumed: Assumptions) -> tuple[float, float]:
    """Return the variance of a difference between arms of one: as it is, and as the test pools it.

    Scores bunch as they near 100%, so the better arm's variance is scaled as a proportion's is.
    """
    weaker = assumed.spread**2 * (1 - assumed.correlation**2)
    low, high = assumed.accuracy, min(assumed.accuracy + gain, 1)
    better = weaker * high * (1 - high) / (low * (1 - low))
    return weaker + better, 2 * (better + (arms - 1) * weaker) / arms
