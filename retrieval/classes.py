"""A collection's classes as an analysis saw them, kept in its JSON.

An analysis numbers the classes, and outlives changes to them. So it stores their order and sides,
and takes only their names from the collection when it is shown.
"""

from collections.abc import Iterable, Sequence
from typing import TypedDict

import numpy as np

from cases.models import Label
from common.confusion import Confusion
from retrieval.similarity.diagnoses import Diagnoses

NO_SPLIT = (
    "Sensitivity, specificity, ROC curves and β are left out: "
    "they need some diagnoses that must not be missed, and some others."
)


class StoredClass(TypedDict):
    id: int  # of the label
    name: str
    positive: bool


def current_classes(collection_id: int) -> list[StoredClass]:
    labels = Label.objects.filter(collection=collection_id)
    return [StoredClass(id=label.pk, name=label.name, positive=label.positive) for label in labels]


def renamed(classes: Sequence[StoredClass], collection_id: int) -> list[StoredClass]:
    """Return the classes under today's names. One that has been removed keeps its last."""
    names = dict(Label.objects.filter(collection=collection_id).values_list("pk", "name"))
    return [each | {"name": names.get(each["id"], each["name"])} for each in classes]


def diagnoses_of(classes: Sequence[StoredClass], label_ids: Iterable[int] = ()) -> Diagnoses:
    number = {each["id"]: position for position, each in enumerate(classes)}
    return Diagnoses(
        np.array([number[label_id] for label_id in label_ids], int),
        np.array([each["positive"] for each in classes], bool),
    )


def has_split(classes: Sequence[StoredClass]) -> bool:
    return Diagnoses(np.empty(0, int), np.array([each["positive"] for each in classes])).has_split


def named_confusion(
    classes: Sequence[StoredClass], counts: list[list[int]] | None
) -> Confusion | None:
    return Confusion([each["name"] for each in classes], counts) if counts else None
