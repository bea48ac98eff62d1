"""Permuted blocks of random sizes, drawn one place at a time.

No list of future allocations exists, so none can be read. Drawing each place from what its block
still lacks gives every order of the block the same chance.
"""

from collections import Counter
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

_MOST_OF_AN_ARM = 3
# A course is small, and an unfinished block is what leaves its arms unequal.
_LARGEST_BLOCK = 8


class Place(NamedTuple):
    arm: int  # from 0
    block_size: int


def block_sizes(arms: int) -> range:
    return range(arms, min(arms * _MOST_OF_AN_ARM, _LARGEST_BLOCK) + 1, arms)


def next_place(earlier: Sequence[Place], arms: int, rng: Random) -> Place:
    """Draw the place that follows a stratum's `earlier` ones."""
    start = 0
    while start < len(earlier) and start + earlier[start].block_size <= len(earlier):
        start += earlier[start].block_size
    begun = earlier[start:]
    size = begun[0].block_size if begun else rng.choice(block_sizes(arms))
    lacking = Counter(dict.fromkeys(range(arms), size // arms))
    lacking.subtract(place.arm for place in begun)
    return Place(rng.choice(list(lacking.elements())), size)
