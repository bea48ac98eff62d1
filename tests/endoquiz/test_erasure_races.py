"""Erasing while other work is under way, or after it was killed."""

import io
import threading
import zipfile
from pathlib import Path

import pytest
from django.conf import settings
from django.core.management import call_command
from django.db import connection

from cases.importing import ingesting, staging
from cases.models import Case, Collection, Media, Patient, Upload, UploadEntry
from endoquiz import tasks
from endoquiz.backups import writing
from endoquiz.erasure.scrubbing import remove_leftovers
from endoquiz.erasure.services import erase_collection, erase_patient, erase_person
from jobs.models import Job
from quiz.taking import answering, next_item
from quiz.taking.starting import start_quiz
from retrieval import indexing
from tests.cases.importing.manifest_files import HEADER, as_form, picture, zipped
from tests.support.factories import make_collection, make_user, rebuild, run_jobs

# Foreign keys are checked at a commit, and files are removed after one.
pytestmark = pytest.mark.django_db(transaction=True)

NAME = "Zoë0"


def files(count, *more_rows):
    rows = [f"Zoë{n // 2}_{n},Zoë{n // 2}/{n}.png,Zoë{n // 2},benign" for n in range(count)]
    rows[1::2] = [row.replace("benign", "neoplastic") for row in rows[1::2]]
    pictures = {f"Zoë{n // 2}/{n}.png": picture(n) for n in range(count)}
    return pictures | {f"{NAME} and others.csv": "\n".join([HEADER, *rows, *more_rows]).encode()}


@pytest.fixture
def collection():
    return make_collection()


@pytest.fixture
def send(collection, admin, client_of):
    def upload(content):
        address = f"/api/v1/collections/{collection.pk}/uploads/"
        return client_of(admin).post(address, as_form(zipped(content)))

    upload(files(4))
    run_jobs()
    return upload


def erase():
    erase_patient(Patient.objects.get(pseudonym=NAME))


@pytest.fixture
def once_before(monkeypatch):
    """Make an action happen just before the next call of a function."""

    def arrange(module, name, action):
        original, pending = getattr(module, name), [action]

        def interrupted(*arguments, **options):
            if pending:
                pending.pop()()
            return original(*arguments, **options)

        monkeypatch.setattr(module, name, interrupted)

    return arrange


def assert_gone(*pictures):
    rows = io.StringIO()
    call_command("dumpdata", "--all", stdout=rows)
    assert NAME.lower() not in rows.getvalue().lower()
    for folder in (settings.DATA_DIR, settings.MEDIA_ROOT):
        for content in (path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()):
            assert NAME.encode() not in content
            assert not [number for number in (0, 1, *pictures) if picture(number) in content]


@pytest.mark.parametrize(
    ("module", "function"),
    [
        (staging, "copy_files"),
        (ingesting, "_finish_entry"),
        (ingesting, "isolated"),
        (indexing, "signatures_from_descriptions"),
        (indexing, "_find_neighbours"),
        (tasks, "fit_model"),
    ],
)
def test_no_stage_of_an_import_brings_a_patient_back(send, once_before, module, function):
    once_before(module, function, erase)
    send(files(6, f"new,new.png,{NAME.upper()},benign") | {"new.png": picture(9)})
    run_jobs()
    assert sorted(Case.objects.values_list("name", flat=True)) == [
        *("Zoë1_2", "Zoë1_3", "Zoë2_4", "Zoë2_5")
    ]
    assert Case.objects.filter(difficulties__model__live=True).count() == 4
    assert_gone(9)


def test_other_uploads_and_unfinished_jobs_no_longer_name_the_patient(send):
    stray = {"copy.png": picture(0), f"{NAME}/stray.png": picture(8)}
    send(files(0, "copy,copy.png,other,benign") | stray)
    run_jobs()
    assert NAME in UploadEntry.objects.get(name="copy").message
    send(files(0, "again,again.png,other,benign") | {"again.png": picture(1)})
    erase()
    assert not Job.objects.filter(title__contains=NAME)
    run_jobs()
    assert UploadEntry.objects.get(name="copy").message == "The same file as the case [erased]."
    assert Upload.objects.last().name == "[erased] and others.csv"
    assert_gone()


def test_copies_left_by_killed_processes_go_too(send):
    data, media, scratch = Path(settings.DATA_DIR), settings.MEDIA_ROOT, f".{'0' * 32}.part"
    send(files(0, f"new,new.png,{NAME},benign") | {"new.png": picture(9)})
    waiting = UploadEntry.objects.get(name="new")
    waiting.folder.rename(waiting.case_folder)
    for path in (
        data / "tmp/tmp1234abcd.upload.zip",
        data / "tmp" / scratch / "0.png",
        data / "backups" / scratch,
        media / "incoming" / scratch / "0.png",
        media / "incoming" / ("1" * 32) / "original.png",
    ):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(picture(0))
    erase()
    run_jobs()
    assert_gone(9)


