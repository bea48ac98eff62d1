"""Courses, their instructors, their trainees and their collections."""

import uuid

from django.contrib.auth.models import Group
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import User
from cases.models import Collection
from common.errors import Conflict, Refusal
from common.text import quoted
from courses.exams.services import delete_exam
from courses.models import REPEAT_WINDOW, Course, Trial
from courses.trials import participation
from courses.trials.services import delete_trial
from quiz.models import Quiz


@transaction.atomic
def create_course(owner: User, name: str) -> Course:
    group = Group.objects.create(name=f"course-{uuid.uuid4().hex}")
    return Course.objects.create(name=name, owner=owner, group=group)


@transaction.atomic
def create_course_once(owner: User, name: str) -> tuple[Course, bool]:
    """Create a course unless the owner has just made it. Return it, and whether it is new."""
    # Locked, so that the second of two clicks finds the first one's course.
    User.objects.select_for_update().get(pk=owner.pk)
    if made := owner.courses.filter(
        name=name, created_at__gt=timezone.now() - REPEAT_WINDOW
    ).first():
        return made, False
    return create_course(owner, name), True


@transaction.atomic
def delete_course(course: Course) -> None:
    """Delete a course, unless an exam has been sat. Accounts and practice answers stay."""
    for trial in Trial.objects.filter(exam__course=course):
        delete_trial(trial)
    for exam in course.exams.all():
        delete_exam(exam)
    course.delete()
    course.group.delete()


@transaction.atomic
def enrol(course: Course, trainee: User) -> None:
    trainee.groups.add(course.group_id)
    participation.joined(course, trainee)


@transaction.atomic
def remove_trainee(course: Course, trainee: User) -> None:
    """Take a trainee off a course. Their answers stay, and their papers stay in the reports."""
    trainee.groups.remove(course.group_id)
    participation.left(course, trainee)
    in_exams = Quiz.objects.open().filter(trainee=trainee, paper__sitting__exam__course=course)
    in_exams.update(closes_at=timezone.now())


def assign(course: Course, collection: Collection) -> None:
    collection.groups.add(course.group_id)


def unassign(course: Course, collection: Collection) -> None:
    if exam := course.exams.filter(collection=collection, closed_at=None).first():
        raise Conflict(f"The exam {quoted(exam.name)} uses {collection}. Close or delete it first.")
    collection.groups.remove(course.group_id)


def restrict(collection: Collection, restricted: bool) -> None:
    Collection.objects.filter(pk=collection.pk).update(restricted=restricted)


@transaction.atomic
def update_course(course: Course, name: str | None = None, owner: User | None = None) -> None:
    """Rename a course, or hand it over. What is not given stays as it is stored."""
    row = Course.objects.filter(pk=course.pk)
    if name:
        row.update(name=name)
    if owner:
        row.update(owner=owner)
        course.co_instructors.remove(owner)


def add_co_instructor(course: Course, instructor: User) -> None:
    if not (instructor.teaches and instructor.is_active):
        raise Refusal(f"{instructor} is not an active instructor. An admin can change that.")
    if instructor.pk != course.owner_id:
        course.co_instructors.add(instructor)


def pass_on_courses(person: User, heir: User) -> list[str]:
    """Make `heir` the owner of the person's courses, and return their names."""
    owned = list(person.courses.all())
    for course in owned:
        update_course(course, owner=heir)
    return [course.name for course in owned]


def unmanaged_collections(course: Course) -> QuerySet[Collection]:
    """Return the course's collections that none of its instructors manages."""
    collections = course.collections
    for instructor in course.instructors:
        collections = collections.exclude(pk__in=Collection.objects.managed_by(instructor))
    return collections.select_related("owner")


def hand_over_collection(course: Course, collection_id: int, giver_id: int, heir_id: int) -> None:
    """Make the course's owner a collection's owner, if both are still who a page showed."""
    row = course.collections.filter(pk=collection_id, owner__in=[giver_id, heir_id])
    if not (course.owner_id == heir_id and course.owner.teaches and row.update(owner=heir_id)):
        raise Conflict("The course or the collection has changed meanwhile. Look at it again.")
