"""The learning-curve CUSUM, which presumes a trainee inadequate until the answers say otherwise.

Each answer adds the log likelihood ratio of an acceptable to an unacceptable error rate. The sum
is held at zero, so early mistakes are not a debt, and it signals on reaching the limit.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate

import numpy as np

FALSE_SIGNAL_RATE = 0.05


@dataclass(frozen=True)
class Cusum:
    acceptable: float  # error rates
    unacceptable: float
    limit: float
    horizon: int  # the number of answers over which the two chances of a signal hold

    @property
    def reward(self) -> float:
        return math.log((1 - self.acceptable) / (1 - self.unacceptable))

    @property
    def penalty(self) -> float:
        return math.log(self.unacceptable / self.acceptable)

    @property
    def false_signal_rate(self) -> float:
        return self.signal_chance(self.unacceptable)

    @property
    def power(self) -> float:
        return self.signal_chance(self.acceptable)

    def scores(self, correct: Iterable[bool]) -> list[float]:
        """Return the sum after each answer."""
        steps = (self.reward if right else -self.penalty for right in correct)
        return list(accumulate(steps, lambda total, step: max(total + step, 0), initial=0.0))[1:]

    def signal(self, correct: Iterable[bool]) -> int | None:
        """Return the number of the answer that first reaches the limit."""
        scores = enumerate(self.scores(correct), 1)
        return next((number for number, score in scores if score >= self.limit), None)

    def signal_chance(self, error_rate: float) -> float:
        """Return the exact chance of a signal within the horizon, for independent answers."""
        # A climb leaves zero and ends, after `length` answers, in a signal or back at zero.
        signals, returns = np.zeros((2, self.horizon + 1))
        climbing = np.ones(1)  # by the number of errors so far
        for length in range(1, self.horizon + 1):
            climbing = np.convolve(climbing, [1 - error_rate, error_rate])
            errors = np.arange(length + 1)
            score = (length - errors) * self.reward - errors * self.penalty
            signals[length] = climbing[score >= self.limit].sum()
            returns[length] = climbing[score <= 0].sum()
            climbing[(score >= self.limit) | (score <= 0)] = 0
        # The chance of a signal exactly at each answer: in the first climb, or after a return.
        first = signals.copy()
        for number in range(1, self.horizon + 1):
            first[number] += returns[1 : number + 1] @ first[number - 1 :: -1]
        return float(first.sum())


@lru_cache(maxsize=64)
def design(acceptable: float, unacceptable: float, horizon: int) -> Cusum:
    """Return the test with the lowest limit, in hundredths, that meets FALSE_SIGNAL_RATE."""
    test = Cusum(acceptable, unacceptable, 0, horizon)
    # Each of at most `horizon` climbs signals falsely with a chance below exp(−limit).
    too_low, enough = 0, math.ceil(100 * math.log(horizon / FALSE_SIGNAL_RATE))
    while enough - too_low > 1:
        middle = (too_low + enough) // 2
        if replace(test, limit=middle / 100).false_signal_rate <= FALSE_SIGNAL_RATE:
            enough = middle
        else:
            too_low = middle
    return replace(test, limit=enough / 100)
