"""Putting the next case to a trainee. Items are drawn one at a time, when they are asked for."""

import numpy as np
from django.utils import timezone

from accounts.models import User
from cases.models import Case
from common.arrays import Flags
from quiz.banks import confirmed_case, current_bank, recent_bank
from quiz.learning.bank import Bank
from quiz.learning.memory import Memory
from quiz.learning.selection import choose_adaptively, stand_in
from quiz.locking import StaleWrite, optimistic_lock, retry_on_stale_write
from quiz.models import Item, Mode, Quiz
from quiz.taking.ending import finish
from quiz.visibility import own_quiz, pending_cases

RAN_OUT = "This quiz ended early because no other case could be asked."


@retry_on_stale_write
def next_item(user: User, quiz_id: int) -> Item | None:
    """The same item until it is answered. None once the quiz is over."""
    quiz = own_quiz(user, quiz_id)
    if not quiz.is_open:
        return None
    pending = pending_cases(quiz.ability_id)
    if quiz.pk in pending:
        return _resume(quiz, pending[quiz.pk])
    item = _draw_for_exam(quiz) if quiz.is_exam else _draw(quiz, set(pending.values()))
    if item is None:
        finish(quiz, length=quiz.answered, notice=RAN_OUT)
        return None
    with optimistic_lock(quiz.ability):
        Quiz.objects.filter(pk=quiz.pk).update(plan=quiz.plan, length=quiz.length)
        item.save(force_insert=True)
    return item


def _resume(quiz: Quiz, case_id: int) -> Item:
    items = quiz.items.filter(case=case_id)
    askable = Case.objects.servable() if quiz.is_exam else Case.objects.for_practice()
    if item := items.filter(case__in=askable.filter(pk=case_id)).select_related("case").first():
        return item
    # Retired or reserved since it was drawn: withdraw it, and begin again.
    with optimistic_lock(quiz.ability):
        items.delete()
    raise StaleWrite


def _draw_for_exam(quiz: Quiz) -> Item | None:
    servable = set(Case.objects.servable().filter(pk__in=quiz.plan).values_list("pk", flat=True))
    remaining = [pk for pk in quiz.plan if pk in servable]
    if not remaining:
        return None
    quiz.plan, quiz.length = remaining[1:], quiz.answered + len(remaining)
    return _item(quiz, Case.objects.get(pk=remaining[0]))


def _draw(quiz: Quiz, asked_elsewhere: set[int]) -> Item | None:
    choose = _adapt if quiz.mode == Mode.ADAPTIVE else _follow_plan
    memory = Memory.unpack(quiz.ability.memory)
    bank = recent_bank(quiz.collection_id)
    while True:
        allowed = bank.without(asked_elsewhere.union(quiz.revealed))
        if allowed.any():
            at, plan = choose(quiz, bank, allowed, memory)
            if case := confirmed_case(quiz.collection_id, int(bank.case_ids[at])):
                break
        tried, bank = bank, current_bank(quiz.collection_id)
        if bank is tried and not allowed.any():
            return None
    quiz.plan = plan
    item = _item(quiz, case)
    item.difficulty, item.logit, item.logit_sd = (
        float(column[at]) for column in (bank.difficulty, bank.logit, bank.logit_sd)
    )
    return item


def _adapt(quiz: Quiz, bank: Bank, allowed: Flags, memory: Memory) -> tuple[int, list[int]]:
    now = timezone.now()
    at, held_back = choose_adaptively(
        bank,
        allowed,
        quiz.ability.skill_at(now),
        memory,
        turn=quiz.ability.answers,
        remaining=quiz.length - quiz.answered,
        started=quiz.started_at.timestamp(),
        now=now.timestamp(),
        rng=np.random.default_rng(),
    )
    return at, bank.case_ids[held_back].tolist()


def _follow_plan(quiz: Quiz, bank: Bank, allowed: Flags, memory: Memory) -> tuple[int, list[int]]:
    """The next planned case, or its like if it has gone or another quiz has shown it meanwhile."""
    started = quiz.started_at.timestamp()
    planned, later = bank.positions(quiz.plan[:1]), quiz.plan[1:]
    if len(planned):
        at = int(planned[0])
        if allowed[at] and memory.recall(bank.case_ids[planned])["revealed_at"][0] < started:
            return at, later
        positive, difficulty = bank.positive[at], bank.difficulty[at]
    else:
        positive, difficulty = np.random.default_rng().random() < 0.5, quiz.target_difficulty or 0
    spare = allowed & bank.without(later)
    just_shown = memory.recall(bank.case_ids)["revealed_at"] >= started
    at = stand_in(bank, spare if spare.any() else allowed, just_shown, positive, difficulty)
    return at, [pk for pk in later if pk != bank.case_ids[at]]


def _item(quiz: Quiz, case: Case) -> Item:
    return Item(quiz=quiz, position=quiz.answered + 1, case=case, label_id=case.label_id)
