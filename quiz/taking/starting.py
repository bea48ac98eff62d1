"""Starting a practice quiz, or one trainee's run through an exam."""

import random
import secrets
from collections.abc import Iterable
from datetime import datetime, timedelta

import numpy as np
from django.utils import timezone

from accounts.models import User
from cases.models import Case, Collection
from common.errors import Conflict, Refusal
from quiz.abilities import mark_seen_elsewhere
from quiz.banks import current_bank
from quiz.learning.bank import Bank
from quiz.learning.memory import Memory
from quiz.learning.orders import WHOLE_SPAN, Span
from quiz.learning.policies import POLICIES, QuizRequest
from quiz.locking import optimistic_lock, retry_on_stale_write
from quiz.models import Ability, Mode, Quiz
from quiz.models.quizzes import POLICY_MODES
from quiz.progress.services import missed_answers
from quiz.taking.choices import offered_choices, require_two_classes
from quiz.visibility import IN_TRIAL, is_confined, pending_cases

DEFAULT_LENGTH, MAX_LENGTH = 10, 1000
_DOUBLE_CLICK = timedelta(seconds=3)


@retry_on_stale_write
def start_quiz(
    trainee: User,
    collection: Collection,
    *,
    level: int | None = None,
    review: bool = False,
    policy: str | None = None,
    span: Span = WHOLE_SPAN,
    length: int = DEFAULT_LENGTH,
    ask_subtype: bool = False,
    reuse: bool = False,
    frozen_id: int | None = None,
) -> Quiz:
    """Start a practice quiz. With no `level`, `review` or `policy`, it adapts.

    `policy` is one of `POLICY_MODES`. An easy-to-hard quiz covers `span` of the way, from 0 to 1.
    `reuse` makes the second half of a double click return the quiz that the first half started.
    A trainee in a trial can start only a quiz on its frozen bank, `frozen_id`.
    """
    mode = _mode(level, review, policy)
    if not 0 <= span[0] <= span[1] <= 1:
        raise ValueError(f"The span {span} does not rise within 0 to 1.")
    bank = current_bank(collection.pk, frozen_id=frozen_id)
    if not len(bank):
        raise Conflict(
            f"{collection} has no cases ready for practice. "
            "Either it is still being prepared, or its cases are retired, reserved for exams or "
            "without pictures."
        )
    require_two_classes(collection, len(bank.classes))
    choices = offered_choices(collection.pk, ask_subtype)
    mark_seen_elsewhere(trainee, collection)
    ability, _ = Ability.objects.get_or_create(trainee=trainee, collection=collection)
    if ability.frozen_bank_id != frozen_id or (not frozen_id and is_confined(trainee, collection)):
        raise Conflict(IN_TRIAL)
    free = bank.subset(bank.without(pending_cases(ability.pk).values()))
    if not len(free):
        raise Conflict("Your open quizzes are asking every case there is. Resume or end one.")
    missed = _missed_positions(trainee, collection, free) if review else []
    seed = secrets.randbits(63)
    memory, now = Memory.unpack(ability.memory), timezone.now().timestamp()
    request = QuizRequest(bank, free, ability.skill_now(), length, level, missed, span, memory, now)
    plan = POLICIES[mode].plan(request, np.random.default_rng(seed))
    quiz = Quiz(
        trainee=trainee,
        collection=collection,
        ability=ability,
        choices=choices,
        mode=mode,
        seed=seed,
        length=plan.length,
        plan=plan.case_ids,
        level=plan.level,
        target_difficulty=plan.target_difficulty,
        notice="" if frozen_id else " ".join(plan.notices),  # they can name the level
        frozen_bank_id=frozen_id,
    )
    if reuse and (duplicate := _just_started(quiz)):
        return duplicate
    with optimistic_lock(ability):
        quiz.save()
    return quiz


def _mode(level: int | None, review: bool, policy: str | None) -> Mode:
    if level and review:
        raise Refusal("A review has no level. Ask for one or the other.")
    if not policy:
        return Mode.REVIEW if review else Mode.LEVEL if level else Mode.ADAPTIVE
    if policy not in POLICY_MODES:
        raise Refusal(f"The policy must be one of {', '.join(POLICY_MODES)}.")
    if level or review:
        raise Refusal("A quiz with a policy has no level and is not a review. Ask for one of them.")
    return Mode(policy)


def _just_started(quiz: Quiz) -> Quiz | None:
    recent = quiz.ability.quizzes.open().filter(started_at__gt=timezone.now() - _DOUBLE_CLICK)
    return recent.filter(mode=quiz.mode, level=quiz.level, items=None).first()


def _missed_positions(trainee: User, collection: Collection, free: Bank) -> list[int]:
    missed = list(missed_answers(trainee, collection).values_list("item__case", flat=True))
    if not (positions := free.positions(missed).tolist()):
        raise Conflict(f"You have no missed cases to review in {collection}.")
    return list(positions)


def start_exam_quiz(
    trainee: User,
    collection: Collection,
    cases: Iterable[Case],
    *,
    ask_subtype: bool = False,
    closes_at: datetime | None = None,
) -> Quiz:
    """Start a quiz that asks the cases in an order of the trainee's own, with no feedback."""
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
        choices=offered_choices(collection.pk, ask_subtype),
        plan=plan,
        closes_at=closes_at,
    )
