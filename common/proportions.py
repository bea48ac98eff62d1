"""A reader's diagnostic figures, each a proportion with Wilson's 95% interval."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple, Self

_Z = NormalDist().inv_cdf(0.975)


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Proportion(NamedTuple):
    hits: int
    total: int

    @classmethod
    def of(cls, outcomes: Iterable[bool]) -> Self:
        listed = list(outcomes)
        return cls(sum(listed), len(listed))

    @property
    def estimate(self) -> Estimate | None:
        return wilson(self.hits, self.total) if self.total else None


def wilson(hits: int, total: int) -> Estimate:
    centre = (hits + _Z**2 / 2) / (total + _Z**2)
    margin = _Z * math.sqrt(hits * (total - hits) / total + _Z**2 / 4) / (total + _Z**2)
    low = centre - margin if hits else 0.0
    high = centre + margin if hits < total else 1.0
    return Estimate(hits / total, low, high)


class Call(NamedTuple):
    """One answer beside the reference diagnosis."""

    positive: bool
    said_positive: bool
    correct: bool
    confidence: str = ""  # "high", "low" or not given


@dataclass(frozen=True)
class DiagnosticFigures:
    accuracy: Proportion
    sensitivity: Proportion
    specificity: Proportion
    npv: Proportion
    high_confidence_accuracy: Proportion
    low_confidence_accuracy: Proportion
    high_confidence_npv: Proportion
    high_confidence_share: Proportion

    @classmethod
    def of(cls, calls: Iterable[Call]) -> Self:
        return cls.counted(Counter(calls))

    @classmethod
    def counted(cls, counts: Mapping[Call, int]) -> Self:
        def right(among: Callable[[Call], bool]) -> Proportion:
            calls = list(filter(among, counts))
            hits = sum(counts[call] for call in calls if call.correct)
            return Proportion(hits, sum(counts[call] for call in calls))

        everything = right(lambda call: True)
        sure = right(lambda call: call.confidence == "high")
        return cls(
            accuracy=everything,
            sensitivity=right(lambda call: call.positive),
            specificity=right(lambda call: not call.positive),
            npv=right(lambda call: not call.said_positive),
            high_confidence_accuracy=sure,
            low_confidence_accuracy=right(lambda call: call.confidence == "low"),
            high_confidence_npv=right(
                lambda call: call.confidence == "high" and not call.said_positive
            ),
            high_confidence_share=Proportion(sure.total, everything.total),
        )
