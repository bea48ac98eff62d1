"""Importing ratings, whole or not at all, and undoing an import."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager

from django.db import IntegrityError, connection, transaction
from django.db.models import F

from accounts.models import User
from cases.collections.services import lock_collection
from cases.models import Collection, Subtype
from cases.rebuilds import request_rebuild
from common.errors import Conflict, Refusal
from common.text import fold, quoted
from jobs.batches import LARGEST_BATCH, in_batches, insert_rows
from jobs.hiding import Presence, discard, purge_if_small, require_staged, show, staged
from ratings.importing.counts import Basis, CountPlan, mark_current_counts, plan_counts
from ratings.importing.previews import Preview, import_ids, preview_ratings, rating_tables
from ratings.layouts.catalogue import Diagnosis
from ratings.layouts.findings import Entry, VoteCount
from ratings.layouts.layout import Choices
from ratings.models import Rating, RatingCount, RatingImport, Reader, Reading, delete_idle_readers

_AS_DETECTED = Choices()
_BATCH = 500
_CHANGED = "The collection's cases, classes or ratings have just changed. Try again."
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
    collection: Collection,
    preview: Preview,
    user: User | None = None,
    on_switch: Callable[[], None] = lambda: None,
) -> RatingImport | None:
    """Store what the preview shows and ask for a refit. None if it is all here already.

    `on_switch` is called in the transaction that brings the ratings in, and may refuse.
    """
    if preview.findings.problems:
        raise Refusal(" ".join(problem.message for problem in preview.findings.problems))
    if not preview.has_changes:
        on_switch()
        return None

    def require_unchanged() -> None:
        readers = set(collection.readers.values_list("name", flat=True))
        cases = set(collection.cases.values_list("name", flat=True))
        if (
            import_ids(collection) != preview.imports
            or preview.catalogue.references.keys() - cases
            or any(person.known != (person.stored_as in readers) for person in preview.people)
        ):
            raise Conflict(_CHANGED)

    def before_switch() -> None:
        require_unchanged()
        on_switch()

    require_unchanged()
    record = RatingImport(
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
    store_import(record, expertise, entries, preview.findings.tallies, before_switch)
    return record


def store_import(
    record: RatingImport,
    expertise: Mapping[str, str],
    entries: Iterable[Entry],
    tallies: Iterable[VoteCount],
    before_switch: Callable[[], None] = lambda: None,
) -> None:
    """Save a new import and its rows out of sight, then show them at once and ask for a refit.

    `expertise` has each reader of the entries, by their stored name.
    """
    collection = record.collection

    def create() -> RatingImport:
        lock_collection(collection)
        record.save()
        return record

    with staged(create):
        try:
            _write_rows(record, expertise, entries, tallies)
        except (KeyError, IntegrityError):  # a case, a class or a subtype has gone
            raise Conflict(_CHANGED) from None
        readers = Reader.with_hidden.filter(collection=collection).values_list("pk", "name")
        levels = {pk: expertise[name] for pk, name in readers if name in expertise}
        plan = _plan(collection, record, levels)
        with transaction.atomic():
            lock_collection(collection)
            before_switch()
            _set_levels(record, levels)
            show(record, _CHANGED)
            has_counts = RatingCount.with_replaced.filter(rating_import=record).exists()
            if has_counts and plan and not plan.basis.matches(Basis.of(collection)):
                raise Conflict(_CHANGED)  # or it would show without them until a job has run
            _finish(collection, plan)


def _write_rows(
    record: RatingImport,
    expertise: Mapping[str, str],
    entries: Iterable[Entry],
    tallies: Iterable[VoteCount],
) -> None:
    collection = record.collection
    cases = dict(collection.cases.values_list("name", "pk"))
    labels = dict(collection.labels.values_list("name", "pk"))
    subtypes = Subtype.objects.filter(label__collection=collection)
    diagnoses: dict[Diagnosis, tuple[int, int | None]] = {
        Diagnosis(name): (pk, None) for name, pk in labels.items()
    }
    for label, name, pk in subtypes.values_list("label__name", "name", "pk"):
        diagnoses[Diagnosis(label, name)] = labels[label], pk
    # By case, as the widest index is, so that a batch changes few of its pages.
    ratings = sorted((cases[case], reader, diagnoses[said]) for case, reader, said in entries)
    counts = [
        (cases[tally.case], tally.expertise, labels[label], votes, record.pk, False)
        for tally in tallies
        for label, votes in tally.votes.items()
        if votes
    ]
    for batch in in_batches(ratings, _BATCH):
        names = {name for _, name, _ in batch}
        levels = {name: level for name, level in expertise.items() if name in names}
        with _writing(record):
            readers = _reader_ids(collection, levels)
            rows = [(case, readers[name], *said, record.pk) for case, name, said in batch]
            insert_rows(Rating, ("case", "reader", "label", "subtype", "rating_import"), rows)
    for some in in_batches(counts, _BATCH):
        with _writing(record):
            fields = "case", "expertise", "label", "votes", "rating_import", "current"
            insert_rows(RatingCount, fields, some)


@contextmanager
def _writing(record: RatingImport) -> Iterator[None]:
    with transaction.atomic():
        lock_collection(record.collection)
        require_staged(record, _CHANGED)
        yield


def undo_import(record: RatingImport) -> None:
    """Delete an import's ratings, and bring back any that it replaced."""
    discard_import(record)
    purge_if_small(record)


