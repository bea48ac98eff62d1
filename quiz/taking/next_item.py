"""Drawing a quiz's next item. Items are drawn one at a time, when they are asked for."""

import numpy as np
from django.utils import timezone

from accounts.models import User
from cases.models import Case
from common.arrays import Flags
from common.errors import Conflict
from common.prepared import update_row
from quiz.banks import bank_of, clear_bank_cache, difficulties
from quiz.learning.bank import Bank
from quiz.learning.memory import Memory
from quiz.learning.policies import POLICIES, QuizState
from quiz.locking import StaleWrite, optimistic_lock, retry_on_stale_write
from quiz.models import Item, Mode, Quiz
from quiz.taking.choices import Choice, offered_choices
from quiz.taking.ending import finish
from quiz.visibility import askable_cases, own_quiz, pending_cases, practice_cases

RAN_OUT = "This quiz ended early because no other case could be asked."
_DRAW_ATTEMPTS = 3


@retry_on_stale_write
def next_item(user: User, quiz_id: int) -> Item | None:
    """Return the item to answer: the same until it is answered, and None once the quiz is over."""
    quiz = own_quiz(user, quiz_id)
    if not quiz.is_open:
        return None
    pending = pending_cases(quiz.ability_id)
    choices = offered_choices(quiz.collection_id, quiz.asks_subtype)
    if quiz.pk in pending:
        return _resume(quiz, pending[quiz.pk], choices)
    stored = list(quiz.plan), quiz.length, quiz.choices
    item = _draw_for_exam(quiz) if quiz.is_exam else _draw(quiz, set(pending.values()))
    if item is None:
        finish(quiz, length=quiz.answered, notice=RAN_OUT)
        return None
    quiz.choices = choices
    with optimistic_lock(quiz.ability):
        if stored != (quiz.plan, quiz.length, choices):
            update_row(Quiz, {"id": quiz.pk}, plan=quiz.plan, length=quiz.length, choices=choices)
        item.save(force_insert=True)
    return item


def _resume(quiz: Quiz, case_id: int, choices: list[Choice]) -> Item:
    # A mere new name waits for the next question: an answer by the old one may be on its way.
    if {each["id"] for each in choices} != {each["id"] for each in quiz.choices}:
        quiz.choices = choices
        Quiz.objects.filter(pk=quiz.pk).update(choices=choices)
    items = quiz.items.filter(case=case_id)
    askable = askable_cases(quiz).filter(pk=case_id)
    if item := items.filter(case__in=askable).select_related("case").first():
        return item
    # Retired or reserved since it was drawn: withdraw it, and begin again.
    with optimistic_lock(quiz.ability):
        items.delete()
    raise StaleWrite


def _draw_for_exam(quiz: Quiz) -> Item | None:
    servable = set(askable_cases(quiz).filter(pk__in=quiz.plan).values_list("pk", flat=True))
    remaining = [pk for pk in quiz.plan if pk in servable]
    if not remaining:
        return None
    quiz.plan, quiz.length = remaining[1:], quiz.answered + len(remaining)
    item = _item(quiz, Case.objects.get(pk=remaining[0]))
    known = difficulties(quiz.collection_id, quiz.ability.frozen_bank_id).filter(case=item.case)
    if row := known.values_list("difficulty", "logit", "logit_sd").first():
        item.difficulty, item.logit, item.logit_sd = row
    return item


def _draw(quiz: Quiz, asked_elsewhere: set[int]) -> Item | None:
    # From 1, since a trailing 0 would repeat the stream that made the plan.
    rng = np.random.default_rng(None if quiz.seed is None else [quiz.seed, quiz.answered + 1])
    for _ in range(_DRAW_ATTEMPTS):
        bank = bank_of(quiz)
        allowed = bank.without(asked_elsewhere.union(quiz.revealed))
        if not allowed.any():
            return None
        at, plan = POLICIES[quiz.mode].choose(_state(quiz, bank, allowed), rng)
        for case in practice_cases([bank.case_ids[at]]):
            quiz.plan, item = plan, _item(quiz, case)
            item.difficulty, item.logit, item.logit_sd = (
                float(column[at]) for column in (bank.difficulty, bank.logit, bank.logit_sd)
            )
            return item
        clear_bank_cache()  # the case has left practice since the version was read
    raise Conflict("The collection is changing. Try again in a moment.")


def _state(quiz: Quiz, bank: Bank, allowed: Flags) -> QuizState:
    return QuizState(
        bank,
        allowed,
        quiz.ability.skill_now(),
        Memory.unpack(quiz.ability.memory),
        quiz.plan,
        # With no target and no plan left, only an easy-to-hard quiz cares, and it ends hard.
        quiz.target_difficulty or float(quiz.mode == Mode.EASY_TO_HARD),
        turn=quiz.ability.answers,
        remaining=quiz.length - quiz.answered,
        started=quiz.started_at.timestamp(),
        now=timezone.now().timestamp(),
    )


def _item(quiz: Quiz, case: Case) -> Item:
    return Item(quiz=quiz, position=quiz.answered + 1, case=case, label_id=case.label_id)
