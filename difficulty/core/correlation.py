"""Correlations whose intervals and p-values treat the patient, not the case, as the unit."""

from dataclasses import dataclass

import numpy as np

from retrieval.core.neighbours import Flags, Floats, Integers

RESAMPLES = 1000
FEWEST_CASES = 3
FEWEST_PATIENTS_FOR_INTERVALS = 5


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval. What cannot be computed is None."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Correlation:
    cases: int
    pearson: Estimate = Estimate()
    spearman: Estimate = Estimate()
    p: float | None = None  # one-sided, for Pearson's r


class Resampling:
    """Bootstrap samples and permutations of one set of cases, shared so that they are paired."""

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
        return Correlation(
            self.cases,
            _estimate(self._pearsons(predicted, observed)),
            _estimate(self._spearmans(predicted, observed)),
            self._permutation_p(predicted, observed),
        )

    def gain(self, predicted: Floats, baseline: Floats, observed: Floats) -> Estimate:
        """By how much one prediction's Pearson r exceeds another's."""
        if pearson(predicted, observed) is None or pearson(baseline, observed) is None:
            return Estimate()
        return _estimate(self._pearsons(predicted, observed) - self._pearsons(baseline, observed))

    def _pearsons(self, x: Floats, y: Floats) -> Floats:
        return np.array([_weighted_pearson(x, y, weights) for weights in self.weights])

    def _spearmans(self, x: Floats, y: Floats) -> Floats:
        ties = [np.unique(values, return_inverse=True)[1] for values in (x, y)]
        return np.array(
            [
                _weighted_pearson(_ranks(ties[0], weights), _ranks(ties[1], weights), weights)
                for weights in self.weights
            ]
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
    """None for fewer than three cases, or where either side does not vary."""
    if len(x) < FEWEST_CASES:
        return None
    r = _weighted_pearson(x, y, np.ones(len(x)))
    return None if np.isnan(r) else r


def centre_classes(values: Floats, positive: Flags) -> Floats:
    """Each value less the mean of its class: what the class alone does not explain."""
    means = np.bincount(positive, values, 2) / np.maximum(np.bincount(positive, minlength=2), 1)
    return np.asarray(values - means[positive.astype(int)])


def _weighted_pearson(x: Floats, y: Floats, weights: Floats) -> float:
    shares = weights.astype(np.float64)
    shares /= shares.sum()
    x, y = x - shares @ x, y - shares @ y
    variances = shares @ (x * x), shares @ (y * y)
    if min(variances) < 1e-24:
        return np.nan
    return float(shares @ (x * y) / np.sqrt(variances[0] * variances[1]))


def _ranks(ties: Integers, weights: Floats) -> Floats:
    """Mid-ranks, up to a constant, in a sample that holds each case `weights` times."""
    sizes = np.bincount(ties, weights)
    return np.asarray((sizes.cumsum() - sizes / 2)[ties])


def _estimate(values: Floats) -> Estimate:
    """The first value, with the central 95% of the resampled ones that follow it."""
    resampled = values[1:][~np.isnan(values[1:])]
    if len(resampled) < RESAMPLES / 2:
        return Estimate(float(values[0]))
    return Estimate(float(values[0]), *map(float, np.percentile(resampled, [2.5, 97.5])))
