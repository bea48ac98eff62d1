"""Simulated trainees on a calibrated bank, against catsim (pip install catsim) if it is there."""

import importlib.util
import io
from contextlib import redirect_stdout
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from quiz.core.bank import Bank
from quiz.core.learner import TARGET_MARGIN, TARGET_SUCCESS, Challenge, Skill, observe, side_of
from quiz.core.memory import Memory
from quiz.core.selection import choose_adaptively
from retrieval.core.neighbours import Floats

CASES, TRAINEES, ANSWERS = 300, 500, 60


@dataclass(frozen=True)
class Run:
    chances: Floats  # the true chance of success at each answer
    estimates: Floats  # the ability after each answer
    positive: Floats


def calibrated_bank(rng: np.random.Generator, cases: int = CASES) -> Bank:
    logits = rng.normal(-1.1, 1.3, cases)
    return Bank(np.arange(cases), np.arange(cases) % 2 == 1, expit(logits), logits, np.zeros(cases))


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

    Each answer's feedback shows `examples` cases, here taken at random.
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
        side = side_of(bank.positive[at])
        chance = expit(ability + side * offset - bank.logit[at])
        correct = bool(rng.random() < chance)
        challenge = Challenge(bank.logit[at], bank.logit_sd[at], side)
        skill, _ = observe(skill, challenge, correct, memory.weight(at, turn))
        shown = rng.choice(np.setdiff1d(bank.case_ids, held_back), examples).tolist()
        memory = memory.after_answer(at, correct, shown, turn, turn)
        allowed[[at, *shown]] = False
        rows.append((chance, skill.ability, bank.positive[at]))
    return Run(*np.array(rows).T)


def simulate_catsim(bank: Bank, ability: float, rng: np.random.Generator) -> Run:
    """Its maximum-likelihood estimator, and the case nearest to the same target."""
    from catsim.estimation import NumericalSearchEstimator
    from catsim.item_bank import ItemBank
    from catsim.selection import UrrySelector

    items = ItemBank(np.column_stack([np.ones(len(bank)), bank.logit]))
    estimate, asked, outcomes, rows = 0.0, list[int](), [], []
    for _ in range(ANSWERS):
        aim = estimate - TARGET_MARGIN
        at = UrrySelector().select(item_bank=items, administered_items=asked, est_theta=aim)
        chance = expit(ability - bank.logit[at])
        asked.append(at)
        outcomes.append(bool(rng.random() < chance))
        estimate = NumericalSearchEstimator().estimate(
            item_bank=items, administered_items=asked, response_vector=outcomes, est_theta=estimate
        )
        rows.append((chance, estimate, bank.positive[at]))
    return Run(*np.array(rows).T)


def on_target(runs: list[Run]) -> float:
    """The share of trainees whose mean chance over answers 21 to 60 is within 0.10 of the aim."""
    return float(np.mean([abs(run.chances[20:60].mean() - TARGET_SUCCESS) <= 0.1 for run in runs]))


def ability_error(runs: list[Run], abilities: Floats, answers: int = 30) -> float:
    estimates = np.array([run.estimates[answers - 1] for run in runs])
    return float(np.sqrt(np.mean((estimates - abilities) ** 2)))


def main() -> None:
    rng = np.random.default_rng(0)
    bank, abilities = calibrated_bank(rng), rng.normal(0, 0.8, TRAINEES)
    steady = [np.full(ANSWERS, ability) for ability in abilities]
    engines = {
        "one quiz of 60": [simulate(bank, each, rng) for each in steady],
        "six quizzes of 10, six examples an answer": [
            simulate(bank, each, rng, length=10, examples=6) for each in steady
        ],
    }
    if importlib.util.find_spec("catsim"):
        with redirect_stdout(io.StringIO()):  # it prints empty lines
            engines["catsim"] = [simulate_catsim(bank, ability, rng) for ability in abilities]
    for name, runs in engines.items():
        print(
            f"{name}: {on_target(runs):.1%} on target; "
            f"ability error after 30 answers {ability_error(runs, abilities):.3f}"
        )

    leaping = np.repeat([-0.5, 1.0], ANSWERS)
    estimates = np.mean([simulate(bank, leaping, rng).estimates for _ in range(100)], axis=0)
    print(
        "Ability −0.5, then 1.0 from answer 61. Mean estimate after 60, 90 and 120:",
        estimates[[59, 89, 119]].round(2),
    )
    runs = [simulate(bank, each, rng, offset=-1) for each in steady[:200]]
    share = np.mean([run.positive[20:] for run in runs])
    print(f"Two logits weaker on the positive class: it makes up {share:.1%} of answers 21 to 60")


if __name__ == "__main__":
    main()
