"""Opening and closing an exam's sittings, and sitting one."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery
from django.utils import timezone

from accounts.models import User
from common.errors import Conflict, Refusal
from courses.exams.patients import seen_patients
from courses.models import Exam, Occasion, Paper, Sitting
from quiz.models import Quiz
from quiz.taking.starting import start_exam_quiz


@contextmanager
def locked(exam: Exam) -> Iterator[None]:
    """Lock the exam's row, so that no paper starts at the moment that its sitting closes."""
    with transaction.atomic():
        exam.refresh_from_db(from_queryset=Exam.objects.select_for_update())
        yield


def open_sitting(exam: Exam, occasion: Occasion, closes_at: datetime | None = None) -> Sitting:
    """Open a sitting, or reopen the latest for latecomers. Any earlier sitting closes."""
    if closes_at and not timedelta() < closes_at - timezone.now() < timedelta(days=366):
        raise Refusal("The closing time must be in the future, and within a year.")
    with locked(exam):
        if exam.closed_at:
            raise Conflict("This exam is closed and its answers are out. Set a new one.")
        if later := exam.sittings.filter(occasion__gt=occasion).first():
            raise Conflict(f"“{occasion.label}” cannot follow “{later}”, which has begun.")
        close_sitting(exam)
        sitting, _ = exam.sittings.get_or_create(occasion=occasion)
        _close_at(sitting, closes_at)
    return sitting


def close_sitting(exam: Exam) -> None:
    with locked(exam):
        for sitting in exam.sittings.open():
            _close_at(sitting, timezone.now())


def _close_at(sitting: Sitting, moment: datetime | None) -> None:
    sitting.closes_at = moment
    sitting.save(update_fields=["closes_at"])
    enrolled = sitting.papers.filter(trainee__groups=sitting.exam.course.group_id)
    Quiz.objects.filter(paper__in=enrolled).update(closes_at=moment)


def sittings_to_sit(trainee: User) -> QuerySet[Sitting]:
    """Return the trainee's open, unfinished sittings. `answered` is None before the start."""
    own = Paper.objects.filter(trainee=trainee)
    return (
        Sitting.objects.open()
        .filter(exam__course__group__user=trainee)
        .exclude(pk__in=own.filter(quiz__finished_at__isnull=False).values("sitting"))
        .annotate(answered=Subquery(own.filter(sitting=OuterRef("pk")).values("quiz__answered")))
        .select_related("exam__course")
        .order_by("pk")
    )


def sit(exam: Exam, trainee: User) -> Quiz:
    """Start or resume the trainee's quiz for the open sitting."""
    cases = list(exam.cases.servable().defer("features"))
    seen = seen_patients(exam.collection, [trainee])[trainee.pk]
    with locked(exam):
        sitting = exam.sittings.open().first()
        if sitting is None:
            raise Conflict("This exam is not open at the moment.")
        if paper := sitting.papers.filter(trainee=trainee).first():
            # It was closed early if they were taken off the course and have rejoined.
            Quiz.objects.filter(paper=paper).update(closes_at=sitting.closes_at)
            return paper.quiz
        quiz = start_exam_quiz(trainee, exam.collection, cases, closes_at=sitting.closes_at)
        patients_seen = len(seen & {case.patient_id for case in cases})
        sitting.papers.create(trainee=trainee, quiz=quiz, patients_seen=patients_seen)
    return quiz
