"""How far people have come with assignments. Nothing is stored: it is read from their quizzes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Q, QuerySet, Sum, TextChoices
from django.db.models.functions import Least
from django.utils import timezone

from accounts.models import User
from common.proportions import Proportion
from courses.assignments.recipients import assignments_of, recipients
from courses.models import Assignment
from courses.trials.guards import TRAINING_OVER, training_is_over
from quiz.models import Answer, LessonProgress, Quiz
from quiz.models.answers import CORRECT
from quiz.visibility import IN_TRIAL, confined_among

# A case that stayed open for longer was left on the screen, and counts as this.
LONGEST_ANSWER_SECONDS = 300.0
_NO_ANSWERS = Proportion(0, 0)

Key = tuple[int, int]  # the ids of an assignment and a trainee


class Status(TextChoices):
    """In the order in which they need attention."""

    OVERDUE = "overdue"
    NOT_STARTED = "not_started", "Not started"
    STARTED = "started"
    LATE = "late", "Finished late"
    FINISHED = "finished"


@dataclass
class Completion:
    """One trainee's work on one assignment."""

    assignment: Assignment
    trainee: User
    enrolled: bool = True  # or they answered for it, and have left
    lesson_opened: bool = False
    lesson_finished_at: datetime | None = None
    answered: int = 0  # can pass the assignment's number, if that was lowered
    open_quiz_id: int | None = None
    finished_at: datetime | None = None  # when the last case that it asks for was answered
    why_paused: str = ""  # by a trial. Only in `own_completions`
    # Only for instructors.
    accuracy: Proportion = _NO_ANSWERS
    seconds: float = 0

    @property
    def done(self) -> int:
        return min(self.answered, self.assignment.cases)

    @property
    def remaining(self) -> int:
        return self.assignment.cases - self.done

    @property
    def has_begun_cases(self) -> bool:
        return bool(self.answered or self.open_quiz_id)

    @property
    def needs_lesson(self) -> bool:
        """Whether the lesson comes next. One that is set later sends nobody back."""
        passed = self.lesson_finished_at or self.has_begun_cases
        return bool(self.assignment.open_lesson) and not passed

    @property
    def status(self) -> Status:
        # Pages show minutes, so 17:00:30 must not be late for 17:00.
        at = (self.finished_at or timezone.now()).replace(second=0, microsecond=0)
        late = at > self.assignment.due_at
        if self.finished_at:
            return Status.LATE if late else Status.FINISHED
        if late:
            return Status.OVERDUE
        return Status.STARTED if self.has_begun_cases or self.lesson_opened else Status.NOT_STARTED


def own_completions(
    trainee: User,
    assignments: Iterable[Assignment] | None = None,
) -> list[Completion]:
    """Return a trainee's work on some assignments. By default all theirs, in order of date."""
    if assignments is None:
        assignments = assignments_of(trainee)
    rows = {(each.pk, trainee.pk): Completion(each, trainee) for each in assignments}
    if rows:
        _add_cases(rows, trainee.quizzes.filter(assigned__assignment__in=[pk for pk, _ in rows]))
        _add_lessons(rows, trainee.lesson_progress.all())
        _add_pauses(rows, trainee)
    return list(rows.values())


def completion_tables(assignments: Iterable[Assignment]) -> dict[Assignment, list[Completion]]:
    """Return a row for all who have each assignment or answered for it, those behind first."""
    by_id = {each.pk: each for each in assignments}
    quizzes = Quiz.objects.filter(assigned__assignment__in=by_id)
    having = set(recipients().filter(pk__in=by_id).values_list("pk", "recipient"))  # type: ignore[misc]
    worked = set(quizzes.filter(answered__gt=0).values_list("assigned__assignment", "trainee"))
    people = User.objects.in_bulk({trainee for _, trainee in having | worked})
    rows = {
        (pk, trainee): Completion(by_id[pk], people[trainee], enrolled=(pk, trainee) in having)
        for pk, trainee in having | worked
        if trainee in people  # or erased this instant
    }
    _add_cases(rows, quizzes)
    _add_lessons(rows, LessonProgress.objects.filter(user__in=people))
    _add_scores(rows, quizzes)
    tables: dict[Assignment, list[Completion]] = {each: [] for each in by_id.values()}
    urgency = {status: rank for rank, status in enumerate(Status)}
    for row in sorted(
        rows.values(), key=lambda row: (not row.enrolled, urgency[row.status], row.trainee.name_key)
    ):
        tables[row.assignment].append(row)
    return tables