def test_files_of_cases_that_the_database_does_not_know_are_never_removed(send):
    unknown = Media().folder / "original.png"  # as when DATABASE_URL is wrong
    unknown.parent.mkdir()
    unknown.write_bytes(b"a clip")
    erase()
    run_jobs()
    assert unknown.exists()


@pytest.mark.parametrize(("linked", "name"), [(False, "tmp-notes.txt"), (True, "tmp1234abcd")])
def test_temporary_files_of_others_are_never_removed(settings, tmp_path, linked, name):
    settings.DATA_DIR, shared = tmp_path / "home", tmp_path / "shared"
    for folder in (settings.DATA_DIR, shared):
        folder.mkdir()
    temporary = settings.DATA_DIR / "tmp"
    temporary.symlink_to(shared) if linked else temporary.mkdir()
    (temporary / name).touch()
    remove_leftovers()
    assert (temporary / name).exists()


def test_a_collection_can_be_erased_under_its_import(collection, send, once_before):
    once_before(ingesting, "isolated", lambda: erase_collection(collection))
    send(files(6))
    run_jobs()
    assert_gone(2, 3, 4, 5)


def test_a_collection_can_be_erased_while_its_files_are_copied(collection, send, once_before):
    once_before(
        staging, "copy_files", elsewhere(lambda: erase_collection(Collection.objects.get()))
    )
    assert "just been erased" in send(files(6)).text
    run_jobs()
    assert_gone(2, 3, 4, 5)


def test_an_erased_persons_name_leaves_the_database_file(admin):
    person = make_user("trainee", NAME)
    erase_person(person, admin)
    run_jobs()
    assert_gone()


def test_a_backup_that_an_erasure_overtakes_begins_again(send, tmp_path, monkeypatch):
    add_media = writing._add_media

    def add_then_erase(*arguments):
        added = add_media(*arguments)
        if Patient.objects.filter(pseudonym=NAME):
            erase()
        return added

    monkeypatch.setattr(writing, "_add_media", add_then_erase)
    writing.back_up(tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert picture(2) in content
    assert picture(0) not in content


def test_a_backup_leaves_out_files_that_no_row_claims(send, tmp_path):
    for folder in ("cases", "incoming"):
        (settings.MEDIA_ROOT / folder / ("1" * 32)).mkdir()
        (settings.MEDIA_ROOT / folder / ("1" * 32) / "original.png").write_bytes(b"unclaimed")
    writing.back_up(tmp_path / "backup.zip")
    names = zipfile.ZipFile(tmp_path / "backup.zip").namelist()
    assert len([name for name in names if name.endswith("original.png")]) == 4


def elsewhere(action):
    """Return a function that acts on another connection, as another request would."""

    def act():
        try:
            action()
        finally:
            connection.close()

    def in_thread():
        thread = threading.Thread(target=act)
        thread.start()
        thread.join()

    return in_thread


def test_a_trainee_is_given_another_case_if_theirs_is_erased_as_it_is_drawn(
    trainee, client_of, monkeypatch
):
    quiz, draw = start_quiz(trainee, rebuild(make_collection(8)), length=3), next_item._draw

    def draw_then_erase(*arguments):
        item = draw(*arguments)
        if Case.objects.count() == 8:
            elsewhere(lambda: erase_patient(item.case.patient))()
        return item

    monkeypatch.setattr(next_item, "_draw", draw_then_erase)
    assert client_of(trainee).get(f"/api/v1/quizzes/{quiz.pk}/next/").json()["position"] == 1
    assert Case.objects.count() == 6


def test_an_answer_to_a_case_being_erased_is_told_so(trainee, client_of, once_before):
    quiz = start_quiz(trainee, rebuild(make_collection(8)), length=3)
    item = next_item.next_item(trainee, quiz.pk)
    once_before(answering, "optimistic_lock", elsewhere(lambda: erase_patient(item.case.patient)))
    reply = client_of(trainee).post(f"/api/v1/items/{item.pk}/answer/", {"choice": "benign"})
    assert reply.status_code == 409
    assert "just been erased" in reply.json()["detail"]


def test_without_an_erasure_a_fault_is_not_hidden(trainee, client_of, once_before):
    quiz = start_quiz(trainee, rebuild(make_collection(4)), length=3)
    once_before(next_item, "_draw", lambda: {}["fault"])
    with pytest.raises(KeyError):
        client_of(trainee).get(f"/api/v1/quizzes/{quiz.pk}/next/")
