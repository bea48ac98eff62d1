"""Physicians' votes on cases, summed over named readers and anonymous counts."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from django.db.models import Count, Q, QuerySet

from cases.models import Case
from ratings.models import Rating, RatingCount

Cases = Iterable[Case | int]  # or their ids


class Votes(NamedTuple):
    case_id: int
    expertise: str  # an Expertise, or "" where it was not stated
    readers: int
    positive: int  # how many of them chose the positive class

    @property
    def negative(self) -> int:
        return self.readers - self.positive


def named_votes(cases: Cases) -> QuerySet[Any]:
    """Return the fields of `Votes` for the readers who are named."""
    ratings = Rating.objects.filter(case__in=cases).values_list("case", "reader__expertise")
    return ratings.annotate(total=Count("pk"), votes=Count("pk", filter=Q(label__positive=True)))


def physician_votes(cases: Cases) -> list[Votes]:
    """Sum the votes for each case and expertise, experts first, in one query."""
    counts = RatingCount.objects.filter(case__in=cases).values_list(
        "case", "expertise", "readers", "positive_votes"
    )
    readers, positive = Counter[tuple[int, str]](), Counter[tuple[int, str]]()
    for case, expertise, total, votes in named_votes(cases).union(counts, all=True):
        readers[case, expertise] += total
        positive[case, expertise] += votes
    summed = [Votes(*key, readers[key], positive[key]) for key in readers]
    return sorted(summed, key=lambda votes: (not votes.expertise, votes.expertise))
