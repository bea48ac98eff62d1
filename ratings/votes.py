"""Physicians' votes on cases, summed over named readers and anonymous counts."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count, QuerySet

from cases.models import Case
from ratings.models import Rating, RatingCount

Cases = Iterable[Case | int]  # or their ids


@dataclass(frozen=True)
class Votes:
    case_id: int
    expertise: str  # an Expertise, or "" where it was not stated
    by_label: Mapping[int, int]  # by the label's id. A class that nobody chose is left out
    positive: int = field(default=0, compare=False)  # how many chose a positive class

    @property
    def readers(self) -> int:
        return sum(self.by_label.values())

    @property
    def negative(self) -> int:
        return self.readers - self.positive


def physician_votes(cases: Cases) -> list[Votes]:
    """Sum the votes for each case and expertise, experts first, in one query."""
    named = Rating.objects.filter(case__in=cases).values_list(
        "case", "reader__expertise", "label", "label__positive"
    )
    return _summed(named.annotate(votes=Count("pk")).union(_counted(cases), all=True))


def anonymous_votes(cases: Cases) -> list[Votes]:
    """Return the votes of the readers who are not named: those that no `Rating` holds."""
    return _summed(_counted(cases))


def _counted(cases: Cases) -> QuerySet[Any]:
    return RatingCount.objects.filter(case__in=cases).values_list(
        "case", "expertise", "label", "label__positive", "votes"
    )


def _summed(rows: Iterable[tuple[int, str, int, bool, int]]) -> list[Votes]:
    groups: dict[tuple[int, str], Counter[int]] = {}
    positive = Counter[tuple[int, str]]()
    for case, expertise, label, is_positive, votes in rows:
        groups.setdefault((case, expertise), Counter())[label] += votes
        positive[case, expertise] += votes * is_positive
    summed = [Votes(*key, dict(votes), positive[key]) for key, votes in groups.items()]
    return sorted(summed, key=lambda votes: (not votes.expertise, votes.expertise, votes.case_id))
