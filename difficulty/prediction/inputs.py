"""The inputs of difficulty prediction: indexed cases, and readers' error counts."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from common.arrays import Flags, Floats, Integers
from retrieval.similarity.diagnoses import Diagnoses


@dataclass(frozen=True)
class IndexedCases:
    """The cases of one index, known by their position in the arrays. It holds no rating."""

    patients: Integers  # (cases,): numbered from 0, without gaps
    diagnoses: Diagnoses
    signatures: Floats  # (cases, words)
    neighbours: Integers  # (cases, count): other patients' cases, nearest first, then NO_CASE
    distances: Floats  # (cases, count)
    embeddings: Floats | None = None  # (cases, values), where the descriptor has them

    @property
    def classes(self) -> Integers:
        return self.diagnoses.classes

    @property
    def positive(self) -> Flags:
        return self.diagnoses.positive


@dataclass(frozen=True)
class ErrorCounts:
    """How many readers diagnosed each case, and how many of them chose a wrong class."""

    readers: Integers  # (cases,)
    wrong: Integers  # (cases,)

    @property
    def rated(self) -> Flags:
        return self.readers > 0

    @property
    def error(self) -> Floats:
        """The share of readers who were wrong; 0 for a case that nobody rated."""
        return self.wrong / np.maximum(self.readers, 1)

    def without(self, hidden: Flags) -> Self:
        """Return the counts as if nobody had rated the `hidden` cases."""
        return type(self)(np.where(hidden, 0, self.readers), np.where(hidden, 0, self.wrong))
