"""Opening and closing an exam's sittings, and sitting one."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery
from django.utils import timezone

from accounts.models import User
from common.errors import Conflict, Refusal
from courses.exams.patients import seen_patients
from courses.models import Exam, Occasion, Paper, Sitting
from courses.trials import guards
from quiz.models import Quiz
from quiz.taking.starting import start_exam_quiz


@contextmanager
def locked(exam: Exam) -> Iterator[None]:
    """Lock the exam's row, so that no paper starts at the moment that its sitting closes."""
    with transaction.atomic():
        try:
            exam.refresh_from_db(from_queryset=Exam.objects.select_for_update())
        except Exam.DoesNotExist:
            raise Conflict("This exam has just been deleted.") from None
        yield


class Turnout(NamedTuple):
    """How far the trainees are with an exam's latest sitting, which is 0 before the first."""

    latest: int
    finished: int
    unfinished: int
    not_begun: int

    @property
    def key(self) -> str:
        """What a confirmation sends back, so that it holds only for the numbers that were shown."""
        return "-".join(map(str, self))


def turnout(exam: Exam) -> Turnout:
    latest = exam.sittings.last()
    papers = Paper.objects.filter(sitting=latest)
    finished = papers.filter(quiz__finished_at__isnull=False)
    # Those who have left the course could not go on anyway.
    enrolled = exam.course.trainees
    return Turnout(
        latest.occasion if latest else 0,
        finished.count(),
        enrolled.filter(papers__in=papers.filter(quiz__finished_at=None)).count(),
        enrolled.exclude(pk__in=papers.values("trainee")).count(),
    )


def open_sitting(exam: Exam, occasion: Occasion, closes_at: datetime | None = None) -> Sitting:
    """Open a sitting, or reopen the latest for latecomers. Any earlier sitting closes."""
    with locked(exam):
        check_can_open(exam, occasion, closes_at)
        for earlier in exam.sittings.open().exclude(occasion=occasion):
            _close_at(earlier, timezone.now())
        sitting, _ = exam.sittings.get_or_create(occasion=occasion)
        _close_at(sitting, closes_at)
        guards.sitting_opened(exam, occasion)
    return sitting


def check_can_open(exam: Exam, occasion: Occasion, closes_at: datetime | None) -> None:
    _check_closing_time(closes_at)
    _check_unclosed(exam)
    guards.check_can_open(exam, occasion)
    if later := exam.sittings.filter(occasion__gt=occasion).first():
        raise Conflict(f"“{occasion.label}” cannot follow “{later}”, which has been opened.")
    already = exam.sittings.open().filter(occasion=occasion).first()
    if already and already.closes_at != closes_at:
        raise Conflict(f"“{already}” is already open, with another closing time, which stands.")


def _check_closing_time(closes_at: datetime | None) -> None:
    if closes_at and not timedelta() < closes_at - timezone.now() < timedelta(days=366):
        raise Refusal("The closing time must be in the future, and within a year.")


def _check_unclosed(exam: Exam) -> None:
    if exam.closed_at:
        raise Conflict("This exam is closed and its answers are out. Set a new one.")


def set_closing_time(exam: Exam, occasion: Occasion, closes_at: datetime | None) -> None:
    """Move or remove an open sitting's closing time, for papers under way too."""
    _check_closing_time(closes_at)
    with locked(exam):
        sitting = exam.sittings.open().filter(occasion=occasion).first()
        if sitting is None:
            raise Conflict(f"“{occasion.label}” is no longer open, so nothing was changed.")
        _close_at(sitting, closes_at)


def close_sitting(exam: Exam, occasion: Occasion | None = None) -> None:
    """Close the open sitting. With `occasion`, refuse if it is another."""
    with locked(exam):
        for sitting in exam.sittings.open():
            if occasion not in (None, sitting.occasion):
                raise Conflict(f"“{sitting}” has been opened meanwhile, and was left open.")
            _close_at(sitting, timezone.now())


def undo_opening(exam: Exam, occasion: Occasion) -> None:
    """Delete a sitting that nobody has begun, so that an earlier one can be opened. Idempotent."""
    with locked(exam):
        _check_unclosed(exam)
        if Paper.objects.filter(sitting__exam=exam, sitting__occasion=occasion).exists():
            raise Conflict(f"A trainee has begun “{occasion.label}”, so it stays.")
        exam.sittings.filter(occasion=occasion).delete()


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
