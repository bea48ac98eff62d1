"""Stored ratings as the arrays that the statistics take."""

from collections.abc import Sequence

import numpy as np

from cases.models import Collection
from difficulty.core.readings import ANONYMOUS, EXPERTISES, Readings
from difficulty.models import Rating, RatingCount


def load_readings(collection: Collection, case_ids: Sequence[int]) -> tuple[Readings, list[str]]:
    """The readings of those cases, known by position, and the names of the numbered readers."""
    position = {case: number for number, case in enumerate(case_ids)}
    ratings = Rating.objects.filter(case__collection=collection).values_list(
        "case", "reader__name", "reader__expertise", "label__positive"
    )
    counts = RatingCount.objects.filter(case__collection=collection).values_list(
        "case", "expertise", "readers", "positive_votes"
    )
    named = [rating for rating in ratings if rating[0] in position]
    names = sorted({name for _, name, _, _ in named})
    reader = {name: number for number, name in enumerate(names)}
    rows = [
        (position[case], reader[name], EXPERTISES.index(expertise), 1, int(positive))
        for case, name, expertise, positive in named
    ] + [
        (position[case], ANONYMOUS, EXPERTISES.index(expertise), readers, votes)
        for case, expertise, readers, votes in counts
        if case in position
    ]
    # Sorted, so that not even the rounding of a sum depends on the order of import.
    return Readings(*np.array(sorted(rows), int).reshape(-1, 5).T), names
