"""A course with several instructors. Who reaches which route is in test_course_permissions.py."""

import pytest
from django.urls import reverse

from accounts.models import User
from cases.models import Collection
from common.errors import Conflict
from courses import services
from courses.enrolment.invitations import invite
from courses.enrolment.rosters import import_roster, unused_accounts
from courses.exams.services import create_exam
from courses.models import Course, Exam
from endoquiz.erasure.services import erase_person
from quiz.models import Dispute
from quiz.taking.starting import start_quiz
from tests.support.courses import answer, make_course, make_exam, sit
from tests.support.factories import make_user
from tests.support.practice import ready_collection


@pytest.fixture
def collection(db):
    return ready_collection(24)


@pytest.fixture
def colleague(collection):
    return make_user("instructor")


@pytest.fixture
def course(collection, instructor, colleague, trainee):
    Collection.objects.update(owner=instructor)
    course = make_course(instructor, [trainee], collection)
    services.add_co_instructor(course, colleague)
    return course


def url_of(name, *rows):
    return reverse(f"courses:{name}", args=[row.pk for row in rows])


def test_adding_removing_and_leaving(client_of, course, colleague, trainee):
    lead, third = client_of(course.owner), make_user("instructor")
    for person, status in ((third, 302), (third, 302), (course.owner, 302), (trainee, 400)):
        reply = lead.post(url_of("add_instructor", course), {"instructor": person.pk})
        assert reply.status_code == status
    assert set(course.co_instructors.all()) == {colleague, third}
    assert client_of(third).get("/courses/").context["page"][0].size == 1
    assert client_of(third).post(url_of("remove_instructor", course, colleague)).status_code == 403
    client_of(third).post(url_of("remove_instructor", course, third))
    lead.post(url_of("remove_instructor", course, colleague))
    for person in (colleague, third):
        assert client_of(person).get(course.get_absolute_url()).status_code == 404


def test_they_see_the_collection_as_trainees_do_and_set_exams_on_it(
    client_of, course, collection, colleague
):
    services.restrict(collection, True)
    assert collection in Collection.objects.open_to(colleague)
    assert collection not in Collection.objects.managed_by(colleague)
    url = f"{url_of('new_exam', course)}?collection={collection.pk}&size=2"
    client_of(colleague).post(url, {"name": "Colon", "patients": [collection.patients.first().pk]})
    assert Exam.objects.get().course == course
    course.co_instructors.clear()
    assert collection not in Collection.objects.open_to(colleague)


def test_they_get_only_their_courses_answers_and_flags(
    client_of, course, collection, colleague, trainee
):
    outsider = make_user("trainee")
    other_course = make_course(course.owner, [trainee, outsider], collection)
    sit(make_exam(other_course, collection, patients=1, name="Other exam"), trainee)
    for person in (trainee, outsider):
        [item] = answer(start_quiz(person, collection, length=1))
        Dispute.objects.create(case=item.case, trainee=person, comment=f"Doubt {person.pk}.")
    client = client_of(colleague)
    page = client.get(url_of("course_records", course)).text
    assert f"Doubt {trainee.pk}." in page
    assert f"Doubt {outsider.pk}." not in page
    _, *rows = client.get(url_of("download_course_answers", course, collection)).text.splitlines()
    assert [row.split(",")[0] for row in rows] == [trainee.username]


def test_a_sign_in_link_opens_no_course_that_they_do_not_teach(course, colleague):
    [fellow] = import_roster(course, course.owner, b"name\nFirst Fellow\n", "roster.csv").created
    other_course = make_course(course.owner, [fellow])
    assert not unused_accounts(course)
    services.add_co_instructor(other_course, colleague)
    assert list(unused_accounts(course)) == [fellow]


def test_one_who_is_demoted_loses_the_course(client_of, course, collection, colleague):
    services.restrict(collection, True)
    User.objects.filter(pk=colleague.pk).update(role="trainee")
    colleague.refresh_from_db()
    assert client_of(colleague).get(course.get_absolute_url()).status_code == 403
    assert collection not in Collection.objects.open_to(colleague)
    page = client_of(course.owner).get(url_of("course_settings", course)).text
    assert "No longer an instructor" in page


def test_erasing_an_instructor_leaves_the_others(course, colleague, admin):
    services.add_co_instructor(course, admin)
    assert course.name in erase_person(course.owner, admin)
    assert Course.objects.get().instructors == [admin, colleague]
    assert erase_person(colleague, admin) == []
    assert Course.objects.get().instructors == [admin]


def test_a_collections_owner_takes_it_back_after_leaving(client_of, course, collection, colleague):
    Collection.objects.update(owner=colleague)
    assert not services.unmanaged_collections(course)
    course.co_instructors.clear()
    assert list(services.unmanaged_collections(course)) == [collection]
    client_of(colleague).post(url_of("withdraw_collection", collection, course))
    assert not course.collections


def test_other_courses_reserved_patients_are_kept_from_them(
    client_of, course, collection, colleague
):
    other = make_exam(make_course(course.owner, [], collection), collection, patients=1)
    secret = other.cases.first().patient
    url = f"{url_of('new_exam', course)}?collection={collection.pk}&size=2"
    client, chosen = client_of(colleague), {"name": "Colon", "patients": [secret.pk]}
    assert secret.pseudonym not in client.get(url).text
    client.post(url, chosen)
    with pytest.raises(Conflict, match="no longer available"):
        create_exam(course, collection, "Colon", [secret.pk], managing=False)
    assert not course.exams.exists()
    client_of(course.owner).post(url, chosen)
    assert course.exams.exists()
    assert secret.pseudonym in client.get(url).text  # now this course's too


def test_they_cannot_empty_practice_for_everyone(client_of, course, collection, colleague):
    url = f"{url_of('new_exam', course)}?collection={collection.pk}&size=2"
    everyone = list(collection.patients.values_list("pk", flat=True))
    chosen = {"name": "Colon", "patients": everyone, "ignore_warnings": "on"}
    assert "manager can do that" in client_of(colleague).post(url, chosen).text
    assert not collection.patients.filter(reserved=True).exists()
    client_of(course.owner).post(url, chosen)
    assert not collection.patients.filter(reserved=False).exists()


def test_a_name_is_followed_directly_by_its_comma(client, course, colleague):
    page = client.get(invite(course, 7).get_absolute_url()).text
    assert f"{course.owner.username}, {colleague.username}, will see" in page
