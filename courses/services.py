"""Courses, their trainees and their collections."""

import uuid

from django.contrib.auth.models import Group
from django.db import transaction
from django.utils import timezone

from accounts.models import User
from cases.models import Collection
from common.errors import Conflict
from common.text import quoted
from courses.exams.services import delete_exam
from courses.models import Course
from quiz.models import Quiz


@transaction.atomic
def create_course(owner: User, name: str) -> Course:
    group = Group.objects.create(name=f"course-{uuid.uuid4().hex}")
    return Course.objects.create(name=name, owner=owner, group=group)


@transaction.atomic
def delete_course(course: Course) -> None:
    """Delete a course, unless an exam has been sat. Accounts and practice answers stay."""
    for exam in course.exams.all():
        delete_exam(exam)
    course.delete()
    course.group.delete()


def enrol(course: Course, trainee: User) -> None:
    trainee.groups.add(course.group_id)


@transaction.atomic
def remove_trainee(course: Course, trainee: User) -> None:
    """Take a trainee off a course. Their answers stay, and their papers stay in the reports."""
    trainee.groups.remove(course.group_id)
    course.created_accounts.remove(trainee)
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
def update_course(course: Course, name: str, owner: User) -> None:
    if owner.pk != course.owner_id:
        # The new instructor did not create these accounts.
        course.created_accounts.clear()
    Course.objects.filter(pk=course.pk).update(name=name, owner=owner)
