"""The large operations that the benchmark of locks goes through, and their synthetic data."""

import json
import sys
import time
import zipfile
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np
from django.db import connection, transaction
from django.utils import timezone

from accounts.models import Role, User
from accounts.people import add_user
from benchmarks.operations.stored import QUIZ_LENGTH, add_cases, features, past_quiz
from cases.checking.masking import MaskEdit, change_masks
from cases.checking.publishing import publish
from cases.classes.removal import remove_class
from cases.classes.services import add_class, changing_classes, rename_subtypes
from cases.collections.services import create_collection
from cases.dropping.lifetime import delete_files
from cases.importing.manifests import ManifestRow
from cases.importing.staging import stage_import
from cases.models import Case, Collection, Outcome, UploadEntry
from cases.rebuilds import request_recalibration
from common import limits
from courses.models import AssignedQuiz
from courses.services import assign, create_course, delete_course
from endoquiz.backups.writing import back_up
from endoquiz.erasure import services as erasure
from endoquiz.packages import schema
from endoquiz.packages.importing import import_package
from jobs.batches import insert_rows
from jobs.models import Job
from jobs.queue import enqueue
from jobs.registry import HANDLERS, Step
from jobs.running import KEEP_ENDED, delete_old_jobs, run_next
from quiz.banks import freeze_bank
from quiz.models import Ability, Answer, Item, Quiz
from ratings.importing import uploads
from ratings.importing.storing import import_ratings, set_expertise, undo_import
from ratings.models import Rating, RatingImport, ReadingItem
from ratings.rounds.answering import Given, record_answer
from ratings.rounds.services import Invitee, create_round

During = Callable[[str], AbstractContextManager[None]]

READERS = TRAINEES = 100
CLASSES = ("benign", "neoplastic")
FITTING = ("rebuild", "statistics", "recalibrate")


def run_all(during: During, cases: int, folder: Path) -> None:
    admin, total = add_user("admin", Role.ADMIN), cases * READERS
    collection = make_drafts(cases)
    with during(f"Publishing {cases:,} drafts"):
        publish(collection)
    change_every_case(during, collection)
    add_answers(collection)
    with during(f"A rebuild, which replays {Answer.objects.count():,} answers"):
        run_jobs()
    with during("A recalibration"):
        request_recalibration(collection)
        run_jobs()

    for verb, seed in (("Importing", 0), ("Replacing", 1)):
        data = rating_file(cases, seed)
        with during(f"{verb} {total:,} ratings: the upload, then its confirmation"):
            upload_and_confirm(collection, data, admin)
            run_jobs(but=FITTING)
    with during("Undoing the second import"):
        undo_import(RatingImport.objects.latest("pk"))
        run_jobs(but=FITTING)
    assert Rating.objects.count() == total
    with during(f"Importing vote counts for {cases:,} cases beside those ratings"):
        rows = (f"c{n},{3 + n % 5},{2 + n % 3}" for n in range(cases))
        counts = "\n".join([f"case,{','.join(CLASSES)}", *rows]).encode()
        assert import_ratings(collection, counts, "counts.csv")
    with during("Changing a reader's expertise"):
        set_expertise(collection.readers.all()[0], "non_expert")
        run_jobs(but=FITTING)
    use_a_round(during, collection)
    change_classes(during, collection)
    use_a_course(during, collection, admin)

    with during("A backup"):
        back_up(folder / "backup.zip")
    with during("Clearing the disk after a drop"):
        delete_files([])
        run_jobs(but=FITTING)
    print(f"The database has {size(folder) / 1e6:.0f} MB.", file=sys.stderr)
    trainee = User.objects.get(username="simulated-0")
    answers = Answer.objects.filter(item__quiz__trainee=trainee).count()
    with during(f"Erasing a trainee with {answers:,} answers"):
        erasure.erase_person(trainee, admin)
        run_jobs(but=FITTING)
    with during("Erasing a patient with a twentieth of the cases"):
        erasure.erase_patient(collection.patients.get(pseudonym="p0"))
        run_jobs(but=FITTING)
    with during("Erasing the collection"):
        erasure.erase_collection(collection)
        run_jobs(but=FITTING)
    assert not (Item.objects.exists() or Rating.with_replaced.exists() or Case.objects.exists())

    write_package(folder / "package.zip", cases)
    with during(f"Importing a package of {cases:,} cases and {total:,} ratings"):
        import_package(folder / "package.zip")
    assert Rating.objects.count() == total


