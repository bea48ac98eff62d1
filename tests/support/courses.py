"""Courses and exams for tests."""

from datetime import timedelta

from django.utils import timezone

from cases.models import Patient
from courses import services as courses
from courses.assignments.services import create_assignment
from courses.exams import services as exams
from courses.exams import sittings
from courses.models import Occasion
from quiz.taking.answering import record_answer
from quiz.taking.next_item import next_item
from tests.support.factories import make_collection, make_user


def make_course(owner=None, trainees=(), collection=None, name="Spring intake"):
    course = courses.create_course(owner or make_user("instructor"), name)
    for trainee in trainees:
        courses.enrol(course, trainee)
    if collection:
        courses.assign(course, collection)
    return course


def make_assignment(course, collection, name="Week 1", cases=6, **fields):
    fields.setdefault("due_at", timezone.now() + timedelta(days=7))
    return create_assignment(course, collection, name, cases=cases, **fields)


def make_exam(course, collection=None, patients=5, name="Colon exam", opened=True):
    """On the first patients, who have a case of each class: case-000, case-001…"""
    collection = collection or make_collection(2 * patients + 2)
    chosen = Patient.objects.filter(collection=collection).order_by("pseudonym")[:patients]
    exam = exams.create_exam(
        course, collection, name, [each.pk for each in chosen], ignore_warnings=True
    )
    if opened:
        sittings.open_sitting(exam, Occasion.BEFORE)
    return exam


def answer(quiz, wrong=(), confidence="high", stop_after=None):
    """Right, except for the cases whose numbers are in `wrong`. Returns the items."""
    items = []
    while len(items) != stop_after and (item := next_item(quiz.trainee, quiz.pk)):
        truth = item.case.label.name
        mistaken = "benign" if truth == "neoplastic" else "neoplastic"
        choice = mistaken if int(item.case.name[-3:]) in wrong else truth
        record_answer(quiz.trainee, item.pk, choice=choice, confidence=confidence)
        items.append(item)
    return items


def sit(exam, trainee, **how):
    quiz = sittings.sit(exam, trainee)
    answer(quiz, **how)
    quiz.refresh_from_db()
    return quiz
