"""The demo's course: an exam, a lesson and an assignment, done by a simulated class.

All goes through the services that real people use. Each function reads from the database what is
left to do, so an interrupted job carries on and doubles nothing.
"""

from datetime import timedelta
from itertools import count, islice

import numpy as np
from django.utils import timezone

from accounts import people
from accounts.models import Role, User
from cases.models import Collection
from common.errors import Refusal
from courses.assignments.completion import own_completions
from courses.assignments.services import create_assignment, start_or_resume
from courses.exams import services as exams
from courses.exams import sittings
from courses.models import Assignment, Course, Exam, Occasion, Policy
from courses.services import enrol
from difficulty.lists import live_model
from endoquiz.demo import cohort, trainees
from endoquiz.demo.building import account_name
from endoquiz.demo.lesson import write_lesson
from jobs.attempt import Attempt
from jobs.queue import enqueue
from jobs.registry import Step
from quiz.lessons.reading import reading_of, record_opened
from quiz.lessons.services import has_finished
from quiz.models import Answer, Quiz
from quiz.models.answers import Confidence
from quiz.taking.answering import record_answer
from quiz.taking.next_item import next_item
from quiz.taking.starting import start_quiz

EXAM_NAME = "Exam of the simulated class"
ASSIGNMENT_NAME = "First week of the simulated class"
EXAM_SHARE = 1 / 4  # Of the patients.
THRESHOLDS = {"sensitivity": 80, "specificity": 80}
DAYS_TO_DO = 7


def set_exam(job: Attempt, collection: Collection, course: Course) -> None:
    """Reserve the exam's patients. This precedes the first rebuild, so no quiz is open yet."""
    patients = list(collection.patients.order_by("-pseudonym").values_list("pk", flat=True))
    with job.committing():
        if course.exams.exists():
            return
        chosen = patients[: max(1, round(EXAM_SHARE * len(patients)))]
        exam = exams.create_exam(course, collection, EXAM_NAME, chosen)
        exams.set_standards(exam, THRESHOLDS, exam.acceptable_error, exam.unacceptable_error)
        # The rebuild is queued already, so sharing its lock puts all the rest after it.
        step = Step("demo_course", "Writing the demo's lesson", {"exam_id": exam.pk})
        enqueue(step, subject=collection.subject, lock=collection.subject)


def set_course(job: Attempt, exam: Exam) -> None:
    """Write the lesson, set the assignment, enrol the class, and queue its work and the marks."""
    course, collection = exam.course, exam.collection
    if not live_model(collection):
        raise Refusal(f"{collection} has no difficulties yet. Rebuild it, then try this again.")
    due_at = timezone.localtime() + timedelta(days=DAYS_TO_DO)
    with job.committing():
        if course.assignments.filter(name=ASSIGNMENT_NAME).exists():
            return
        assignment = create_assignment(
            course,
            collection,
            ASSIGNMENT_NAME,
            cases=trainees.ASSIGNED_CASES,
            due_at=due_at.replace(hour=17, minute=0, second=0, microsecond=0),
            lesson=write_lesson(collection),
            policy=Policy.ADAPTIVE,
        )
        arguments = {
            "exam_id": exam.pk,
            "assignment_id": assignment.pk,
            "user_ids": [user.pk for user in _enrol_class(course)],
        }
        for step in (
            Step("demo_marks", "Marking the synthetic clips", {"collection_id": collection.pk}),
            Step("demo_class", "Simulating a class of trainees", arguments),
        ):
            enqueue(step, subject=collection.subject)


def _enrol_class(course: Course) -> list[User]:
    """Add accounts that cannot sign in, under names that nobody has."""
    free = (number for number in count(1) if not User.objects.named(f"simulated-{number:02}"))
    users = []
    for number in islice(free, len(trainees.CLASS)):
        user = people.add_user(
            f"simulated-{number:02}", Role.TRAINEE, f"Simulated trainee {number}"
        )
        user.is_active = False
        user.save(update_fields=["is_active"])
        enrol(course, user)
        users.append(user)
    return users


def simulate_class(job: Attempt, exam: Exam, assignment: Assignment, user_ids: list[int]) -> None:
    """Sit the exam, do the assignment, sit the exam again, and return its patients to practice."""
    users = exam.course.trainees.in_bulk(user_ids)
    students = [
        _Student(job, number, users[pk], assignment)
        for number, pk in enumerate(user_ids)
        if pk in users
    ]
    _hold_sitting(exam, Occasion.BEFORE, students)
    for student in students:
        student.study()
    _hold_sitting(exam, Occasion.AFTER, [each for each in students if each.traits.sits_again])
    with job.committing():
        exams.close_exam(exam)
        exam.refresh_from_db()
        exams.release_patients(exam)


def enrol_demo_trainee(course: Course) -> None:
    """Call this after the sittings, which would be offered to them and then close under them."""
    if trainee := people.find_user(account_name(Role.TRAINEE)):
        enrol(course, trainee)


def _hold_sitting(exam: Exam, occasion: Occasion, students: "list[_Student]") -> None:
    exam.refresh_from_db()
    if exam.closed_at or exam.sittings.filter(occasion__gt=occasion).exists():
        return
    sittings.open_sitting(exam, occasion)
    for student in students:
        student.answer(sittings.sit(exam, student.user))
    sittings.close_sitting(exam, occasion)


class _Student:
    """A simulated trainee at work in their account."""

    def __init__(self, job: Attempt, number: int, user: User, assignment: Assignment) -> None:
        self.job, self.number, self.user, self.assignment = job, number, user, assignment
        self.traits = trainees.CLASS[number]
        self.cases = {case.name: case for case in cohort.demo_cases()}

    def study(self) -> None:
        assignment, user = self.assignment, self.user
        if self.traits.reads_lesson and (lesson := assignment.open_lesson):
            reading = reading_of(user, lesson)
            for page in reading.pages:
                record_opened(user, lesson, reading, page)
        goal = min(self.traits.assigned_cases, assignment.cases)
        while (left := goal - own_completions(user, [assignment])[0].done) > 0:
            if not self.answer(start_or_resume(assignment, user), most=left):
                break
        own = user.quizzes.filter(assigned=None, paper=None)
        for quiz in own.open():
            self.answer(quiz)
        for _ in range(self.traits.extra_quizzes - own.count()):
            self.answer(start_quiz(user, assignment.collection))

    def answer(self, quiz: Quiz, most: int | None = None) -> int:
        """Answer what is left of a quiz, or at `most` so many cases. Return how many."""
        practised = self._practised()
        for done in range(most or quiz.length):
            self.job.report(self.number, len(trainees.CLASS), self.user.username)
            if not (item := next_item(self.user, quiz.pk)):
                return done
            if not (case := self.cases.get(item.case.name)):
                raise Refusal("Simulated trainees can answer only the clips that the demo drew.")
            rng = np.random.default_rng([self.number, case.seed, practised])
            diagnosis, confident, seconds = self.traits.reply(case, practised, rng)
            confidence = Confidence.HIGH if confident else Confidence.LOW
            record_answer(self.user, item.pk, diagnosis, confidence=confidence, seconds=seconds)
            practised += quiz.is_practice
        return most or quiz.length

    def _practised(self) -> int:
        lesson = self.assignment.lesson
        read = bool(lesson and has_finished(self.user, lesson))
        answers = Answer.objects.in_practice().filter(item__quiz__trainee=self.user)
        return answers.count() + read * trainees.LESSON_WORTH
