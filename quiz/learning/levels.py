"""Five levels, and random pools whose mean difficulty matches one."""

import math

import numpy as np

from common.arrays import Floats, Integers
from quiz.learning.bank import Bank, class_counts

LEVELS = 5
# A pool further than this from its target does not match it.
TOLERANCE = 0.03
# The extreme pools must still have this share of each class to draw from.
_VARIETY = 0.25
# Feedback tells each case's difficulty, so an exact mean would tell that of the last case.
_JITTER = 0.02
_ATTEMPTS, _BISECTIONS, _STEEPEST_TILT = 6, 14, 9.0


def level_targets(bank: Bank) -> Floats:
    """Return each level's target: the middle of a fifth of what varied, balanced pools reach."""
    ranges = [_mean_range(d, max(1, round(_VARIETY * len(d)))) for d in _by_class(bank)]
    low, high = np.mean(ranges, axis=0)
    return low + (high - low) * (np.arange(LEVELS) + 0.5) / LEVELS


def nearest_level(targets: Floats, difficulty: float) -> int:
    return int(np.abs(targets - difficulty).argmin()) + 1


def shortfall(bank: Bank, target: float, length: int) -> float:
    """Return how much harder (+) or easier (−) than the target a balanced pool has to be.

    This depends on no draw, so telling it to the trainee says nothing about their pool.
    """
    classes, left, totals = sorted(_by_class(bank), key=len), float(length), np.zeros(2)
    for done, difficulties in enumerate(classes):
        # A class that is too small for its part leaves the rest to the larger ones.
        part = min(left / (len(classes) - done), len(difficulties))
        totals += part * np.array(_mean_range(difficulties, math.ceil(part)))
        left -= part
    low, high = totals / length
    return float(np.clip(target, low, high) - target)


def draw_pool(bank: Bank, target: float, length: int, rng: np.random.Generator) -> Integers:
    """Draw the positions of `length` distinct cases, in random order.

    The classes are settled first, so balance wins over the target. Within each class, cases are
    sampled with odds exp(tilt · difficulty), and the tilt is searched until the mean fits.
    """
    labels = bank.classes
    counts = class_counts(length, bank.class_sizes(labels), rng)
    classes = [
        (np.flatnonzero(bank.label == label), count)
        for label, count in zip(labels, counts, strict=True)
        if count
    ]
    jitter = min(_JITTER, float(np.ptp(level_targets(bank))) / (LEVELS - 1) / 2)
    aim = target + rng.uniform(-jitter, jitter)
    scaled = bank.difficulty / (bank.difficulty.std() or 1)
    best: Integers = np.empty(0, np.int64)
    best_miss = np.inf
    for _ in range(_ATTEMPTS):
        noise, low, high = rng.gumbel(size=len(bank)), -_STEEPEST_TILT, _STEEPEST_TILT
        for _ in range(_BISECTIONS):
            middle = (low + high) / 2
            keys = np.sinh(middle) * scaled + noise
            pool = np.concatenate([_top(members, keys, count) for members, count in classes])
            miss = bank.difficulty[pool].mean() - aim
            if abs(miss) < best_miss:
                best, best_miss = pool, abs(miss)
            if best_miss <= jitter / 2:
                return rng.permutation(best)
            low, high = (low, middle) if miss > 0 else (middle, high)
    return rng.permutation(best)


def _by_class(bank: Bank) -> list[Floats]:
    return [np.sort(bank.difficulty[bank.label == label]) for label in bank.classes]


def _mean_range(ascending: Floats, count: int) -> tuple[float, float]:
    return ascending[:count].mean(), ascending[-count:].mean()


def _top(members: Integers, keys: Floats, count: int) -> Integers:
    return members[np.argpartition(keys[members], -count)[-count:]]
