"""Sharing a round's cases among its readers. Cases and readers are known by any ids."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping
from random import Random


def deal(
    classes: Mapping[int, int],
    expertise: Mapping[int, str],
    per_case: int,
    rated: Container[tuple[int, int]],
    random: Random,
) -> dict[int, list[int]]:
    """Give each case to `per_case` readers, and return each reader's cases in their own order.

    Readers' shares differ by one case at most, and their shares of a class by two. Within that, a
    case goes to those who have not `rated` it, as (reader, case), and to a mix of expertise.
    """
    hands: dict[int, list[int]] = {reader: [] for reader in expertise}
    for case in sorted(_shuffled(classes, random), key=classes.__getitem__):
        mixed = _interleaved(
            {reader: (len(hands[reader]), expertise[reader]) for reader in hands}, random
        )
        mixed.sort(key=lambda reader: (len(hands[reader]), (reader, case) in rated))
        for reader in mixed[:per_case]:
            hands[reader].append(case)
    return {reader: _shuffled(cases, random) for reader, cases in hands.items()}


def deal_to_latecomer(
    classes: Mapping[int, int], readers: Counter[int], count: int, random: Random
) -> list[int]:
    """Return the `count` cases that have the fewest `readers`, in a random order."""
    mixed = _interleaved({case: (readers[case], classes[case]) for case in classes}, random)
    return _shuffled(sorted(mixed, key=readers.__getitem__)[:count], random)


def _interleaved(groups: Mapping[int, object], random: Random) -> list[int]:
    """Return the keys in a random order in which every stretch has its share of each group."""
    members = defaultdict(list)
    for key in _shuffled(groups, random):
        members[groups[key]].append(key)
    places = {
        key: (number + random.random()) / len(group)
        for group in members.values()
        for number, key in enumerate(group)
    }
    return sorted(places, key=places.__getitem__)


def _shuffled(ids: Iterable[int], random: Random) -> list[int]:
    ordered = sorted(ids)
    random.shuffle(ordered)
    return ordered
