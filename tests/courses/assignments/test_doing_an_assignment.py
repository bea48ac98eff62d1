"""A trainee's way through an assignment, and what is counted."""

from datetime import timedelta

import pytest
from django.db.models import F
from django.urls import reverse
from django.utils import timezone

from cases.models import Case
from courses import services as courses
from courses.assignments import services
from courses.assignments.completion import completion_tables
from courses.assignments.services import start_or_resume, update_assignment
from courses.models import AssignedQuiz, Assignment
from endoquiz.erasure.services import erase_collection, erase_patient, erase_person
from quiz.lessons.services import finish, first_lesson
from quiz.models import Answer, Lesson, Quiz
from quiz.taking.ending import end_quiz
from quiz.taking.starting import start_quiz
from tests.courses.test_course_settings import double_click
from tests.support.courses import answer, make_assignment, make_course
from tests.support.factories import make_user
from tests.support.practice import ready_collection


def start_url(assignment):
    return reverse("courses:start_assignment", args=[assignment.pk])


def row_of(assignment):
    assignment.refresh_from_db()
    [row] = completion_tables([assignment])[assignment]
    return row


def test_one_button_leads_through_lesson_and_cases(client_of, course, collection, trainee):
    lesson, client = first_lesson(collection), client_of(trainee)
    assignment = make_assignment(course, collection, lesson=lesson)
    assert "Start the lesson" in client.get("/").text
    assert client.post(start_url(assignment)).url == lesson.get_absolute_url()
    refused = client.post(f"/api/v1/assignments/{assignment.pk}/start/")
    assert refused.status_code == 409
    assert f"in a browser, at {lesson.get_absolute_url()}" in refused.text
    client.get(lesson.get_absolute_url(), follow=True)
    assert "Resume the lesson" in client.get("/").text
    finish(trainee, lesson)
    last_page = client.get(reverse("quiz:lesson_end", args=[lesson.pk])).text
    assert start_url(assignment) in last_page
    assert "Start a quiz" not in last_page  # which would not count
    assert "Start the cases" in client.get("/").text
    led_to = client.post(start_url(assignment)).url
    quiz = Quiz.objects.get()
    answer(quiz, stop_after=2)
    assert "Resume the cases" in client.get("/").text
    assert client.post(start_url(assignment)).url == led_to == quiz.get_absolute_url()
    end_quiz(trainee, quiz.pk)
    summary = client.get(led_to).text
    assert "2 of 6 cases" in summary
    assert "Another quiz" not in summary
    client.post(start_url(assignment))
    assert len(answer(Quiz.objects.open().get())) == 4
    assert "Assignment finished: Week 1" in client.get("/").text
    assert "You have finished" in client.post(start_url(assignment), follow=True).text
    assert Quiz.objects.count() == 2


def test_only_its_own_quizzes_count(course, collection, trainee):
    first, second = (make_assignment(course, collection, name) for name in "AB")
    answer(start_quiz(trainee, collection, length=2))
    answer(start_or_resume(second, trainee), stop_after=1)
    assert (row_of(first).answered, row_of(second).answered) == (0, 1)
    assert (row_of(first).status, row_of(second).status) == ("not_started", "started")


@pytest.mark.parametrize(
    ("policy", "level"),
    [("adaptive", None), ("random", None), ("easy_to_hard", None), ("level", 4)],
)
def test_it_may_be_longer_than_the_bank(course, collection, trainee, policy, level):
    assignment = make_assignment(course, collection, cases=26, policy=policy, level=level)
    for _ in range(26):
        if not row_of(assignment).finished_at:
            answer(start_or_resume(assignment, trainee))
    assert (Answer.objects.count(), row_of(assignment).status) == (26, "finished")
    assert {quiz.mode for quiz in Quiz.objects.all()} == {policy}


def test_it_may_be_longer_than_any_quiz(course, collection, trainee):
    assert start_or_resume(make_assignment(course, collection, cases=5000), trainee).length == 12


def test_easy_to_hard_climbs_once_over_all_its_quizzes(course, collection, trainee, monkeypatch):
    monkeypatch.setattr(services, "QUIZ_LENGTH", 2)
    assignment = make_assignment(course, collection, policy="easy_to_hard")
    first, _, last = (answer(start_or_resume(assignment, trainee)) for _ in range(3))
    assert max(item.difficulty for item in first) < min(item.difficulty for item in last)


