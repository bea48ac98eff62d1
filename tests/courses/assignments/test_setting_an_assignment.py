"""The instructor's pages and the API."""

import csv
import io
from datetime import UTC, datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from courses import services as courses
from courses.assignments.services import start_or_resume
from courses.models import Assignment
from quiz.lessons.services import first_lesson
from quiz.models import Answer, Lesson
from tests.support.courses import answer, make_assignment
from tests.support.factories import make_collection, make_user
from tests.support.forms import form_data

YEAR = timezone.now().year + 1


def url_of(name, *rows):
    return reverse(f"courses:{name}", args=[row.pk for row in rows])


def send(client, url, page=None, **typed):
    page = page or client.get(url).text
    return client.post(url, form_data(page, "due_at", **typed), follow=True).text


@pytest.fixture
def client(client_of, course):
    return client_of(course.owner)


def test_the_due_date_is_in_the_installations_zone(
    client, client_of, course, collection, trainee, settings
):
    settings.TIME_ZONE = "Europe/Paris"
    url = url_of("new_assignment", course, collection)
    send(client, url, name="Week 1", policy="3", due_at=f"{YEAR}-07-02T00:30")
    made = Assignment.objects.get()
    assert (made.lesson, made.cases, made.level) == (first_lesson(collection), 40, 3)
    send(client, url_of("edit_assignment", made), name="Week one")
    made.refresh_from_db()
    assert (made.name, made.due_at) == ("Week one", datetime(YEAR, 7, 1, 22, 30, tzinfo=UTC))
    page = client_of(trainee).get("/").text
    assert f"Due {datetime(YEAR, 7, 2):%A}" in page
    assert f"2 Jul {YEAR}, 00:30 CEST" in page


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"due_at": "2020-01-01T10:00"}, "has passed"),
        ({"due_at": "0001-01-01T00:00"}, "has passed"),
        ({"due_at": "9999-12-31T23:59"}, "Check its year"),
        ({"cases": "0"}, "greater than or equal to 1"),
        ({"cases": "10001"}, "less than or equal to 10000"),
        ({"policy": "review"}, "valid choice"),
        ({"lesson": "9" * 30}, "deleted or unpublished"),
    ],
)
def test_bad_input_is_refused_and_kept(client, course, collection, typed, message):
    page = send(client, url_of("new_assignment", course, collection), name="Week 1", **typed)
    assert message in page
    assert 'value="Week 1"' in page
    assert not Assignment.objects.exists()


def test_an_older_tab_overwrites_nothing(client, course, collection):
    lesson = Lesson.objects.create(collection=collection, title="Crypts", published=True)
    assignment = make_assignment(course, collection, lesson=lesson, policy="level", level=2)
    Assignment.objects.update(due_at=datetime(2020, 1, 1, 10, 0, 30, tzinfo=UTC))
    url = url_of("edit_assignment", assignment)
    older = client.get(url).text
    send(client, url, cases="9", policy="random")
    lesson.delete()
    assert "Saved" in send(client, url, older, name="Renamed")
    assert "Meanwhile this became “9”" in send(client, url, older, cases="12")
    stored = Assignment.objects.values_list("name", "cases", "policy", "level", "lesson").get()
    assert stored == ("Renamed", 9, "random", None, None)


def test_deleting_keeps_the_answers(client, course, collection, trainee):
    assignment = make_assignment(course, collection)
    quiz = start_or_resume(assignment, trainee)
    answer(quiz, stop_after=1)
    assert [client.post(url_of("delete_assignment", assignment)).status_code for _ in range(2)] == [
        302,
        404,
    ]
    answer(quiz, stop_after=1)
    assert Answer.objects.count() == 2


def test_the_download(client, course, collection, trainee):
    assignment = make_assignment(course, collection, cases=2)
    courses.enrol(course, idle := make_user("trainee"))
    quiz = start_or_resume(assignment, trainee)
    answer(quiz, stop_after=1)
    answer(quiz, wrong=range(24))
    text = client.get(url_of("download_completion", assignment)).content.decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(text)))
    columns = ("learner", "status", "answered", "correct", "scored")
    assert [[row[name] for name in columns] for row in rows] == [
        [idle.username, "not_started", "0", "0", "0"],
        [trainee.username, "finished", "2", "1", "2"],
    ]
    last = Answer.objects.latest("pk").answered_at.replace(microsecond=0)
    assert datetime.fromisoformat(rows[1]["finished_at"]) == last


def test_queries_do_not_grow_with_trainees_or_assignments(
    client, client_of, course, collection, trainee
):
    def add(name):
        assignment = make_assignment(course, collection, name, 1, lesson=first_lesson(collection))
        courses.enrol(course, newcomer := make_user("trainee"))
        for person in (trainee, newcomer):
            assignment.lesson.progress.update_or_create(
                user=person, defaults={"finished_at": timezone.now()}
            )
            answer(start_or_resume(assignment, person))
        return assignment

    def count():
        with CaptureQueriesContext(connection) as queries:
            for browser, url in pages:
                assert browser.get(url).status_code == 200
        return len(queries)

    own = client_of(trainee)
    pages = [(client, add("A").get_absolute_url()), (client, url_of("assignments", course))]
    pages += [(own, "/"), (own, "/courses/"), (own, "/api/v1/assignments/")]
    count()
    few = count()
    add("B"), add("C")
    assert count() == few


def test_the_api(client, client_of, course, collection, trainee):
    url, own = f"/api/v1/courses/{course.pk}/assignments/", client_of(trainee)
    body = {"name": "Week 1", "collection": collection.name, "cases": 2, "level": 2}
    body["due_at"] = f"{YEAR}-07-01T17:00+02:00"

    def post(**more):
        return client.post(url, body | more, content_type="application/json")

    stranger = make_collection(2, name="Other")
    for wrong in (
        {"policy": "random"},
        {"policy": "level", "level": None},
        {"lesson": "None such"},
        {"collection": stranger.name},
        {"due_at": "9999-12-31T23:59-12:00"},
    ):
        assert post(**wrong).status_code == 400, wrong
    made = post().json()
    assert (made["policy"], made["due_at"]) == ("level", f"{YEAR}-07-01T15:00:00Z")
    assert client.get(url).json()["results"] == [made]
    quiz = own.post(f"/api/v1/assignments/{made['id']}/start/").json()
    assert (quiz["level"], quiz["length"]) == (2, 2)
    answer(trainee.quizzes.get(pk=quiz["id"]))
    [work] = own.get("/api/v1/assignments/").json()["results"]
    assert (work["assignment"], work["status"], work["answered"]) == (made, "finished", 2)
    [row] = client.get(f"/api/v1/assignments/{made['id']}/completion/").json()["results"]
    assert (row["trainee"], row["correct"], row["scored"]) == (trainee.username, 2, 2)
    assert post(lesson="First lesson").json()["lesson"] == "First lesson"


def test_a_lessons_editor_warns_that_assignments_use_it(client_of, course, collection):
    lesson = collection.lessons.create(title="Crypts", published=True)
    client, address = client_of(course.owner), reverse("quiz:edit_lesson", args=[lesson.pk])
    assert "assignment" not in client.get(address).text
    make_assignment(course, collection, lesson=lesson)
    page = client.get(address).text
    assert "1 assignment begins with this lesson" in page
    assert "1 assignment will be left with no lesson" in page
