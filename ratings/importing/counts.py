"""Choosing which vote counts are current, given later counts and named readers' ratings."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from django.db.models import F, QuerySet
from django.db.models.expressions import Combinable

from cases.grading import is_correct
from cases.models import Collection
from jobs.batches import LARGEST_BATCH
from jobs.hiding import FEW_ROWS
from jobs.queue import enqueue
from jobs.registry import Step
from ratings.importing.identities import ERRORS_OF_A_PANEL
from ratings.layouts.findings import VoteCount
from ratings.models import IsShown, Rating, RatingCount, RatingImport, Reader

JOB_KIND = "mark_counts"
# Short of all, so that correcting a few ratings does not bring their old totals back.
_MATCHING_SHARE = 0.9
_STATED = F("votes") + F("named_votes")
_NOT_CURRENT = {"current": False, "votes": _STATED, "named_votes": 0}

Counts = dict[tuple[str, str], Counter[str]]  # by case and expertise, then by class


class NamedVote(NamedTuple):
    case: str
    reader: str
    expertise: str
    label: str
    wrong: bool


class Basis(NamedTuple):
    """What decides which counts are current, besides the rows of the imports themselves."""

    imports: frozenset[int]
    expertise: Mapping[int, str]  # by the reader's id, hidden or not

    @classmethod
    def of(cls, collection: Collection) -> "Basis":
        readers = Reader.with_hidden.filter(collection=collection)
        return cls(
            frozenset(collection.rating_imports.values_list("pk", flat=True)),
            dict(readers.values_list("pk", "expertise")),
        )

    def matches(self, other: "Basis") -> bool:
        """Return whether both give the same counts. Readers of hidden imports may come and go."""
        both = self.expertise.keys() & other.expertise.keys()
        same = all(self.expertise[pk] == other.expertise[pk] for pk in both)
        return same and self.imports == other.imports


class NamedRatings:
    """The named readers' ratings, to compare counts with."""

    def __init__(self, collection: Collection, basis: Basis) -> None:
        # By the import that first gave each vote, as later ones may correct it.
        self.panels: dict[int, list[NamedVote]] = {}
        found = collection.cases.values_list("pk", "name", "label")
        cases = {pk: (name, truth) for pk, name, truth in found}
        names = dict(Reader.with_hidden.filter(collection=collection).values_list("pk", "name"))
        labels = dict(collection.labels.values_list("pk", "name"))
        latest: dict[tuple[int, int], NamedVote] = {}
        for record in sorted(basis.imports):
            rows = Rating.with_replaced.filter(rating_import=record)
            for case, reader, label in rows.values_list("case", "reader", "label"):
                if case in cases and reader in names and label in labels:  # unless erased meanwhile
                    (name, truth), level = cases[case], basis.expertise.get(reader, "")
                    wrong = not is_correct(label, truth)
                    vote = NamedVote(name, names[reader], level, labels[label], wrong)
                    if (case, reader) not in latest:
                        self.panels.setdefault(record, []).append(vote)
                    latest[case, reader] = vote
        self._totals: Counts = {}
        votes = Counter((vote.case, vote.expertise, vote.label) for vote in latest.values())
        for (name, level, chosen), number in votes.items():
            for group in {level, ""}:
                self._totals.setdefault((name, group), Counter())[chosen] += number

    def add_up_to(self, counts: Counts) -> bool:
        """Return whether the counts are only the totals of these ratings."""
        matching = sum(self._totals.get(key) == votes for key, votes in counts.items())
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


def stated_counts(collection: Collection, basis: Basis) -> dict[int, Counts]:
    """Return the counts as their files gave them, by import, latest first."""
    return by_import(_counts_of(collection).filter(rating_import__in=basis.imports), _STATED)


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


class CountPlan(NamedTuple):
    """The rows to change, worked out before the transaction, as that reads every named rating."""

    basis: Basis
    changes: dict[int | None, list[int]]  # by the votes that are named. None if not current


def plan_counts(collection: Collection, basis: Basis) -> CountPlan:
    """Plan to make current the latest counts of each case and group, less the named readers."""
    left: dict[tuple[int, str, str], Counter[str]] = {}
    if imports := stated_counts(collection, basis):
        latest, named = latest_counts(imports), NamedRatings(collection, basis)
        overlapping = RatingImport.with_hidden.filter(collection=collection, may_overlap=True)
        may_overlap = set(overlapping.values_list("pk", flat=True))
        panels = named.panels
        for record, counts in imports.items():
            # Counts that came together with named ratings are of other readers.
            if record in panels or not named.add_up_to(counts):
                among = [
                    each for other, each in panels.items() if max(record, other) in may_overlap
                ]
                unnamed, _ = without_panels(counts, among)
                left |= {(record, *key): unnamed[key] for key in latest[record]}
    changes: dict[int | None, list[int]] = {None: []}  # first, to make room for the others
    columns = "pk", "rating_import", "case__name", "expertise", "label__name", "current"
    rows = _counts_of(collection).values_list(*columns, "named_votes", _STATED)
    for pk, record, case, expertise, label, current, named_now, stated in rows:
        votes = left.get((record, case, expertise), Counter())[label]
        if (wanted := stated - votes if votes else None) != (named_now if current else None):
            changes.setdefault(wanted, []).append(pk)
    return CountPlan(basis, changes)


def mark_current_counts(collection: Collection, plan: CountPlan | None = None) -> None:
    """Bring the counts in line with a change, in its transaction. Lock the collection first.

    Without a plan that still holds, and beside many ratings, a job does so instead.
    """
    if not _counts_of(collection).exists():
        return
    basis = Basis.of(collection)
    if not (plan and plan.basis.matches(basis)):
        tables = Rating.with_replaced, RatingCount.with_replaced
        if any(rows.filter(rating_import__in=basis.imports)[FEW_ROWS:].exists() for rows in tables):
            undone = RatingCount.objects.exclude(IsShown("rating_import"))
            undone.filter(case__collection=collection).update(**_NOT_CURRENT)
            step = Step(JOB_KIND, "Comparing counts with ratings", {"collection_id": collection.pk})
            enqueue(step, subject=collection.subject, lock=collection.subject)
            return
        plan = plan_counts(collection, basis)
    for named, ids in plan.changes.items():
        current = {"current": True, "votes": _STATED - (named or 0), "named_votes": named}
        for start in range(0, len(ids), LARGEST_BATCH):
            rows = RatingCount.with_replaced.filter(pk__in=ids[start : start + LARGEST_BATCH])
            rows.update(**_NOT_CURRENT if named is None else current)


def _counts_of(collection: Collection) -> QuerySet[RatingCount]:
    return RatingCount.with_replaced.filter(case__collection=collection)
