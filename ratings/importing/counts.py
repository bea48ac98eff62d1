"""Choosing which vote counts are current, given later counts and named readers' ratings."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from django.db.models import F

from cases.grading import is_correct
from cases.models import Collection
from ratings.importing.identities import ERRORS_OF_A_PANEL
from ratings.layouts.findings import VoteCount
from ratings.models import Rating, RatingCount
from ratings.votes import named_votes

# Short of all, so that correcting a few ratings does not bring their old totals back.
_MATCHING_SHARE = 0.9

Counts = dict[tuple[str, str], VoteCount]  # by case and expertise


class NamedVote(NamedTuple):
    case: str
    reader: str
    expertise: str
    positive: bool
    wrong: bool


def repeats_named_ratings(collection: Collection, tallies: Sequence[VoteCount]) -> bool:
    """Return whether these are the totals of ratings that the collection has reader by reader."""
    names = dict(collection.cases.values_list("pk", "name"))
    readers: Counter[tuple[str, str]] = Counter()
    positive: Counter[tuple[str, str]] = Counter()
    for case, expertise, count, votes in named_votes(collection.cases.all()):
        for group in {expertise, ""}:
            readers[names[case], group] += count
            positive[names[case], group] += votes
    matching = sum(
        (readers[case, group], positive[case, group]) == (count, votes)
        for case, group, count, votes in tallies
    )
    return matching >= _MATCHING_SHARE * len(tallies)


def without_votes(counts: Counts, votes: Iterable[NamedVote]) -> Counts | None:
    """Return the counts less a panel's votes, or None if that panel cannot be among them.

    Another panel would somewhere give an answer that none of the counted readers gave.
    """
    left, errors, cases = dict(counts), 0, set()
    for vote in votes:
        key = (vote.case, vote.expertise if (vote.case, vote.expertise) in left else "")
        if count := left.get(key):
            readers, positive = count.readers - 1, count.positive_votes - vote.positive
            if not 0 <= positive <= readers:
                return None
            left[key] = count._replace(readers=readers, positive_votes=positive)
            errors += vote.wrong
            cases.add(vote.case)
    return left if min(errors, len(cases)) >= ERRORS_OF_A_PANEL else None


def named_panels(collection: Collection) -> dict[int, list[NamedVote]]:
    """Return the named votes by the import that first gave each, as later ones may correct them."""
    rows = Rating.with_replaced.filter(reader__collection=collection).order_by("rating_import")
    fields = ("case__name", "reader__name", "reader__expertise", "label__positive")
    panels: dict[int, list[NamedVote]] = {}
    seen = set()
    for rating_import, case, reader, expertise, positive, label, truth in rows.values_list(
        "rating_import", *fields, "label", "case__label"
    ):
        if (case, reader) not in seen:
            seen.add((case, reader))
            vote = NamedVote(case, reader, expertise, positive, not is_correct(label, truth))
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
    return {(tally.case, tally.expertise): tally for tally in tallies}


def stated_counts(collection: Collection) -> dict[int, dict[int, VoteCount]]:
    """Return the counts as their files gave them, by import, latest first, and then by id."""
    rows = RatingCount.with_replaced.filter(case__collection=collection).order_by("-rating_import")
    imports: dict[int, dict[int, VoteCount]] = {}
    for rating_import, pk, *count in rows.values_list(
        "rating_import",
        "pk",
        "case__name",
        "expertise",
        F("readers") + F("named_readers"),
        F("positive_votes") + F("named_positive_votes"),
    ):
        imports.setdefault(rating_import, {})[pk] = VoteCount(*count)
    return imports


def latest_counts(imports: Mapping[int, Mapping[int, VoteCount]]) -> set[int]:
    """Return the ids of the counts that no later import has replaced."""
    latest, groups_of = set(), dict[str, set[str]]()
    for tallies in imports.values():
        for pk, tally in tallies.items():
            later = groups_of.get(tally.case, set())
            # A count of all readers takes in every group.
            if not (later & {tally.expertise, ""} if tally.expertise else later):
                latest.add(pk)
        for tally in tallies.values():
            groups_of.setdefault(tally.case, set()).add(tally.expertise)
    return latest


def mark_current_counts(collection: Collection) -> None:
    """Make current the latest counts of each case and group, less the readers who are named."""
    if not (imports := stated_counts(collection)):
        return
    latest, panels = latest_counts(imports), named_panels(collection)
    current: dict[tuple[int, int], list[int]] = {}  # by the votes that are named
    overlapping = collection.rating_imports.filter(may_overlap=True)
    may_overlap = set(overlapping.values_list("pk", flat=True))
    for record, tallies in imports.items():
        repeated = repeats_named_ratings(collection, list(tallies.values()))
        among = [votes for other, votes in panels.items() if max(record, other) in may_overlap]
        counts, _ = without_panels(by_group(tallies.values()), among)
        for pk, tally in tallies.items():
            left = counts[tally.case, tally.expertise]
            if pk in latest and not repeated and left.readers:
                named = tally.readers - left.readers, tally.positive_votes - left.positive_votes
                current.setdefault(named, []).append(pk)
    rows = RatingCount.with_replaced.filter(case__collection=collection)
    rows.update(current=False, **_taking_off(0, 0))
    for named, ids in current.items():
        for start in range(0, len(ids), 500):
            rows.filter(pk__in=ids[start : start + 500]).update(current=True, **_taking_off(*named))


def _taking_off(readers: int, positive_votes: int) -> dict[str, object]:
    """Return the update that leaves a count at its file's numbers less these."""
    return {
        "readers": F("readers") + F("named_readers") - readers,
        "positive_votes": F("positive_votes") + F("named_positive_votes") - positive_votes,
        "named_readers": readers,
        "named_positive_votes": positive_votes,
    }
