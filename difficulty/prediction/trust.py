"""The sentences that say how far a collection's levels can be trusted."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from difficulty.prediction.answer_check import (
    FEWEST_ANSWERS,
    FEWEST_CASES,
    FEWEST_TRAINEES,
    AnswerCheck,
)
from difficulty.prediction.correlation import Correlation
from difficulty.prediction.regression import FEWEST_MISREAD_CASES, FEWEST_RATED_CASES
from difficulty.prediction.validation import Validation

_MODERATE, _STRONG = 0.3, 0.7
# Answers are judged again after every quiz, so chance gets many tries.
_ANSWERS_P = 0.01
# Finding nothing speaks against a prediction once the cases are measured this well, or once this
# many answers rule out a moderate correlation.
_WELL_MEASURED, _MANY_ANSWERS = 0.8, 2000


class Grade(StrEnum):
    UNCHECKED = "unchecked"
    UNPROVEN = "unproven"
    WEAK = "weak"
    MODERATE = "moderate"
    GOOD = "good"


# The advice, and how well the prediction follows the errors.
_WORDS = {
    Grade.WEAK: ("Treat the levels of unrated cases as rough", "only weakly"),
    Grade.MODERATE: (
        "Trust a level as an average over a quiz, not case by case",
        "moderately well",
    ),
    Grade.GOOD: ("The levels can be trusted", "closely"),
}
_BY_TRAINEES = {
    Grade.UNCHECKED: (
        "It is too early to tell: with so few answers to each case, the result so far {} neither "
        "confirms the levels nor speaks against them."
    ),
    Grade.UNPROVEN: (
        "Do not rely on the level of a case that few have answered: nothing shows that trainees "
        "miss the cases predicted to be hard more often than the others {}. Each case’s level "
        "corrects itself as it is answered."
    ),
    Grade.WEAK: (
        "Treat the level of a case that few have answered as rough: there is only a weak sign that "
        "trainees miss the cases predicted to be hard more often than the others {}."
    ),
    Grade.MODERATE: (
        "Trust a level as an average over a quiz, not case by case: trainees do miss the cases "
        "predicted to be hard more often than the others {}."
    ),
    Grade.GOOD: (
        "The levels can be trusted: the cases that trainees miss most are, with few exceptions, "
        "those predicted to be hard {}."
    ),
}


@dataclass(frozen=True)
class Trust:
    grade: Grade
    sentence: str


def assess_trust(validation: Validation) -> Trust:
    if not validation.cases:
        return Trust(
            Grade.UNCHECKED,
            "The levels are uncalibrated: a case counts as hard if the computer, having learnt "
            "from the other patients, doubts its diagnosis. Nothing shows yet that people find "
            "the same cases hard.",
        )
    if not validation.calibrated:
        return Trust(
            Grade.UNCHECKED,
            "The levels are uncalibrated: these ratings have begun to move them, but checking "
            f"them takes {FEWEST_RATED_CASES} rated cases, at least {FEWEST_MISREAD_CASES} of "
            "them misread and some more often than others.",
        )
    overall = validation.correlations["predictor"]
    r = overall.pearson.value
    if r is None or not _above_chance(overall):
        return Trust(
            Grade.UNPROVEN,
            "Do not rely on the levels of unrated cases yet: these ratings do not show that "
            "predicted difficulty follows readers’ errors any better than chance.",
        )
    figure = f"(r = {r:.2f} on {validation.cases:,} cases)"
    if not _above_chance(validation.within_class["both"]["predictor"]):
        return Trust(
            Grade.WEAK,
            "Treat the levels of unrated cases as rough: predicted difficulty follows readers’ "
            f"errors {figure}, but perhaps only because one diagnosis is harder than another.",
        )
    grade = Grade.WEAK if r < _MODERATE else Grade.MODERATE if r < _STRONG else Grade.GOOD
    advice, how = _WORDS[grade]
    return Trust(
        grade,
        f"{advice}: for patients it has not seen, the prediction follows "
        f"readers’ errors {how} {figure}, and by more than the diagnosis alone explains.",
    )


def assess_answers(check: AnswerCheck) -> Trust:
    """Judge the prediction by trainees' answers, within classes, since levels are balanced."""
    within, ceiling = check.within_class, check.ceiling
    r, high = within.pearson.value, within.pearson.high
    if not within.cases:
        return Trust(
            Grade.UNCHECKED,
            f"It is too early to tell. That takes at least {FEWEST_ANSWERS} answers by "
            f"{FEWEST_TRAINEES} trainees to cases that they had not been shown, on "
            f"{FEWEST_CASES} cases or more, and usually several times as many answers.",
        )
    if r is None or high is None or ceiling is None:
        return Trust(
            Grade.UNCHECKED,
            "Trainees’ answers cannot check the levels: the answers or the predictions are all "
            "alike, or the cases come from too few patients.",
        )
    ruled_out = check.answers >= _MANY_ANSWERS and high < _MODERATE * ceiling
    if _above_chance(within, _ANSWERS_P):
        # Few answers a case lower r however good the prediction is. Only the top grade must wait.
        grade = Grade.MODERATE if r >= _MODERATE * ceiling else Grade.WEAK
        if min(r, check.overall.pearson.value or 0) >= _STRONG:
            grade = Grade.GOOD
    elif ceiling < _WELL_MEASURED and not ruled_out:
        grade = Grade.UNCHECKED
    else:
        grade = Grade.WEAK if _above_chance(within) else Grade.UNPROVEN
    figure = f"(r = {r:.2f} within each diagnosis, from {check.answers:,} answers)"
    return Trust(grade, _BY_TRAINEES[grade].format(figure))


def verdicts(report: dict[str, Any], check: dict[str, Any] | None) -> list[dict[str, str]]:
    """Return the stored verdicts that say something, readers' first. Failing any, why not."""
    stored = [source["trust"] for source in (report, check) if source]
    return [trust for trust in stored if trust["grade"] != Grade.UNCHECKED] or stored[:1]


def _above_chance(correlation: Correlation, level: float = 0.05) -> bool:
    low, p = correlation.pearson.low, correlation.p
    return low is not None and p is not None and low > 0 and p < level
