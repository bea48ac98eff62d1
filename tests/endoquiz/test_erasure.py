import io

import pytest
from django.core.management import call_command

from accounts.models import User
from cases.models import Case, Collection
from courses.models import Course
from quiz.models import Answer
from quiz.taking.next_item import next_item
from quiz.taking.starting import start_quiz
from ratings.models import Rating
from tests.support.courses import answer
from tests.support.factories import run_jobs
from tests.support.world import make_world, routes


@pytest.fixture
def world(db):
    return make_world()


def whole_database():
    dump = io.StringIO()
    call_command("dumpdata", "--all", stdout=dump)
    return dump.getvalue()


def open_every_page(clients, urls):
    for client in clients:
        for url in urls:
            assert client.get(url).status_code < 500


@pytest.mark.usefixtures("rough_charts")
def test_erasing_a_patient_leaves_no_trace_and_breaks_no_page_or_quiz(world, admin, client_of):
    quiz = start_quiz(world.trainee, world.collection, level=3, length=3)
    asked = next_item(world.trainee, quiz.pk).case
    urls = [world.url(route) for route in routes()]
    patients = {asked.patient, world.item.case.patient, world.exam.cases.first().patient}
    cases = list(Case.objects.filter(patient__in=patients).select_related("patient"))
    folders = [case.lead.folder for case in cases]
    clients = [client_of(admin), client_of(world.trainee)]
    for patient in patients:
        clients[0].post(f"/patients/{patient.pk}/erase/")
    open_every_page(clients, urls)  # while the old index still serves
    run_jobs()
    open_every_page(clients, urls)

    assert answer(quiz)
    assert not [folder for folder in folders if folder.exists()]
    assert Rating.objects.count() == 4 * (24 - len(cases))
    left = whole_database()
    assert not [case for case in cases if case.name[-8:] in left or case.patient.pseudonym in left]


def test_erasing_a_trainee_removes_their_answers_alone(world, admin, client_of):
    before = Answer.objects.count()
    client_of(admin).post(f"/people/{world.trainee.pk}/erase/")
    assert Answer.objects.count() == before // 2
    assert f'"{world.trainee.username}"' not in whole_database()


def test_an_erased_instructors_work_passes_to_the_admin(world, admin, client_of):
    page = client_of(admin).post(f"/people/{world.owner.pk}/erase/", follow=True)
    assert "You now own" in page.text
    assert Collection.objects.get().owner == Course.objects.get().owner == admin


def test_an_admin_cannot_erase_themself(admin, client_of):
    assert client_of(admin).post(f"/people/{admin.pk}/erase/").status_code == 400
    assert User.objects.filter(pk=admin.pk).exists()


def test_erasing_a_collection_removes_its_files(world, admin, client_of, settings):
    client_of(admin).post(f"/collections/{world.collection.pk}/erase/")
    run_jobs()
    assert not Collection.objects.exists()
    assert not list(settings.MEDIA_ROOT.glob("cases/*"))
