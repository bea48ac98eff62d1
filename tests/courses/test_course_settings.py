"""Creating, renaming and handing over a course."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection
from django.db.models import F
from django.urls import reverse

from accounts.models import User
from cases.models import Collection
from courses.models import REPEAT_WINDOW, Course, Exam
from endoquiz.erasure.services import erase_person
from tests.support.courses import make_course
from tests.support.factories import make_collection, make_user
from tests.support.forms import form_data


@pytest.fixture
def course(instructor):
    return make_course(instructor, collection=make_collection(6, name="Colon", owner=instructor))


def settings_url(course):
    return reverse("courses:course_settings", args=[course.pk])


def save(client, course, page=None, **typed):
    page = page or client.get(settings_url(course)).text
    response = client.post(settings_url(course), form_data(page, "name", **typed), follow=True)
    course.refresh_from_db()
    return response.text


def double_click(clients, url, data):
    """Send the form from two threads at once, and return where each is led."""
    start = Barrier(2)

    def click(client):
        try:
            start.wait()
            return client.post(url, data).get("Location")
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(click, clients))


@pytest.mark.django_db(transaction=True)
def test_a_double_click_makes_one_course_and_one_exam(client_of, instructor):
    clients = [client_of(instructor), client_of(instructor)]
    led_to = double_click(clients, "/courses/", {"name": "Spring"})
    course = Course.objects.get()
    assert led_to == [settings_url(course)] * 2
    collection = make_collection(6)
    collection.groups.add(course.group)
    url = f"{reverse('courses:new_exam', args=[course.pk])}?collection={collection.pk}&size=2"
    first, second, _ = collection.patients.values_list("pk", flat=True)
    led_to = double_click(clients, url, {"name": "Colon", "patients": [first]})
    assert led_to == [Exam.objects.get().get_absolute_url()] * 2
    other = {"name": "Colon", "patients": [second]}
    assert "already has an exam" in clients[0].post(url, other).text


def test_a_name_can_be_used_again_later_or_by_someone_else(client_of, course, admin):
    client_of(admin).post("/courses/", {"name": course.name})
    Course.objects.update(created_at=F("created_at") - REPEAT_WINDOW)
    client_of(course.owner).post("/courses/", {"name": course.name})
    assert Course.objects.count() == 3


@pytest.mark.parametrize("change", [{"role": "trainee"}, {"is_active": False}])
def test_renaming_keeps_an_instructor_who_can_no_longer_teach(client_of, course, admin, change):
    owner, client = course.owner, client_of(admin)
    User.objects.filter(pk=owner.pk).update(**change)
    page = save(client, course, name="Autumn")
    assert (course.name, course.owner) == ("Autumn", owner)
    assert "only admins can run this course" in page
    assert "Needs another" in client.get("/courses/").text


def test_renaming_from_an_older_tab_does_not_undo_a_hand_over(client_of, course, admin):
    client, heir = client_of(admin), make_user("instructor")
    older = client.get(settings_url(course)).text
    save(client, course, owner=heir.pk)
    save(client, course, older, name="Autumn")
    assert "Meanwhile this became “Autumn”" in save(client, course, older, name="Winter")
    assert (course.name, course.owner) == ("Autumn", heir)


@pytest.mark.parametrize("erased", [False, True])
def test_a_hand_over_says_that_the_collection_stays_behind(client_of, course, admin, erased):
    client, heir, collection = client_of(admin), make_user("instructor"), Collection.objects.get()
    if erased:
        erase_person(course.owner, admin)
    assert "belongs to" not in client.get(settings_url(course)).text
    page = save(client, course, owner=heir.pk)
    assert f"so {heir} cannot edit its cases" in page
    exams_url = reverse("courses:exams", args=[course.pk])
    assert "so you cannot edit its cases" in client_of(heir).get(exams_url).text
    url = reverse("courses:hand_over_collection", args=[course.pk, collection.pk])
    for _ in range(2):
        assert client.post(url, form_data(page, "heir_id")).status_code == 302
    page = client_of(heir).get(exams_url).text
    assert "belongs to" not in page
    assert "Choose patients" in page


@pytest.mark.parametrize("model", [Course, Collection])
def test_a_collection_is_handed_over_only_between_those_shown(client_of, course, admin, model):
    client, heir = client_of(admin), make_user("instructor")
    make_course(course.owner, collection=course.collections.get())
    page = save(client, course, owner=heir.pk)
    assert "has 1 other course on it" in page
    model.objects.update(owner=make_user("instructor"))
    collection = Collection.objects.get()
    url = reverse("courses:hand_over_collection", args=[course.pk, collection.pk])
    assert client.post(url, form_data(page, "heir_id")).status_code == 409
    assert Collection.objects.get().owner == collection.owner
