"""Choosing which vote counts are current, given later counts and named readers' ratings."""

from collections import Counter
from collections.abc import Sequence

from cases.models import Collection
from ratings.layouts.findings import VoteCount
from ratings.models import RatingCount
from ratings.votes import named_votes

# Short of all, so that correcting a few ratings does not bring their old totals back.
_MATCHING_SHARE = 0.9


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


def mark_current_counts(collection: Collection) -> None:
    """Make current the latest counts of each case and group that repeat no named ratings."""
    rows = RatingCount.with_replaced.filter(case__collection=collection)
    imports: dict[int, dict[int, VoteCount]] = {}
    for rating_import, pk, case, expertise, readers, votes in rows.order_by(
        "-rating_import"
    ).values_list("rating_import", "pk", "case__name", "expertise", "readers", "positive_votes"):
        imports.setdefault(rating_import, {})[pk] = VoteCount(case, expertise, readers, votes)
    current, groups_of = [], dict[str, set[str]]()
    for tallies in imports.values():
        repeated = repeats_named_ratings(collection, list(tallies.values()))
        for pk, tally in tallies.items():
            later = groups_of.get(tally.case, set())
            # A count of all readers takes in every group.
            overlaps = later & {tally.expertise, ""} if tally.expertise else later
            if not repeated and not overlaps:
                current.append(RatingCount(pk=pk, current=True))
        for tally in tallies.values():
            groups_of.setdefault(tally.case, set()).add(tally.expertise)
    rows.update(current=False)
    RatingCount.with_replaced.bulk_update(current, ["current"], batch_size=500)
