"""How the exam intervals and the course table's standings behave on simulated trainees."""

from collections import Counter

import numpy as np
from scipy.special import expit

from common.arrays import Floats
from courses.statistics.cusum import design
from courses.statistics.gain import course_gain, trainee_gain
from courses.statistics.trend import MIN_ANSWERS, WINDOW, Trend, trend
from quiz.learning.learner import (
    AnswerEvent,
    CaseEstimate,
    LearnerState,
    Skill,
    advance,
    target_logit,
)

RUNS = 2000


def chances(trainees: int, cases: int, rng: np.random.Generator) -> Floats:
    """Of a right answer, as (2 sittings, trainees, cases)."""
    before = rng.normal(0, 0.8, (trainees, 1)) - rng.normal(-0.5, 1.3, cases)
    learnt = rng.normal(1, 0.5, (trainees, 1)) + rng.normal(0, 0.5, cases)
    return expit(np.array([before, before + learnt]))


def course_coverage(trainees: int, cases: int, rng: np.random.Generator) -> float:
    truth = np.diff(chances(3000, 3000, rng).mean(axis=(1, 2))).item()
    covered = []
    for _ in range(RUNS):
        answers = rng.random((2, trainees, cases)) < chances(trainees, cases, rng)
        _, low, high = course_gain(*answers.tolist())
        if low is not None and high is not None:
            covered.append(low <= truth <= high)
    return float(np.mean(covered))


def trainee_coverage(cases: int, rng: np.random.Generator) -> float:
    covered = []
    for _ in range(RUNS):
        population = chances(1, 5000, rng)[:, 0]
        answers = rng.random((2, cases)) < population[:, :cases]
        _, low, high = trainee_gain(*answers.tolist())
        if low is not None and high is not None:
            covered.append(low <= np.diff(population.mean(axis=1)).item() <= high)
    return float(np.mean(covered))


def stuck_share(learning: float, answers: int, rng: np.random.Generator) -> float:
    """`learning` is the true rise in ability over WINDOW answers, all of them first looks."""
    found: Counter[Trend] = Counter()
    for _ in range(RUNS // 2):
        ability, skill, curve = rng.normal(0, 0.8), Skill(), []
        for _ in range(answers):
            logit = target_logit(skill, logit_sd=0.5)
            correct = rng.random() < expit(ability - logit)
            event = AnswerEvent(CaseEstimate(logit, 0.5, rng.choice([0, 1])), (0, 1), correct)
            skill = advance(LearnerState(skill), event)[0].skill
            curve.append(skill.ability)
            ability += learning / WINDOW
        found[trend(curve, answers, None, 0)] += 1
    return found[Trend.STUCK] / found.total()


def main() -> None:
    rng = np.random.default_rng(0)
    for cases in (15, 30, 100):
        print(f"Trainee's gain, {cases} cases: coverage {trainee_coverage(cases, rng):.3f}")
    for trainees, cases in ((4, 20), (12, 30), (40, 15)):
        coverage = course_coverage(trainees, cases, rng)
        print(f"Course's gain, {trainees} trainees, {cases} cases: coverage {coverage:.3f}")
    for cases in (10, 30, 100):
        test = design(0.1, 0.3, 3 * cases)
        print(
            f"LC-CUSUM, {cases} cases: limit {test.limit:.2f}, "
            f"false signals {test.false_signal_rate:.3f}, power {test.power:.3f}"
        )
    for learning in (0, 0.5, 1):
        for answers in (MIN_ANSWERS, 2 * MIN_ANSWERS):
            share = stuck_share(learning, answers, rng)
            print(f"Learning {learning} logits a window, {answers} answers: {share:.2f} stuck")


if __name__ == "__main__":
    main()
