from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from accounts.models import User
from accounts.sign_in import sign_in_path
from cases.marks.paths import describe_marks, marks_of, unfollowed
from cases.marks.services import set_marks
from cases.models import Collection, Media
from courses.assignments.completion import completion_tables
from courses.exams.reports import exam_report
from courses.exams.sittings import sittings_to_sit
from courses.models import Assignment, Course, Exam, Occasion, Paper
from difficulty.lists import live_model
from endoquiz.demo import building, clips, cohort, lesson, teaching, trainees
from jobs.attempt import Superseded
from jobs.models import Job
from jobs.queue import retry
from jobs.running import run_next
from quiz.banks import current_bank
from quiz.lessons.pages import pages_of
from quiz.models import Answer, Lesson, LessonPage, Quiz
from quiz.taking.answering import record_answer
from quiz.taking.next_item import next_item
from quiz.taking.starting import start_quiz
from tests.support.factories import run_jobs
from tests.support.snapshots import built_once

pytestmark = pytest.mark.one_database

FAST, *_, HALFWAY, READER, ABSENT = trainees.CLASS
CLASS = (
    replace(FAST, assigned_cases=3, extra_quizzes=1),
    replace(HALFWAY, assigned_cases=1),
    READER,
    ABSENT,
)
CLASS_JOBS = ("demo_course", "demo_class")


@pytest.fixture
def small(monkeypatch):
    monkeypatch.setattr(cohort, "PATIENTS", 3)
    monkeypatch.setattr(trainees, "CLASS", CLASS)
    monkeypatch.setattr(trainees, "ASSIGNED_CASES", 3)


@built_once
def build_until_the_first_quiz():
    collection = building.start_demo()
    while not live_model(collection):
        assert run_next()


@pytest.fixture
def collection(db, small):
    build_until_the_first_quiz()
    return Collection.objects.get()


def run_class():
    """Run all but the marking, which is slow."""
    while run_next(Job.objects.filter(kind__in=CLASS_JOBS)):
        pass
    assert not list(Job.objects.exclude(error="").values_list("error"))


def counts():
    return [m.objects.count() for m in (User, Exam, Assignment, Lesson, LessonPage, Paper, Answer)]


def test_the_first_quiz_waits_for_nothing_new_and_is_not_disturbed(collection):
    assert not (Answer.objects.exists() or Assignment.objects.exists())
    assert not Media.objects.filter(marks__isnull=False).exists()
    assert len(current_bank(collection.pk)) == 6
    trainee = User.objects.get(username="demo-trainee")
    quiz = start_quiz(trainee, collection, level=3, length=3)
    item = next_item(trainee, quiz.pk)
    assert item.case.history.startswith("Synthetic patient")

    run_class()

    assert next_item(trainee, quiz.pk) == item
    assert record_answer(trainee, item.pk, item.case.label.name).correct
    assert len(current_bank(collection.pk)) == 9


def test_the_instructor_has_a_completion_table_and_an_exam_report(collection, client_of):
    run_class()
    assignment, exam = Assignment.objects.get(), Exam.objects.get()
    table = completion_tables([assignment])[assignment]
    assert {row.trainee.username: (row.status, row.done) for row in table} == {
        "simulated-01": ("finished", 3),
        "simulated-02": ("started", 1),
        "simulated-03": ("started", 0),
        "simulated-04": ("not_started", 0),
        "demo-trainee": ("not_started", 0),
    }
    assert exam.closed_at
    assert exam_report(exam).gains[Occasion.BEFORE, Occasion.AFTER].trainees == 3
    assert all("simulated" in each.name for each in (exam, assignment, exam.course))
    instructor = client_of(User.objects.get(username="demo-instructor"))
    assert "Simulated trainee 1" in instructor.get(assignment.get_absolute_url()).text
    listed = instructor.get(f"/collections/{collection.pk}/difficulty/")
    assert "simulated trainees" in listed.text


