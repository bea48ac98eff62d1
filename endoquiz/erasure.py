"""Removing a person, a patient or a collection for good. Backups are not touched."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from axes.utils import reset as forget_sign_in_attempts
from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet

from accounts.models import User
from cases.models import Case, Collection, Outcome, Patient, UploadEntry
from cases.rebuilds import request_rebuild, request_recalibration
from common.errors import Refusal
from courses.models import Course
from jobs.models import Job
from jobs.queue import enqueue
from jobs.registry import Step
from ratings.models import RatingUpload


@transaction.atomic
def erase_person(person: User, heir: User) -> None:
    """Erase a person. Their collections and courses pass to `heir`, as others depend on them."""
    if person == heir:
        raise Refusal("You cannot erase yourself. Ask another admin.")
    for collection in Collection.objects.filter(abilities__trainee=person):
        request_recalibration(collection)
    Collection.objects.filter(owner=person).update(owner=heir)
    Course.objects.filter(owner=person).update(owner=heir)
    forget_sign_in_attempts(username=person.username.lower())
    person.delete()


@transaction.atomic
def erase_patient(patient: Patient) -> None:
    collection = patient.collection
    collection.bump_bank_version()
    entries = UploadEntry.objects.filter(
        Q(patient__iexact=patient.pseudonym) | Q(case__patient=patient),
        upload__collection=collection,
    )
    _erase_cases(collection, patient.cases.all(), entries)
    RatingUpload.objects.filter(collection=collection).delete()  # unconfirmed files name cases
    patient.delete()
    request_rebuild(collection)


@transaction.atomic
def erase_collection(collection: Collection) -> None:
    entries = UploadEntry.objects.filter(upload__collection=collection)
    Job.objects.filter(subject=collection.subject).delete()
    _erase_cases(collection, collection.cases.all(), entries)
    collection.delete()


def _erase_cases(
    collection: Collection, cases: QuerySet[Case], entries: QuerySet[UploadEntry]
) -> None:
    waiting = entries.filter(outcome=Outcome.WAITING)
    folders = [row.folder for rows in (cases.only("key"), waiting) for row in rows]
    names = [folder.relative_to(settings.MEDIA_ROOT).as_posix() for folder in folders]
    entries.delete()
    cases.delete()
    # The titles of jobs name cases and files.
    Job.objects.filter(subject=collection.subject, parent=None, ended_at__isnull=False).delete()
    transaction.on_commit(lambda: remove_folders(names))
    # Once more as a job: we may be killed first, and a running rebuild may write there again.
    step = Step("remove_folders", "Removing erased files", {"names": names})
    enqueue(step, subject=collection.subject, lock=collection.subject)


def remove_folders(names: Iterable[str]) -> None:
    for name in names:
        if (folder := Path(settings.MEDIA_ROOT) / name).exists():
            shutil.rmtree(folder)
