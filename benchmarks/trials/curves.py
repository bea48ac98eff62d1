"""Whether arms of simulated people who learn alike get the same learning curve."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from common.arrays import Floats
from courses.statistics.learning_curves import Attempt, learning_curves
from quiz.learning.bank import Bank
from quiz.learning.learner import AnswerEvent, CaseEstimate, LearnerState, Skill, advance
from quiz.learning.memory import Memory
from quiz.learning.policies import POLICIES, QuizRequest, QuizState

TRIALS, PER_ARM, CASES, BANK = 40, 20, 30, 200
ARMS = (("random", None), ("easy_to_hard", None), ("adaptive", None), ("level", 5))
LEARNT = np.linspace(0, 0.8, CASES)  # in logits, in every arm


def train(
    person: int, arm: int, bank: Bank, true_logits: Floats, rng: np.random.Generator
) -> Iterator[Attempt]:
    name, level = ARMS[arm]
    policy, skill, memory = POLICIES[name], Skill(), Memory()
    plan = policy.plan(QuizRequest(bank, bank, skill, CASES, level, []), rng)
    kept, allowed, ability = plan.case_ids, np.ones(BANK, bool), rng.normal(0, 0.6)
    for turn in range(CASES):
        target = plan.target_difficulty or 0
        state = QuizState(bank, allowed, skill, memory, kept, target, turn, CASES - turn, 0, turn)
        at, kept = policy.choose(state, rng)
        correct = bool(rng.random() < expit(ability + LEARNT[turn] - true_logits[at]))
        case = CaseEstimate(bank.logit[at], bank.logit_sd[at], int(bank.label[at]))
        skill = advance(LearnerState(skill), AnswerEvent(case, (0, 1), correct))[0].skill
        memory, allowed[at] = memory.after_answer(at, correct, [], turn, turn), False
        yield Attempt(person, arm, turn + 1, case.logit, correct)


def trial(agreement: float, rng: np.random.Generator) -> Floats:
    """Return (arms, stretches, 3): raw accuracy's error, the curve's error, and its coverage."""
    known, unknown = rng.normal(0, 1.1, (2, BANK))
    true_logits = -0.8 + agreement * known + np.sqrt(1 - agreement**2) * unknown
    ids, logits = np.arange(BANK), known - 0.8
    bank = Bank(ids, ids % 2, expit(logits), logits, np.full(BANK, 0.5))
    attempts = [
        attempt
        for person in range(PER_ARM * len(ARMS))
        for attempt in train(person, person % len(ARMS), bank, true_logits, rng)
    ]
    rows = []
    for arm, points in learning_curves(attempts, CASES, logits).items():
        for first, last, _, value, low, high in points:
            truth = expit(LEARNT[first - 1 : last, None] - true_logits).mean()
            own = [each for each in attempts if each.arm == arm and first <= each.number <= last]
            raw = np.mean([each.correct for each in own])
            rows.append((raw - truth, value - truth, low <= truth <= high))
    return np.reshape(rows, (len(ARMS), -1, 3))


def main() -> None:
    rng = np.random.default_rng(0)
    for agreement in (1.0, 0.5):
        means = np.mean([trial(agreement, rng) for _ in range(TRIALS)], axis=0)
        raw, curve, _ = 100 * np.ptp(means, axis=0).max(axis=0)
        print(
            f"Difficulties correlate {agreement} with the truth: largest false gap between arms "
            f"{raw:.1f} points in raw accuracy, {curve:.1f} in the curves; "
            f"coverage {means[..., 2].mean():.1%}"
        )


if __name__ == "__main__":
    main()
