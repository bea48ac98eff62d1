"""Simulated trainees. Like the readers, they see the tissue's hidden disorder through noise.

The noise shrinks as they study. Their gain is put there by that rule, and says nothing of teaching.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from endoquiz.demo.cohort import BOUNDARY, NEGATIVE, POSITIVE, SyntheticCase

ASSIGNED_CASES = 30
LEAST_SPREAD = 0.08  # About an expert reader's.
LESSON_WORTH = 10  # In practice cases.
SURE_BEYOND = 0.12  # From the boundary.


class Reply(NamedTuple):
    diagnosis: str
    confident: bool
    seconds: float


@dataclass(frozen=True)
class SimulatedTrainee:
    spread: float  # Of their misjudgement of disorder, before any study.
    half_life: float  # The practice cases that take them halfway to `LEAST_SPREAD`.
    reads_lesson: bool = True
    assigned_cases: int = ASSIGNED_CASES  # How many they get through.
    extra_quizzes: int = 0
    sits_again: bool = True

    def reply(self, case: SyntheticCase, practised: int, rng: np.random.Generator) -> Reply:
        """Answer a case. `practised` counts practice cases, and `LESSON_WORTH` for the lesson."""
        spread = LEAST_SPREAD + (self.spread - LEAST_SPREAD) * 0.5 ** (practised / self.half_life)
        margin = rng.normal(case.tissue.disorder, spread) - BOUNDARY
        confident = abs(margin) > SURE_BEYOND
        seconds = round(rng.lognormal(np.log(7 if confident else 14), 0.35), 1)
        return Reply(POSITIVE if margin > 0 else NEGATIVE, confident, seconds)


CLASS = (
    SimulatedTrainee(0.55, 12, extra_quizzes=4),
    SimulatedTrainee(0.4, 15),
    SimulatedTrainee(0.6, 400, extra_quizzes=4),
    SimulatedTrainee(0.3, 12),
    SimulatedTrainee(0.5, 18),
    SimulatedTrainee(0.5, 15, assigned_cases=17),
    SimulatedTrainee(0.45, 20, assigned_cases=0),
    SimulatedTrainee(0.5, 20, reads_lesson=False, assigned_cases=0, sits_again=False),
)
