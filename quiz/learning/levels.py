"""Five levels, and random pools whose cases lie near one and whose mean matches it."""

import math

import numpy as np

from common.arrays import Flags, Floats, Integers
from quiz.learning import scale
from quiz.learning.bank import Bank, class_counts

LEVELS = len(scale.LEVELS)
# A pool further than this from its target does not match it.
TOLERANCE = 0.03
# The extreme pools must still have this share of each class to draw from.
_VARIETY = 0.25
# Feedback tells each case's difficulty, so an exact mean would tell that of the last case.
_JITTER = 0.02
# A case's log odds fall by this, times the square of how many levels it lies outside the one
# asked for. They fall as much for a case answered lately as for one that is a level outside.
_STRAY_COST = _RECENT_COST = 2.0
_ATTEMPTS, _BISECTIONS, _STEEPEST_TILT = 6, 14, 9.0


def level_targets(bank: Bank) -> Floats:
    """Return each level's target: the middle of a fifth of what varied, balanced pools reach."""
    return _targets(*np.mean([_varied_range(each) for each in _by_class(bank)], axis=0))


def class_targets(bank: Bank, label: int) -> Floats:
    """Return what each level aims at within one class. Over the classes these average to its own.

    Every level is balanced, so level 5 of an easy class may be easier than level 2 of a hard one.
    """
    ascending = np.sort(bank.difficulty[bank.label == label])
    if not len(ascending) or ascending[0] == ascending[-1]:
        return level_targets(bank)
    return _targets(*_varied_range(ascending))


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


def draw_pool(
    bank: Bank, target: float, length: int, rng: np.random.Generator, recent: Flags | bool = False
) -> Integers:
    """Draw the positions of `length` distinct cases, in random order.

    The classes are settled first, so balance wins over the target. Within each class, cases are
    sampled with odds that fall away outside the level, times exp(tilt · difficulty). The tilt is
    searched until the mean fits.
    """
    labels = bank.classes
    counts = class_counts(length, bank.class_sizes(labels), rng)
    classes = [
        (np.flatnonzero(bank.label == label), count)
        for label, count in zip(labels, counts, strict=True)
        if count
    ]
    targets = level_targets(bank)
    cost = _STRAY_COST * _stray(bank, nearest_level(targets, target)) ** 2 + _RECENT_COST * recent
    jitter = min(_JITTER, float(np.ptp(targets)) / (LEVELS - 1) / 2)
    aim = target + rng.uniform(-jitter, jitter)
    scaled = bank.difficulty / (bank.difficulty.std() or 1)
    best: Integers = np.empty(0, np.int64)
    best_miss = np.inf
    for _ in range(_ATTEMPTS):
        noise, low, high = rng.gumbel(size=len(bank)) - cost, -_STEEPEST_TILT, _STEEPEST_TILT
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


def _stray(bank: Bank, level: int) -> Floats:
    """Return how many levels each case lies outside this one, by the targets of its class."""
    places = np.full(len(bank), float(level))
    for label in bank.classes:
        members, targets = bank.label == label, class_targets(bank, label)
        if step := targets[1] - targets[0]:
            places[members] = 1 + (bank.difficulty[members] - targets[0]) / step
    # The end levels are open: no case is too hard for level 5.
    below, above = (level - places) * (level > 1), (places - level) * (level < LEVELS)
    return np.maximum(np.maximum(below, above) - 0.5, 0)


def _targets(low: float, high: float) -> Floats:
    return low + (high - low) * (np.arange(LEVELS) + 0.5) / LEVELS


def _varied_range(ascending: Floats) -> tuple[float, float]:
    return _mean_range(ascending, max(1, round(_VARIETY * len(ascending))))


def _by_class(bank: Bank) -> list[Floats]:
    return [np.sort(bank.difficulty[bank.label == label]) for label in bank.classes]


def _mean_range(ascending: Floats, count: int) -> tuple[float, float]:
    return ascending[:count].mean(), ascending[-count:].mean()


def _top(members: Integers, keys: Floats, count: int) -> Integers:
    return members[np.argpartition(keys[members], -count)[-count:]]
