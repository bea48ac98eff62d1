"""Choosing which vote counts are current, given later counts and named readers' ratings."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from django.db.models import Count, F, QuerySet
from django.db.models.expressions import Combinable

from cases.grading import is_correct
from cases.models import Collection
from ratings.importing.identities import ERRORS_OF_A_PANEL
from ratings.layouts.findings import VoteCount
from ratings.models import Rating, RatingCount

# Short of all, so that correcting a few ratings does not bring their old totals back.
_MATCHING_SHARE = 0.9
_STATED = F("votes") + F("named_votes")

Counts = dict[tuple[str, str], Counter[str]]  # by case and expertise, then by class


class NamedVote(NamedTuple):
    case: str
    reader: str
    expertise: str
    label: str
    wrong: bool


def repeats_named_ratings(collection: Collection, counts: Counts) -> bool:
    """Return whether these are the totals of ratings that the collection has reader by reader."""
    rows = Rating.objects.filter(reader__collection=collection).values_list(
        "case__name", "reader__expertise", "label__name"
    )
    named: Counts = {}
    for case, expertise, label, votes in rows.annotate(votes=Count("pk")):
        for group in {expertise, ""}:
            named.setdefault((case, group), Counter())[label] += votes
    matching = sum(named.get(key) == votes for key, votes in counts.items())
    return matching >= _MATCHING_SHARE * len(counts)


def without_votes(counts: Counts, votes: Iterable[NamedVote]) -> Counts | None:
    """Return the counts less a panel's votes, or None if that panel cannot be among them.

    Another panel would somewhere give an answer that none of the counted readers gave.
    """
    left, errors, cases = {key: count.copy() for key, count in counts.items()}, 0, set()
    for vote in votes:
        key = (vote.case, vote.expertise if (vote.case, vote.expertise) in left else "")
        if key in left:
            if not left[key][vote.label]:
                return None
            left[key][vote.label] -= 1
            errors += vote.wrong
            cases.add(vote.case)
    return left if min(errors, len(cases)) >= ERRORS_OF_A_PANEL else None


def named_panels(collection: Collection) -> dict[int, list[NamedVote]]:
    """Return the named votes by the import that first gave each, as later ones may correct them."""
    rows = Rating.with_replaced.filter(reader__collection=collection).order_by("rating_import")
    fields = ("case__name", "reader__name", "reader__expertise", "label__name")
    panels: dict[int, list[NamedVote]] = {}
    seen = set()
    for rating_import, case, reader, expertise, name, label, truth in rows.values_list(
        "rating_import", *fields, "label", "case__label"
    ):
        if (case, reader) not in seen:
            seen.add((case, reader))
            vote = NamedVote(case, reader, expertise, name, not is_correct(label, truth))
            panels.setdefault(rating_import, []).append(vote)
    return panels


def without_panels(
    counts: Counts, panels: Iterable[Sequence[NamedVote]]
) -> tuple[Counts, list[str]]:
    """Return the counts less each panel that is among them, and the names of its readers."""
    readers: dict[str, None] = {}
    for votes in panels:
        if left := without_votes(counts, votes):
            counts = left
            readers |= dict.fromkeys(vote.reader for vote in votes)
    return counts, list(readers)


def by_group(tallies: Iterable[VoteCount]) -> Counts:
    return {(tally.case, tally.expertise): tally.votes for tally in tallies}


def by_import(rows: QuerySet[RatingCount], votes: Combinable) -> dict[int, Counts]:
    """Return these rows' `votes` by import, latest first."""
    imports: dict[int, Counts] = {}
    for record, case, expertise, label, number in rows.order_by("-rating_import").values_list(
        "rating_import", "case__name", "expertise", "label__name", votes
    ):
        imports.setdefault(record, {}).setdefault((case, expertise), Counter())[label] = number
    return imports


def stated_counts(collection: Collection) -> dict[int, Counts]:
    """Return the counts as their files gave them, by import, latest first."""
    return by_import(RatingCount.with_replaced.filter(case__collection=collection), _STATED)


def latest_counts(imports: Mapping[int, Counts]) -> dict[int, Counts]:
    """Return each import's counts that no later one has replaced."""
    latest: dict[int, Counts] = {}
    groups_of: dict[str, set[str]] = {}
    for record, counts in imports.items():
        latest[record] = {}
        for (case, expertise), votes in counts.items():
            later = groups_of.get(case, set())
            # A count of all readers takes in every group.
            if not (later & {expertise, ""} if expertise else later):
                latest[record][case, expertise] = votes
        for case, expertise in counts:
            groups_of.setdefault(case, set()).add(expertise)
    return latest


def mark_current_counts(collection: Collection) -> None:
    """Make current the latest counts of each case and group, less the readers who are named."""
    if not (imports := stated_counts(collection)):
        return
    latest, panels = latest_counts(imports), named_panels(collection)
    overlapping = collection.rating_imports.filter(may_overlap=True)
    may_overlap = set(overlapping.values_list("pk", flat=True))
    left: dict[tuple[int, str, str], Counter[str]] = {}
    for record, counts in imports.items():
        # Counts that came together with named ratings are of other readers.
        if record in panels or not repeats_named_ratings(collection, counts):
            among = [votes for other, votes in panels.items() if max(record, other) in may_overlap]
            unnamed, _ = without_panels(counts, among)
            left |= {(record, *key): unnamed[key] for key in latest[record]}
    rows = RatingCount.with_replaced.filter(case__collection=collection)
    current: dict[int, list[int]] = {}  # by the number of votes that are named
    for pk, record, case, expertise, label, stated in rows.values_list(
        "pk", "rating_import", "case__name", "expertise", "label__name", _STATED
    ):
        if votes := left.get((record, case, expertise), Counter())[label]:
            current.setdefault(stated - votes, []).append(pk)
    rows.update(current=False, votes=_STATED, named_votes=0)
    for named, ids in current.items():
        for start in range(0, len(ids), 500):
            RatingCount.with_replaced.filter(pk__in=ids[start : start + 500]).update(
                current=True, votes=F("votes") - named, named_votes=named
            )