def test_simulated_trainees_cannot_sign_in_and_take_nobodys_name(collection, client):
    real = User.objects.create(username="Simulated-02")
    run_class()
    simulated = Course.objects.get().trainees.exclude(username="demo-trainee")
    assert [user.username[-2:] for user in simulated] == ["01", "03", "04", "05"]
    assert not real.quizzes.exists()
    for user in simulated:
        client.get(sign_in_path(user))
        assert "_auth_user_id" not in client.session
        assert not user.has_usable_password()


def test_an_interrupted_class_carries_on_and_nothing_doubles(collection, monkeypatch):
    trainee, calls = User.objects.get(username="demo-trainee"), Counter()

    def interrupted(*arguments, **options):
        record_answer(*arguments, **options)
        assert not sittings_to_sit(trainee)
        calls["answers"] += 1
        if calls["answers"] % 2:
            raise Superseded

    monkeypatch.setattr(teaching, "record_answer", interrupted)
    run_class()
    assert Answer.objects.filter(item__quiz__paper__isnull=False).count() == 3 * (4 + 3)
    assert Answer.objects.filter(item__quiz__assigned__isnull=False).count() == 3 + 1
    assert Quiz.objects.filter(assigned=None, paper=None).get().finished_at

    before = counts()
    for kind in ("demo_exam", *CLASS_JOBS):
        retry(Job.objects.get(kind=kind))
        assert run_next(Job.objects.filter(kind=kind))
    run_class()
    building.start_demo()
    assert counts() == before


def test_marks_follow_the_probes_path_and_leave_an_instructors_own(collection):
    run_next(Job.objects.filter(kind="demo_course"))
    Job.objects.filter(kind="demo_class").delete()
    run_next(Job.objects.filter(kind="demo_marks"))
    steps = Job.objects.filter(kind="demo_clip_marks").order_by("pk")
    assert steps.count() == 9
    first, second = steps[:2]
    steps.exclude(pk__in=[first.pk, second.pk]).delete()
    media, own = (Media.objects.get(pk=step.arguments["media_id"]) for step in (first, second))
    set_marks(own, [{"shape": "arrow", "label": "Mine", "points": [[0.4, 0.4], [0.5, 0.5]]}])
    run_jobs()

    own.refresh_from_db(), media.refresh_from_db()
    assert [mark["label"] for mark in marks_of(own)] == ["Mine"]
    assert media.case in [
        c for page in pages_of(Assignment.objects.get().lesson) for c in page.cases
    ]
    assert marks_of(media) and not unfollowed(media)
    case = next(case for case in cohort.demo_cases() if case.name == media.case.name)
    path = np.array(clips.draw_scene(case.tissue, np.random.default_rng(case.seed)).path)
    for mark in describe_marks(media):
        assert len(mark["path"]) > clips.FRAMES / 2
        for frame, _, *move in mark["path"]:
            truth = path[mark["frame"]] - path[frame]
            assert np.hypot(*(np.array(move) * clips.SIDE - truth)) < 3


def test_a_demo_that_release_1_queued_goes_on_without_a_class(db, monkeypatch):
    monkeypatch.setattr(cohort, "PATIENTS", 1)
    collection = building.start_demo()
    Job.objects.update(arguments={"collection_id": collection.pk})
    while run_next(Job.objects.filter(kind__in=("demo", "demo_clip"))):
        pass
    assert set(Job.objects.unfinished().values_list("kind", flat=True)) == {
        "import",
        "demo_ratings",
    }


def test_the_whole_cohort_has_every_example_of_the_lesson_outside_the_exam():
    cases = cohort.demo_cases()
    practice = cases[: round((1 - teaching.EXAM_SHARE) * len(cases))]
    assert len(practice) >= 2 * trainees.ASSIGNED_CASES
    for lesion, disorder in (wanted for page in lesson.PAGES for wanted in page.examples):
        assert lesson._example(practice, lesion, disorder).tissue.disorder == pytest.approx(
            disorder, abs=0.06
        )


def test_simulated_trainees_err_less_with_practice():
    cases, rng = cohort.demo_cases(), np.random.default_rng(0)
    before, after = (
        np.mean([FAST.reply(c, practised, rng).diagnosis == c.lesion.label for c in cases * 5])
        for practised in (0, 40)
    )
    assert 0.55 < before < after - 0.1
