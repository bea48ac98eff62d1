"""Simulated trainees' answers to cases of known difficulty."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from common.arrays import Floats
from difficulty.prediction.evidence import WorkingDifficulty, combine
from difficulty.prediction.rasch import Observations

CASES, TRAINEES, ANSWERS = 300, 200, 60
PREDICTION_R, TARGET_SUCCESS = 0.48, 0.75


@dataclass(frozen=True)
class Outcome:
    truth: Floats  # logits
    predicted: Floats
    raw_error: Floats
    working: WorkingDifficulty


def simulate(seed: int, learning: float = 0.0, calibrated: bool = True) -> Outcome:
    """Trainees take turns, and the bank is recalibrated after every tenth.

    `learning` is the ability that each gains over their answers. A prediction that is not
    `calibrated` spreads as widely as the truth, though it is no more accurate.
    """
    generator = np.random.default_rng(seed)
    signal, noise = generator.normal(size=(2, CASES))
    truth = -1.1 + 1.3 * signal
    guess = PREDICTION_R * signal + np.sqrt(1 - PREDICTION_R**2) * noise
    predicted = expit(-1.1 + 1.3 * (PREDICTION_R if calibrated else 1) * guess)
    classes = (generator.random(CASES) < 0.5).astype(int)
    log: list[tuple[int, int, bool, int]] = []

    def recalibrated() -> WorkingDifficulty:
        case, person, wrong, earlier = np.array(log, int).reshape(-1, 4).T
        zeros, weights = case * 0, np.ones(len(case))
        seen = Observations(case, person, zeros, zeros + 1, wrong, earlier, weights, zeros)
        return combine(predicted, classes, seen)

    for trainee in range(TRAINEES):
        if trainee % 10 == 0:
            bank = recalibrated().logit
        abilities = generator.normal(0, 0.8) + np.linspace(0, learning, ANSWERS)
        estimate, variance, unseen = 0.0, 0.8**2, np.ones(CASES, bool)
        for earlier, ability in enumerate(abilities):
            miss = np.where(unseen, np.abs(estimate - logit(TARGET_SUCCESS) - bank), np.inf)
            case = int(generator.choice(np.argsort(miss)[:30]))
            wrong = generator.random() < expit(truth[case] - ability)
            expected = expit(bank[case] - estimate)
            variance = 1 / (1 / variance + expected * (1 - expected))
            estimate += variance * (expected - wrong)
            unseen[case] = False
            log.append((case, trainee, wrong, earlier))
    cases, _, errors, _ = np.array(log, int).T
    counts = np.bincount(cases, minlength=CASES)
    raw = np.where(counts, np.bincount(cases, errors, CASES) / np.maximum(counts, 1), predicted)
    return Outcome(truth, predicted, raw, recalibrated())


def figures(outcome: Outcome) -> dict[str, float]:
    truth, working = outcome.truth, outcome.working
    # The answers fix differences between cases; where zero lies depends on who is called average.
    error = working.logit - truth - (working.logit - truth).mean()
    return {
        "prediction r": np.corrcoef(logit(outcome.predicted), truth)[0, 1],
        "raw error r": np.corrcoef(outcome.raw_error, expit(truth))[0, 1],
        "working r (logits)": np.corrcoef(working.logit, truth)[0, 1],
        "working r (0-1)": np.corrcoef(working.difficulty, expit(truth))[0, 1],
        "95% coverage": (np.abs(error) < 1.96 * working.logit_sd).mean(),
    }
