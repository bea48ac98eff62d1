"""An erasure that is too large for one transaction, between its reply and the end of its purge."""

import re
import zipfile
from itertools import product
from pathlib import Path
from random import Random

import pytest
from django.conf import settings
from django.db import connection
from django.utils import timezone

from cases.models import Case, Collection, Media, Patient
from endoquiz.backups import writing
from endoquiz.backups.checking import file_faults
from endoquiz.erasure import scrubbing
from endoquiz.erasure.services import erase_collection, erase_patient, erase_person, erase_reading
from jobs import hiding
from jobs.models import Job, State, Worker
from quiz.abilities import first_answers, replay_abilities
from quiz.models import Answer
from ratings.models import Reading
from ratings.rounds.answering import Given, record_answer
from ratings.rounds.ratings import store_as_ratings
from ratings.rounds.services import Invitee, create_round
from tests.support.factories import make_collection, run_jobs
from tests.support.world import make_world, routes

# What differs between two requests for one page.
CHANGING = re.compile(rb'value="[^"]{40,}"|[A-Za-z0-9]{64}|\d\d:\d\d(:[\d.]+)?|Updated .* ago')
# Pages that are slow and hold no one's answers, and the log, to which reading pages adds.
LEFT_OUT = re.compile("schema/|package/|figures/|audit")


@pytest.fixture(autouse=True)
def nothing_is_small(monkeypatch):
    monkeypatch.setattr(hiding, "FEW_ROWS", 0)


@pytest.fixture
def every_page(admin, client_of, rough_charts):
    """Give a world, and a function that reads its every page as each of these people."""
    world = make_world()
    urls = [world.url(route) for route in routes() if not LEFT_OUT.search(route)]

    clients = {person: client_of(person) for person in (admin, world.trainee)}

    def read(*people):
        pages = {}
        for person, url in product((admin, *people), urls):
            reply = clients[person].get(url)
            body = b"" if reply.status_code == 404 else CHANGING.sub(b"", reply.getvalue())
            pages[person.role, url] = reply.status_code, body
        return pages

    return world, read


def make_reading(collection):
    cases = collection.cases.values_list("pk", flat=True)
    return create_round(collection, "", [Invitee("Ann Secret")], cases).readings.get()


def assert_same(before, after):
    lines = {
        page: {*before[page][1].splitlines()} ^ {*after[page][1].splitlines()} for page in before
    }
    changes = [f"{page}: {lines[page]}" for page in before if before[page] != after[page]]
    assert not changes, "\n".join(changes)


@pytest.mark.one_database
def test_no_page_tells_an_erased_collection_from_a_purged_one(every_page):
    world, read = every_page
    Collection.objects.update(restricted=False)
    erase_collection(world.collection)
    assert Answer.objects.exists()
    hidden = read(world.trainee)
    hiding.purge_discarded()
    assert not (Answer.objects.exists() or Case.objects.exists() or Collection.with_hidden.exists())
    assert_same(hidden, read(world.trainee))


@pytest.mark.one_database
def test_no_page_tells_an_erased_trainee_from_a_purged_one(every_page, admin):
    (world, read), answers = every_page, Answer.objects.count()
    erase_person(world.trainee, admin)
    assert Answer.objects.count() == answers
    hidden = read()
    hiding.purge_discarded()
    assert Answer.objects.count() == answers // 2
    # What keeps a class from being removed is counted until it is gone.
    del hidden["admin", f"/collections/{world.collection.pk}/classes/"]
    assert_same(hidden, read())


def test_no_page_names_an_erased_patient_whose_answers_are_not_yet_purged(every_page):
    world, read = every_page
    patients = {world.item.case.patient, world.exam.cases.first().patient}
    cases = list(Case.objects.filter(patient__in=patients).select_related("patient"))
    names = [text.encode() for case in cases for text in (case.name[-8:], case.patient.pseudonym)]
    for patient in patients:
        erase_patient(patient)
    answers = Answer.objects.filter(item__case__in=cases)
    assert answers.exists()
    for page, (_, body) in read(world.trainee).items():
        assert not [name for name in names if name in body], page
    run_jobs()
    assert not answers.exists()
    assert Collection.with_hidden.get() == world.collection


def test_an_erased_collections_files_and_patients_are_not_looked_for(admin, client_of):
    collection = make_collection(2)
    patient = collection.patients.get()
    erase_collection(collection)
    for media in Media.objects.all():
        media.original_path.unlink(missing_ok=True)
    assert not list(file_faults())
    assert client_of(admin).post(f"/patients/{patient.pk}/erase/").status_code == 404


