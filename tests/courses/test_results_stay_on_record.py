"""Whoever sat an exam stays in its report, under a name that is theirs alone."""

import csv
import io

import pytest
from django.urls import reverse
from django.utils.html import strip_tags

from accounts.models import User
from courses import services as courses
from courses.exams import services as exams
from courses.exams import sittings
from courses.models import Occasion
from tests.support.courses import make_course, make_exam, sit
from tests.support.factories import make_user
from tests.support.snapshots import built_once

pytestmark = pytest.mark.usefixtures("rough_charts")


@built_once
def closed_exam():
    """Two Kim Lees: one gains 3 of 4 cases, and the other none."""
    trainees = [make_user("trainee", name) for name in ("kim.lee", "klee2")]
    User.objects.update(first_name="Kim Lee")
    exam = make_exam(make_course(None, trainees), patients=2)
    sit(exam, trainees[0], wrong={0, 1, 2})
    sit(exam, trainees[1])
    sittings.open_sitting(exam, Occasion.AFTER)
    for trainee in trainees:
        sit(exam, trainee)
    exams.close_exam(exam)
    return exam


@pytest.fixture
def exam(db):
    return closed_exam()


@pytest.fixture
def kim(exam):
    return User.objects.get(username="kim.lee")


def download(client, exam):
    return client.get(reverse("courses:download_answers", args=[exam.collection_id])).content


@pytest.mark.parametrize("change", ["removed", "promoted", "suspended"])
def test_a_closed_exam_keeps_its_results(client_of, exam, kim, change):
    client = client_of(exam.course.owner)

    def record():
        page = client.get(exam.get_absolute_url()).context
        return (
            client.get(f"/api/v1/exams/{exam.pk}/report/").json(),
            download(client, exam),
            [(each.started, each.finished, page["trainees"]) for each in page["sittings"]],
        )

    before = record()
    assert before[0]["gains"][0]["value"] == 0.375
    if change == "removed":
        courses.remove_trainee(exam.course, kim)
    else:
        fields = {"role": "instructor"} if change == "promoted" else {"is_active": False}
        User.objects.filter(pk=kim.pk).update(**fields)
    assert record() == before
    own = client.get(reverse("courses:trainee_report", args=[exam.pk, kim.pk]))
    assert "+75 points" in own.text
    report = client.get(reverse("courses:exam_report", args=[exam.pk])).text
    assert report.count("Left the course") == (change == "removed")


@pytest.mark.parametrize("restricted", [False, True])
def test_who_left_keeps_their_report_but_not_a_restricted_collection(
    client_of, exam, kim, restricted
):
    courses.restrict(exam.collection, restricted)
    courses.remove_trainee(exam.course, kim)
    client, quiz = client_of(kim), kim.papers.first().quiz
    url = reverse("courses:exam_result", args=[quiz.pk])
    assert url in client.get("/courses/").text
    page = client.get(url).text
    assert "+75 points" in page
    assert ("Reference diagnosis" in page) != restricted
    for name in ("courses:exam_review", "courses:exam_media"):
        response = client.get(reverse(name, args=[quiz.items.first().pk]))
        assert response.status_code == (404 if restricted else 200)


def test_who_left_an_unclosed_exam_is_shown_no_answer(client_of, trainee):
    exam = make_exam(make_course(None, [trainee]), patients=2)
    quiz = sit(exam, trainee, stop_after=1)
    courses.remove_trainee(exam.course, trainee)
    client = client_of(trainee)
    page = client.get(quiz.get_absolute_url(), follow=True).text
    assert "answered 1 of 4" in page
    assert "can reopen" not in page
    review = reverse("courses:exam_review", args=[quiz.items.first().pk])
    assert client.get(review).status_code == 403


def test_namesakes_are_told_apart(client_of, exam, kim):
    client = client_of(exam.course.owner)
    for url in (reverse("courses:exam_report", args=[exam.pk]), exam.course.get_absolute_url()):
        text = strip_tags(client.get(url).text)
        assert text.count("Kim Lee (kim.lee)") == text.count("Kim Lee (klee2)") == 1
    for page in (
        client.get(reverse("courses:trainee_report", args=[exam.pk, kim.pk])),
        client_of(kim).get(reverse("courses:exam_result", args=[kim.papers.first().quiz_id])),
    ):
        assert "Exam report: Kim Lee (kim.lee)" in strip_tags(page.text)
    rows = csv.DictReader(io.StringIO(download(client, exam).decode("utf-8-sig")))
    assert {row["learner"] for row in rows} == {"kim.lee", "klee2"}
