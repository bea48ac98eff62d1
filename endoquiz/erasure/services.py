"""Removing a person, a reader, a patient, a file or a collection for good. Backups stay."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any

from django.db import OperationalError, connection, transaction
from django.db.models import Q, QuerySet

from accounts.audit.forgetting import forget_addresses
from accounts.audit.recording import Kind, record
from accounts.lockout import forget_sign_in_attempts
from accounts.models import User
from cases.collections.services import lock_collection
from cases.dropping.erasing import erase_from_drops
from cases.editing.files import is_asked
from cases.editing.services import lock_media
from cases.importing.traces import ERASED, StoredCase, Traces, stored_cases
from cases.models import (
    Collection,
    Correction,
    DroppedFile,
    Media,
    Outcome,
    Patient,
    UploadEntry,
)
from cases.models.media import cases_folder
from cases.models.uploads import incoming_folder
from cases.rebuilds import request_rebuild, request_recalibration
from common.errors import Conflict, Refusal
from common.text import counted
from courses.models import Assignment, Exam
from courses.services import pass_on_courses
from endoquiz.erasure.bins import bin_cases, bin_quizzes, discard_collection
from endoquiz.erasure.scrubbing import JOB_KIND, request_scrub
from jobs.hiding import Presence, discard, purge_if_small
from jobs.models import Job
from jobs.queue import outdate
from quiz.lessons.editing import erase_from_lessons
from quiz.models import Answer, LessonPage
from ratings.importing.redaction import redact_file_names
from ratings.importing.uploads import uploads_naming
from ratings.models import RatingImport, RatingUpload, Reading, Round
from ratings.rounds.services import delete_readings
from retrieval.models import Signature

# Seconds. The first are below PostgreSQL's deadlock_timeout, so that it is we who give way to a
# writer. The last are above it, since only then does autovacuum give way to us.
_LOCK_TIMEOUTS = (0.2,) * 20 + (2,) * 10
_CONTENTS = attrgetter(*(field.attname for field in UploadEntry._meta.concrete_fields))


def erase_person(person: User, heir: User) -> list[str]:
    """Erase a person. Return the names of their collections and courses, which pass to `heir`."""
    if person == heir:
        raise Refusal("You cannot erase yourself. Ask another admin.")
    with _sole_writer():
        for collection in Collection.objects.filter(abilities__trainee=person):
            request_recalibration(collection)
        uploaded_to = Collection.objects.filter(Q(uploads__user=person) | Q(drops__user=person))
        outdate(Job.objects.filter(subject__in={collection.subject for collection in uploaded_to}))
        owned = Collection.objects.filter(owner=person)
        inherited = [*map(str, owned), *pass_on_courses(person, heir)]
        Collection.with_hidden.filter(owner=person).update(owner=heir)
        forget_sign_in_attempts(person)
        forget_addresses(person)
        bin = bin_quizzes(person.quizzes.all(), keeper=heir)
        person.delete()
        record(Kind.ERASED, "a person", actor=heir)
        request_scrub()
    purge_if_small(bin)
    return inherited


def erase_patient(patient: Patient) -> int:
    """Erase a patient. Return how many unconfirmed rating files named them, and went too."""
    collection = patient.collection
    # What is slow is done first, while others can write. Only what changes meanwhile is redone.
    naming = uploads_naming(patient, {})
    traces = _traces_in(known := _known_of(patient))
    for rows, fields in _texts_of(collection):
        list(_redactions(rows, fields, traces))  # which the traces remember
    for entry in known.entries:
        traces.redact(entry.file)
    with _sole_writer():
        collection.bump_bank_version()
        outdate(Job.objects.filter(subject=collection.subject))
        uploads = [pk for pk, named in uploads_naming(patient, naming).items() if named]
        discarded, _ = RatingUpload.objects.filter(pk__in=uploads).delete()
        if (now := _known_of(patient)) != known:
            known, traces = now, _traces_in(now)
        erase_from_drops(patient, traces)
        erase_from_lessons(patient.cases.all())
        redact_file_names(collection, traces.redact)
        for rows, fields in _texts_of(collection):
            for pk, changes in list(_redactions(rows, fields, traces)):
                rows.model.objects.filter(pk=pk).update(**changes)
        # An index remembers whose a case was, though it has since been moved to another patient.
        moved = Signature.objects.filter(index__collection=collection, patient=patient.pseudonym)
        moved.update(patient=ERASED)
        deleted = _erase_entries(known.entries, traces)
        _erase_files(Media.objects.filter(case__patient=patient), deleted)
        # One could go on to store a reader who is named after them.
        imports = RatingImport.with_hidden.filter(collection=collection)
        for unfinished in imports.filter(presence=Presence.STAGED):
            discard(unfinished)
        bin = bin_cases(patient.cases.all())
        patient.delete()
        record(Kind.ERASED, f"a patient, {counted(len(known.own), 'case')}", collection=collection)
        request_rebuild(collection)
    purge_if_small(bin)
    return discarded


@transaction.atomic
def erase_file(media: Media) -> None:
    """Remove one of a case's files, original and all. The case and its answers stay."""
    lock_media(media)
    collection = media.collection
    outdate(Job.objects.filter(subject=collection.subject))  # one may be writing to its folder
    if is_asked(media):
        collection.bump_bank_version()
        request_rebuild(collection)
    request_scrub([media.folder])
    record(Kind.ERASED, "a file", collection=collection, case=media.case)
    media.delete()


def erase_reading(reading: Reading) -> None:
    """Erase a reader from one round: their name, address, answers and the ratings made of those."""
    with transaction.atomic():
        imports = delete_readings(reading.collection, [reading])
        record(Kind.ERASED, "a reader of a round", collection=reading.collection)
        request_scrub()
    purge_if_small(*imports)