def test_a_rebuild_that_overtakes_the_purge_learns_nothing_from_erased_cases(db):
    def learnt():
        replay_abilities(world.collection)
        abilities = world.collection.abilities.order_by("pk").values_list("answers", "skill")
        return first_answers(world.collection), list(abilities)

    world = make_world()
    before = learnt()
    erase_patient(world.item.case.patient)
    early = learnt()
    hiding.purge_discarded()
    assert before != early == learnt()


@pytest.mark.parametrize("few_rows", [0, 2000])
@pytest.mark.parametrize("worker", [False, True])
def test_an_erasure_is_called_done_only_once_its_rows_are_gone(
    admin, client_of, monkeypatch, few_rows, worker
):
    monkeypatch.setattr(hiding, "FEW_ROWS", few_rows)
    if worker:
        Worker.objects.create(name="one", seen_at=timezone.now())
    url = f"/collections/{make_collection(2).pk}/erase/"
    page = client_of(admin).post(url, follow=True).text
    assert Case.objects.exists() == (few_rows == 0)
    assert ("The collection is erased." in page) == (few_rows > 0)
    assert ("will delete what is still stored" in page) == (few_rows == 0)
    assert ("No worker is running" in page) != worker


def test_a_workers_clean_up_resumes_a_purge_whose_job_failed(db):
    erase_collection(make_collection(2))
    hiding.resume_purges()
    assert Job.objects.update(state=State.FAILED) == 2
    hiding.resume_purges()
    run_jobs(allow_failure=True)
    assert not Collection.with_hidden.exists()


def test_an_erased_collections_name_is_free_at_once(db):
    erase_collection(make_collection(2, name="Polyps"))
    make_collection(name="Polyps")
    run_jobs()
    assert Collection.with_hidden.get().name == "Polyps"


@pytest.mark.parametrize("erased_meanwhile", [False, True])
def test_a_backup_holds_nothing_that_waits_to_be_purged(
    transactional_db, tmp_path, monkeypatch, erased_meanwhile
):
    collection, add_media = make_collection(2), writing._add_media

    def erase_then_add(*arguments):
        if Collection.objects.exists():
            erase_collection(collection)
        return add_media(*arguments)

    if erased_meanwhile:
        monkeypatch.setattr(writing, "_add_media", erase_then_add)
    else:
        erase_collection(collection)
    writing.back_up(tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as archive:
        assert b"patient-000" not in b"".join(map(archive.read, archive.namelist()))


@pytest.mark.parametrize("step", ["purge_discarded", "_add_media"])
def test_a_backup_holds_no_reader_who_is_erased_while_it_is_made(
    transactional_db, tmp_path, monkeypatch, step
):
    reading, original = make_reading(make_collection(2)), getattr(writing, step)
    record_answer(reading, reading.items.get(position=1).pk, Given("benign"))
    assert store_as_ratings(reading)

    def then_erase(*arguments):
        result = original(*arguments)
        if Reading.objects.exists():
            erase_reading(reading)
        return result

    monkeypatch.setattr(writing, step, then_erase)
    writing.back_up(tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as archive:
        assert b"Ann Secret" not in b"".join(map(archive.read, archive.namelist()))


@pytest.mark.skipif(connection.vendor != "sqlite", reason="Only the embedded database is rewritten")
def test_copies_of_rows_that_moved_between_pages_leave_the_file(transactional_db):
    def on_disk():
        content = b"".join(map(Path.read_bytes, Path(settings.DATA_DIR).glob("test.sqlite3*")))
        return {int(number) for number in re.findall(rb"Secret(\d{4})", content)}

    collection = make_collection()
    random = Random(0)
    names = [f"Secret{n:04}" + "x" * random.randrange(90) for n in random.sample(range(3000), 3000)]
    Patient.objects.bulk_create(Patient(collection=collection, pseudonym=name) for name in names)
    last = Patient.objects.create(collection=collection, pseudonym="Secret9999")
    Patient.objects.filter(pseudonym__regex=r"^Secret\d{3}[5-9]").delete()
    kept = {number for number in range(3000) if number % 10 < 5}
    rows = list(Patient.objects.order_by("pk").values())
    assert scrubbing._empty_log()
    assert on_disk() > kept, "secure_delete alone must leave something, or this shows nothing"
    scrubbing.rewrite_database()
    assert on_disk() == kept
    assert list(Patient.objects.order_by("pk").values()) == rows
    assert Patient.objects.create(collection=collection, pseudonym="new").pk > last.pk
    with connection.cursor() as cursor:
        assert cursor.execute("PRAGMA foreign_keys").fetchone() == (1,)


def test_the_tables_that_may_be_left_unrewritten_exist(db):
    assert set(connection.introspection.table_names()) > scrubbing.NAMELESS_TABLES
