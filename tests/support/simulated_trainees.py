"""Simulated trainees in adaptive quizzes on a calibrated bank."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from common.arrays import Floats
from quiz.learning.bank import Bank
from quiz.learning.learner import (
    TARGET_SUCCESS,
    AnswerEvent,
    CaseEstimate,
    LearnerState,
    Skill,
    advance,
)
from quiz.learning.memory import Memory
from quiz.learning.selection import choose_adaptively

CASES, TRAINEES, ANSWERS = 300, 500, 60


@dataclass(frozen=True)
class Run:
    chances: Floats  # the true chance of success at each answer
    estimates: Floats  # the ability after each answer
    label: Floats


def calibrated_bank(rng: np.random.Generator, cases: int = CASES, classes: int = 2) -> Bank:
    logits = rng.normal(-1.1, 1.3, cases)
    return Bank(
        np.arange(cases), np.arange(cases) % classes, expit(logits), logits, np.zeros(cases)
    )


def simulate(
    bank: Bank,
    abilities: Floats,
    rng: np.random.Generator,
    *,
    length: int = ANSWERS,
    examples: int = 0,
    offset: float = 0,
) -> Run:
    """An answer for each of `abilities`, in quizzes of `length`. The trainee remembers nothing.

    Each answer's feedback shows `examples` cases, here taken at random. The trainee is `offset`
    stronger on class 1, and as much weaker on the others.
    """
    skill, memory, rows = Skill(), Memory(), []
    for turn, ability in enumerate(abilities):
        if turn % length == 0:
            allowed, started = np.ones(len(bank), bool), turn
        at, held_back = choose_adaptively(
            bank,
            allowed,
            skill,
            memory,
            turn=turn,
            remaining=length - turn % length,
            started=started,
            now=turn,
            rng=rng,
        )
        label = int(bank.label[at])
        chance = expit(ability + (offset if label == 1 else -offset) - bank.logit[at])
        correct = bool(rng.random() < chance)
        challenge = CaseEstimate(bank.logit[at], bank.logit_sd[at], label)
        event = AnswerEvent(challenge, bank.classes, correct, memory.weight(at, turn))
        skill = advance(LearnerState(skill), event)[0].skill
        shown = rng.choice(np.setdiff1d(bank.case_ids, held_back), examples).tolist()
        memory = memory.after_answer(at, correct, shown, turn, turn)
        allowed[[at, *shown]] = False
        rows.append((chance, skill.ability, label))
    return Run(*np.array(rows).T)


def on_target(runs: list[Run]) -> float:
    """The share of trainees whose mean chance over answers 21 to 60 is within 0.10 of the aim."""
    return float(np.mean([abs(run.chances[20:60].mean() - TARGET_SUCCESS) <= 0.1 for run in runs]))


def ability_error(runs: list[Run], abilities: Floats, answers: int = 30) -> float:
    estimates = np.array([run.estimates[answers - 1] for run in runs])
    return float(np.sqrt(np.mean((estimates - abilities) ** 2)))
