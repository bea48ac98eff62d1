"""A bounded sample in which classes, and the patients of each, have equal shares."""

from collections import Counter

import numpy as np

from common.arrays import Integers


def balanced_sample(
    classes: Integers, patients: Integers, size: int, rng: np.random.Generator
) -> Integers:
    """Return the positions of at most `size` cases, ascending."""
    order = rng.permutation(len(classes))
    # Each patient's first case of a class comes before anyone's second; then classes take turns.
    for groups in (patients * (classes.max() + 1) + classes, classes):
        order = order[np.argsort(_turns(groups[order]), kind="stable")]
    return np.sort(order[:size])


def _turns(groups: Integers) -> list[int]:
    """Return, for each item, how many of its group precede it."""
    seen: Counter[int] = Counter()
    turns = []
    for group in groups.tolist():
        turns.append(seen[group])
        seen[group] += 1
    return turns
