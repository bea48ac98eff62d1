from collections import Counter
from itertools import combinations
from random import Random

from hypothesis import given
from hypothesis import strategies as st

from ratings.rounds.dealing import deal, deal_to_latecomer


def spread(counts):
    return max(counts) - min(counts)


@given(st.lists(st.integers(0, 2), min_size=1, max_size=40), st.integers(1, 9), st.data())
def test_each_case_gets_its_readers_and_each_reader_a_like_share(labels, readers, data):
    classes, per_case = dict(enumerate(labels)), data.draw(st.integers(1, readers))
    expertise = {reader: "expert" if reader % 3 else "" for reader in range(readers)}
    hands = deal(classes, expertise, per_case, set(), Random(0)).values()
    assert Counter(case for hand in hands for case in set(hand)) == dict.fromkeys(classes, per_case)
    assert spread([len(hand) for hand in hands]) <= 1
    for label in set(labels):
        assert spread([sum(classes[case] == label for case in hand) for hand in hands]) <= 2


def test_cases_get_both_kinds_of_reader_in_changing_company():
    expertise = dict(enumerate(["expert"] * 3 + ["non_expert"] * 3))
    hands = deal({case: case % 2 for case in range(120)}, expertise, 2, set(), Random(0))
    for one, other in combinations(hands, 2):
        shared = set(hands[one]) & set(hands[other])
        assert bool(shared) == (expertise[one] != expertise[other])


def test_a_case_goes_first_to_those_who_have_not_rated_it():
    rated = {(case % 6, case) for case in range(600)}
    hands = deal(dict.fromkeys(range(600), 0), dict.fromkeys(range(6), ""), 1, rated, Random(0))
    # By chance 100 would. Some must, when their reader is the last to be given one more.
    assert sum((reader, case) in rated for reader in hands for case in hands[reader]) < 30


def test_each_order_is_its_readers_own_and_tells_nothing_of_the_class():
    classes = {case: case // 10 for case in range(20)}
    hands = deal(classes, dict.fromkeys(range(400), ""), 400, set(), Random(0)).values()
    assert len({tuple(hand) for hand in hands}) == 400
    for position in range(20):
        assert 160 < sum(classes[hand[position]] for hand in hands) < 240


def test_a_latecomer_gets_the_cases_with_the_fewest_readers():
    readers = Counter({0: 2, 1: 2, 2: 1, 4: 2})
    assert sorted(deal_to_latecomer(dict.fromkeys(range(5), 0), readers, 2, Random(0))) == [2, 3]
