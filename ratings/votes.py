"""Physicians' votes on cases, summed over named readers and anonymous counts."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count, Q, QuerySet, Sum

from cases.models import Case
from ratings.models import Rating, RatingCount


@dataclass(frozen=True)
class Votes:
    expertise: str  # an Expertise, or "" where it was not stated
    readers: int
    positive: int  # how many of them chose the positive class

    @property
    def negative(self) -> int:
        return self.readers - self.positive


@dataclass(frozen=True)
class PhysicianFigures:
    """Ratings against the present reference diagnosis."""

    cases: int  # how many of the cases asked about have any rating
    true_positive: int
    false_negative: int
    true_negative: int
    false_positive: int


def physician_votes(case: Case | int) -> list[Votes]:
    """One entry for each expertise that rated the case, experts first. One query."""
    named = (
        Rating.objects.filter(case=case)
        .values_list("reader__expertise")
        .annotate(total=Count("pk"), votes=Count("pk", filter=Q(label__positive=True)))
    )
    counted = RatingCount.objects.filter(case=case).values_list(
        "expertise", "readers", "positive_votes"
    )
    readers: Counter[str] = Counter()
    positive: Counter[str] = Counter()
    for expertise, total, votes in named.union(counted, all=True):
        readers[expertise] += total
        positive[expertise] += votes
    groups = sorted(readers, key=lambda expertise: (not expertise, expertise))
    return [Votes(group, readers[group], positive[group]) for group in groups]


def physician_figures(case_ids: Iterable[int] | QuerySet[Case]) -> PhysicianFigures:
    """All physicians' ratings of those cases, pooled. Pass a queryset for a long list."""
    named = (
        Rating.objects.filter(case__in=case_ids)
        .values_list("case", "case__label__positive")
        .annotate(total=Count("pk"), votes=Count("pk", filter=Q(label__positive=True)))
    )
    counted = (
        RatingCount.objects.filter(case__in=case_ids)
        .values_list("case", "case__label__positive")
        .annotate(total=Sum("readers"), votes=Sum("positive_votes"))
    )
    rows = [*named, *counted]
    cells: Counter[tuple[bool, bool]] = Counter()
    for _, truth, total, votes in rows:
        cells[truth, True] += votes
        cells[truth, False] += total - votes
    return PhysicianFigures(
        cases=len({row[0] for row in rows}),
        true_positive=cells[True, True],
        false_negative=cells[True, False],
        true_negative=cells[False, False],
        false_positive=cells[False, True],
    )
