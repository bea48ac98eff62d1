"""Logistic regression of readers' errors, in which a case weighs as much as it has readers.

Every fold compares dozens of small models, so they are fitted as one stack of arrays.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from common.arrays import Floats, Integers

# A weak normal prior keeps coefficients finite where an attribute is constant, repeats another or
# separates the errors perfectly. The intercept, in the first column, is left almost free.
_SLOPE_PRECISION = 1.0
_INTERCEPT_PRECISION = 1e-3
_LONGEST_STEP = 2.0


@dataclass(frozen=True)
class BinomialFits:
    coefficients: Floats  # (models, terms)
    deviance: Floats  # (models,): −2 log likelihood, up to a constant that all models share
    dispersion: Floats  # (models,): above 1 where cases differ by more than the model explains

    def predict(self, designs: Floats) -> Floats:
        """Return (models, cases) chances of error."""
        return np.asarray(expit(_linear(designs, self.coefficients)))


def fit_binomial(designs: Floats, readers: Integers, wrong: Integers) -> BinomialFits:
    """Fit (models, terms, cases) designs of standardised attributes by Newton's method."""
    models, terms, cases = designs.shape
    prior = np.r_[_INTERCEPT_PRECISION, np.full(terms - 1, _SLOPE_PRECISION)]
    coefficients = np.zeros((models, terms))
    coefficients[:, 0] = np.log((wrong.sum() + 0.5) / (readers.sum() - wrong.sum() + 0.5))
    for _ in range(50):
        chance = expit(_linear(designs, coefficients))
        gradient = designs @ (wrong - readers * chance)[..., None]
        weighted = designs * (readers * chance * (1 - chance))[:, None]
        curvature = weighted @ designs.transpose(0, 2, 1) + np.diag(prior)
        step = np.linalg.solve(curvature, gradient - (prior * coefficients)[..., None])[..., 0]
        length = np.abs(step).max(axis=1, keepdims=True)
        coefficients += step / np.maximum(1, length / _LONGEST_STEP)
        if length.max() < 1e-3:
            break
    chance = np.clip(expit(_linear(designs, coefficients)), 1e-9, 1 - 1e-9)
    deviance = -2 * (np.log(chance) @ wrong + np.log1p(-chance) @ (readers - wrong))
    pearson = (wrong - readers * chance) ** 2 / (readers * chance * (1 - chance))
    return BinomialFits(coefficients, deviance, pearson.sum(axis=1) / max(cases - terms, 1))


def standardise(attributes: Floats) -> Floats:
    """Scale each row of (attributes, cases) to mean 0 and variance 1, or to zeros if constant."""
    centred = attributes - attributes.mean(axis=-1, keepdims=True)
    return np.asarray(centred / spread(attributes)[..., None])


def spread(attributes: Floats) -> Floats:
    """Return each row's SD: infinite for a constant row, so that dividing removes it."""
    deviation = attributes.std(axis=-1)
    return np.where(deviation > 1e-9 * np.abs(attributes).max(axis=-1), deviation, np.inf)


def _linear(designs: Floats, coefficients: Floats) -> Floats:
    return np.asarray((coefficients[:, None] @ designs)[:, 0])
