"""Estimating cases' difficulties and people's abilities together, from right and wrong answers.

Everyone who answered gets an ability, so that a miss by a strong reader counts for more than a miss
by a weak one, and an adaptive quiz that sends hard cases to strong trainees does not make those
cases look easy:

    logit P(wrong) = difficulty − (group + person + class lean + learning + recall + ambition)

All terms have normal priors and are estimated at their posterior mode.
"""

from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.linalg import helmert
from scipy.sparse.linalg import cg
from scipy.special import expit
from threadpoolctl import threadpool_limits

from common.arrays import Flags, Floats, Integers
from difficulty.prediction.readings import EXPERTISES

# How far true difficulty lies from its prior centre, in logits, until the answers say otherwise,
# and how many well-measured cases that guess is worth.
PRIOR_SD = 1.1
_PRIOR_SD_CASES = 10
_GROUP_SD, _PERSON_SD, _LEAN_SD, _LEARNING_SD, _RECALL_SD = 1.0, 0.8, 0.4, 0.3, 0.5
_AMBITION_SD = 0.5  # logits for each level
# Practice is log(1 + earlier answers / this): learning is fastest at the start.
_PRACTICE_SCALE = 20
TRAINEES = len(EXPERTISES)  # the group that follows the physicians'


@dataclass(frozen=True)
class Observations:
    """Answers in parallel arrays. A row may stand for several anonymous readers."""

    case: Integers  # position in IndexedCases
    person: Integers  # numbered from 0
    group: Integers  # numbered from 0: people who share a mean ability, such as experts
    answers: Integers
    wrong: Integers
    earlier: Integers  # answers that the person had already learnt from; 0 for physicians
    weight: Floats  # 1, or less if the person had been shown the diagnosis
    level: Integers  # the quiz's chosen level less the middle one; 0 if none was chosen

    @property
    def by_trainees(self) -> Flags:
        return np.asarray(self.group == TRAINEES)

    @property
    def familiar(self) -> Flags:
        return np.asarray(self.weight < 1)

    def where(self, rows: Flags) -> Self:
        return type(self)(*(getattr(self, column.name)[rows] for column in fields(self)))


class RaschFit(NamedTuple):
    """A case's logit is its centre + `explained` + `own`."""

    explained: Floats  # (cases,): by the covariates
    own: Floats  # (cases,): the rest, shrunk towards 0
    prior_sd: float  # of `own`
    ability: float  # behind the mean answer
    information: Floats  # (observations,): what each adds to the precision of its case's logit
    evidence: Floats  # (cases,): the sum of that


def fit_rasch(
    centre: Floats,
    covariates: Floats,
    classes: Integers,
    observed: Observations,
    prior_sd_cases: int = _PRIOR_SD_CASES,
) -> RaschFit:
    """Fit the model. The (cases, count) `covariates` get coefficients with a prior SD of 1."""
    cases, count = covariates.shape
    if not len(observed.case):
        return RaschFit(np.zeros(cases), np.zeros(cases), PRIOR_SD, 0, np.zeros(0), np.zeros(cases))
    design, precision = _design(classes, covariates, observed)
    terms, prior_sd = np.zeros(len(precision)), PRIOR_SD
    # Past 10,000 terms BLAS shares each dot product among threads, which then spin between them.
    with threadpool_limits(1, "blas"):
        for _ in range(30):
            precision[:cases] = prior_sd**-2
            chance = expit(centre[observed.case] + design @ terms)
            weights = observed.weight * observed.answers * chance * (1 - chance)
            surprise = observed.weight * (observed.wrong - observed.answers * chance)
            step = _solve(design, weights, precision, design.T @ surprise - precision * terms)
            # Newton's method overshoots from a prediction that many answers contradict.
            terms += step / max(1, np.abs(step).max() / 1.5)
            # An answer says less about its case while the person's ability is in doubt.
            person_variance = 1 / (_PERSON_SD**-2 + np.bincount(observed.person, weights))
            information = weights / (1 + weights * person_variance[observed.person])
            evidence = np.bincount(observed.case, information, cases).astype(float)
            previous = prior_sd
            prior_sd = _prior_sd(terms[:cases], evidence, prior_sd, prior_sd_cases)
            if np.abs(step).max() < 1e-3 and abs(prior_sd - previous) < 1e-3:
                break
        explained, own = covariates @ terms[-count:], terms[:cases]
    ability = float(np.mean((explained + own)[observed.case] - design @ terms))
    return RaschFit(explained, own, prior_sd, ability, information, evidence)


def _solve(
    design: sparse.csr_array, weights: Floats, precision: Floats, gradient: Floats
) -> Floats:
    """Return Newton's step."""
    curvature = design.T @ sparse.diags_array(weights) @ design + sparse.diags_array(precision)
    jacobi = sparse.diags_array(1 / curvature.diagonal())
    return np.asarray(cg(curvature, gradient, rtol=1e-8, M=jacobi)[0])


def _prior_sd(shift: Floats, evidence: Floats, current: float, prior_sd_cases: int) -> float:
    """Take one fixed-point step towards the prior SD that makes the answers most likely."""
    measured = (evidence / (evidence + current**-2)).sum()
    variance = (shift @ shift + prior_sd_cases * PRIOR_SD**2) / (measured + prior_sd_cases)
    return float(np.sqrt(variance))


def _design(
    classes: Integers, covariates: Floats, observed: Observations
) -> tuple[sparse.csr_array, Floats]:
    """Return the design matrix, with a column for each term, and each one's prior precision."""
    rows = np.arange(len(observed.case))
    ones, only = np.ones(len(rows)), np.zeros_like(rows)
    people, groups = observed.person.max() + 1, observed.group.max() + 1
    answered = np.bincount(observed.person)[observed.person]
    ambition = np.bincount(observed.person, observed.level)[observed.person] / answered
    blocks = [
        (observed.case, ones, len(classes), PRIOR_SD),
        (observed.group, -ones, groups, _GROUP_SD),
        (observed.person, -ones, people, _PERSON_SD),
        *((observed.person, lean[observed.case], people, _LEAN_SD) for lean in _contrasts(classes)),
        (observed.group, -np.log1p(observed.earlier / _PRACTICE_SCALE), groups, _LEARNING_SD),
        # Without this, the cases that lessons and feedback show most would all look easy.
        (only, -ones * observed.familiar, 1, _RECALL_SD),
        # Those who take high levels may be the strong or the rash. Without this, part of how they
        # differ from the rest would pass for a property of the cases predicted to be hard.
        (only, -ambition, 1, _AMBITION_SD),
        *((only, covariate[observed.case], 1, 1.0) for covariate in covariates.T),
    ]
    design = sparse.hstack(
        [
            sparse.csr_array((values, (rows, columns)), shape=(len(rows), width))
            for columns, values, width, _ in blocks
        ],
        format="csr",
    )
    return design, np.concatenate([np.full(width, sd**-2) for *_, width, sd in blocks])


def _contrasts(classes: Integers) -> Floats:
    """Return (contrasts, cases) codes that treat all classes alike, and are ±1 for two.

    A person's leans then sum to zero over the classes, and each has the same prior spread.
    """
    number = np.unique(classes, return_inverse=True)[1]
    count = max(number.max() + 1, 2)
    return np.asarray(helmert(count)[:, number] * np.sqrt(count / (count - 1)))
