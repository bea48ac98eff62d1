"""Learning curves that can be compared between arms which were asked different cases.

    logit P(correct) = the arm's level in that stretch + the person − slope × the case's logit

The curve is the accuracy that this predicts for a typical person on one common set of cases. The
slope is fitted, not taken as 1: where difficulties are only roughly right, the hardest cases are
less hard than they claim, and an arm that ends with them would seem to have learnt.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from common.arrays import Floats

MAX_STRETCHES, MIN_STRETCH = 6, 5
MIN_PEOPLE = 2  # in a point
# Priors, in logits. The first only keeps a stretch with no mistakes finite.
_LEVEL_SD, _SLOPE_SD, _PERSON_SD = 3.0, 0.5, 0.8
_MIN_PERSON_SD = 0.2
_MAX_STEPS, _TOLERANCE = 100, 1e-3


class Attempt(NamedTuple):
    person: int
    arm: int
    number: int  # among that person's answers in the arm, from 1
    logit: float  # the case's difficulty
    correct: bool
    weight: float = 1.0  # less for a case that may be remembered


class Point(NamedTuple):
    first: int  # the numbers of the stretch's first and last answers
    last: int
    people: int
    value: float  # expected accuracy on the common cases, with its 95% interval
    low: float
    high: float


def learning_curves(
    attempts: Sequence[Attempt], cases: int, common_logits: Floats
) -> dict[int, list[Point]]:
    """Return each arm's curve over its `cases` answers, which are cut into equal stretches."""
    from scipy import sparse

    counted = [each for each in attempts if each.weight > 0 and each.number <= cases]
    if not counted or not len(common_logits):
        return {}
    person, arm, number, logit, correct, weight = map(np.array, zip(*counted, strict=True))
    stretches = min(max(cases // MIN_STRETCH, 1), MAX_STRETCHES)
    edges = np.linspace(0, cases, stretches + 1).round().astype(int)
    keys = np.column_stack([arm, np.searchsorted(edges, number) - 1])
    cells, cell = np.unique(keys, axis=0, return_inverse=True)
    person = np.unique(person, return_inverse=True)[1]

    def indicators(of: Any) -> Any:
        return sparse.csr_array((np.ones(len(of)), (np.arange(len(of)), of)))

    centre = common_logits.mean()
    fixed = sparse.hstack([indicators(cell), sparse.csr_array((centre - logit)[:, None])]).tocsr()
    estimates, covariance = _fit(fixed, indicators(person), correct, weight)
    relative = estimates[-1] * (centre - common_logits)
    curves: dict[int, list[Point]] = {}
    for at, (own_arm, stretch) in enumerate(cells.tolist()):
        if (people := len(np.unique(person[cell == at]))) >= MIN_PEOPLE:
            levels = estimates[at] + np.array([0, -1.96, 1.96]) * np.sqrt(covariance[at, at])
            value, low, high = expit(levels[:, None] + relative).mean(axis=1).tolist()
            first, last = edges[stretch : stretch + 2].tolist()
            curves.setdefault(own_arm, []).append(Point(first + 1, last, people, value, low, high))
    return curves


def _fit(fixed: Any, people: Any, correct: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """Return the levels and then the slope, with their covariance, from sparse design matrices.

    Newton's method on the posterior, with the spread between people re-estimated at each step.
    People's part of the Hessian is diagonal, so they are eliminated and may be any number.
    """
    levels = fixed.shape[1] - 1
    prior = np.append(np.zeros(levels), 1.0)
    precision = np.append(np.full(levels, _LEVEL_SD**-2), _SLOPE_SD**-2)
    # From even chances, where the curvature is greatest, no step overshoots.
    estimates, own = np.zeros(levels + 1), np.zeros(people.shape[1])
    variance = _PERSON_SD**2
    for _ in range(_MAX_STEPS):
        chance = expit(fixed @ estimates + people @ own)
        surprise, information = weight * (correct - chance), weight * chance * (1 - chance)
        weighted = fixed.multiply(information[:, None])
        own_doubt = 1 / (people.T @ information + 1 / variance)
        cross = (people.T @ weighted).toarray()
        shared = cross * own_doubt[:, None]
        hessian = (fixed.T @ weighted).toarray() + np.diag(precision) - cross.T @ shared
        covariance = np.linalg.inv(hessian)
        own_gradient = people.T @ surprise - own / variance
        gradient = fixed.T @ surprise - precision * (estimates - prior)
        step = covariance @ (gradient - shared.T @ own_gradient)
        own_step = own_doubt * own_gradient - shared @ step
        estimates, own = estimates + step, own + own_step
        doubt = own_doubt + ((shared @ covariance) * shared).sum(axis=1)
        variance = max(float(np.mean(own**2 + doubt)), _MIN_PERSON_SD**2)
        if max(np.abs(step).max(), np.abs(own_step).max()) < _TOLERANCE:
            break
    return estimates, covariance
