"""Diagnostic figures and confusion matrices of answers, by a collection's present classes."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

from cases.models import Collection
from common.confusion import Confusion
from common.proportions import DiagnosticFigures, GradedAnswer, Proportion, has_split
from quiz.models.answers import Call

# These set the classes that must not be missed against the others.
SPLIT_FIGURES = ("sensitivity", "specificity", "npv", "high_confidence_npv")


class Classes:
    """A collection's classes. Read them after the answers, so that none is newer than these."""

    def __init__(self, collection: Collection) -> None:
        self.labels = list(collection.labels.all())
        self.positive = [label for label in self.labels if label.positive]
        self.has_split = has_split(label.positive for label in self.labels)

    def has_figure(self, name: str) -> bool:
        return self.has_split or name not in SPLIT_FIGURES

    def figures(self, calls: Iterable[Call] | Mapping[Call, int]) -> DiagnosticFigures:
        """Compute the figures. Without a split, those that need one rest on no answer."""
        positive = {label.pk for label in self.positive}
        graded = Counter[GradedAnswer]()
        for call, number in Counter(calls).items():
            sides = call.truth in positive, call.choice in positive
            graded[GradedAnswer(*sides, call.correct, call.confidence)] += number
        figures = DiagnosticFigures.counted(graded)
        if self.has_split:
            return figures
        return replace(figures, **dict.fromkeys(SPLIT_FIGURES, Proportion(0, 0)))

    def confusion(self, calls: Iterable[Call]) -> Confusion:
        names = {label.pk: label.name for label in self.labels}
        return Confusion.of(names, ((call.truth, call.choice) for call in calls))
