"""Differences between a trial's arms in accuracy, by analysis of covariance.

    outcome ~ arm + score before + stratum

Every pair of arms is compared. Intervals and p-values are Tukey and Kramer's, so the 5% chance of a
false finding is for all pairs together. With two arms they are Student's.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from common.arrays import Floats

FALSE_FINDING_RATE = 0.05
MIN_PER_ARM = 2
_ROUNDING = 1e-9


class Scores(NamedTuple):
    """One allocated person. Scores are shares of right answers, and a missing outcome is None."""

    arm: int
    stratum: str
    before: float
    outcome: float | None


@dataclass(frozen=True)
class Difference:
    """The adjusted mean of `arm` less that of `other`."""

    arm: int
    other: int
    value: float
    error: float | None  # the standard error; None where the model leaves no spread
    arms: int  # how many were compared
    freedom: int

    @property
    def interval(self) -> tuple[float, float] | None:
        if self.error is None:
            return None
        margin = critical_value(self.arms, self.freedom) * self.error
        return self.value - margin, self.value + margin

    @property
    def excludes_zero(self) -> bool:
        return self.interval is not None and not self.interval[0] <= 0 <= self.interval[1]

    @property
    def p(self) -> float | None:
        from scipy.stats import studentized_range

        if self.error is None:
            return None
        statistic = math.sqrt(2) * abs(self.value) / self.error
        return float(studentized_range.sf(statistic, self.arms, self.freedom))


@dataclass(frozen=True)
class Comparison:
    """Only arms with MIN_PER_ARM outcomes are compared. With fewer than two such, it is empty."""

    analysed: dict[int, int] = field(default_factory=dict)  # people, by arm
    adjusted_means: dict[int, float] = field(default_factory=dict)
    differences: list[Difference] = field(default_factory=list)
    # Terms that could not be told apart from the arms, in so few people.
    left_out_before: bool = False
    left_out_strata: bool = False
    # People whose stratum has scores in one arm only. Its term absorbs their level.
    unmatched: int = 0

    @property
    def finds_difference(self) -> bool:
        return any(each.excludes_zero for each in self.differences)


def compare_arms(people: Sequence[Scores]) -> Comparison:
    """Compare everyone who has an outcome, in the arm that they were allocated to."""
    from statsmodels.regression.linear_model import OLS

    sizes = Counter(each.arm for each in people if each.outcome is not None)
    arms = sorted(arm for arm, size in sizes.items() if size >= MIN_PER_ARM)
    if len(arms) < 2:
        return Comparison()
    people = [each for each in people if each.outcome is not None and each.arm in arms]
    membership = np.equal.outer([each.arm for each in people], arms).astype(float)
    covariates: Floats = np.empty((len(people), 0))
    before = np.array([[each.before] for each in people])
    covariates, has_before = _with_term(membership, covariates, before)
    covariates, has_strata = _with_term(membership, covariates, _stratum_columns(people))
    design = np.hstack([membership, covariates])
    fit = OLS(np.array([each.outcome for each in people]), design).fit()
    covariance, freedom = fit.cov_params(), round(fit.df_resid)

    def difference(first: int, second: int) -> Difference:
        value = float(fit.params[second] - fit.params[first])
        variance = (
            covariance[first, first] + covariance[second, second] - 2 * covariance[first, second]
        )
        error = math.sqrt(variance) if math.sqrt(fit.scale) > _ROUNDING else None
        return Difference(arms[second], arms[first], value, error, len(arms), freedom)

    return Comparison(
        analysed={arm: sizes[arm] for arm in arms},
        adjusted_means=dict(zip(arms, fit.params[: len(arms)].tolist(), strict=True)),
        differences=[difference(*pair) for pair in combinations(range(len(arms)), 2)],
        left_out_before=not has_before,
        left_out_strata=not has_strata,
        unmatched=_unmatched(people) if has_strata else 0,
    )


@lru_cache(maxsize=1024)
def critical_value(arms: int, freedom: int) -> float:
    """Return how many standard errors from zero a difference must be to count as found."""
    from scipy.stats import studentized_range, t

    if arms == 2:  # the same number, without the slow integral
        return float(t.isf(FALSE_FINDING_RATE / 2, freedom))
    return float(studentized_range.isf(FALSE_FINDING_RATE, arms, freedom)) / math.sqrt(2)


def _unmatched(people: Sequence[Scores]) -> int:
    arms_in = Counter(stratum for stratum, _ in {(each.stratum, each.arm) for each in people})
    return sum(arms_in[each.stratum] == 1 for each in people)


def _stratum_columns(people: Sequence[Scores]) -> Floats:
    names, numbers = np.unique([each.stratum for each in people], return_inverse=True)
    return np.equal.outer(numbers, range(len(names))).astype(float)


def _with_term(membership: Floats, covariates: Floats, term: Floats) -> tuple[Floats, bool]:
    """Add a term to the covariates, unless it would hide the arms or leave no degree of freedom."""
    # Centred, so that an arm's coefficient is its mean for the average person.
    columns = np.hstack([covariates, term - term.mean(axis=0)])
    basis, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    wider = basis[:, lengths > _ROUNDING]  # without what is constant or redundant
    design = np.hstack([membership, wider])
    usable = np.linalg.matrix_rank(design, _ROUNDING) == design.shape[1] < len(design)
    return (wider, True) if usable else (covariates, False)
