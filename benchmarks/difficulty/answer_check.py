"""How often, and how soon, trainees' answers tell a useful prediction from a useless one.

The quizzes' own policies choose the cases. The trainees are simulated, or are real learners whose
recorded answer to each chosen case is looked up. The predictions are always synthetic.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from itertools import islice

import numpy as np
from scipy.special import logit

from benchmarks.data import DATA
from common.arrays import Flags, Integers
from difficulty.prediction.answer_check import check_prediction
from difficulty.prediction.trust import Grade, assess_answers
from quiz.learning.replay import read_log
from tests.support.simulated_practice import (
    TRAINEES_PER_RECALIBRATION,
    Trainee,
    World,
    practise,
    prediction,
    simulated_world,
)

REPORTED = 10, 25, 50, 100  # trainees
TRUSTED = Grade.MODERATE, Grade.GOOD


@cache
def elbow_answers() -> tuple[Flags, Integers]:
    """Return (learners, cases) results, and each case's class."""
    path = DATA / "learners" / "elbow-answers.csv"
    log = read_log(path.read_bytes(), path.name)
    learner, case, diagnosis = (
        np.unique([answer[column] for answer in log], return_inverse=True)[1] for column in range(3)
    )
    correct = np.zeros((learner.max() + 1, case.max() + 1), bool)
    correct[learner, case] = [answer.correct for answer in log]
    classes = np.zeros(case.max() + 1, int)
    classes[case] = diagnosis
    return correct, classes


def elbow_world(r: float, rng: np.random.Generator) -> World:
    """Some learners take the quizzes. The others' errors are the truth that is predicted."""
    correct, classes = elbow_answers()
    trainees, others = np.split(rng.permutation(correct), [REPORTED[-1]])
    truth = logit(((~others).sum(axis=0) + 0.5) / (len(others) + 1))

    def trainee(number: int) -> tuple[Trainee, int]:
        return lambda case, earlier, shown: bool(trainees[number, case]), 3

    return World(prediction(truth, classes, r, rng), classes, trainee)


SCENARIOS: dict[str, tuple[Callable[[float, np.random.Generator], World], str]] = {
    "adaptive": (partial(simulated_world, 120), "adaptive"),
    "levels": (partial(simulated_world, 120), "level"),
    "rash": (partial(simulated_world, 120, rash=True), "level"),
    "learners": (elbow_world, "adaptive"),
}


def report(name: str, r: float, runs: int) -> None:
    make_world, mode = SCENARIOS[name]
    rows = defaultdict(list)
    for seed in range(runs):
        rng = np.random.default_rng([1, seed])
        world, ever = make_world(r, rng), False
        patients = np.arange(len(world.classes))
        looks = islice(practise(world, rng, mode), REPORTED[-1] // TRAINEES_PER_RECALIBRATION)
        for look, observed in enumerate(looks, 1):
            check, _ = check_prediction(world.predicted, world.classes, patients, observed)
            grade = assess_answers(check).grade
            ever |= grade in TRUSTED
            grades = grade in TRUSTED, grade == Grade.WEAK, grade == Grade.UNPROVEN, ever
            within = check.within_class.pearson.value or 0
            rows[look * TRAINEES_PER_RECALIBRATION].append((*grades, check.answers, within))
    print(f"{name}, true r within class {r}, {runs} runs")
    for trainees in REPORTED:
        trusted, rough, unproven, ever_trusted, answers, within = np.sum(rows[trainees], axis=0)
        print(
            f"  {trainees:3} trainees, {answers / runs:5.0f} answers, r {within / runs:5.2f}: "
            f"trust {trusted:.0f} (at any time {ever_trusted:.0f}), rough {rough:.0f}, "
            f"do not rely {unproven:.0f}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", choices=SCENARIOS)
    parser.add_argument("--runs", type=int, default=20)
    arguments = parser.parse_args()
    for r in (0, 0.55):
        report(arguments.scenario, r, arguments.runs)


if __name__ == "__main__":
    main()
