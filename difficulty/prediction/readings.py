"""Physicians' diagnoses as arrays, with their agreement and the noise in their error rates."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from common.arrays import Flags, Integers
from common.proportions import DiagnosticFigures, Estimate
from difficulty.prediction.inputs import ErrorCounts

ANONYMOUS = -1
EXPERTISES = ("", "expert", "non_expert")


@dataclass(frozen=True)
class Readings:
    """A row for each named reader's diagnosis of a case, or for a count of anonymous ones."""

    case: Integers  # position in IndexedCases
    reader: Integers  # numbered from 0, or ANONYMOUS
    expertise: Integers  # position in EXPERTISES
    readers: Integers  # 1 for a named reader
    positive_votes: Integers

    def where(self, rows: Flags | Integers) -> Self:
        return type(self)(*(getattr(self, column.name)[rows] for column in fields(self)))

    def panel(self, name: str) -> Self:
        """Return the readings of "all" readers, or of those with one expertise."""
        return self if name == "all" else self.where(self.expertise == EXPERTISES.index(name))

    def wrong(self, positive: Flags) -> Integers:
        """Return each row's votes against the reference class."""
        negative_votes = self.readers - self.positive_votes
        return np.where(positive[self.case], negative_votes, self.positive_votes)

    def by_case(self, values: Integers, cases: int) -> Integers:
        return np.bincount(self.case, values, cases).astype(int)

    def tally(self, positive: Flags) -> ErrorCounts:
        cases = len(positive)
        return ErrorCounts(
            self.by_case(self.readers, cases), self.by_case(self.wrong(positive), cases)
        )


@dataclass(frozen=True)
class ReaderFigures:
    cases: int
    accuracy: Estimate
    sensitivity: Estimate
    specificity: Estimate


def reader_figures(readings: Readings, positive: Flags) -> ReaderFigures:
    truth = positive[readings.case]
    figures = DiagnosticFigures.of_votes(truth, readings.readers, readings.positive_votes)
    shares = figures.accuracy, figures.sensitivity, figures.specificity
    return ReaderFigures(len(np.unique(readings.case)), *(share.estimate for share in shares))


def fleiss_kappa(readings: Readings) -> float | None:
    """Return Fleiss' κ over the cases that at least two readers diagnosed."""
    readers = readings.by_case(readings.readers, 0)
    votes = readings.by_case(readings.positive_votes, 0)[readers > 1]
    readers = readers[readers > 1]
    if votes.sum() in (0, readers.sum()):
        return None
    disagreement = (2 * votes * (readers - votes) / (readers * (readers - 1))).mean()
    share = votes.sum() / readers.sum()
    return float(1 - disagreement / (2 * share * (1 - share)))


def kappa_with_others(own: Readings, readers: Integers, votes: Integers) -> float | None:
    """Return Cohen's κ between one reader and the rest, given each case's totals of both."""
    others = readers[own.case] - 1
    their_votes = votes[own.case] - own.positive_votes
    if not (pairs := others.sum()):
        return None
    disagreement = np.where(own.positive_votes, others - their_votes, their_votes).sum() / pairs
    mine, theirs = own.positive_votes @ others / pairs, their_votes.sum() / pairs
    by_chance = mine * (1 - theirs) + theirs * (1 - mine)
    return float(1 - disagreement / by_chance) if by_chance else None


def noise_ceiling(readings: Readings, positive: Flags) -> float | None:
    """Return the highest correlation that a prediction can expect with these error rates.

    It is the square root of their reliability: Cronbach's α when every reader read every case, in
    a form that also takes gaps and anonymous counts. None unless readers tend to err together.
    """
    counts, wrong = readings.tally(positive), readings.wrong(positive)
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
