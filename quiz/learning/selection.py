"""Choosing cases for one trainee. The class is always drawn first, by a coin."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from common.arrays import Flags, Floats, Integers
from quiz.learning.bank import Bank, positive_count
from quiz.learning.learner import Skill, target_logit
from quiz.learning.memory import FRESH_SECONDS, NEVER, Memory

# The weaker class is asked at most this often, so that betting on it gains little.
MOST_LEAN = 0.6
COMEBACK_SHARE = 0.2
# Costs, in logits away from the target, of a case that would measure less.
_FAMILIAR_COST, _REPEAT_COST, _JUST_SHOWN_COST = 0.5, 2.0, 20.0
_NOISE = 0.15
_LEFT_FOR_FEEDBACK = 3


class Selection(NamedTuple):
    position: int
    # Cases for the rest of the quiz. Feedback keeps clear of them, so that the quiz never runs dry.
    held_back: Integers


def positive_share(skill: Skill) -> float:
    return 0.5 - (MOST_LEAN - 0.5) * math.tanh(2 * skill.offset)


def choose_adaptively(
    bank: Bank,
    allowed: Flags,
    skill: Skill,
    memory: Memory,
    *,
    turn: int,
    remaining: int,
    started: float,
    now: float,
    rng: np.random.Generator,
) -> Selection:
    """Choose an allowed case near the trainee's target, or a missed one that is due.

    `turn` counts the trainee's answers so far, and `remaining` includes the case being chosen.
    A case that another quiz has shown since this one `started` is a last resort.
    """
    remaining = min(remaining, int(allowed.sum()))
    # Where a class is scarce this spreads it over the quiz, instead of using it up first.
    positives = positive_count(remaining, bank.positive[allowed], positive_share(skill), rng)
    positive = bool(rng.random() < positives / remaining)

    traces = memory.recall(bank.case_ids)
    just_shown = traces["revealed_at"] >= started
    logit_sd = float(bank.logit_sd.mean())
    targets = np.where(
        bank.positive, target_logit(skill, logit_sd, 1), target_logit(skill, logit_sd, -1)
    )
    cost = (
        np.abs(bank.logit - targets)
        + _FAMILIAR_COST * (traces["revealed_at"] != NEVER)
        + _REPEAT_COST * _freshness(traces["answered_at"], now)
        + _JUST_SHOWN_COST * just_shown
        + _NOISE * rng.standard_normal(len(bank))
    )
    ranked = {}
    for is_positive in (False, True):
        members = np.flatnonzero(allowed & (bank.positive == is_positive))
        if len(members) > remaining + 1:
            members = members[np.argpartition(cost[members], remaining)[: remaining + 1]]
        ranked[is_positive] = members[np.argsort(cost[members])]

    chosen = ranked[positive][0]
    if rng.random() < COMEBACK_SHARE:
        due = bank.positions(memory.due(turn, now))
        due = due[allowed[due] & ~just_shown[due] & (bank.positive[due] == positive)]
        if len(due):
            chosen = due[traces["answered_at"][due].argmin()]
    first, second = (members[members != chosen] for members in ranked.values())
    spare = int(allowed.sum()) - remaining
    return Selection(int(chosen), _hold_back(first, second, remaining - 1, spare))


def _freshness(answered_at: Floats, now: float) -> Floats:
    """Return 0 for a case not answered lately, else 1 to 2 by recency, so a spent bank rotates."""
    fresh = np.flatnonzero(now - answered_at <= FRESH_SECONDS)
    freshness = np.zeros(len(answered_at))
    freshness[fresh[np.argsort(answered_at[fresh])]] = np.linspace(1, 2, len(fresh))
    return freshness


def _hold_back(first: Integers, second: Integers, count: int, spare: int) -> Integers:
    """Keep the best of each class, with extra for an uneven draw if feedback can spare them."""
    room = min(math.sqrt(count), max(spare - _LEFT_FOR_FEEDBACK, 0) / 2)
    each = min(count, math.ceil(count / 2 + room))
    return np.concatenate(
        [first[: max(each, count - len(second))], second[: max(each, count - len(first))]]
    )


def substitute_case(
    bank: Bank, allowed: Flags, just_shown: Flags, positive: bool, difficulty: float
) -> int:
    """Return the allowed case most like a planned one: of its class first, then unseen."""
    cost = np.abs(bank.difficulty - difficulty) + 2 * just_shown + 4 * (bank.positive != positive)
    return int(np.where(allowed, cost, np.inf).argmin())


def draw_review(
    bank: Bank, missed: Sequence[int] | Integers, length: int, rng: np.random.Generator
) -> Integers:
    """Draw the most urgent missed cases, shuffled among enough others to balance the classes.

    With misses alone, a trainee who overcalls one class would score by always giving the other.
    """
    others = rng.permutation(np.setdiff1d(np.arange(len(bank)), missed))
    queue = [*missed, *others]
    queues = {
        positive: [at for at in queue if bank.positive[at] == positive]
        for positive in (False, True)
    }
    waiting = set(missed)
    while True:
        pool: list[int] = []
        left = {positive: iter(members) for positive, members in queues.items()}
        while len(pool) < length and not waiting.issubset(pool):
            positive = bool(rng.random() < 0.5)
            at = next(left[positive], None)
            pool.append(next(left[not positive]) if at is None else at)
        if waiting.intersection(pool):
            return rng.permutation(pool)
