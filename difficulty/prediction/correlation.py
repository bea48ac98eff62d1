"""Correlations whose intervals and p-values treat the patient, not the case, as the unit."""

from dataclasses import dataclass

import numpy as np

from common.arrays import Floats, Integers
from common.proportions import Estimate

RESAMPLES = 1000
FEWEST_CASES = 3
FEWEST_PATIENTS_FOR_INTERVALS = 5
_BLOCK = 200_000  # values resampled at a time


@dataclass(frozen=True)
class Correlation:
    cases: int
    pearson: Estimate = Estimate()
    spearman: Estimate = Estimate()
    p: float | None = None  # one-sided, for Pearson's r


class Resampling:
    """Bootstrap samples and permutations of one set of cases, shared by its correlations."""

    def __init__(self, patients: Integers, generator: np.random.Generator) -> None:
        patient = np.unique(patients, return_inverse=True)[1]
        self.cases, count = len(patient), len(np.unique(patient))
        resamples = RESAMPLES if count >= FEWEST_PATIENTS_FOR_INTERVALS else 0
        # Row 0 is the sample itself; the others say how often each case was drawn.
        self.weights = np.ones((resamples + 1, self.cases), np.float32)
        # Patients change places as blocks, which keeps the likeness among one patient's cases.
        self.order = np.argsort(patient, kind="stable")
        self.shuffles = np.empty((resamples, self.cases), np.int32)
        for row in range(resamples):
            drawn = generator.integers(count, size=count)
            self.weights[row + 1] = np.bincount(drawn, minlength=count)[patient]
            self.shuffles[row] = np.argsort(generator.permutation(count)[patient], kind="stable")

    def correlate(self, predicted: Floats, observed: Floats) -> Correlation:
        if pearson(predicted, observed) is None:
            return Correlation(self.cases)
        linear, ranked = [], []
        for block in np.array_split(self.weights, 1 + self.weights.size // _BLOCK):
            weights = block.astype(np.float64)
            linear.append(_pearsons(predicted, observed, weights))
            ranked.append(_pearsons(_ranks(predicted, weights), _ranks(observed, weights), weights))
        return Correlation(
            self.cases,
            _estimate(np.concatenate(linear)),
            _estimate(np.concatenate(ranked)),
            self._permutation_p(predicted, observed),
        )

    def _permutation_p(self, predicted: Floats, observed: Floats) -> float | None:
        if not len(self.shuffles):
            return None
        # Shuffling changes neither variance, so covariances rank as the correlations do.
        centred = (predicted - predicted.mean())[self.order]
        actual = observed[self.order] @ centred
        as_high = sum(observed[shuffle] @ centred >= actual - 1e-12 for shuffle in self.shuffles)
        return float((as_high + 1) / (len(self.shuffles) + 1))


def pearson(x: Floats, y: Floats) -> float | None:
    """Return Pearson's r; None for fewer than three cases, or where a side does not vary."""
    if len(x) < FEWEST_CASES:
        return None
    r = _pearsons(x, y, np.ones((1, len(x))))[0]
    return None if np.isnan(r) else float(r)


def centre_classes(values: Floats, classes: Integers) -> Floats:
    """Return each value less the mean of its class: what the class alone does not explain."""
    means = np.bincount(classes, values) / np.maximum(np.bincount(classes), 1)
    return np.asarray(values - means[classes])


def _pearsons(x: Floats, y: Floats, weights: Floats) -> Floats:
    """Return Pearson's r for each (samples, cases) row of weights; NaN if a side is constant."""
    shares = weights / weights.sum(axis=1, keepdims=True)
    x, y = (values - (shares * values).sum(axis=1, keepdims=True) for values in (x, y))
    xx, yy, xy = ((shares * product).sum(axis=1) for product in (x * x, y * y, x * y))
    return np.asarray(xy / np.sqrt(np.where(np.minimum(xx, yy) > 1e-24, xx * yy, np.nan)))


def _ranks(values: Floats, weights: Floats) -> Floats:
    """Return mid-ranks, up to a constant, in samples that hold each case `weights` times."""
    # Rounded, so that values which differ only by the order of a sum count as tied.
    _, ties, counts = np.unique(values.round(12), return_inverse=True, return_counts=True)
    sizes = np.add.reduceat(weights[:, ties.argsort()], counts.cumsum() - counts, axis=1)
    return np.asarray((sizes.cumsum(axis=1) - sizes / 2)[:, ties])


def _estimate(values: Floats) -> Estimate:
    """Return the first value with a 95% percentile interval from the resampled rest."""
    if np.isnan(values[0]):
        return Estimate()
    resampled = values[1:][~np.isnan(values[1:])]
    if len(resampled) < RESAMPLES / 2:
        return Estimate(float(values[0]))
    return Estimate(float(values[0]), *map(float, np.percentile(resampled, [2.5, 97.5])))
