"""Physicians' diagnoses as arrays, with their agreement and the noise in their error rates."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from common.arrays import Flags, Integers
from common.proportions import Estimate
from difficulty.prediction.inputs import ErrorCounts
from retrieval.similarity.diagnoses import Diagnoses

ANONYMOUS = -1
EXPERTISES = ("", "expert", "non_expert")


@dataclass(frozen=True)
class Readings:
    """A row for each named reader's diagnosis of a case, or for a count of anonymous ones."""

    case: Integers  # position in IndexedCases
    reader: Integers  # numbered from 0, or ANONYMOUS
    expertise: Integers  # position in EXPERTISES
    votes: Integers  # (rows, classes)

    @cached_property
    def readers(self) -> Integers:
        """1 for a named reader."""
        return np.asarray(self.votes.sum(axis=1))

    def where(self, rows: Flags | Integers) -> Self:
        return type(self)(*(getattr(self, column.name)[rows] for column in fields(self)))

    def panel(self, name: str) -> Self:
        """Return the readings of "all" readers, or of those with one expertise."""
        return self if name == "all" else self.where(self.expertise == EXPERTISES.index(name))

    def wrong(self, classes: Integers) -> Integers:
        """Return each row's votes against the reference class."""
        return self.readers - self.votes[np.arange(len(self.case)), classes[self.case]]

    def votes_by_case(self) -> Integers:
        """Return (cases, classes) totals, as far as the last case that has any."""
        return _summed(self.votes, self.case, self.case.max(initial=-1) + 1)

    def confusion(self, classes: Integers) -> Integers:
        """Return the votes by true and chosen class."""
        return _summed(self.votes, classes[self.case], self.votes.shape[1])

    def by_case(self, values: Integers, cases: int) -> Integers:
        return np.bincount(self.case, values, cases).astype(int)

    def tally(self, classes: Integers) -> ErrorCounts:
        cases = len(classes)
        return ErrorCounts(
            self.by_case(self.readers, cases), self.by_case(self.wrong(classes), cases)
        )


@dataclass(frozen=True)
class ReaderFigures:
    cases: int
    accuracy: Estimate
    sensitivity: Estimate
    specificity: Estimate


def reader_figures(readings: Readings, diagnoses: Diagnoses) -> ReaderFigures:
    rates = diagnoses.rates(readings.confusion(diagnoses.classes))
    return ReaderFigures(len(np.unique(readings.case)), *(rate.estimate for rate in rates))


def fleiss_kappa(readings: Readings) -> float | None:
    """Return Fleiss' κ over the cases that at least two readers diagnosed."""
    votes = readings.votes_by_case()
    votes = votes[votes.sum(axis=1) > 1]
    readers, totals = votes.sum(axis=1), votes.sum(axis=0)
    if np.count_nonzero(totals) < 2:
        return None
    disagreement = ((readers**2 - (votes**2).sum(axis=1)) / (readers * (readers - 1))).mean()
    shares = totals / totals.sum()
    return float(1 - disagreement / (shares @ (1 - shares)))


def kappa_with_others(own: Readings, votes_by_case: Integers) -> float | None:
    """Return Cohen's κ between one reader and the rest, given everyone's votes."""
    pairs = own.votes.T @ (votes_by_case[own.case] - own.votes)  # by own and other's choice
    if not (total := pairs.sum()):
        return None
    by_chance = pairs.sum(axis=1) / total @ (1 - pairs.sum(axis=0) / total)
    return float(1 - (total - pairs.trace()) / total / by_chance) if by_chance else None


def noise_ceiling(readings: Readings, classes: Integers) -> float | None:
    """Return the highest correlation that a prediction can expect with these error rates.

    It is the square root of their reliability: Cronbach's α when every reader read every case, in
    a form that also takes gaps and anonymous counts. None unless readers tend to err together.
    """
    counts, wrong = readings.tally(classes), readings.wrong(classes)
    freedom = (counts.readers[counts.rated] - 1).sum()
    if not freedom or not np.ptp(counts.error[counts.rated]):
        return None
    # A reader who errs more often on every case adds no noise to the differences between cases.
    reader = np.unique(readings.reader, return_inverse=True)[1]
    expected = counts.error[readings.case]
    excess = np.bincount(reader, wrong - readings.readers * expected)
    reader_bias = (excess / np.bincount(reader, readings.readers))[reader]
    expected = expected + np.where(readings.reader == ANONYMOUS, 0, reader_bias)
    squares = wrong * (1 - expected) ** 2 + (readings.readers - wrong) * expected**2
    noise = squares.sum() / freedom * (1 / counts.readers[counts.rated]).mean()
    reliability = 1 - noise / counts.error[counts.rated].var()
    return float(np.sqrt(reliability)) if reliability > 0 else None


def _summed(votes: Integers, groups: Integers, count: int) -> Integers:
    totals = np.zeros((count, votes.shape[1]), int)
    np.add.at(totals, groups, votes)
    return totals
