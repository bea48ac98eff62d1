"""Building the demo collection through the services that import real cases and ratings."""

import shutil
from itertools import count
from pathlib import Path

import numpy as np
from django.conf import settings
from django.db import transaction

from accounts import people
from accounts.models import Role, User
from cases.collections.services import create_collection, find_collection, set_parameters
from cases.importing.classes import resolve_classes
from cases.importing.locating import folder_locator
from cases.importing.manifests import ManifestRow
from cases.importing.staging import stage_import
from cases.models import Collection
from common.errors import Refusal
from common.tables.writing import csv_lines
from courses import services as courses
from endoquiz.demo import cohort
from endoquiz.demo.readers import simulate_ratings
from jobs.attempt import Attempt
from jobs.isolation import isolated
from jobs.models import Job
from jobs.queue import enqueue
from jobs.registry import Step
from ratings.importing.storing import import_ratings

NAME = "Demo colon"
DESCRIPTION = "Synthetic clips of colonic mucosa, rated by simulated readers. No patient is in it."
COURSE_NAME = "Demo course, with simulated trainees"
PARAMETERS = {"radius": 40}
UPLOAD_NAME = "synthetic clips"


def demo_accounts() -> list[User]:
    names = {role: account_name(role) for role in Role.values}
    return [people.find_user(name) or people.add_user(name, role) for role, name in names.items()]


def account_name(role: str) -> str:
    return f"demo-{role}"


@transaction.atomic
def start_demo() -> Collection:
    """Create the collection, a course and the jobs, once. After a restart the jobs carry on."""
    if existing := _demo_collection():
        return existing
    names = (f"{NAME} {number}" if number > 1 else NAME for number in count(1))
    collection = create_collection(
        next(name for name in names if not find_collection(name)),
        negative=cohort.NEGATIVE,
        positive=cohort.POSITIVE,
        description=DESCRIPTION,
        criteria=cohort.CRITERIA,
        synthetic=True,
    )
    set_parameters(collection, PARAMETERS)
    _, instructor, _ = demo_accounts()
    course = courses.create_course(instructor, COURSE_NAME)
    courses.assign(course, collection)
    arguments = {"collection_id": collection.pk, "course_id": course.pk}
    enqueue(Step("demo", "Drawing synthetic clips", arguments), subject=collection.subject)
    return collection


def _demo_collection() -> Collection | None:
    """Find the collection that was drawn here. One from a package can be synthetic too."""
    for collection in Collection.objects.filter(synthetic=True):
        drawing = Job.objects.filter(kind="demo", subject=collection.subject)
        if drawing.exists() or collection.uploads.filter(name=UPLOAD_NAME).exists():
            return collection
    return None


def clip_steps() -> list[Step]:
    return [
        Step("demo_clip", f"Drawing {case.name}", {"number": number})
        for number, case in enumerate(cohort.demo_cases())
    ]


def draw_clip(number: int) -> None:
    from endoquiz.demo.clips import write_clip

    case = cohort.demo_cases()[number]
    _folder().mkdir(exist_ok=True)
    isolated(write_clip, case.tissue, _folder() / _file(case), np.random.default_rng(case.seed))


def import_clips(job: Attempt, collection: Collection, course_id: int | None) -> None:
    upload = collection.uploads.last()
    if not upload:
        if not all((_folder() / _file(case)).exists() for case in cohort.demo_cases()):
            raise Refusal("Some clips could not be drawn.")
        rows = [_manifest_row(number, case) for number, case in enumerate(cohort.demo_cases(), 2)]
        rows = resolve_classes(collection, rows)
        upload = stage_import(collection, UPLOAD_NAME, rows, folder_locator(_folder()))
    with job.committing():
        # Sharing a lock puts these jobs after the import, and before the rebuild that it asks for.
        Job.objects.filter(pk=upload.job_id or 0).update(lock=collection.subject)
        step = Step("demo_ratings", "Simulating readers", {"collection_id": collection.pk})
        enqueue(step, subject=collection.subject, lock=collection.subject)
        if course_id:
            arguments = {"collection_id": collection.pk, "course_id": course_id}
            step = Step("demo_exam", "Setting the simulated class's exam", arguments)
            enqueue(step, subject=collection.subject, lock=collection.subject)
    shutil.rmtree(_folder(), ignore_errors=True)


def import_simulated_ratings(collection: Collection) -> None:
    rows = simulate_ratings(cohort.demo_cases(), np.random.default_rng(cohort.SEED + 1))
    import_ratings(collection, "".join(csv_lines(rows)).encode(), "simulated-readers.csv")


def _folder() -> Path:
    """Return the folder for drawn clips: under the media folder, which every worker shares."""
    return Path(settings.MEDIA_ROOT) / "demo"


def _file(case: cohort.SyntheticCase) -> str:
    return f"{case.name}.avi"


def _manifest_row(number: int, case: cohort.SyntheticCase) -> ManifestRow:
    return ManifestRow(
        row=number,
        case=case.name,
        file=_file(case),
        patient=case.patient,
        diagnosis=case.lesion.label,
        subtype=case.lesion.name,
        explanation=case.explanation,
        history=case.history,
        microns_per_pixel=cohort.MICRONS_PER_PIXEL,
    )