@pytest.mark.parametrize(("seconds", "status"), [(-1, "finished"), (59, "finished"), (60, "late")])
def test_late_work_is_taken_and_marked(client_of, course, collection, trainee, seconds, status):
    assignment = make_assignment(course, collection, cases=1)
    due_at = timezone.now().replace(second=0, microsecond=0) - timedelta(days=1)
    Assignment.objects.update(due_at=due_at)
    assert "You can still finish it" in client_of(trainee).get("/").text
    assert row_of(assignment).status == "overdue"
    answer(start_or_resume(assignment, trainee))
    Answer.objects.update(answered_at=due_at + timedelta(seconds=seconds))
    assert row_of(assignment).status == status


def test_changing_it_keeps_what_was_done(course, collection, trainee):
    assignment = make_assignment(course, collection)
    quiz = start_or_resume(assignment, trainee)
    items = answer(quiz, stop_after=3)
    update_assignment(assignment, cases=2)
    row = row_of(assignment)
    assert (row.done, row.finished_at) == (2, Answer.objects.get(item=items[1]).answered_at)
    update_assignment(assignment, cases=8, policy="random", lesson=first_lesson(collection))
    assert start_or_resume(assignment, trainee) == quiz
    answer(quiz)
    following = start_or_resume(assignment, trainee)
    assert (following.mode, following.length) == ("random", 2)


@pytest.mark.parametrize("deleted", [True, False])
def test_a_lesson_that_has_gone_blocks_nobody(course, collection, trainee, deleted):
    lesson = Lesson.objects.create(collection=collection, title="Crypts", published=True)
    assignment = make_assignment(course, collection, lesson=lesson)
    if deleted:
        lesson.delete()
    else:
        Lesson.objects.update(published=False)
    assert start_or_resume(assignment, trainee).is_open


def test_it_pauses_while_its_collection_is_off_the_course(client_of, course, collection, trainee):
    assignment, client = make_assignment(course, collection), client_of(trainee)
    answer(start_or_resume(assignment, trainee), stop_after=1)
    courses.unassign(course, collection)
    assert "Week 1" not in client.get("/").text
    assert client.post(start_url(assignment)).status_code == 404
    assert "Paused" in client_of(course.owner).get(assignment.get_absolute_url()).text
    courses.assign(course, collection)
    assert "1 of 6 cases" in client.get("/").text


def test_people_who_join_get_it_and_those_who_leave_stay_on_record(
    client_of, course, collection, trainee
):
    assignment, newcomer = make_assignment(course, collection), make_user("trainee")
    answer(start_or_resume(assignment, trainee), stop_after=1)
    courses.remove_trainee(course, trainee)
    courses.enrol(course, newcomer)
    table = completion_tables([assignment])[assignment]
    assert [(row.trainee, row.enrolled, row.done) for row in table] == [
        (newcomer, True, 0),
        (trainee, False, 1),
    ]
    assert "Week 1" in client_of(newcomer).get("/").text
    assert client_of(trainee).post(start_url(assignment)).status_code == 404


def test_accuracy_follows_the_cases_and_time_leaves_out_breaks(course, collection, trainee):
    assignment = make_assignment(course, collection, cases=3)
    corrected, retired, _ = answer(start_or_resume(assignment, trainee))
    other = collection.labels.exclude(pk=corrected.label_id).get()
    Case.objects.filter(pk=corrected.case_id).update(label=other, subtype=None)
    Case.objects.filter(pk=retired.case_id).update(retired=True)
    Answer.objects.update(seconds=10)
    Answer.objects.filter(item=retired).update(seconds=F("seconds") + 86_400)
    row = row_of(assignment)
    assert (row.done, row.accuracy, row.seconds) == (3, (1, 2), 320)


def test_erasing(course, collection, trainee, admin):
    assignment = make_assignment(course, collection, cases=2)
    *_, last = answer(start_or_resume(assignment, trainee))
    erase_patient(last.case.patient)
    assert row_of(assignment).status == "finished"
    erase_person(trainee, admin)
    assert not AssignedQuiz.objects.exists()
    assert completion_tables([assignment]) == {assignment: []}
    erase_collection(collection)
    assert not Assignment.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_a_double_click_sets_one_assignment_and_starts_one_quiz(client_of):
    collection, trainee = ready_collection(24), make_user("trainee")
    course = make_course(trainees=[trainee], collection=collection)
    url = reverse("courses:new_assignment", args=[course.pk, collection.pk])
    due_at = f"{timezone.now().year + 1}-06-01T12:00"
    data = {"name": "Week 1", "cases": 5, "policy": "random", "due_at": due_at}
    led_to = double_click([client_of(course.owner) for _ in range(2)], url, data)
    assignment = Assignment.objects.get()
    assert led_to == [assignment.get_absolute_url()] * 2
    led_to = double_click([client_of(trainee) for _ in range(2)], start_url(assignment), {})
    assert led_to == [Quiz.objects.get().get_absolute_url()] * 2