def status_counts(table: Iterable[Completion]) -> dict[str, int]:
    """Count those who now have the assignment, by the value of their status."""
    statuses = [row.status for row in table if row.enrolled]
    return {status.value: statuses.count(status) for status in Status}


def _add_cases(rows: dict[Key, Completion], quizzes: QuerySet[Quiz]) -> None:
    # By the quizzes' own counts, so that erasing a patient takes nobody's completion away.
    columns = ("pk", "assigned__assignment", "trainee", "answered", "finished_at", "started_at")
    last_cases = {}
    for pk, assignment, trainee, answered, ended, started in quizzes.order_by("pk").values_list(
        *columns
    ):
        if not (row := rows.get((assignment, trainee))):
            continue
        if 0 < row.remaining <= answered:
            last_cases[pk, row.remaining] = row
            row.finished_at = ended or started  # stands only if that answer has been erased
        row.answered += answered
        row.open_quiz_id = None if ended else pk
    answers = Answer.objects.filter(
        item__quiz__in={quiz for quiz, _ in last_cases},
        item__position__in={position for _, position in last_cases},
    )
    for quiz, position, at in answers.values_list("item__quiz", "item__position", "answered_at"):
        if row := last_cases.get((quiz, position)):
            row.finished_at = at


def _add_lessons(rows: dict[Key, Completion], progress: QuerySet[LessonProgress]) -> None:
    readers = defaultdict(list)
    for row in rows.values():
        if row.assignment.lesson_id:
            readers[row.assignment.lesson_id, row.trainee.pk].append(row)
    progress = progress.filter(lesson__in={lesson for lesson, _ in readers})
    for lesson, user, finished_at in progress.values_list("lesson", "user", "finished_at"):
        for row in readers[lesson, user]:
            row.lesson_opened, row.lesson_finished_at = True, finished_at


def _add_pauses(rows: dict[Key, Completion], trainee: User) -> None:
    confined = confined_among(trainee, [row.assignment.collection for row in rows.values()])
    for row in rows.values():
        if row.assignment.is_arm:
            row.why_paused = TRAINING_OVER if training_is_over(row.assignment.arm.trial) else ""
        elif row.assignment.collection_id in confined:
            row.why_paused = IN_TRIAL


def _add_scores(rows: dict[Key, Completion], quizzes: QuerySet[Quiz]) -> None:
    scored = Q(item__case__retired=False)
    totals = (
        Answer.objects.filter(item__quiz__in=quizzes)
        .alias(right=CORRECT)
        .values_list("item__quiz__assigned__assignment", "item__quiz__trainee")
        .annotate(
            hits=Count("pk", filter=scored & Q(right=True)),
            total=Count("pk", filter=scored),
            time=Sum(Least("seconds", LONGEST_ANSWER_SECONDS)),
        )
    )
    for assignment, trainee, correct, total, seconds in totals:
        if row := rows.get((assignment, trainee)):
            row.accuracy, row.seconds = Proportion(correct, total), seconds


def completion_rows(table: Iterable[Completion]) -> Iterator[Sequence[object]]:
    """Yield a completion table for a spreadsheet, header first."""

    def local(at: datetime | None) -> str:
        return timezone.localtime(at).isoformat(timespec="seconds") if at else ""

    yield [
        *("learner", "full_name", "enrolled", "status", "lesson_finished_at", "answered"),
        *("cases", "correct", "scored", "seconds", "finished_at", "due_at"),
    ]
    for row in table:
        yield [
            *(row.trainee.username, row.trainee.get_full_name(), int(row.enrolled)),
            *(row.status.value, local(row.lesson_finished_at), row.answered, row.assignment.cases),
            *row.accuracy,
            *(round(row.seconds), local(row.finished_at), local(row.assignment.due_at)),
        ]
