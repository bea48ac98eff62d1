"""The sentence that says how far a collection's levels can be trusted."""

from dataclasses import dataclass
from enum import StrEnum

from difficulty.prediction.correlation import Correlation
from difficulty.prediction.regression import FEWEST_MISREAD_CASES, FEWEST_RATED_CASES
from difficulty.prediction.validation import Validation

_MODERATE, _STRONG = 0.3, 0.7


class Grade(StrEnum):
    UNCHECKED = "unchecked"
    UNPROVEN = "unproven"
    WEAK = "weak"
    MODERATE = "moderate"
    GOOD = "good"


@dataclass(frozen=True)
class Trust:
    grade: Grade
    sentence: str


def assess_trust(validation: Validation) -> Trust:
    if not validation.cases:
        return Trust(
            Grade.UNCHECKED,
            "The levels are uncalibrated: no reader has rated these cases, so nothing shows yet "
            "that the cases predicted to be hard are the ones that people get wrong.",
        )
    if not validation.calibrated:
        return Trust(
            Grade.UNCHECKED,
            f"The levels are uncalibrated: that takes {FEWEST_RATED_CASES} rated cases, at least "
            f"{FEWEST_MISREAD_CASES} of them misread and some more often than others, so treat "
            "them as a first guess.",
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
    if r < _MODERATE:
        grade, advice, how = Grade.WEAK, "Treat the levels of unrated cases as rough", "only weakly"
    elif r < _STRONG:
        advice = "Trust a level as an average over a quiz, not case by case"
        grade, how = Grade.MODERATE, "moderately well"
    else:
        grade, advice, how = Grade.GOOD, "The levels can be trusted", "closely"
    return Trust(
        grade,
        f"{advice}: for patients it has not seen, the prediction follows readers’ errors {how} "
        f"{figure}, and by more than the diagnosis alone explains.",
    )


def _above_chance(correlation: Correlation) -> bool:
    low, p = correlation.pearson.low, correlation.p
    return low is not None and p is not None and low > 0 and p < 0.05
