"""The cases that practice draws from."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from common.arrays import Flags, Floats, Integers
from quiz.learning.learner import Skill, target_logit


@dataclass(frozen=True)
class Bank:
    """Practice cases as parallel arrays, by case id. Other modules refer to them by position."""

    case_ids: Integers
    label: Integers  # ids
    difficulty: Floats  # 0–1
    logit: Floats
    logit_sd: Floats

    def __len__(self) -> int:
        return len(self.case_ids)

    @property
    def classes(self) -> list[int]:
        """The ids of the classes that have a case here, ascending."""
        return list(np.unique(self.label).tolist())

    def class_sizes(self, classes: Sequence[int]) -> Integers:
        return np.array([np.count_nonzero(self.label == label) for label in classes])

    def positions(self, case_ids: Collection[int] | Integers) -> Integers:
        """Return the positions of these cases, leaving out any that the bank does not hold."""
        wanted = np.fromiter(case_ids, np.int64, len(case_ids))
        at = np.searchsorted(self.case_ids, wanted)
        inside = at < len(self)
        return at[inside][self.case_ids[at[inside]] == wanted[inside]]

    def without(self, case_ids: Collection[int]) -> Flags:
        allowed = np.ones(len(self), bool)
        allowed[self.positions(case_ids)] = False
        return allowed

    def subset(self, keep: Flags) -> "Bank":
        return Bank(*(column[keep] for column in vars(self).values()))

    def difficulty_for(self, skill: Skill) -> float:
        """Return the trainee's target on the 0–1 scale, held within what the bank offers."""
        logit = target_logit(skill, float(self.logit_sd.mean()))
        return float(np.interp(logit, np.sort(self.logit), np.sort(self.difficulty)))


def class_counts(
    length: int, sizes: Integers, rng: np.random.Generator, weights: Floats | None = None
) -> Integers:
    """Draw how many of `length` cases each class gives: multinomial, as far as `sizes` allow.

    An exact split would let a trainee work out the last answers by counting.
    """
    counts = np.zeros(len(sizes), np.int64)
    while missing := min(length, sizes.sum()) - counts.sum():
        odds = (counts < sizes) * (1.0 if weights is None else weights)
        counts = np.minimum(counts + rng.multinomial(missing, odds / odds.sum()), sizes)
    return counts