def change_every_case(during: During, collection: Collection) -> None:
    """The cases have no files, so the steps and the masks are only asked for."""
    cases = list(collection.cases.values_list("name", "patient__pseudonym", "label__name"))
    rows = [
        ManifestRow(n, name, "", patient, label, explanation="Why.")
        for n, (name, patient, label) in enumerate(cases, 1)
    ]
    with during(f"Importing a manifest that changes {len(rows):,} cases"):
        upload = stage_import(collection, "again.csv", rows, Path)
        run_jobs(but=FITTING)
    assert upload.entries.filter(outcome=Outcome.UPDATED).count() == len(rows)
    upload.delete()
    HANDLERS["fan_out"] = lambda job: [Step("none", row.case, {"id": row.row}) for row in rows]
    with during(f"Queueing a job's {len(rows):,} steps"):
        enqueue(Step("fan_out", "As an import of new files does"))
        run_next(Job.objects.filter(kind="fan_out"))
    long_ago = timezone.now() - 2 * KEEP_ENDED
    Job.objects.unfinished().exclude(kind="rebuild").update(state="done", ended_at=long_ago)
    with during("Forgetting those steps after 30 days"):
        delete_old_jobs()
    with during(f"Asking for a mask on {len(rows):,} files"):
        change_masks(collection, collection.media.all(), MaskEdit(boxes=[[0, 0, 0.1, 0.1]]))
    assert collection.media.filter(pending_mask__isnull=False).update(pending_mask=None)
    Job.objects.unfinished().exclude(kind="rebuild").delete()