def discard_import(record: RatingImport) -> None:
    """Undo an import at once, and leave the deletion of its rows to a job."""
    collection = record.collection
    restored = {int(pk): before for pk, (before, _) in record.earlier_expertise.items()}
    plan = _plan(collection, record, restored)
    with transaction.atomic():
        lock_collection(collection)
        if not RatingImport.objects.filter(pk=record.pk).exists():
            return
        _restore_expertise(record)
        Reading.objects.filter(rating_import=record).update(rating_import=None)
        discard(record)
        _finish(collection, plan)


def reassign_import(record: RatingImport, name: str, expertise: str) -> None:
    """Give an import by one reader to the reader of this name. Later imports still replace it."""
    collection = record.collection
    with transaction.atomic():
        lock_collection(collection)
        _restore_expertise(record)
        record.earlier_expertise = {}
        reader = _reader_ids(collection, {name: expertise})[name]
        _set_levels(record, {reader: expertise})
        Rating.with_replaced.filter(rating_import=record).update(reader=reader)
        delete_idle_readers(collection.pk)
        _finish(collection)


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
        delete_idle_readers(reader.collection_id)
        hidden = Reader.with_hidden.filter(collection=reader.collection, name=name)
        if hidden.exclude(pk=reader.pk).exists():
            raise Conflict("An import that has that name is under way or being undone. Try again.")
        row = Reader.objects.filter(pk=reader.pk)
        row.filter(imported_as="").update(imported_as=F("name"))
        if not row.update(name=name):
            raise Conflict(_READER_GONE)
        request_rebuild(reader.collection)  # the dashboard's report holds readers' names


def _reader_ids(collection: Collection, expertise: Mapping[str, str]) -> dict[str, int]:
    """Find or add the readers of these names. Give them ratings in the same transaction."""
    stored = Reader.with_hidden.filter(collection=collection, name__in=list(expertise))
    ids = dict(stored.values_list("name", "pk"))
    new = [
        Reader(collection=collection, name=name, expertise=level)
        for name, level in expertise.items()
        if name not in ids
    ]
    return ids | {reader.name: reader.pk for reader in Reader.with_hidden.bulk_create(new)}


def _set_levels(record: RatingImport, levels: Mapping[int, str]) -> None:
    """Give readers the import's expertise, and note what those who were already here had."""
    shown = set(record.collection.readers.values_list("pk", flat=True))
    readers = Reader.with_hidden.filter(collection=record.collection)
    changed = {}
    for pk, before, imported_as in list(readers.values_list("pk", "expertise", "imported_as")):
        if levels.get(pk, before) != before:
            changed[pk] = before, levels[pk]
        if imported_as and pk in levels and pk not in shown:  # as one of an undone import
            readers.filter(pk=pk).update(imported_as="")
    _change_levels(changed)
    record.earlier_expertise |= {pk: list(changed[pk]) for pk in changed.keys() & shown}
    record.save(update_fields=["earlier_expertise"])


def _restore_expertise(record: RatingImport) -> None:
    earlier = record.earlier_expertise.items()
    _change_levels({pk: (after, before) for pk, (before, after) in earlier})


def _change_levels(changes: Mapping[int, tuple[str, str]]) -> None:
    """Change each reader's expertise from the first to the second, unless it is neither."""
    for change in set(changes.values()):
        ids = [pk for pk, own in changes.items() if own == change]
        for batch in in_batches(ids, LARGEST_BATCH):
            Reader.with_hidden.filter(pk__in=batch, expertise=change[0]).update(expertise=change[1])


def _plan(
    collection: Collection, record: RatingImport, levels: Mapping[int, str]
) -> CountPlan | None:
    """Plan the counts for when the import has come or gone, unless others wait meanwhile."""
    if connection.in_atomic_block:
        return None
    now = Basis.of(collection)
    expertise = {pk: levels.get(pk, level) for pk, level in now.expertise.items()}
    return plan_counts(collection, Basis(now.imports ^ {record.pk}, expertise))


def _finish(collection: Collection, plan: CountPlan | None = None) -> None:
    mark_current_counts(collection, plan)
    if collection.presence == Presence.SHOWN:
        request_rebuild(collection)
