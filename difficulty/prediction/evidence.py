"""Working difficulty: the prediction, moved by physicians' ratings and trainees' first answers.

A Rasch model gives everyone who answered an ability, so that a miss by a strong reader counts for
more than a miss by a weak one, and an adaptive quiz that sends hard cases to strong trainees does
not make those cases look easy:

    logit P(wrong) = difficulty − (group + person + lean to the class + learning · practice)

All terms have normal priors and are estimated together at their posterior mode.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import helmert
from scipy.sparse.linalg import cg
from scipy.special import expit, logit

from common.arrays import Flags, Floats, Integers
from difficulty.prediction.readings import ANONYMOUS, EXPERTISES, Readings

# A prediction of 0 or 1 is no certainty: the prior is centred no nearer to either than this.
PREDICTION_FLOOR = 0.04
# How far true difficulty lies from its prediction, in logits, until the answers say otherwise,
# and how many well-measured cases that guess is worth.
PRIOR_SD = 1.1
_PRIOR_SD_CASES = 10
_GROUP_SD, _PERSON_SD, _LEAN_SD, _LEARNING_SD = 1.0, 0.8, 0.4, 0.3
# Practice is log(1 + earlier answers / this): learning is fastest at the start.
_PRACTICE_SCALE = 20
# A prediction may spread too widely or too little, as α/2 does. Once trainees have given this many
# answers they set its scale, also for the cases that an adaptive quiz would otherwise never try.
FEWEST_ANSWERS_TO_RESCALE = 200
_SCALE_SD = 0.3
_TRAINEES = len(EXPERTISES)  # the group that follows the physicians'


class FirstAnswer(NamedTuple):
    """A trainee's first answer to a case, by their ids. Lists of these are in time order."""

    learner: int
    case: int
    correct: bool


@dataclass(frozen=True)
class Observations:
    """Answers in parallel arrays. A row may stand for several anonymous readers."""

    case: Integers  # position in IndexedCases
    person: Integers  # numbered from 0
    group: Integers  # numbered from 0: people who share a mean ability, such as experts
    answers: Integers
    wrong: Integers
    earlier: Integers  # answers that the person had already learnt from; 0 for physicians

    @property
    def by_trainees(self) -> Flags:
        return np.asarray(self.group == _TRAINEES)


@dataclass(frozen=True)
class WorkingDifficulty:
    difficulty: Floats  # (cases,), 0–1; the prediction itself while no answer bears on the case
    logit: Floats  # (cases,)
    logit_sd: Floats  # (cases,)
    information: Floats  # (observations,): what each adds to the precision of its case's logit


def observations(
    readings: Readings, answers: Sequence[FirstAnswer], case_ids: Sequence[int], classes: Integers
) -> Observations:
    """Stack physicians' readings, then trainees' answers to the cases with those ids."""
    position = {case: number for number, case in enumerate(case_ids)}
    # The anonymous readers of one expertise count as one person.
    reader = np.where(readings.reader == ANONYMOUS, readings.expertise, readings.reader + _TRAINEES)
    physicians = np.column_stack(
        [
            *(readings.case, reader, readings.expertise),
            *(readings.readers, readings.wrong(classes), np.zeros_like(reader)),
        ]
    )
    first_learner = int(reader.max(initial=0)) + 1
    people: dict[int, int] = {}
    earlier: Counter[int] = Counter()
    trainees = []
    for learner, case, correct in answers:
        if case in position:
            person = people.setdefault(learner, first_learner + len(people))
            trainees.append((position[case], person, _TRAINEES, 1, not correct, earlier[learner]))
        earlier[learner] += 1
    return Observations(*np.vstack([physicians, np.array(trainees, int).reshape(-1, 6)]).T)