def change_classes(during: During, collection: Collection) -> None:
    label = collection.labels.all()[0]
    merged, kept = (label.subtypes.create(name=name) for name in ("merged", "kept"))
    half = collection.cases.order_by("pk")[: collection.cases.count() // 2]
    count = Answer.objects.filter(choice=label, item__case__in=half).update(subtype=merged)
    count += Rating.with_replaced.filter(label=label, case__in=half).update(subtype=merged)
    name = f"Merging a subtype that {count:,} answers and ratings name"
    with during(name), changing_classes(collection):
        rename_subtypes(label, {merged.pk: kept.name})
    unused = add_class(collection, "unused")
    with during("Removing a class"), changing_classes(collection):
        remove_class(unused)


def use_a_course(during: During, collection: Collection, owner: User) -> None:
    assign(course := create_course(owner, "course"), collection)
    with during("Freezing the difficulties for a trial"), transaction.atomic():
        freeze_bank(collection)
    work = course.assignments.create(collection=collection, cases=20, due_at=timezone.now())
    quizzes = list(Quiz.objects.values_list("pk", flat=True))
    insert_rows(AssignedQuiz, ("assignment", "quiz"), [(work.pk, quiz) for quiz in quizzes])
    with during(f"Deleting a course that assigned {len(quizzes):,} quizzes"):
        delete_course(course)


def upload_and_confirm(collection: Collection, data: bytes, user: User) -> None:
    upload = uploads.receive_ratings(collection, data, "ratings.csv")
    uploads.confirm_upload(upload, uploads.preview_upload(upload), user)


def use_a_round(during: During, collection: Collection) -> None:
    cases = list(collection.cases.values_list("pk", flat=True))
    cases = cases[: min(len(cases) // 2, limits.MAX_ROUND_CASES)]
    invitees = [Invitee(f"Reader {letter}") for letter in "ABCDEFGHIJ"]
    with during(f"Starting a round of {len(cases) * len(invitees):,} answers"):
        round = create_round(collection, "", invitees, cases)
    ReadingItem.objects.exclude(position=1).update(
        label=collection.labels.all()[0], answered_at=timezone.now()
    )
    with during(f"Its readers' last answers, which store {len(cases):,} ratings each"):
        for reading in round.readings.all():
            record_answer(reading, reading.items.get(position=1).pk, Given(CLASSES[1]))
            time.sleep(0.2)
        run_jobs(but=FITTING)
    with during("Erasing the round"):
        erasure.erase_round(round)
        run_jobs(but=FITTING)


def run_jobs(but: tuple[str, ...] = ()) -> None:
    jobs = Job.objects.exclude(kind__in=but)
    while jobs.unfinished().update(due_at=timezone.now()):
        run_next(jobs)
    assert not Job.objects.filter(state="failed").exists()


def size(folder: Path) -> int:
    return (folder / "endoquiz.sqlite3").stat().st_size


@transaction.atomic
def make_drafts(count: int) -> Collection:
    """Make a collection whose first patient has a twentieth of the cases."""
    collection = create_collection(
        "locks", negative=CLASSES[0], positive=CLASSES[1], synthetic=True
    )
    cases = add_cases(collection, count, of_first_patient=count // 20, draft=True)
    # What their import would have left.
    ended = {"kind": "import", "state": "done", "subject": collection.subject}
    job = Job.objects.create(title="Importing cases.csv", **ended)
    upload = collection.uploads.create(name="cases.csv", job=job)
    Job.objects.bulk_create(Job(title=f"Import {case}", parent=job, **ended) for case in cases)
    UploadEntry.objects.bulk_create(
        UploadEntry(
            upload=upload,
            row=row,
            name=case.name,
            file=f"{case.patient}/{case.name}.png",
            patient=case.patient.pseudonym,
            details={"diagnosis": case.label.name, "checksum": case.name},
            outcome=Outcome.IMPORTED,
            case=case,
        )
        for row, case in enumerate(cases, 1)
    )
    return collection


@transaction.atomic
def add_answers(collection: Collection) -> None:
    """Let each trainee answer each case. The first does so through the ORM, and SQL copies that."""
    rng = np.random.default_rng(0)
    abilities = [
        Ability.objects.create(
            trainee=add_user(f"simulated-{n}", Role.TRAINEE), collection=collection, answers=1
        )
        for n in range(TRAINEES)
    ]
    cases = list(collection.cases.select_related("label").defer("features"))
    for numbers in rng.permutation(len(cases)).reshape(-1, QUIZ_LENGTH):
        past_quiz(abilities[0], [cases[n] for n in numbers], rng)
    quizzes = Quiz.objects.count()
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA cache_size = -500000")

        def copy(model: type[Quiz | Item | Answer], where: str, **changes: object) -> None:
            columns = [str(field.column) for field in model._meta.concrete_fields]
            values = ", ".join(str(changes.get(column, f'"{column}"')) for column in columns)
            names, table = ", ".join(map(json.dumps, columns)), model._meta.db_table
            cursor.execute(f"INSERT INTO {table} ({names}) SELECT {values} FROM {table} {where}")

        for n, ability in enumerate(abilities[1:], 1):
            own = {"trainee_id": ability.trainee_id, "ability_id": ability.pk}
            copy(Quiz, f"WHERE id <= {quizzes}", id=f"id + {n * quizzes}", **own)
            # Still as scattered through the indexes as random ids are.
            key = f"substr({{0}}, 1, 24) || '{n:08x}'"
            first = f"WHERE rowid <= {len(cases)}"
            copy(Item, first, id=key.format("id"), quiz_id=f"quiz_id + {n * quizzes}")
            copy(Answer, first, id="NULL", item_id=key.format("item_id"))
        cursor.execute("PRAGMA cache_size = -2000")


def calls(cases: int, seed: int) -> list[list[str]]:
    """Return each reader's diagnosis of each case."""
    wrong = np.random.default_rng(seed).random((READERS, cases)) < 0.2
    return np.array(CLASSES)[(np.arange(cases) + wrong) % 2].tolist()


def rating_file(cases: int, seed: int) -> bytes:
    lines = (
        f"c{case},reader {reader},expert,{said}"
        for reader, answers in enumerate(calls(cases, seed))
        for case, said in enumerate(answers)
    )
    return "\n".join(["case,reader,expertise,diagnosis", *lines]).encode()


def write_package(path: Path, cases: int) -> None:
    readers = [
        {
            "name": f"reader {reader}",
            "ratings": [{"case": f"c{n}", "diagnosis": said} for n, said in enumerate(answers)],
        }
        for reader, answers in enumerate(calls(cases, 0))
    ]
    index = {
        "format": schema.FORMAT,
        "version": schema.VERSION,
        "collection": {"name": "shared", "synthetic": True},
        "classes": [{"name": name, "positive": bool(n)} for n, name in enumerate(CLASSES)],
        "cases": [
            {"name": f"c{n}", "patient": f"p{n // 4}", "diagnosis": CLASSES[n % 2], "features": own}
            for n, own in enumerate(features(cases))
        ],
        "ratings": {"readers": readers},
    }
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(schema.INDEX, json.dumps(index))
