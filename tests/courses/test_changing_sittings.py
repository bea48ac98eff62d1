"""The exam's page, used twice, from an older tab, and by mistake."""

from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from courses.exams import services as exams
from courses.exams import sittings
from courses.models import Exam, Occasion
from tests.support.courses import make_course, make_exam, sit
from tests.support.factories import make_user
from tests.support.forms import form_data

BEFORE, AFTER, LATER = Occasion


@pytest.fixture
def exam(instructor):
    """Its first sitting is open, and none of its three trainees has begun."""
    return make_exam(make_course(instructor, [make_user("trainee") for _ in range(3)]), patients=1)


@pytest.fixture
def post(client_of, instructor, exam):
    client = client_of(instructor)

    def send(name, data=None, **fields):
        return client.post(reverse(f"courses:{name}", args=[exam.pk]), data or fields, follow=True)

    send.page = lambda: client.get(exam.get_absolute_url()).text
    return send


def states(exam):
    return {sitting.occasion: sitting.is_open for sitting in exam.sittings.all()}


def test_the_next_sitting_opens_only_on_the_numbers_that_were_shown(exam, post):
    first, second, _ = exam.course.trainees
    sit(exam, first)
    asked = post("open_sitting", occasion=AFTER)
    assert asked.context["turnout"] == (BEFORE, 1, 0, 2)
    assert "2 trainees will have no result for “Before”" in asked.text
    sit(exam, second, stop_after=1)
    again = post("open_sitting", form_data(asked.text, "confirmed"))
    assert again.context["turnout"] == (BEFORE, 1, 1, 1)
    assert "numbers have changed" in again.text
    assert states(exam) == {BEFORE: True}
    for _ in range(2):
        assert 'role="alert"' not in post("open_sitting", form_data(again.text, "confirmed")).text
        assert states(exam) == {BEFORE: False, AFTER: True}


def test_skipping_a_sitting_is_asked_and_can_be_undone(exam, post):
    post("undo_opening", occasion=BEFORE)
    asked = post("open_sitting", occasion=LATER)
    assert asked.context["skipped"] == [BEFORE, AFTER]
    assert states(exam) == {}
    post("open_sitting", form_data(asked.text, "confirmed"))
    assert states(exam) == {LATER: True}
    post("undo_opening", occasion=LATER)
    post("open_sitting", occasion=BEFORE)
    assert states(exam) == {BEFORE: True}


def test_an_opening_is_undone_only_until_someone_begins(exam, post):
    trainee = exam.course.trainees[0]
    sit(exam, trainee, stop_after=1)
    sittings.open_sitting(exam, AFTER)
    assert "Undo opening" in post.page()
    for _ in range(2):
        assert "“Before” is closed, and can be" in post("undo_opening", occasion=AFTER).text
    post("open_sitting", occasion=BEFORE)
    assert sit(exam, trainee).answered == 2
    sittings.open_sitting(exam, AFTER)
    sittings.sit(exam, trainee)
    assert "Undo opening" not in post.page()
    assert post("undo_opening", occasion=AFTER).status_code == 409
    assert trainee.papers.count() == 2


def test_closing_the_exam_is_asked_with_the_numbers(exam, post):
    sit(exam, exam.course.trainees[0], stop_after=1)
    asked = post("close_exam")
    assert asked.context["turnout"] == (BEFORE, 0, 1, 2)
    assert not Exam.objects.get().closed_at
    for _ in range(2):
        assert "Answers are out" in post("close_exam", form_data(asked.text, "confirmed")).text


def test_a_closing_time_moves_for_papers_under_way(exam, post, settings):
    settings.TIME_ZONE = "Asia/Tokyo"
    quiz = sit(exam, exam.course.trainees[0], stop_after=1)
    day = (timezone.now() + timedelta(days=3)).date()

    def closes_at():
        quiz.refresh_from_db()
        assert quiz.closes_at == exam.sittings.get().closes_at
        return quiz.closes_at and quiz.closes_at.isoformat()

    page = post("set_closing_time", occasion=BEFORE, closes_at=f"{day}T17:30").text
    assert closes_at() == f"{day}T08:30:00+00:00"
    assert "17:30 JST" in page
    assert "In Asia/Tokyo time" in page
    assert form_data(page, "closes_at")["closes_at"] == f"{day}T17:30"
    assert (
        "in the future" in post("set_closing_time", occasion=1, closes_at="2020-01-01T10:00").text
    )
    assert "already open" in post("open_sitting", occasion=BEFORE).text
    assert closes_at() == f"{day}T08:30:00+00:00"
    post("set_closing_time", occasion=BEFORE, closes_at="")
    assert closes_at() is None


def test_an_older_tab_does_not_act_on_a_newer_sitting(exam, post):
    older = form_data(post.page(), "closes_at")
    sittings.open_sitting(exam, AFTER)
    assert "no longer open" in post("set_closing_time", older).text
    assert post("close_sitting", older).status_code == 409
    assert states(exam) == {BEFORE: False, AFTER: True}
    exams.close_exam(exam)
    assert "answers are out" in post("open_sitting", occasion=LATER).text
    assert post("undo_opening", occasion=AFTER).status_code == 409


def test_standards_saved_from_an_older_tab_keep_newer_ones(post):
    older = post.page()
    post("exam", form_data(older, "npv", npv="90", acceptable_error="5"))
    post("exam", form_data(older, "npv", accuracy="80"))
    assert "Meanwhile this became “90”" in post("exam", form_data(older, "npv", npv="70")).text
    exam = Exam.objects.get()
    assert (exam.thresholds, exam.acceptable_error) == ({"npv": 90, "accuracy": 80}, 5)


@pytest.mark.parametrize("name", ["open_sitting", "set_closing_time", "close_exam"])
def test_a_tab_restored_at_a_question_or_refusal_shows_the_exam(client_of, instructor, exam, name):
    reply = client_of(instructor).get(reverse(f"courses:{name}", args=[exam.pk]))
    assert reply.url == exam.get_absolute_url()
    assert states(exam) == {BEFORE: True}
