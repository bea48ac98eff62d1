"""How each kind of practice quiz chooses its cases. Policies are pure, given their generator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from common.arrays import Flags
from quiz.learning.bank import Bank
from quiz.learning.learner import Skill
from quiz.learning.levels import TOLERANCE, draw_pool, level_targets, nearest_level, shortfall
from quiz.learning.memory import Memory
from quiz.learning.orders import WHOLE_SPAN, Span, draw_easy_to_hard, draw_random
from quiz.learning.selection import choose_adaptively, draw_review, substitute_case


@dataclass(frozen=True)
class QuizRequest:
    """A policy's input when a quiz starts."""

    bank: Bank
    free: Bank  # without the cases that the trainee's other quizzes are asking
    skill: Skill
    length: int  # as asked for
    level: int | None
    missed: Sequence[int]  # positions in `free`, most urgent first
    span: Span = WHOLE_SPAN
    memory: Memory = field(default_factory=Memory)
    now: float = 0.0  # Unix seconds

    @property
    def recent(self) -> Flags:
        """The cases of `free` that were answered too lately to count."""
        return self.memory.recent(self.free.case_ids, self.now)

    @property
    def possible_length(self) -> int:
        return min(self.length, len(self.free))


class Plan(NamedTuple):
    length: int
    case_ids: list[int]
    level: int | None = None
    target_difficulty: float | None = None
    notices: Sequence[str] = ()


@dataclass(frozen=True)
class QuizState:
    """A policy's input when it chooses the next case. Times are Unix seconds."""

    bank: Bank
    allowed: Flags
    skill: Skill
    memory: Memory
    plan: list[int]  # case ids
    target_difficulty: float
    turn: int  # the trainee's answers so far, in any quiz
    remaining: int
    started: float
    now: float


class Policy(NamedTuple):
    plan: Callable[[QuizRequest, Generator], Plan]
    # Returns a position in the bank, and the ids of the cases to keep for later.
    choose: Callable[[QuizState, Generator], tuple[int, list[int]]]


def _plan_adaptive(request: QuizRequest, rng: Generator) -> Plan:
    target = request.bank.difficulty_for(request.skill)
    level = nearest_level(level_targets(request.bank), target)
    return Plan(request.possible_length, [], level, target, _shortages(request))


def _plan_level(request: QuizRequest, rng: Generator) -> Plan:
    level, free, length = request.level, request.free, request.possible_length
    assert level is not None
    targets, notices = level_targets(request.bank), _shortages(request)
    target = float(targets[level - 1])
    if np.ptp(targets) < TOLERANCE:
        notices.append("These cases differ so little in difficulty that all levels are much alike.")
    elif abs(gap := shortfall(free, target, length)) > TOLERANCE:
        lean = "harder" if gap > 0 else "easier"
        notices.append(f"There are too few cases to match level {level}, so this quiz is {lean}.")
    pool = draw_pool(free, target, length, rng, request.recent)
    return Plan(length, free.case_ids[pool].tolist(), level, target, notices)


def _plan_review(request: QuizRequest, rng: Generator) -> Plan:
    pool = draw_review(request.free, request.missed, request.possible_length, rng)
    notices = []
    # How many it asks is not told, since that could be the count of one class.
    if not set(request.missed).issubset(pool):
        notices.append(
            f"This review has room for only some of your {len(request.missed)} missed cases, "
            "since it draws on every diagnosis alike. The rest wait for your next review."
        )
    return Plan(len(pool), request.free.case_ids[pool].tolist(), notices=notices)


def _plan_random(request: QuizRequest, rng: Generator) -> Plan:
    pool = draw_random(request.free, request.recent, request.possible_length, rng)
    return Plan(len(pool), request.free.case_ids[pool].tolist(), notices=_shortages(request))


def _plan_easy_to_hard(request: QuizRequest, rng: Generator) -> Plan:
    free, length = request.free, request.possible_length
    pool = draw_easy_to_hard(free, request.recent, length, request.span, rng)
    return Plan(len(pool), free.case_ids[pool].tolist(), notices=_shortages(request))


def _shortages(request: QuizRequest) -> list[str]:
    asked, length, classes = request.length, request.possible_length, request.bank.classes
    notices = []
    if length < asked:
        notices.append(f"There are too few cases for a quiz of {asked}, so this one has {length}.")
    if request.free.class_sizes(classes).min() < length // len(classes):
        which = "two diagnoses" if len(classes) == 2 else "diagnoses"
        notices.append(f"There are too few cases to balance the {which}.")
    return notices


def _adapt(state: QuizState, rng: Generator) -> tuple[int, list[int]]:
    at, held_back = choose_adaptively(
        state.bank,
        state.allowed,
        state.skill,
        state.memory,
        turn=state.turn,
        remaining=state.remaining,
        started=state.started,
        now=state.now,
        rng=rng,
    )
    return at, state.bank.case_ids[held_back].tolist()


def _follow_plan(state: QuizState, rng: Generator) -> tuple[int, list[int]]:
    """Take the next planned case, or its like if it has gone or has been shown meanwhile."""
    bank, allowed, memory = state.bank, state.allowed, state.memory
    planned, later = bank.positions(state.plan[:1]), state.plan[1:]
    if len(planned):
        at = int(planned[0])
        if allowed[at] and memory.recall(bank.case_ids[planned])["revealed_at"][0] < state.started:
            return at, later
        label, difficulty = bank.label[at], bank.difficulty[at]
    else:
        # The cases planned next tell how far an easy-to-hard quiz has come.
        following = bank.difficulty[bank.positions(later[:3])]
        label = rng.choice(bank.classes)
        difficulty = following.mean() if len(following) else state.target_difficulty
    spare = allowed & bank.without(later)
    just_shown = memory.recall(bank.case_ids)["revealed_at"] >= state.started
    at = substitute_case(bank, spare if spare.any() else allowed, just_shown, label, difficulty)
    return at, [pk for pk in later if pk != bank.case_ids[at]]


# By the name that is stored in Quiz.mode.
POLICIES = {
    "adaptive": Policy(_plan_adaptive, _adapt),
    "level": Policy(_plan_level, _follow_plan),
    "review": Policy(_plan_review, _follow_plan),
    "random": Policy(_plan_random, _follow_plan),
    "easy_to_hard": Policy(_plan_easy_to_hard, _follow_plan),
}
