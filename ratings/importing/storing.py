"""Importing ratings, whole or not at all, and undoing an import."""

from collections.abc import Iterable, Mapping
from itertools import islice

from django.db import transaction
from django.db.models import Exists, F, OuterRef

from accounts.models import User
from cases.collections.services import lock_collection
from cases.models import Collection, Subtype
from cases.rebuilds import request_rebuild
from common.errors import Conflict, Refusal
from common.text import fold, quoted
from ratings.importing.counts import mark_current_counts
from ratings.importing.previews import (
    Preview,
    catalogue_of,
    import_ids,
    preview_ratings,
    rating_tables,
)
from ratings.layouts.findings import Entry, VoteCount
from ratings.layouts.layout import Choices
from ratings.models import Rating, RatingCount, RatingImport, Reader

_AS_DETECTED = Choices()
_BATCH = 5000
_READER_GONE = "That reader has just been removed."


def import_ratings(
    collection: Collection,
    data: bytes,
    name: str,
    choices: Choices = _AS_DETECTED,
    user: User | None = None,
) -> RatingImport | None:
    preview = preview_ratings(collection, rating_tables(collection, data, name), choices)
    return store_ratings(collection, preview, user)


def store_ratings(
    collection: Collection, preview: Preview, user: User | None = None
) -> RatingImport | None:
    """Store what the preview shows and ask for a refit. None if it is all here already."""
    if preview.findings.problems:
        raise Refusal(" ".join(problem.message for problem in preview.findings.problems))
    if not preview.has_changes:
        return None
    with transaction.atomic():
        lock_collection(collection)
        catalogue = catalogue_of(collection, _AS_DETECTED)
        readers = set(collection.readers.values_list("name", flat=True))
        if (
            import_ids(collection) != preview.imports
            or preview.catalogue.references.keys() - catalogue.references.keys()
            or set(preview.catalogue.diagnoses) - set(catalogue.diagnoses)
            or any(person.known != (person.stored_as in readers) for person in preview.people)
        ):
            raise Conflict(
                "The collection's cases, classes or ratings have just changed. Try again."
            )
        record = RatingImport.objects.create(
            collection=collection,
            name=preview.name,
            layout=preview.findings.layout.shape,
            count=preview.count,
            readers=preview.readers,
            may_overlap=not preview.new_readers,
            user=user,
        )
        entries = (
            Entry(case, person.stored_as, diagnosis)
            for person in preview.people
            for case, diagnosis in person.answers.items()
        )
        expertise = {person.stored_as: person.expertise for person in preview.people}
        fill_import(record, expertise, entries, preview.findings.tallies)
    return record


def fill_import(
    record: RatingImport,
    expertise: Mapping[str, str],
    entries: Iterable[Entry],
    tallies: Iterable[VoteCount],
) -> None:
    """Store a new import's rows and ask for a refit. Lock the collection and check them first.

    `expertise` has each reader of the entries, by their stored name.
    """
    collection = record.collection
    readers = _store_readers(record, expertise)
    cases = dict(collection.cases.values_list("name", "pk"))
    labels = dict(collection.labels.values_list("name", "pk"))
    subtypes = {
        (label, name): pk
        for label, name, pk in Subtype.objects.filter(label__collection=collection).values_list(
            "label__name", "name", "pk"
        )
    }
    ratings = (
        Rating(
            case_id=cases[case],
            reader_id=readers[reader].pk,
            label_id=labels[diagnosis.label],
            subtype_id=subtypes.get(diagnosis),
            rating_import_id=record.pk,
            current=False,
        )
        for case, reader, diagnosis in entries
    )
    while batch := list(islice(ratings, _BATCH)):
        Rating.with_replaced.bulk_create(batch)
    counts = (
        RatingCount(
            case_id=cases[tally.case],
            expertise=tally.expertise,
            label_id=labels[label],
            votes=votes,
            rating_import_id=record.pk,
            current=False,
        )
        for tally in tallies
        for label, votes in tally.votes.items()
        if votes
    )
    RatingCount.with_replaced.bulk_create(counts, batch_size=_BATCH)
    _mark_current(collection)


def undo_import(record: RatingImport) -> None:
    """Delete an import's ratings, and bring back any that it replaced."""
    collection = record.collection
    with transaction.atomic():
        lock_collection(collection)
        _restore_expertise(record)
        RatingImport.objects.filter(pk=record.pk).delete()
        _delete_idle_readers(collection)
        _mark_current(collection)


def reassign_import(record: RatingImport, name: str, expertise: str) -> None:
    """Give an import by one reader to the reader of this name. Later imports still replace it."""
    collection = record.collection
    with transaction.atomic():
        lock_collection(collection)
        _restore_expertise(record)
        record.earlier_expertise = {}
        reader = _store_readers(record, {name: expertise})[name]
        Rating.with_replaced.filter(rating_import=record).update(reader=reader, current=False)
        _delete_idle_readers(collection)
        _mark_current(collection)


def set_expertise(reader: Reader, expertise: str) -> None:
    with transaction.atomic():
        lock_collection(reader.collection)
        reader.expertise = expertise
        if not Reader.objects.filter(pk=reader.pk).update(expertise=expertise):
            raise Conflict(_READER_GONE)
        imports = Rating.with_replaced.filter(reader=reader).values("rating_import")
        reader.collection.readings.filter(rating_import__in=imports).update(expertise=expertise)
        mark_current_counts(reader.collection)
        request_rebuild(reader.collection)


def rename_reader(reader: Reader, name: str) -> None:
    with transaction.atomic():
        lock_collection(reader.collection)
        others = reader.collection.readers.exclude(pk=reader.pk).values_list("name", flat=True)
        if fold(name) in map(fold, others):
            raise Conflict(f"Another reader is already called {quoted(name)}.")
        row = Reader.objects.filter(pk=reader.pk)
        row.filter(imported_as="").update(imported_as=F("name"))
        if not row.update(name=name):
            raise Conflict(_READER_GONE)
        request_rebuild(reader.collection)  # the dashboard's report holds readers' names


def _store_readers(record: RatingImport, expertise: Mapping[str, str]) -> dict[str, Reader]:
    collection = record.collection
    readers = {reader.name: reader for reader in collection.readers.all()}
    new = []
    for name, level in expertise.items():
        if not (reader := readers.get(name)):
            new.append(Reader(collection=collection, name=name, expertise=level))
        elif reader.expertise != level:
            record.earlier_expertise[reader.pk] = [reader.expertise, level]
            Reader.objects.filter(pk=reader.pk).update(expertise=level)
    record.save(update_fields=["earlier_expertise"])
    return readers | {r.name: r for r in Reader.objects.bulk_create(new, batch_size=2000)}


def _restore_expertise(record: RatingImport) -> None:
    for pk, (before, after) in record.earlier_expertise.items():
        Reader.objects.filter(pk=pk, expertise=after).update(expertise=before)


def _delete_idle_readers(collection: Collection) -> None:
    has_ratings = Exists(Rating.with_replaced.filter(reader=OuterRef("pk")))
    collection.readers.exclude(has_ratings).delete()


def _mark_current(collection: Collection) -> None:
    """Make each reader's latest rating of each case the current one."""
    rows = Rating.with_replaced.filter(rating_import__in=collection.rating_imports.all())
    later = Exists(
        Rating.with_replaced.filter(
            case=OuterRef("case"),
            reader=OuterRef("reader"),
            rating_import__gt=OuterRef("rating_import"),
        )
    )
    rows.filter(later, current=True).update(current=False)
    rows.filter(~later, current=False).update(current=True)
    mark_current_counts(collection)
    request_rebuild(collection)
