"""Attributes of a case that may predict its difficulty. None looks at the case's own patient."""

import numpy as np

from common.arrays import Floats
from difficulty.prediction.inputs import IndexedCases
from retrieval.similarity.neighbours import NO_CASE


def vote_error(bank: IndexedCases, k: int, positive_weight: float) -> Floats:
    """The paper's α: 0 when all k neighbours share the case's class, 2 when none does.

    A case without neighbours gets 1, as for a tied vote.
    """
    nearest = bank.neighbours[:, :k]
    weights = np.where(bank.positive[nearest], positive_weight, 1.0) * (nearest != NO_CASE)
    vote = _ratio((weights * bank.classes[nearest]).sum(axis=1), weights.sum(axis=1))
    return np.clip(1 - bank.classes * vote, 0, 2)


def fisher_spread(bank: IndexedCases) -> Floats:
    """The paper's β: the standard deviation, over words, of frequency times signed Fisher power.

    It is 0 where the other patients lack a class.
    """
    signatures = bank.signatures.astype(np.float64)
    negatives, mean_negative, variance_negative = _moments(bank, signatures, positive=False)
    positives, mean_positive, variance_positive = _moments(bank, signatures, positive=True)
    gap = (mean_negative - mean_positive) * (negatives * positives > 0)
    variance = (variance_negative + variance_positive) / 2
    # Taking a patient out of a sum leaves rounding error where the variance should be zero.
    variance[variance <= 1e-12 * (signatures**2).max(axis=0)] = 0
    power = _ratio(gap * np.abs(gap), variance)
    return np.asarray((signatures * power[bank.patients]).std(axis=1))


def distance_margin(bank: IndexedCases, k: int) -> Floats:
    """How much farther a case lies from its own class than from the other, from −1 to 1.

    Each distance is the mean over the k nearest of that class. Where the neighbour list holds
    fewer, the missing ones count as the farthest listed, which they are at least.
    """
    listed = bank.neighbours != NO_CASE
    farthest = np.where(listed, bank.distances, 0).max(axis=1, keepdims=True, initial=0)
    alike = bank.positive[bank.neighbours] == bank.positive[:, None]
    own, other = (
        np.sort(np.where(listed & side, bank.distances, farthest), axis=1)[:, :k].sum(axis=1)
        for side in (alike, ~alike)
    )
    return _ratio(own - other, own + other)


def _moments(
    bank: IndexedCases, signatures: Floats, positive: bool
) -> tuple[Floats, Floats, Floats]:
    """Count, means and variances of a class, with a row for each patient left out."""
    members = bank.positive == positive

    def sum_over_others(values: Floats) -> Floats:
        own = np.zeros((bank.patients.max() + 1, values.shape[1]))
        np.add.at(own, bank.patients[members], values)
        return np.asarray(own.sum(axis=0) - own)

    count = sum_over_others(np.ones((members.sum(), 1)))
    mean = _ratio(sum_over_others(signatures[members]), count)
    return count, mean, _ratio(sum_over_others(signatures[members] ** 2), count) - mean**2


def _ratio(numerator: Floats, denominator: Floats) -> Floats:
    return np.divide(numerator, denominator, out=np.zeros(numerator.shape), where=denominator > 0)