def erase_round(round: Round) -> None:
    with transaction.atomic():
        lock_collection(round.collection)
        imports = delete_readings(round.collection, round.readings.all())
        round.delete()
        record(Kind.ERASED, "a reading round", collection=round.collection)
        request_scrub()
    purge_if_small(*imports)


def others_have_answered(collection: Collection, user: User) -> bool:
    answers = Answer.objects.filter(item__quiz__collection=collection)
    return answers.exclude(item__quiz__trainee=user).exists()


def erase_collection(collection: Collection, *, owner: User | None = None) -> None:
    """Erase a collection. For its `owner`, refuse if anyone else's answers would go with it."""
    with _sole_writer():
        if owner and others_have_answered(collection, owner):
            raise Conflict("Others have answered its cases now, so only an admin can erase it.")
        entries = UploadEntry.objects.filter(upload__collection=collection, outcome=Outcome.WAITING)
        waiting = list(entries.only("key", "outcome"))
        collection.drops.all().delete()
        collection.uploads.all().delete()
        # Removals that release 1 queued are filed under the collection.
        jobs = Job.objects.filter(subject=collection.subject).exclude(kind=JOB_KIND)
        jobs._raw_delete(jobs.db)  # `delete` would first load a step for every case
        # Pages reach these through courses and links. All else they reach through the collection.
        Exam.objects.filter(collection=collection).delete()
        Assignment.objects.filter(collection=collection).delete()
        collection.groups.clear()
        collection.readings.update(token=None)
        discard_collection(collection)
        _erase_files(collection.media.all(), waiting)
        record(Kind.ERASED, "a collection", actor=owner)
    purge_if_small(collection)


@contextmanager
def _sole_writer() -> Iterator[None]:
    """Open a transaction while no other can write, as every one is on SQLite.

    Otherwise a row that refers to the erased ones could arrive between finding and deleting them.
    """
    with transaction.atomic():
        if connection.vendor == "postgresql":
            _lock_every_table()
        yield


def _lock_every_table() -> None:
    tables = connection.introspection.django_table_names(only_existing=True)
    names = ", ".join(map(connection.ops.quote_name, sorted(tables)))
    for seconds in _LOCK_TIMEOUTS:
        try:
            with transaction.atomic(), connection.cursor() as cursor:
                cursor.execute(f"SET LOCAL statement_timeout = '{seconds}s'")
                cursor.execute(f"LOCK TABLE {names} IN EXCLUSIVE MODE")
                cursor.execute("SET LOCAL statement_timeout TO DEFAULT")
                return
        except OperationalError:
            continue
    raise Conflict("The database is too busy, and nothing was erased. Try again in a minute.")


def _erase_entries(entries: list[UploadEntry], traces: Traces) -> list[UploadEntry]:
    """Delete and return the entries that the traces concern, and clean the rest."""
    erased = {entry.pk: entry for entry in entries if traces.concern(entry)}
    changed = [entry for entry in entries if entry.pk not in erased and traces.clean(entry)]
    UploadEntry.objects.bulk_update(changed, ["file", "message"], batch_size=500)
    UploadEntry.objects.filter(pk__in=erased).delete()
    return list(erased.values())


@dataclass
class _Known:
    """All from which a patient's traces are told."""

    cases: dict[int, StoredCase]
    own: set[int]
    entries: list[UploadEntry]
    contents: list[tuple[object, ...]]  # of the entries, which themselves compare by id alone


def _known_of(patient: Patient) -> _Known:
    entries = list(UploadEntry.objects.filter(upload__collection=patient.collection))
    return _Known(
        stored_cases(patient.collection.cases.all()),
        set(patient.cases.values_list("pk", flat=True)),
        entries,
        list(map(_CONTENTS, entries)),
    )


def _traces_in(known: _Known) -> Traces:
    return Traces(known.cases, known.own, known.entries)


def _texts_of(collection: Collection) -> list[tuple[QuerySet[Any], tuple[str, ...]]]:
    """Return the rows that may mention a patient in passing, with the fields that may."""
    return [
        (Job.objects.filter(subject=collection.subject), ("title", "note", "error")),
        (collection.uploads.all(), ("name",)),
        (collection.media.all(), ("name",)),
        (Correction.objects.filter(case__collection=collection, from_manifest=True), ("reason",)),
        (collection.comparisons.all(), ("omissions",)),
        (collection.rounds.all(), ("name", "instructions")),
        (collection.lessons.all(), ("title",)),
        (LessonPage.objects.filter(lesson__collection=collection), ("title", "text")),
    ]


def _redactions(
    rows: QuerySet[Any], fields: tuple[str, ...], traces: Traces
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield the id and the new fields of each row that has a trace."""

    def redact(value: Any) -> Any:
        return traces.redact(value) if isinstance(value, str) else [*map(redact, value)]

    for pk, *values in rows.values_list("pk", *fields):
        if (redacted := redact(values)) != values:
            yield pk, dict(zip(fields, redacted, strict=True))


def _erase_files(media: QuerySet[Media], deleted_entries: Iterable[UploadEntry]) -> None:
    parent = cases_folder()
    folders = [parent / key.hex for key in media.values_list("key", flat=True)]
    folders += [entry.case_folder for entry in deleted_entries if entry.outcome == Outcome.WAITING]
    request_scrub([*folders, *_unclaimed_incoming()])


def _unclaimed_incoming() -> list[Path]:
    """Return the staged files that nothing holds: just erased, or left by a killed import."""
    waiting = UploadEntry.objects.filter(outcome=Outcome.WAITING).values_list("key", flat=True)
    claimed = {key.hex for key in (*waiting, *DroppedFile.objects.values_list("key", flat=True))}
    return [path for path in incoming_folder().glob("[!.]*") if path.name not in claimed]
