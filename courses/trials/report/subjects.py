"""What a trial has recorded of each person allocated, for its report and its export.

Nothing that a person answers after withdrawing is used. What they answered before stays.
"""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from django.db.models import F, Min, TextChoices

from common.proportions import Proportion
from courses.assignments.completion import LONGEST_ANSWER_SECONDS
from courses.exams.reports import PaperResult, exam_report
from courses.models import Arm, Occasion, Participant, Trial
from quiz.models import Answer, Quiz
from quiz.models.answers import CORRECT


def in_trial(participant: Participant, answered_at: datetime) -> bool:
    """Return whether what a participant answered at that time may be used."""
    return participant.withdrawn_at is None or answered_at <= participant.withdrawn_at


class Absence(TextChoices):
    """Why someone has no score at a sitting."""

    WITHDREW = "withdrew"
    LEFT = "left", "Left the course"
    ERASED = "erased", "Account erased"
    UNFINISHED = "unfinished", "Began, did not finish"
    ABSENT = "absent", "Did not sit"
    NO_CASES = "no_cases", "Their cases were removed"


class Practice(NamedTuple):
    """One answer in an arm's assignment."""

    answer_id: int
    number: int  # in the assignment, from 1
    logit: float
    correct: bool
    weight: float
    seconds: float
    retired: bool


@dataclass
class Subject:
    participant: Participant
    arm: Arm
    closing_times: dict[int, datetime | None]  # of the sittings, by occasion
    papers: dict[Occasion, PaperResult] = field(default_factory=dict)
    practice: list[Practice] = field(default_factory=list)
    answered: int = 0  # in their arm; includes cases that have since been erased

    @property
    def finished_training(self) -> bool:
        return self.answered >= self.arm.assignment.cases

    @property
    def seconds(self) -> float:
        return sum(min(each.seconds, LONGEST_ANSWER_SECONDS) for each in self.practice)

    def marks(self, occasion: Occasion) -> Proportion | None:
        paper = self.papers.get(occasion)
        if not paper or not paper.figures or not paper.figures.accuracy.total:
            return None
        finished_at = paper.paper.quiz.finished_at
        in_time = finished_at and in_trial(self.participant, finished_at)
        return paper.figures.accuracy if in_time else None

    def score(self, occasion: Occasion) -> float | None:
        marks = self.marks(occasion)
        return marks.value if marks else None

    def absence(self, occasion: Occasion) -> Absence | None:
        """Return why they cannot be analysed at a sitting, which takes a score Before as well."""
        if self.marks(occasion) and self.marks(Occasion.BEFORE):
            return None
        if self.participant.trainee_id is None:
            return Absence.ERASED
        if self._came_before_close(self.participant.withdrawn_at, occasion):
            return Absence.WITHDREW
        paper = self.papers.get(occasion)
        if paper and paper.figures:
            return Absence.NO_CASES
        if self._came_before_close(self.participant.left_at, occasion):
            return Absence.LEFT
        return Absence.UNFINISHED if paper else Absence.ABSENT

    def _came_before_close(self, event: datetime | None, occasion: Occasion) -> bool:
        closes_at = self.closing_times.get(occasion)
        return event is not None and (closes_at is None or event <= closes_at)


def subjects(trial: Trial) -> list[Subject]:
    """Return everyone who was allocated, including the erased, of whom only the arm is known."""
    rows = trial.participants.allocated().select_related("arm__assignment", "trainee")
    closing_times = dict(trial.exam.sittings.values_list("occasion", "closes_at"))
    everyone = [Subject(row, row.arm, closing_times) for row in rows.order_by("pk") if row.arm]
    by_trainee = {each.participant.trainee_id: each for each in everyone}
    for report in exam_report(trial.exam).trainees:
        if subject := by_trainee.get(report.trainee.pk):
            subject.papers = report.marks

    quizzes = Quiz.objects.filter(assigned__assignment__arm__trial=trial).order_by("pk")
    starts: dict[int, tuple[Subject, int]] = {}
    for quiz, trainee, answered in quizzes.values_list("pk", "trainee", "answered"):
        if subject := by_trainee.get(trainee):
            starts[quiz] = subject, subject.answered
            subject.answered += answered
    answers = Answer.objects.filter(item__quiz__in=quizzes).order_by("pk")
    for quiz, pk, position, *rest in answers.values_list(
        *("item__quiz", "pk", "item__position", "item__logit", CORRECT, "weight", "seconds"),
        "item__case__retired",
    ):
        if quiz in starts:
            subject, earlier = starts[quiz]
            subject.practice.append(Practice(pk, earlier + position, *rest))
    return everyone


def other_practice(trial: Trial) -> dict[int, datetime]:
    """Return when each trainee first practised the collection outside their arm, once allocated."""
    answers = Answer.objects.in_practice().filter(
        item__quiz__collection=trial.collection,
        item__quiz__trainee__participations__trial=trial,
        item__quiz__trainee__participations__allocated_at__lt=F("answered_at"),
    )
    outside = answers.exclude(item__quiz__assigned__assignment__arm__trial=trial)
    return dict(outside.values_list("item__quiz__trainee").annotate(first=Min("answered_at")))
