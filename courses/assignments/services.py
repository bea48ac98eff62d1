"""Setting, changing and deleting assignments, and starting their quizzes."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.http import Http404
from django.utils import timezone

from accounts.models import User
from cases.models import Collection
from common.errors import Conflict, Refusal
from common.limits import MAX_ASSIGNED_CASES, MAX_ASSIGNMENT_YEARS
from common.templatetags.times import with_zone
from common.text import quoted
from courses.assignments.completion import Completion, own_completions
from courses.models import REPEAT_WINDOW, Assignment, Course, Policy, Trial
from courses.trials import guards
from courses.trials.locking import locked as locked_trial
from quiz.banks import current_bank
from quiz.learning.scale import LEVELS
from quiz.models import Lesson, Quiz
from quiz.taking.starting import start_quiz

# Longer assignments are asked in several quizzes.
QUIZ_LENGTH = 40


@transaction.atomic
def create_assignment(
    course: Course,
    collection: Collection,
    name: str,
    *,
    cases: int,
    due_at: datetime,
    lesson: Lesson | None = None,
    policy: str = Policy.ADAPTIVE,
    level: int | None = None,
) -> Assignment:
    """Set an assignment. If the very same has just been set, return that one."""
    # Locked, so that the second of two clicks finds the first one's assignment.
    if not Course.objects.select_for_update(no_key=True).filter(pk=course.pk).first():
        raise Http404
    if not course.collections.filter(pk=collection.pk).exists():
        raise Conflict(f"{collection} is not one of this course's collections.")
    fields = {
        "course": course,
        "collection": collection,
        "name": name,
        "lesson": lesson,
        "cases": cases,
        "policy": policy,
        "level": level,
        "due_at": due_at,
    }
    assignment = Assignment(**fields)
    check_assignment(assignment, fields)
    recent = Assignment.objects.filter(created_at__gt=timezone.now() - REPEAT_WINDOW)
    if repeated := recent.filter(arm=None, **fields).first():
        return repeated
    assignment.save()
    return assignment


def update_assignment(assignment: Assignment, **changes: Any) -> None:
    """Change an assignment. Cases done still count, and a quiz under way goes on as it began."""
    with locked(assignment):
        guards.check_can_change(assignment)
        for name, value in changes.items():
            setattr(assignment, name, value)
        check_assignment(assignment, changes)
        assignment.save(update_fields=changes)


def delete_assignment(assignment: Assignment) -> None:
    """Delete an assignment. Its quizzes and answers stay, as ordinary practice."""
    with locked(assignment):
        guards.check_can_change(assignment)
        assignment.delete()


@contextmanager
def locked(assignment: Assignment) -> Iterator[None]:
    """Open a transaction in which the assignment is up to date and nobody else changes it."""
    with transaction.atomic():
        try:
            assignment.refresh_from_db(from_queryset=Assignment.objects.select_for_update())
        except Assignment.DoesNotExist:
            raise Http404 from None
        yield


def check_assignment(assignment: Assignment, changes: dict[str, Any]) -> None:
    if not 1 <= assignment.cases <= MAX_ASSIGNED_CASES:
        raise Refusal(f"An assignment has from 1 to {MAX_ASSIGNED_CASES:,} cases.")
    if assignment.policy not in Policy.values:
        raise Refusal(f"There is no policy called {quoted(assignment.policy)}.")
    if assignment.policy != Policy.LEVEL and assignment.level is not None:
        raise Refusal("Ask for a level or for another way of choosing cases, not both.")
    if assignment.policy == Policy.LEVEL and assignment.level not in [
        each.number for each in LEVELS
    ]:
        raise Refusal(f"Choose a level from 1 to {len(LEVELS)}.")
    lesson = changes.get("lesson")
    if lesson and not (lesson.published and lesson.collection_id == assignment.collection_id):
        raise Refusal(f"Choose one of the published lessons of {assignment.collection}.")
    if due_at := changes.get("due_at"):
        now = timezone.now()
        if due_at <= now:
            raise Refusal(f"That due date has passed: it is now {with_zone(now)}.")
        if due_at > now + timedelta(days=366 * MAX_ASSIGNMENT_YEARS):
            raise Refusal(
                f"The due date is over {MAX_ASSIGNMENT_YEARS} years away. Check its year."
            )


def start_or_resume(assignment: Assignment, trainee: User) -> Quiz:
    """Return the trainee's open quiz for the assignment, or start the next. Idempotent."""
    trial = Trial.objects.filter(arms__assignment=assignment).first()
    frozen_id = trial.frozen_bank_id if trial else None
    # May be slow, so before the lock.
    bank_size = len(current_bank(assignment.collection_id, frozen_id=frozen_id))
    with locked_trial(trial) if trial else nullcontext(), locked(assignment):
        if trial:
            guards.check_can_train(trial, assignment, trainee)
        [work] = own_completions(trainee, [assignment])
        if work.finished_at:
            raise Conflict(f"You have finished {quoted(assignment.name)}.")
        if work.why_paused:
            raise Conflict(work.why_paused)
        if work.open_quiz_id:
            return Quiz.objects.get(pk=work.open_quiz_id)
        if (lesson := assignment.lesson) and work.needs_lesson:
            raise Conflict(
                f"Finish the lesson {quoted(lesson.title)} first. "
                f"Read it in a browser, at {lesson.get_absolute_url()} on this site."
            )
        quiz = _start(work, bank_size, trial.frozen_bank_id if trial else None)
        assignment.quizzes.create(quiz=quiz)
        return quiz


def _start(work: Completion, bank_size: int, frozen_id: int | None) -> Quiz:
    assignment = work.assignment
    # Half the bank is left for the feedback, which shows no case that the quiz is still to ask.
    length = min(work.remaining, QUIZ_LENGTH, max(bank_size // 2, 1))
    return start_quiz(
        work.trainee,
        assignment.collection,
        length=length,
        level=assignment.level,
        policy=None if assignment.level else assignment.policy,
        # From easy to hard is one climb over the whole assignment, not one in each quiz.
        span=(work.done / assignment.cases, (work.done + length) / assignment.cases),
        frozen_id=frozen_id,
    )
