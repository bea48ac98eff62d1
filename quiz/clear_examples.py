"""The clearest cases of each diagnosis, with which the atlas and the first lesson open."""

from collections import defaultdict
from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

from django.db.models import BooleanField, Exists, ExpressionWrapper, OuterRef, Q

from cases.models import Collection, Media
from quiz.visibility import lesson_cases


class Candidate(NamedTuple):
    case_id: int
    label_id: int
    patient_id: int
    explained: bool  # in words or by marks


def candidates_by_class(collection: Collection) -> dict[int, list[Candidate]]:
    """Return each class's practice cases, easiest first, by label id in the classes' order."""
    marked = Exists(Media.objects.asked().filter(case=OuterRef("pk"), marks__isnull=False))
    rows = (
        lesson_cases(collection)
        .filter(difficulties__model__live=True)
        .annotate(explained=ExpressionWrapper(~Q(explanation="") | marked, BooleanField()))
        .order_by("difficulties__difficulty", "pk")
        .values_list("pk", "label", "patient", "explained")
    )
    found = defaultdict(list)
    for row in map(Candidate._make, rows):
        found[row.label_id].append(row)
    return {label.pk: found[label.pk] for label in collection.labels.all() if label.pk in found}


def clearest(easiest_first: Sequence[Candidate], count: int) -> list[int]:
    """Return the ids of up to `count` cases from the easier half, each of another patient.

    Within the easiest third, those that the instructor has explained come first.
    """
    third = easiest_first[: ceil(len(easiest_first) / 3)]
    half = easiest_first[: ceil(len(easiest_first) / 2)]
    by_patient: dict[int, int] = {}
    for each in (*(each for each in third if each.explained), *half):
        by_patient.setdefault(each.patient_id, each.case_id)
    return list(by_patient.values())[:count]
