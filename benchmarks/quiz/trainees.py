"""Simulated trainees on a calibrated bank, against catsim (pip install catsim) if it is there."""

import importlib.util
import io
from contextlib import redirect_stdout

import numpy as np
from scipy.special import expit

from quiz.learning.bank import Bank
from quiz.learning.learner import TARGET_MARGIN
from tests.support.simulated_trainees import (
    ANSWERS,
    TRAINEES,
    Run,
    ability_error,
    calibrated_bank,
    on_target,
    simulate,
)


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
        rows.append((chance, estimate, bank.label[at]))
    return Run(*np.array(rows).T)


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
    share = np.mean([run.label[20:] for run in runs])
    print(f"Two logits weaker on one class: it makes up {share:.1%} of answers 21 to 60")


if __name__ == "__main__":
    main()
