from collections import Counter
from itertools import permutations
from random import Random

import pytest
from scipy.stats import chisquare

from courses.trials.blocks import Place, block_sizes, next_place


@pytest.mark.parametrize("arms", [2, 3, 4])
def test_every_block_is_balanced_and_their_sizes_vary(arms):
    rng, places = Random(0), []
    for _ in range(400):
        places.append(next_place(places, arms, rng))
    sizes = set()
    while len(places) >= 8:
        size = places[0].block_size
        block, places = places[:size], places[size:]
        assert Counter(block) == {Place(arm, size): size // arms for arm in range(arms)}
        sizes.add(size)
    assert sizes == set(block_sizes(arms))
    assert len(sizes) > 1


def test_every_order_of_a_block_is_as_likely():
    rng, orders = Random(0), Counter()
    for _ in range(6000):
        places = [next_place([], 2, rng)]
        if places[0].block_size == 4:
            while len(places) < 4:
                places.append(next_place(places, 2, rng))
            orders[tuple(place.arm for place in places)] += 1
    assert set(orders) == set(permutations([0, 0, 1, 1]))
    assert chisquare(list(orders.values())).pvalue > 0.01
