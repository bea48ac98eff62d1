"""Physicians' votes on cases, summed over named readers and anonymous counts."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, QuerySet

from cases.models import Case
from common.prepared import prepared
from ratings.models import Rating, RatingCount

Cases = Iterable[Case | int]  # or their ids


@dataclass(frozen=True)
class Votes:
    case_id: int
    expertise: str  # an Expertise, or "" where it was not stated
    by_label: Mapping[int, int]  # by the label's id. A class that nobody chose is left out

    @property
    def readers(self) -> int:
        return sum(self.by_label.values())


def physician_votes(cases: Cases) -> list[Votes]:
    """Sum the votes for each case and expertise, experts first, in one query."""
    return _summed(_all_votes(cases))


def votes_on(case_id: int) -> list[Votes]:
    """Return one case's `physician_votes`, quickly enough for every answer's feedback."""
    return _summed(_votes_on([case_id]))


def _all_votes(cases: Cases) -> QuerySet[Any]:
    named = Rating.objects.filter(case__in=cases).values_list("case", "reader__expertise", "label")
    return named.annotate(votes=Count("pk")).union(_counted(cases), all=True)


_votes_on = prepared(_all_votes)


def anonymous_votes(cases: Cases) -> list[Votes]:
    """Return the votes of the readers who are not named: those that no `Rating` holds."""
    return _summed(_counted(cases))


def _counted(cases: Cases) -> QuerySet[Any]:
    return RatingCount.objects.filter(case__in=cases).values_list(
        "case", "expertise", "label", "votes"
    )


def _summed(rows: Iterable[tuple[int, str, int, int]]) -> list[Votes]:
    groups: dict[tuple[int, str], Counter[int]] = {}
    for case, expertise, label, votes in rows:
        groups.setdefault((case, expertise), Counter())[label] += votes
    summed = [Votes(*key, dict(votes)) for key, votes in groups.items()]
    return sorted(summed, key=lambda votes: (not votes.expertise, votes.expertise, votes.case_id))
