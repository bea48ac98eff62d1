"""The paper's regression of reader error on α and β, and the class-only baseline."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from scipy.special import expit

from common.arrays import Floats, Integers
from common.folds import patient_folds
from difficulty.prediction.binomial import fit_binomial, spread, standardise
from difficulty.prediction.inputs import ErrorCounts

MOST_SINGLE_FOLDS, GROUPED_FOLDS = 100, 10
FEWEST_RATED_CASES = 15
FEWEST_MISREAD_CASES = 3
# Huber's scale is a median of residuals. When most cases share one error rate it shrinks towards
# zero, and every other case is discarded as an outlier.
_COLLAPSED_SCALE = 0.1


class Estimator(StrEnum):
    HUBER = "huber"
    BINOMIAL = "binomial"
    UNCALIBRATED = "uncalibrated"


@dataclass(frozen=True)
class PaperFit:
    estimator: Estimator
    # Intercept, then the change for one standard deviation of α and of any β: in error rate
    # for Huber's regression, in log odds for the binomial one. None when uncalibrated.
    coefficients: Floats | None
    predicted: Floats  # (cases,), rated or not


def can_calibrate(counts: ErrorCounts) -> bool:
    """Return whether there are enough rated cases, with errors that tell them apart."""
    return bool(
        counts.rated.sum() >= FEWEST_RATED_CASES
        and np.count_nonzero(counts.wrong) >= FEWEST_MISREAD_CASES
        and np.ptp(counts.error[counts.rated]) > 0
    )


def fit_paper(alpha: Floats, beta: Floats | None, counts: ErrorCounts) -> PaperFit:
    """Fit Huber's regression; a binomial one if that collapses; α/2 with too few ratings."""
    if not can_calibrate(counts):
        return PaperFit(Estimator.UNCALIBRATED, None, alpha / 2)
    rated = counts.rated
    attributes = np.array([alpha] if beta is None else [alpha, beta])
    design = np.vstack([np.ones(len(alpha)), standardise(attributes)])
    varying = np.r_[True, np.isfinite(spread(attributes[:, rated]))]
    design[~varying] = 0
    huber = _huber(design[:, rated].T, counts.error[rated])
    if huber is not None:
        return PaperFit(Estimator.HUBER, huber, np.clip(huber @ design, 0, 1))
    binomial = fit_binomial(design[:, rated], counts.readers[rated], counts.wrong[rated])
    return PaperFit(Estimator.BINOMIAL, binomial, expit(binomial @ design))


def class_means(classes: Integers, counts: ErrorCounts) -> Floats:
    """Return the error rate of each case's class, or the overall rate if its class is unrated."""
    overall = counts.wrong.sum() / max(counts.readers.sum(), 1)
    readers = np.bincount(classes, counts.readers)
    wrong = np.bincount(classes, counts.wrong)
    return np.where(readers > 0, wrong / np.maximum(readers, 1), overall)[classes]


def validation_folds(patients: Integers, generator: np.random.Generator) -> Integers:
    """Return each case's fold: one for each patient, or ten at random when patients are many.

    Ratings play no part, so changing a patient's ratings cannot change who is left out with them.
    """
    if patients.max() < MOST_SINGLE_FOLDS:
        return patients
    return patient_folds(patients, GROUPED_FOLDS, generator)


def held_out(
    predict: Callable[[ErrorCounts], Floats], counts: ErrorCounts, folds: Integers
) -> Floats:
    """Cross-validate: predict each case from a call that saw no rating of the case's fold."""
    predicted = np.empty(len(folds))
    for fold in np.unique(folds):
        hidden = folds == fold
        predicted[hidden] = predict(counts.without(hidden))[hidden]
    return predicted


def _huber(design: Floats, error: Floats) -> Floats | None:
    """Return Huber regression's coefficients, or None if its scale has collapsed."""
    from statsmodels.robust.robust_linear_model import RLM

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of a zero scale, which is checked below
        fit = RLM(error, design).fit()
    return np.asarray(fit.params) if fit.scale > _COLLAPSED_SCALE * error.std() else None
