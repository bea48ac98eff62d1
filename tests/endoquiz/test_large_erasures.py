"""An erasure that is too large for one transaction, between its reply and the end of its purge."""

import re
import zipfile
from itertools import product
from pathlib import Path
from random import Random

import pytest
from django.conf import settings
from django.db import connection

from cases.models import Case, Collection, Patient
from endoquiz.backups import writing
from endoquiz.erasure import scrubbing
from endoquiz.erasure.services import erase_collection, erase_patient, erase_person
from jobs import hiding
from quiz.models import Answer
from tests.support.factories import make_collection, run_jobs
from tests.support.world import make_world, routes

# What differs between two requests for one page.
CHANGING = re.compile(rb'value="[^"]{40,}"|[A-Za-z0-9]{64}|\d\d:\d\d(:[\d.]+)?|Updated .* ago')
# Pages that are slow and hold no one's answers, and the log to which reading pages adds.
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


def assert_same(before, after):
    lines = {
        page: {*before[page][1].splitlines()} ^ {*after[page][1].splitlines()} for page in before
    }
    changes = [f"{page}: {lines[page]}" for page in before if before[page] != after[page]]
    assert not changes, "\n".join(changes)


def test_no_page_tells_an_erased_collection_from_a_purged_one(every_page):
    world, read = every_page
    Collection.objects.update(restricted=False)
    erase_collection(world.collection)
    assert Answer.objects.exists()
    hidden = read(world.trainee)
    hiding.purge_discarded()
    assert not (Answer.objects.exists() or Case.objects.exists() or Collection.with_hidden.exists())
    assert_same(hidden, read(world.trainee))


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
