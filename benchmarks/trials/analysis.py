"""False findings, coverage and power of a trial's analysis, over trials of simulated people."""

from collections import defaultdict
from random import Random
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from common.arrays import Floats
from courses.statistics.arms import Comparison, Scores, compare_arms
from courses.statistics.sample_size import Assumptions, default_assumptions, people_needed, power
from courses.trials.blocks import Place, next_place

TRIALS, CASES, GAIN, MISSING = 1000, 30, 0.08, 0.1
POPULATION = 200_000  # from which the truth is worked out


class People(NamedTuple):
    """Abilities in logits: at first, and after training in an arm with no advantage."""

    first: Floats
    trained: Floats

    @classmethod
    def draw(cls, count: int, rng: np.random.Generator) -> "People":
        first = rng.normal(0, 0.6, count)
        return cls(first, first + rng.normal(0.5, 0.3, count))


def sit(abilities: Floats, exam: Floats, rng: np.random.Generator) -> Floats:
    chances = expit(abilities[:, None] - exam)
    return np.asarray((rng.random(chances.shape) < chances).mean(axis=1))


def allocate(strata: list[str], arms: int, rng: Random) -> list[int]:
    places: dict[str, list[Place]] = defaultdict(list)
    allocated = []
    for stratum in strata:
        places[stratum].append(next_place(places[stratum], arms, rng))
        allocated.append(places[stratum][-1].arm)
    return allocated


def trial(
    size: int, arms: int, advantage: float, exam: Floats, rng: np.random.Generator
) -> tuple[Comparison, Floats]:
    """Run a trial, stratified by the Before score, in which the second arm has the advantage."""
    people = People.draw(size, rng)
    before = sit(people.first, exam, rng)
    strata = np.where(before > np.median(before), "higher", "lower").tolist()
    arm = allocate(strata, arms, Random(int(rng.integers(2**62))))
    after = sit(people.trained + advantage * np.equal(arm, 1), exam, rng)
    outcomes = [None if rng.random() < MISSING else score for score in after]
    return compare_arms(list(map(Scores, arm, strata, before, outcomes))), before


def covers(comparison: Comparison) -> bool:
    """Return whether every pair's interval holds its true difference."""
    for each in comparison.differences:
        truth = GAIN * ((each.arm == 1) - (each.other == 1))
        if not each.interval or not each.interval[0] <= truth <= each.interval[1]:
            return False
    return bool(comparison.differences)


def finds_gain(comparison: Comparison) -> bool:
    return any(
        (each.arm, each.other) == (1, 0) and each.value > 0 and each.excludes_zero
        for each in comparison.differences
    )


def measure(mean_logit: float, rng: np.random.Generator) -> None:
    exam, everyone = rng.normal(mean_logit, 1.2, CASES), People.draw(POPULATION, rng)

    def accuracy(advantage: float) -> float:
        return float(expit(everyone.trained[:, None] + advantage - exam).mean())

    advantage = brentq(lambda each: accuracy(each) - accuracy(0) - GAIN, 0, 3, xtol=1e-4)
    # As the page asks for them: of people who train alike, with no advantage.
    before, after = sit(everyone.first, exam, rng), sit(everyone.trained, exam, rng)
    correlation = np.corrcoef(before, after)[0, 1]
    known = Assumptions(after.mean(), after.std(), correlation, MISSING)
    print(
        f"Accuracy {before.mean():.1%} before and {known.accuracy:.1%} after, "
        f"spread {known.spread:.1%}, correlation {correlation:.2f}"
    )
    for arms in (2, 4):
        for size in (people_needed(GAIN, arms, known), 8 * arms):
            null = [trial(size, arms, 0, exam, rng)[0] for _ in range(TRIALS)]
            true = [trial(size, arms, advantage, exam, rng) for _ in range(TRIALS)]
            suggested = [default_assumptions(CASES, scores.tolist()) for _, scores in true]
            print(
                f"{arms} arms, {size} people: "
                f"false findings {np.mean([each.finds_difference for each in null]):.1%}, "
                f"coverage {np.mean([covers(each) for each, _ in true]):.1%}, "
                f"power {np.mean([finds_gain(each) for each, _ in true]):.1%}, "
                f"stated {power(GAIN, size, arms, known):.1%}, "
                f"from Before scores {np.mean([power(GAIN, size, arms, a) for a in suggested]):.1%}"
                f", from no scores {power(GAIN, size, arms, default_assumptions(CASES)):.1%}"
            )


def main() -> None:
    for seed, mean_logit in enumerate((-0.5, -1.5)):
        measure(mean_logit, np.random.default_rng(seed))


if __name__ == "__main__":
    main()
