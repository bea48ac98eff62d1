"""Each trainee's level, accuracy and trend in a course."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Window
from django.db.models.functions import RowNumber
from django.utils import timezone

from accounts.models import User
from cases.models import Collection
from courses.models import Course
from courses.statistics.trend import MIN_ANSWERS, WINDOW, Trend, trend
from quiz.banks import current_bank
from quiz.learning.guessing import guessing_accuracy
from quiz.learning.learner import expected_accuracy
from quiz.learning.scale import Level
from quiz.level_names import level_of
from quiz.models import Ability, Answer
from quiz.models.answers import CORRECT


@dataclass(frozen=True)
class Standing:
    trainee: User
    trend: Trend = Trend.NOT_STARTED
    answers: int = 0
    answered_at: datetime | None = None
    level: Level | None = None
    accuracy: float | None = None  # expected, over all practice cases
    change: float | None = None  # in that accuracy, over the latest WINDOW counted answers


def standings(course: Course, collection: Collection) -> list[Standing]:
    """Return each trainee's standing, those who need attention first."""
    abilities = Ability.objects.filter(
        collection=collection, trainee__groups=course.group_id, answers__gt=0
    ).defer("memory")
    by_trainee = {ability.trainee_id: ability for ability in abilities}
    recent = _recent_answers(course, collection)
    bank, now = current_bank(collection.pk), timezone.now()

    def standing(trainee: User) -> Standing:
        if not (ability := by_trainee.get(trainee.pk)):
            return Standing(trainee)
        curve = [estimate for estimate, _, _ in recent[ability.pk]] or [ability.state.skill.ability]
        accuracy = change = None
        if len(bank):
            accuracy = expected_accuracy(curve[-1], bank.logit)
            if habit := guessing_accuracy([row[1:] for row in recent[ability.pk]], bank):
                accuracy = habit.value
            elif len(curve) >= MIN_ANSWERS:
                change = accuracy - expected_accuracy(curve[-WINDOW], bank.logit)
        idle_days = (now - (ability.answered_at or now)).days
        return Standing(
            trainee,
            trend(curve, ability.answers, accuracy, idle_days),
            ability.answers,
            ability.answered_at,
            level_of(ability, bank),
            accuracy,
            change,
        )

    return sorted(map(standing, course.trainees), key=lambda row: list(Trend).index(row.trend))


def _recent_answers(course: Course, collection: Collection) -> dict[int, list[tuple]]:
    """Return by ability each latest counted answer's estimate, choice and whether it was right."""
    counted = Answer.objects.in_practice().filter(
        item__quiz__collection=collection, item__quiz__trainee__groups=course.group_id, weight__gt=0
    )
    age = Window(RowNumber(), partition_by="item__quiz__ability", order_by="-pk")
    recent = counted.annotate(age=age).filter(age__lte=MIN_ANSWERS).order_by("pk")
    rows = defaultdict(list)
    for ability, *row in recent.values_list("item__quiz__ability", "ability", "choice", CORRECT):
        if row[0] is not None:
            rows[ability].append(tuple(row))
    return rows
