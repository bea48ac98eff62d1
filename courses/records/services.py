"""A collection's answers and corrections, as far as an instructor may see them."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import Count, F, Q, QuerySet

from accounts.models import User
from cases.grading import correct_condition
from cases.models import Collection, Correction
from courses.models import Course
from quiz.models import Answer
from quiz.models.answers import AnswerQuerySet


def sees_everyone(viewer: User, collection: Collection) -> bool:
    """Return whether the viewer sees all trainees. An ownerless collection shows only their own."""
    return viewer.is_admin or collection.owner_id == viewer.pk


def own_people(viewer: User) -> QuerySet[User]:
    """Return the viewer and the trainees of their courses."""
    taught = Course.objects.with_instructor(viewer)
    return User.objects.filter(Q(groups__course__in=taught) | Q(pk=viewer.pk))


def visible_answers(collection: Collection, viewer: User | Course | None) -> AnswerQuerySet:
    """Return the answers that a manager may see, or those that a course's instructors all may."""
    answers = Answer.objects.filter(item__quiz__collection=collection)
    if isinstance(viewer, Course):
        return _of_courses(answers, viewer.trainees, [viewer])
    if viewer is None or sees_everyone(viewer, collection):
        return answers
    return _of_courses(answers, own_people(viewer), Course.objects.with_instructor(viewer))


def visible_courses(collection: Collection, viewer: User | Course | None) -> QuerySet[Course]:
    """Return the courses that may be named beside those answers."""
    if isinstance(viewer, Course):
        return Course.objects.filter(pk=viewer.pk)
    if viewer is None or sees_everyone(viewer, collection):
        return Course.objects.all()
    return Course.objects.with_instructor(viewer)


def _of_courses(
    answers: AnswerQuerySet, people: QuerySet[User], courses: Iterable[Course]
) -> AnswerQuerySet:
    return answers.filter(
        Q(item__quiz__paper=None, item__quiz__trainee__in=people)
        | Q(item__quiz__paper__sitting__exam__course__in=courses)
    )


def corrections(collection: Collection) -> QuerySet[Correction]:
    return Correction.objects.filter(case__collection=collection).select_related(
        "case", "user", "old_label", "new_label", "old_subtype", "new_subtype"
    )


class Regrading(NamedTuple):
    correction: Correction
    now_right: int
    now_wrong: int


def regradings(log: Iterable[Correction]) -> list[Regrading]:
    """Count the earlier answers that each correction regraded. A new subtype regrades none."""
    log = list(log)
    earlier = Q(case__items__answer__answered_at__lte=F("created_at"))
    choice = "case__items__answer__choice"
    counts = (
        Correction.objects.filter(pk__in=[correction.pk for correction in log])
        .exclude(old_label=F("new_label"))
        .annotate(
            right=Count("pk", filter=earlier & correct_condition(choice, "new_label")),
            wrong=Count("pk", filter=earlier & correct_condition(choice, "old_label")),
        )
    )
    by_pk = {pk: (right, wrong) for pk, right, wrong in counts.values_list("pk", "right", "wrong")}
    return [Regrading(correction, *by_pk.get(correction.pk, (0, 0))) for correction in log]
