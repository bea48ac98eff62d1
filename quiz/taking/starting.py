"""Starting a practice quiz."""

import random
from collections.abc import Iterable
from datetime import datetime, timedelta

import numpy as np
from django.utils import timezone

from accounts.models import User
from cases.models import Case, Collection
from common.errors import Conflict, Refusal
from quiz.banks import current_bank
from quiz.learning.bank import Bank
from quiz.learning.levels import TOLERANCE, draw_pool, level_targets, nearest_level, shortfall
from quiz.learning.selection import draw_review
from quiz.locking import optimistic_lock, retry_on_stale_write
from quiz.models import Ability, Mode, Quiz
from quiz.progress.services import missed_answers
from quiz.taking.choices import offered_choices
from quiz.visibility import pending_cases

DEFAULT_LENGTH, MAX_LENGTH = 10, 1000
_DOUBLE_CLICK = timedelta(seconds=3)


@retry_on_stale_write
def start_quiz(
    trainee: User,
    collection: Collection,
    *,
    level: int | None = None,
    review: bool = False,
    length: int = DEFAULT_LENGTH,
    ask_subtype: bool = False,
    reuse: bool = False,
) -> Quiz:
    """With neither `level` nor `review`, the quiz adapts.

    `reuse` makes the second half of a double click return the quiz that the first half started.
    """
    if level and review:
        raise Refusal("A review has no level. Ask for one or the other.")
    bank = current_bank(collection.pk)
    if not len(bank):
        raise Conflict(
            f"{collection} has no cases ready for practice. "
            "Either it is still being prepared, or its cases are retired, reserved for exams or "
            "without pictures."
        )
    choices = offered_choices(collection, ask_subtype)
    ability, _ = Ability.objects.get_or_create(trainee=trainee, collection=collection)
    free = bank.subset(bank.without(pending_cases(ability.pk).values()))
    if not len(free):
        raise Conflict("Your open quizzes are asking every case there is. Resume or end one.")
    quiz = Quiz(
        trainee=trainee,
        collection=collection,
        ability=ability,
        length=min(length, len(free)),
        choices=choices,
    )
    notices = _shortages(free, length, quiz.length)
    if review:
        _plan_review(quiz, free)
    elif level:
        notices += _plan_level(quiz, bank, free, level)
    else:
        quiz.mode = Mode.ADAPTIVE
        quiz.target_difficulty = bank.difficulty_for(ability.skill_at(timezone.now()))
        quiz.level = nearest_level(level_targets(bank), quiz.target_difficulty)
    quiz.notice = "" if review else " ".join(notices)
    if reuse and (twin := _just_started(quiz)):
        return twin
    with optimistic_lock(ability):
        quiz.save()
    return quiz


def _just_started(quiz: Quiz) -> Quiz | None:
    recent = quiz.ability.quizzes.open().filter(started_at__gt=timezone.now() - _DOUBLE_CLICK)
    return recent.filter(mode=quiz.mode, level=quiz.level, items=None).first()


def _shortages(free: Bank, asked: int, length: int) -> list[str]:
    notices = []
    if length < asked:
        notices.append(f"There are too few cases for a quiz of {asked}, so this one has {length}.")
    if min(free.positive.sum(), (~free.positive).sum()) < length // 2:
        notices.append("There are too few cases to balance the two diagnoses.")
    return notices


def _plan_level(quiz: Quiz, bank: Bank, free: Bank, level: int) -> list[str]:
    targets = level_targets(bank)
    target = float(targets[level - 1])
    pool = draw_pool(free, target, quiz.length, np.random.default_rng())
    quiz.mode, quiz.level, quiz.target_difficulty = Mode.LEVEL, level, target
    quiz.plan = free.case_ids[pool].tolist()
    if np.ptp(targets) < TOLERANCE:
        return ["These cases differ so little in difficulty that all levels are much alike."]
    gap = shortfall(free, target, quiz.length)
    if abs(gap) > TOLERANCE:
        tendency = "harder" if gap > 0 else "easier"
        return [f"There are too few cases to match level {level}, so this quiz is {tendency}."]
    return []


def _plan_review(quiz: Quiz, free: Bank) -> None:
    missed_ids = missed_answers(quiz.trainee, quiz.collection).values_list("item__case", flat=True)
    missed = free.positions(list(missed_ids))
    if not len(missed):
        raise Conflict(f"You have no missed cases to review in {quiz.collection}.")
    pool = draw_review(free, missed, quiz.length, np.random.default_rng())
    quiz.mode, quiz.plan, quiz.length = Mode.REVIEW, free.case_ids[pool].tolist(), len(pool)


def start_exam_quiz(
    trainee: User,
    collection: Collection,
    cases: Iterable[Case],
    *,
    ask_subtype: bool = False,
    closes_at: datetime | None = None,
) -> Quiz:
    """The cases in an order of the trainee's own."""
    plan = list({case.pk for case in cases})
    if not plan:
        raise Refusal("This exam has no cases left to ask. Tell your instructor.")
    random.SystemRandom().shuffle(plan)
    return Quiz.objects.create(
        trainee=trainee,
        collection=collection,
        ability=Ability.objects.get_or_create(trainee=trainee, collection=collection)[0],
        mode=Mode.EXAM,
        length=len(plan),
        choices=offered_choices(collection, ask_subtype),
        plan=plan,
        closes_at=closes_at,
    )
