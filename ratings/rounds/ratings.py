"""A reading's answers as an import of ratings, which brings the refit and the undo."""

from collections.abc import Container

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from accounts.models import User
from cases.collections.services import lock_row
from common.text import fold
from ratings.importing.rating_sets import NamedRating, RatingSet, store_rating_set
from ratings.importing.storing import reassign_import, undo_import
from ratings.models import Rating, RatingImport, Reader, Reading

LAYOUT = "read in the app"


def lock_reading(reading: Reading) -> None:
    lock_row(reading.collection, reading, "That reader has just been erased.")


@transaction.atomic
def store_as_ratings(reading: Reading, user: User | None = None) -> int:
    """Store its diagnoses so far, in place of those stored before. Return how many there are.

    "Cannot tell" makes no rating, so it counts as missing and not as wrong.
    """
    lock_reading(reading)
    earlier = reading.rating_import
    if earlier and reading.answered_at and reading.answered_at < earlier.created_at:
        return reading.items.diagnosed().count()
    known = _stored_reader(reading) or _named(reading.collection.readers.all(), reading.name)
    name = known.name if known else reading.name
    # Once stored, the reader may have been given another expertise among the collection's readers.
    expertise = "" if earlier and known else reading.expertise
    answers = reading.items.diagnosed().values_list("case__name", "label__name")
    ratings = [NamedRating(case, name, expertise, label) for case, label in answers]
    record = store_rating_set(reading.collection, _import_name(reading), RatingSet(ratings), user)
    if record:
        record.layout = LAYOUT
        if earlier:  # the expertise goes back only when the last of them is undone
            record.earlier_expertise, earlier.earlier_expertise = earlier.earlier_expertise, {}
        record.save(update_fields=["layout", "earlier_expertise"])
    reading.rating_import = record
    reading.save(update_fields=["rating_import"])
    if earlier:
        undo_import(earlier)
    return len(ratings)


@transaction.atomic
def remove_ratings(reading: Reading) -> None:
    """Undo the reading's import, if it has one. Its answers stay."""
    lock_reading(reading)
    if reading.rating_import:
        undo_import(reading.rating_import)
        reading.rating_import = None


def follow_edit(reading: Reading, changed: Container[str]) -> None:
    """Carry a new `name` or `expertise` over to the ratings that are stored. Lock it first."""
    record, reader = reading.rating_import, _stored_reader(reading)
    if not (record and reader):
        return
    name = reader.name
    expertise = reading.expertise if "expertise" in changed else reader.expertise
    if "name" in changed:
        others = reading.collection.rating_imports.exclude(pk=record.pk)
        elsewhere = Rating.with_replaced.filter(reader=OuterRef("pk"), rating_import__in=others)
        known = _named(reading.collection.readers.filter(Exists(elsewhere)), reading.name)
        name, expertise = (
            (known.name, expertise or known.expertise) if known else (reading.name, expertise)
        )
    reassign_import(record, name, expertise)


def rename_imports(readings: QuerySet[Reading]) -> None:
    """Give their imports the present names of the round and the reader."""
    for reading in readings.exclude(rating_import=None).select_related("round"):
        RatingImport.objects.filter(reading=reading).update(name=_import_name(reading))


def _import_name(reading: Reading) -> str:
    return f"{reading.round}: {reading}"


def _stored_reader(reading: Reading) -> Reader | None:
    """Return whose its ratings are. They may have been renamed among the collection's readers."""
    stored = Rating.with_replaced.filter(rating_import=reading.rating_import_id or 0)
    rating = stored.select_related("reader").first()
    return rating.reader if rating else None


def _named(readers: QuerySet[Reader], name: str) -> Reader | None:
    former = {fold(reader.imported_as): reader for reader in readers}
    return (former | {fold(reader.name): reader for reader in readers}).get(fold(name))
