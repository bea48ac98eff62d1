"""Pools that take no account of ability: at random, or from easy to hard.

Each place gets its class by lot before it gets a case, so a position says nothing about the class.
"""

import numpy as np
from scipy.optimize import linear_sum_assignment

from common.arrays import Flags, Integers
from quiz.learning.bank import Bank, class_counts

# From and to, as shares of the way from the easiest case to the hardest.
Span = tuple[float, float]
WHOLE_SPAN = (0.0, 1.0)
# A case answered lately gives way to a new one up to this much of the way from its place.
_DETOUR = 0.15


def draw_random(bank: Bank, recent: Flags, length: int, rng: np.random.Generator) -> Integers:
    """Draw the positions of `length` distinct cases. Within a class, the `recent` come last."""
    labels = _labels_by_lot(bank, length, rng)
    queue = np.argsort(rng.random(len(bank)) + recent)
    pool = np.empty(len(labels), np.int64)
    for label in np.unique(labels):
        places = labels == label
        pool[places] = rng.permutation(queue[bank.label[queue] == label][: places.sum()])
    return pool


def draw_easy_to_hard(
    bank: Bank, recent: Flags, length: int, span: Span, rng: np.random.Generator
) -> Integers:
    """Draw the positions of `length` distinct cases that rise in difficulty within each class.

    Sorting the whole pool would put an easier class first.
    """
    labels = _labels_by_lot(bank, length, rng)
    aims = np.interp(np.arange(len(labels)) + rng.random(len(labels)), (0, len(labels)), span)
    pool = np.empty(len(labels), np.int64)
    for label in np.unique(labels):
        places = labels == label
        members = rng.permutation(np.flatnonzero(bank.label == label))  # ties fall by lot
        members = members[np.argsort(bank.difficulty[members], kind="stable")]
        ranks = (np.arange(len(members)) + 0.5) / len(members)
        cost = (aims[places, None] - ranks) ** 2 + _DETOUR**2 * recent[members]
        pool[places] = members[np.sort(linear_sum_assignment(cost)[1])]
    return pool


def _labels_by_lot(bank: Bank, length: int, rng: np.random.Generator) -> Integers:
    classes = bank.classes
    return rng.permutation(np.repeat(classes, class_counts(length, bank.class_sizes(classes), rng)))
