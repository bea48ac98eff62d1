"""Reading and storing ready-made ratings, which name cases and diagnoses exactly as stored."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from django.db.models import F

from accounts.models import User
from cases.models import Collection
from common import limits
from common.errors import Refusal
from common.text import fold, quoted, tidy
from ratings.importing.counts import by_import
from ratings.importing.previews import catalogue_of
from ratings.importing.storing import store_import
from ratings.layouts.catalogue import Catalogue, Diagnosis
from ratings.layouts.counts import MAX_READERS
from ratings.layouts.findings import Entry, VoteCount
from ratings.layouts.layout import Choices
from ratings.models import MAX_STORED_NAME, Expertise, Rating, RatingCount, RatingImport


class NamedRating(NamedTuple):
    case: str
    reader: str
    expertise: str
    label: str
    subtype: str = ""


class RatingSet(NamedTuple):
    ratings: Sequence[NamedRating] = ()
    counts: Sequence[VoteCount] = ()  # of other readers than the named ones


def current_ratings(collection: Collection) -> RatingSet:
    """Return the ratings and counts in use, in an order that is the same on every database."""
    named = Rating.objects.filter(case__collection=collection).values_list(
        "case__name", "reader__name", "reader__expertise", "label__name", "subtype__name"
    )
    imports = by_import(RatingCount.objects.filter(case__collection=collection), F("votes"))
    counts = {key: votes for counts in imports.values() for key, votes in counts.items()}
    return RatingSet(
        sorted(NamedRating(*row[:4], row[4] or "") for row in named),
        [VoteCount(*key, counts[key]) for key in sorted(counts)],
    )


def store_rating_set(
    collection: Collection, name: str, given: RatingSet, user: User | None = None
) -> RatingImport | None:
    """Store the set as one import, whole or not at all, and ask for a refit. None if it is empty.

    A reader whose name is already here is that reader, and their earlier ratings are replaced.
    """
    ratings, counts = given
    if len(ratings) + len(counts) > limits.MAX_RATINGS:
        raise Refusal(f"There are more than {limits.MAX_RATINGS:,} ratings.")
    if fault := next(_faults(given, catalogue_of(collection, Choices())), None):
        raise Refusal(f"The ratings were not stored. {fault}")
    known = {fold(reader.name): reader for reader in collection.readers.all()}
    names = {key: reader.name for key, reader in known.items()}
    expertise: dict[str, str] = {}
    entries = []
    for case, reader, level, label, subtype in ratings:
        stored_as = names.setdefault(key := fold(reader), reader)
        earlier = expertise.get(stored_as, known[key].expertise if key in known else "")
        expertise[stored_as] = level or earlier
        entries.append(Entry(case, stored_as, Diagnosis(label, subtype)))
    counted: Counter[str] = Counter()
    for count in counts:
        counted[count.case] += count.readers
    if not (total := len(entries) + counted.total()):
        return None
    record = RatingImport(
        collection=collection,
        name=tidy(name),
        count=total,
        readers=len(expertise) + max(counted.values(), default=0),
        user=user,
    )
    store_import(record, expertise, entries, counts)
    return record


def _faults(given: RatingSet, catalogue: Catalogue) -> Iterator[str]:
    ratings, counts = given
    rows: list[NamedRating | VoteCount] = [*ratings, *counts]
    for case in {row.case for row in rows} - catalogue.references.keys():
        yield f"The collection has no case {quoted(case)}."
    for level in {row.expertise for row in rows} - {"", *Expertise.values}:
        yield f"Expertise is expert or non_expert, not {quoted(level)}."
    diagnoses = {Diagnosis(rating.label, rating.subtype) for rating in ratings}
    diagnoses |= {Diagnosis(label) for count in counts for label in count.votes}
    for diagnosis in diagnoses - set(catalogue.diagnoses):
        yield f"The collection has no diagnosis {quoted(': '.join(filter(None, diagnosis)))}."
    for reader in {rating.reader for rating in ratings}:
        if not 0 < len(reader) <= MAX_STORED_NAME or reader != tidy(reader):
            yield f"{quoted(tidy(reader))} cannot be a reader's name."
    for (case, reader), times in Counter((r.case, fold(r.reader)) for r in ratings).items():
        if times > 1:
            yield f"{quoted(reader)} rates {quoted(case)} more than once."
    for (case, _), times in Counter((count.case, count.expertise) for count in counts).items():
        if times > 1:
            yield f"One group's votes on {quoted(case)} are given more than once."
    for count in counts:
        if not all(type(n) is int and 0 <= n <= MAX_READERS for n in count.votes.values()):
            yield f"Votes on {quoted(count.case)} must be whole numbers from 0 to {MAX_READERS:,}."
