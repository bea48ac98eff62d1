"""Logistic regression of readers' errors, in which a case weighs as much as it has readers."""

import numpy as np
from scipy.special import expit

from common.arrays import Floats, Integers

# A weak normal prior keeps coefficients finite where an attribute is constant, repeats another or
# separates the errors perfectly. The intercept, in the first row, is left almost free.
_SLOPE_PRECISION = 1.0
_INTERCEPT_PRECISION = 1e-3
_LONGEST_STEP = 2.0


def fit_binomial(design: Floats, readers: Integers, wrong: Integers) -> Floats:
    """Return the coefficients of (terms, cases) standardised attributes, by Newton's method."""
    prior = np.r_[_INTERCEPT_PRECISION, np.full(len(design) - 1, _SLOPE_PRECISION)]
    coefficients = np.zeros(len(design))
    coefficients[0] = np.log((wrong.sum() + 0.5) / (readers.sum() - wrong.sum() + 0.5))
    for _ in range(50):
        chance = expit(coefficients @ design)
        gradient = design @ (wrong - readers * chance) - prior * coefficients
        curvature = design * (readers * chance * (1 - chance)) @ design.T + np.diag(prior)
        step = np.linalg.solve(curvature, gradient)
        length = np.abs(step).max()
        coefficients += step / max(1, length / _LONGEST_STEP)
        if length < 1e-3:
            break
    return coefficients


def standardise(attributes: Floats) -> Floats:
    """Scale each row of (attributes, cases) to mean 0 and variance 1, or to zeros if constant."""
    centred = attributes - attributes.mean(axis=-1, keepdims=True)
    return np.asarray(centred / spread(attributes)[..., None])


def spread(attributes: Floats) -> Floats:
    """Return each row's SD: infinite for a constant row, so that dividing removes it."""
    deviation = attributes.std(axis=-1)
    return np.where(deviation > 1e-9 * np.abs(attributes).max(axis=-1), deviation, np.inf)
