"""The reference diagnoses of a set of cases, as arrays."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from common.arrays import Flags, Integers
from common.proportions import DiagnosticFigures, GradedAnswer, Proportion, has_split


@dataclass(frozen=True)
class Diagnoses:
    """Each case's class, and which classes must not be missed. A class may have no case."""

    classes: Integers  # (cases,): numbered from 0, in the collection's order
    positive_classes: Flags  # (classes,)

    @classmethod
    def binary(cls, positive: ArrayLike) -> Self:
        return cls(np.asarray(positive, int), np.array([False, True]))

    @property
    def class_count(self) -> int:
        return len(self.positive_classes)

    @property
    def positive(self) -> Flags:
        """(cases,)"""
        return self.positive_classes[self.classes]

    @property
    def is_binary(self) -> bool:
        """Whether a class is known by its side, positive or negative, as in the papers."""
        return len(set(self.positive_classes.tolist())) == self.class_count

    @property
    def has_split(self) -> bool:
        """Whether sensitivity, ROC and β are reported. A lone class keeps the two-class layout."""
        return self.class_count < 2 or has_split(self.positive_classes.tolist())

    def take(self, rows: Flags | Integers) -> Self:
        return replace(self, classes=self.classes[rows])

    def repeat(self, counts: ArrayLike) -> Self:
        return replace(self, classes=self.classes.repeat(np.asarray(counts, int)))

    def rates(self, confusion: Integers) -> tuple[Proportion, Proportion, Proportion]:
        """Return the accuracy, sensitivity and specificity of (true, chosen) counts."""
        side = self.positive_classes.tolist()
        answers = Counter[GradedAnswer]()
        for (true, chosen), count in np.ndenumerate(confusion):
            answers[GradedAnswer(side[true], side[chosen], true == chosen)] += int(count)
        figures = DiagnosticFigures.counted(answers)
        if not self.has_split:
            return figures.accuracy, Proportion(0, 0), Proportion(0, 0)
        return figures.accuracy, figures.sensitivity, figures.specificity
