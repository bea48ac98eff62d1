"""Diagnostic accuracy figures, each a proportion with Wilson's 95% interval."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple, Self


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval. What cannot be computed is None."""

    value: float | None = None
    low: float | None = None
    high: float | None = None


def has_split(positive: Iterable[bool]) -> bool:
    """Return whether some classes must not be missed and some are others, given each one's mark."""
    return len(set(positive)) == 2


class Proportion(NamedTuple):
    hits: int
    total: int

    @classmethod
    def of(cls, outcomes: Iterable[bool]) -> Self:
        listed = list(outcomes)
        return cls(sum(listed), len(listed))

    @property
    def value(self) -> float | None:
        return self.hits / self.total if self.total else None

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.value, *wilson_interval(*self)) if self.total else Estimate()


@lru_cache(maxsize=4096)
def wilson_interval(hits: int, total: int) -> tuple[float, float]:
    from scipy.stats import binomtest  # slow to load, and most requests need none of it

    low, high = binomtest(hits, total).proportion_ci(method="wilson")
    return float(low), float(high)


class GradedAnswer(NamedTuple):
    """One answer and its reference diagnosis. It can be on the right side and yet be wrong."""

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
    def of(cls, calls: Iterable[GradedAnswer]) -> Self:
        return cls.counted(Counter(calls))

    @classmethod
    def counted(cls, counts: Mapping[GradedAnswer, int]) -> Self:
        def share(
            among: Callable[[GradedAnswer], bool], hit: Callable[[GradedAnswer], bool]
        ) -> Proportion:
            calls = list(filter(among, counts))
            hits = sum(counts[call] for call in calls if hit(call))
            return Proportion(hits, sum(counts[call] for call in calls))

        right = partial(share, hit=lambda call: call.correct)
        right_side = partial(share, hit=lambda call: call.said_positive == call.positive)
        everything = right(lambda call: True)
        sure = right(lambda call: call.confidence == "high")
        return cls(
            accuracy=everything,
            sensitivity=right_side(lambda call: call.positive),
            specificity=right_side(lambda call: not call.positive),
            npv=right_side(lambda call: not call.said_positive),
            high_confidence_accuracy=sure,
            low_confidence_accuracy=right(lambda call: call.confidence == "low"),
            high_confidence_npv=right_side(
                lambda call: call.confidence == "high" and not call.said_positive
            ),
            high_confidence_share=Proportion(sure.total, everything.total),
        )
