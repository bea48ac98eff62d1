"""Choosing cases for one trainee. The class is always drawn first, by lot."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from common.arrays import Flags, Floats, Integers
from quiz.learning.bank import Bank, class_counts
from quiz.learning.learner import Skill, target_logit
from quiz.learning.memory import FRESH_SECONDS, NEVER, Memory

# A weak class's odds rise, and a strong one's fall, by at most this: 60:40 between two classes.
# So betting on the weak one gains little.
MOST_LEAN = 0.2
COMEBACK_SHARE = 0.2
# Costs, in logits away from the target, of a case that would measure less.
_FAMILIAR_COST, _REPEAT_COST, _JUST_SHOWN_COST = 0.5, 2.0, 20.0
_NOISE, _TIE_BREAK = 0.15, 1e-9
_LEFT_FOR_FEEDBACK = 3


class Selection(NamedTuple):
    position: int
    # Cases for the rest of the quiz. Feedback keeps clear of them, so that the quiz never runs dry.
    held_back: Integers


def class_odds(skill: Skill, classes: Sequence[int]) -> Floats:
    return 1 - MOST_LEAN * np.tanh([2 * skill.offset(label).mean for label in classes])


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
    classes = bank.classes
    candidates = [np.flatnonzero(allowed & (bank.label == label)) for label in classes]
    sizes = np.array([len(members) for members in candidates])
    counts = class_counts(remaining, sizes, rng, class_odds(skill, classes))
    drawn = rng.choice(len(classes), p=counts / remaining)

    traces = memory.recall(bank.case_ids)
    just_shown = traces["revealed_at"] >= started
    logit_sd = float(bank.logit_sd.mean())
    usable = ~just_shown & (now - traces["answered_at"] > FRESH_SECONDS)
    part = math.ceil(remaining / len(classes))
    noise = rng.standard_normal(len(bank))
    ease = _TIE_BREAK * noise - bank.logit
    hardest = [_lowest(members[usable[members]], ease, part) for members in candidates]
    # Where hard cases are few, the quiz climbs through them instead of starting at the top.
    ceilings = [bank.logit[each[-1]] if len(each) else np.inf for each in hardest]
    targets = np.minimum([target_logit(skill, logit_sd, label) for label in classes], ceilings)
    cost = (
        np.abs(bank.logit - targets[np.searchsorted(classes, bank.label)])
        + _FAMILIAR_COST * (traces["revealed_at"] != NEVER)
        + _REPEAT_COST * _freshness(traces["answered_at"], now)
        + _JUST_SHOWN_COST * just_shown
        + _NOISE * noise
    )
    ranked = [_lowest(members, cost, remaining + 1) for members in candidates]

    chosen = ranked[drawn][0]
    if rng.random() < COMEBACK_SHARE:
        due = bank.positions(memory.due(turn, now))
        due = due[allowed[due] & ~just_shown[due] & (bank.label[due] == classes[drawn])]
        if len(due):
            chosen = due[traces["answered_at"][due].argmin()]
    # The hardest come first: they are scarce, and as look-alikes the likeliest to be shown.
    queues = [
        np.concatenate([hard, near[~np.isin(near, hard)]])
        for hard, near in zip(hardest, ranked, strict=True)
    ]
    queues = [members[members != chosen] for members in queues]
    spare = int(allowed.sum()) - remaining
    return Selection(int(chosen), _hold_back(queues, remaining - 1, spare))


def _lowest(members: Integers, keys: Floats, count: int) -> Integers:
    """Return the `count` members with the lowest keys, lowest first."""
    if len(members) > count:
        members = members[np.argpartition(keys[members], count - 1)[:count]]
    return members[np.argsort(keys[members])]


def _freshness(answered_at: Floats, now: float) -> Floats:
    """Return 0 for a case not answered lately, else 1 to 2 by recency, so a spent bank rotates."""
    fresh = np.flatnonzero(now - answered_at <= FRESH_SECONDS)
    freshness = np.zeros(len(answered_at))
    freshness[fresh[np.argsort(answered_at[fresh])]] = np.linspace(1, 2, len(fresh))
    return freshness


def _hold_back(ranked: Sequence[Integers], count: int, spare: int) -> Integers:
    """Keep the first of each class, with more as far as feedback can spare them."""
    share = 1 / len(ranked)
    two_sd = 2 * math.sqrt(count * share * (1 - share))
    free = max(spare - _LEFT_FOR_FEEDBACK, 0) * share
    room = min(two_sd, free)  # for an uneven draw of classes
    room += min(count * share, (free - room) / 2)  # for both the hardest and the nearest
    each = math.ceil(count * share + room)
    # Where a class is short of its part, the others make up for it.
    while each < count and sum(min(each, len(members)) for members in ranked) < count:
        each += 1
    return np.concatenate([members[:each] for members in ranked])


def substitute_case(
    bank: Bank, allowed: Flags, just_shown: Flags, label: int, difficulty: float
) -> int:
    """Return the allowed case most like a planned one: of its class first, then unseen."""
    cost = np.abs(bank.difficulty - difficulty) + 2 * just_shown + 4 * (bank.label != label)
    return int(np.where(allowed, cost, np.inf).argmin())


def draw_review(
    bank: Bank, missed: Sequence[int] | Integers, length: int, rng: np.random.Generator
) -> Integers:
    """Draw the most urgent missed cases, shuffled among enough others to balance the classes.

    With misses alone, a trainee who overcalls one class would score by never giving it.
    """
    others = rng.permutation(np.setdiff1d(np.arange(len(bank)), missed))
    queue = [*missed, *others]
    queues = [[at for at in queue if bank.label[at] == label] for label in bank.classes]
    waiting = set(missed)
    while True:
        pool: list[int] = []
        left = [members[::-1] for members in queues]
        while len(pool) < length and not waiting.issubset(pool):
            left = [members for members in left if members]
            pool.append(left[rng.integers(len(left))].pop())
        if waiting.intersection(pool):
            return rng.permutation(pool)
