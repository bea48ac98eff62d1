"""Checking the prediction against the difficulty that trainees' answers imply.

Nothing that the prediction could have caused may reach that difficulty. So it is no prior here, and
answers to cases that had been shown are left out: lessons show the cases predicted to be easy.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from common.arrays import Floats, Integers
from difficulty.prediction.correlation import Correlation, Resampling, centre_classes
from difficulty.prediction.rasch import Observations, fit_rasch

# With less, nothing is estimated: a few points would only suggest a pattern.
FEWEST_ANSWERS, FEWEST_TRAINEES, FEWEST_CASES, FEWEST_ANSWERS_PER_CASE = 200, 5, 15, 2
ANSWER_CORRELATIONS = {"overall": "Overall", "within_class": "Within each diagnosis"}


@dataclass(frozen=True)
class AnswerCheck:
    answers: int  # first answers to cases that the trainee had not been shown
    left_out: int  # the other first answers
    trainees: int  # who gave those `answers`
    overall: Correlation  # over the cases that have FEWEST_ANSWERS_PER_CASE of them, or none
    within_class: Correlation
    ceiling: float | None  # about what a perfect prediction would reach within the classes


class ImpliedDifficulty(NamedTuple):
    """The cases that the check rests on, in parallel arrays."""

    case: Integers  # position in IndexedCases
    answers: Integers
    wrong: Integers
    implied: Floats  # the chance that a typical trainee is wrong
    within_class: Floats  # how far it lies above the mean of the case's class


def check_prediction(
    predicted: Floats, classes: Integers, patients: Integers, observed: Observations
) -> tuple[AnswerCheck, ImpliedDifficulty]:
    unseen = observed.where(observed.by_trainees & ~observed.familiar)
    found, ceiling = _implied(classes, unseen)
    overall = within_class = Correlation(0)
    if len(found.case):
        resampling = Resampling(patients[found.case], np.random.default_rng(0))
        overall = resampling.correlate(predicted[found.case], found.implied)
        centred = centre_classes(predicted[found.case], classes[found.case])
        within_class = resampling.correlate(centred, found.within_class)
    check = AnswerCheck(
        answers=len(unseen.case),
        left_out=int(observed.familiar.sum()),
        trainees=len(np.unique(unseen.person)),
        overall=overall,
        within_class=within_class,
        ceiling=ceiling,
    )
    return check, found


def _implied(classes: Integers, unseen: Observations) -> tuple[ImpliedDifficulty, float | None]:
    cases = len(classes)
    answers = np.bincount(unseen.case, minlength=cases)
    wrong = np.bincount(unseen.case, unseen.wrong, cases).astype(int)
    at = np.flatnonzero(answers >= FEWEST_ANSWERS_PER_CASE)
    trainees = len(np.unique(unseen.person))
    if len(unseen.case) < FEWEST_ANSWERS or trainees < FEWEST_TRAINEES or len(at) < FEWEST_CASES:
        none = np.zeros(0, int)
        return ImpliedDifficulty(none, none, none, np.zeros(0), np.zeros(0)), None
    # Quizzes ask some cases more than others, by their prediction. Shrinking towards one mean
    # would then pass part of a class's difficulty off as a difference within it.
    members = classes[:, None] == np.unique(classes)
    # Quizzes also stop asking a case whose first answers bear its prediction out. Only shrinking
    # by the true spread undoes that, so the guess at the spread counts for next to nothing.
    fit = fit_rasch(np.zeros(cases), members.astype(float), classes, unseen, prior_sd_cases=1)
    measured = (fit.evidence / (fit.evidence + fit.prior_sd**-2))[at]
    of_class, own = fit.explained[at] - fit.ability, fit.own[at]
    within_class = centre_classes(expit(of_class + own), classes[at])
    # Across classes it is the reverse: with few answers, a case would only repeat its class.
    implied = expit(of_class.mean() + measured * (of_class - of_class.mean()) + own)
    if not 0 < wrong[at].sum() < answers[at].sum():  # they would differ by their counts alone
        implied, within_class = np.full(len(at), implied.mean()), np.zeros(len(at))
    found = ImpliedDifficulty(at, answers[at], wrong[at], implied, within_class)
    return found, float(np.sqrt(measured.mean()))
