"""The paper's attributes of a case, α and β. Neither looks at the case's own patient."""

from dataclasses import dataclass

import numpy as np

from common.arrays import Floats
from difficulty.prediction.inputs import IndexedCases
from retrieval.similarity.neighbours import NO_CASE


@dataclass(frozen=True)
class Attributes:
    alpha: Floats
    beta: Floats | None  # None without positive and negative classes


def compute_attributes(indexed: IndexedCases, alpha_k: int, positive_weight: float) -> Attributes:
    if not indexed.diagnoses.has_split:
        return Attributes(vote_error(indexed, alpha_k, 1.0), None)
    return Attributes(vote_error(indexed, alpha_k, positive_weight), fisher_spread(indexed))


def vote_error(indexed: IndexedCases, k: int, positive_weight: float) -> Floats:
    """Return the paper's α: 0 when all k neighbours share the case's class, 2 when none does.

    A case without neighbours gets 1, as for a tied vote.
    """
    nearest = indexed.neighbours[:, :k]
    weights = np.where(indexed.positive[nearest], positive_weight, 1.0) * (nearest != NO_CASE)
    agreement = np.where(indexed.classes[nearest] == indexed.classes[:, None], 1.0, -1.0)
    return np.clip(1 - _ratio((weights * agreement).sum(axis=1), weights.sum(axis=1)), 0, 2)


def fisher_spread(indexed: IndexedCases) -> Floats:
    """Return the paper's β: the SD, over words, of frequency times signed Fisher power.

    It sets the positive classes against the others, and is 0 where the other patients lack a side.
    """
    signatures = indexed.signatures.astype(np.float64)
    negatives, mean_negative, variance_negative = _moments(indexed, signatures, positive=False)
    positives, mean_positive, variance_positive = _moments(indexed, signatures, positive=True)
    gap = (mean_negative - mean_positive) * (negatives * positives > 0)
    variance = (variance_negative + variance_positive) / 2
    # Taking a patient out of a sum leaves rounding error where the variance should be zero.
    variance[variance <= 1e-12 * (signatures**2).max(axis=0)] = 0
    power = _ratio(gap * np.abs(gap), variance)
    return np.asarray((signatures * power[indexed.patients]).std(axis=1))


def _moments(
    indexed: IndexedCases, signatures: Floats, positive: bool
) -> tuple[Floats, Floats, Floats]:
    """Return a side's count, means and variances, with a row for each patient left out."""
    members = indexed.positive == positive

    def sum_over_others(values: Floats) -> Floats:
        own = np.zeros((indexed.patients.max() + 1, values.shape[1]))
        np.add.at(own, indexed.patients[members], values)
        return np.asarray(own.sum(axis=0) - own)

    count = sum_over_others(np.ones((members.sum(), 1)))
    mean = _ratio(sum_over_others(signatures[members]), count)
    return count, mean, _ratio(sum_over_others(signatures[members] ** 2), count) - mean**2


def _ratio(numerator: Floats, denominator: Floats) -> Floats:
    return np.divide(numerator, denominator, out=np.zeros(numerator.shape), where=denominator > 0)