def combine(predicted: Floats, classes: Integers, observed: Observations) -> WorkingDifficulty:
    cases = len(predicted)
    centre = np.clip(predicted, PREDICTION_FLOOR, 1 - PREDICTION_FLOOR)
    shift, prior_sd, information = _estimate(logit(centre), classes, observed)
    evidence = np.bincount(observed.case, information, cases)
    variance = 1 / (prior_sd**-2 + evidence)
    logits = logit(centre) + shift
    # What the floor added fades with the prior, so that a first answer causes no jump.
    moved = np.clip(expit(logits) + (predicted - centre) * variance / prior_sd**2, 0, 1)
    difficulty = np.where(shift == 0, predicted, moved)
    return WorkingDifficulty(difficulty, logits, np.sqrt(variance), information)


def _estimate(
    centre: Floats, classes: Integers, observed: Observations
) -> tuple[Floats, float, Floats]:
    """Return each case's shift from its prior centre, their SD, and each row's information."""
    cases = len(centre)
    if not len(observed.case):
        return np.zeros(cases), PRIOR_SD, np.zeros(0)
    rescaled = np.count_nonzero(observed.earlier) >= FEWEST_ANSWERS_TO_RESCALE
    stretch = (centre - centre.mean()) * rescaled
    design, precision = _design(classes, stretch, observed)
    terms, prior_sd = np.zeros(len(precision)), PRIOR_SD
    for _ in range(30):
        precision[:cases] = prior_sd**-2
        chance = expit(centre[observed.case] + design @ terms)
        weights = observed.answers * chance * (1 - chance)
        gradient = design.T @ (observed.wrong - observed.answers * chance) - precision * terms
        curvature = design.T @ sparse.diags_array(weights) @ design + sparse.diags_array(precision)
        step = cg(curvature, gradient, rtol=1e-8, M=sparse.diags_array(1 / curvature.diagonal()))[0]
        # Newton's method overshoots from a prediction that many answers contradict.
        terms += step / max(1, np.abs(step).max() / 1.5)
        # An answer says less about its case while the person's ability is in doubt.
        person_variance = 1 / (_PERSON_SD**-2 + np.bincount(observed.person, weights))
        information = weights / (1 + weights * person_variance[observed.person])
        evidence = np.bincount(observed.case, information, cases).astype(float)
        previous, prior_sd = prior_sd, _prior_sd(terms[:cases], evidence, prior_sd)
        if np.abs(step).max() < 1e-3 and abs(prior_sd - previous) < 1e-3:
            break
    return terms[:cases] + terms[-1] * stretch, prior_sd, information


def _prior_sd(shift: Floats, evidence: Floats, current: float) -> float:
    """Take one fixed-point step towards the prior SD that makes the answers most likely."""
    measured = (evidence / (evidence + current**-2)).sum()
    variance = (shift @ shift + _PRIOR_SD_CASES * PRIOR_SD**2) / (measured + _PRIOR_SD_CASES)
    return float(np.sqrt(variance))


def _design(
    classes: Integers, stretch: Floats, observed: Observations
) -> tuple[sparse.csr_array, Floats]:
    """Return the design matrix, with a column for each term, and each one's prior precision."""
    rows = np.arange(len(observed.case))
    ones = np.ones(len(rows))
    people, groups = observed.person.max() + 1, observed.group.max() + 1
    blocks = [
        (observed.case, ones, len(classes), PRIOR_SD),
        (observed.group, -ones, groups, _GROUP_SD),
        (observed.person, -ones, people, _PERSON_SD),
        *((observed.person, lean[observed.case], people, _LEAN_SD) for lean in _contrasts(classes)),
        (observed.group, -np.log1p(observed.earlier / _PRACTICE_SCALE), groups, _LEARNING_SD),
        (np.zeros_like(rows), stretch[observed.case], 1, _SCALE_SD),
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


def rating_value(working: WorkingDifficulty) -> Floats:
    """Return by how much one more rating should cut the variance of each 0–1 difficulty."""
    slope = expit(working.logit) * expit(-working.logit)  # also the information in one answer
    variance = working.logit_sd**2
    return np.asarray(slope**2 * (variance - 1 / (1 / variance + slope)))
