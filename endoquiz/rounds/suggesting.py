"""Choosing the cases whose ratings would help most."""

from collections import Counter, defaultdict
from itertools import chain, zip_longest
from math import inf
from random import Random

from django.db.models import Count

from cases.models import Collection
from difficulty.lists import live_difficulties
from ratings.models import ReadingItem
from ratings.votes import physician_votes


def suggested_cases(collection: Collection, count: int) -> list[int]:
    """Return the ids of up to `count` cases: from each class in turn, the most useful to rate.

    That is where one more rating should most narrow the difficulty. A case that is not analysed
    yet comes first, and one that other readers are still to answer comes later.
    """
    servable = collection.cases.servable()
    cases = list(servable.order_by("name").values_list("pk", "label"))
    Random(0).shuffle(cases)  # or ties would favour the first few patients
    value = dict(live_difficulties(collection).values_list("case", "rating_value"))
    awaited = ReadingItem.objects.filter(
        reading__collection=collection, reading__token__isnull=False
    ).waiting()
    to_come = Counter(dict(awaited.values_list("case").annotate(Count("pk"))))
    rated: Counter[int] = Counter()
    for votes in physician_votes(servable):
        rated[votes.case_id] += votes.readers

    def rank(case: int) -> tuple[float, int]:
        return -value.get(case, inf) / (1 + to_come[case]), rated[case] + to_come[case]

    by_class = defaultdict(list)
    for case, label in sorted(cases, key=lambda row: rank(row[0])):
        by_class[label].append(case)
    return list(filter(None, chain.from_iterable(zip_longest(*by_class.values()))))[:count]
