"""How well an index's neighbours classify its cases."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from cases.models import Subtype
from retrieval.classes import StoredClass, has_split
from retrieval.lookup import IndexArrays, load_index
from retrieval.models import Index
from retrieval.similarity.voting import (
    NO_CLASS,
    Roc,
    VoteFigures,
    class_confusion,
    confusion_matrix,
    figures,
    roc,
    subtype_votes,
    vote,
)


@dataclass(frozen=True)
class SubtypeFigures:
    names: list[str]
    confusion: list[list[int]]  # a row for each reference subtype, a column for each voted one
    cases: int
    accuracy: float
    commonest_share: float  # the accuracy of always naming the commonest subtype


@dataclass(frozen=True)
class Evaluation:
    k: int
    theta: float
    figures: VoteFigures
    commonest_share: float  # the accuracy of always naming the commonest class
    classes: list[StoredClass]
    confusion: list[list[int]] | None
    roc: Roc | None
    subtypes: SubtypeFigures | None

    @property
    def has_split(self) -> bool:
        return has_split(self.classes)


def evaluate_index(index: Index, arrays: IndexArrays | None = None) -> Evaluation:
    """Score the index. Pass its `arrays` if they are loaded, to number the classes alike."""
    arrays, k, theta = arrays or load_index(index), index.method.vote_k, index.method.theta
    diagnoses = arrays.diagnoses
    calls = vote(arrays.neighbours, diagnoses, k, theta)
    return Evaluation(
        k,
        theta,
        figures(calls, diagnoses),
        int(np.bincount(diagnoses.classes).max(initial=0)) / max(len(diagnoses.classes), 1),
        arrays.classes,
        class_confusion(calls, diagnoses),
        roc(calls.scores, diagnoses.positive),
        _subtype_figures(index, arrays, k),
    )


def retrieval_figures(index: Index, arrays: IndexArrays | None = None) -> dict[str, Any]:
    """Return the "retrieval" part of `evaluate --json`."""
    evaluation = evaluate_index(index, arrays)
    return {
        "k": evaluation.k,
        "theta": evaluation.theta,
        **vars(evaluation.figures),
        "subtypes": vars(evaluation.subtypes) if evaluation.subtypes else None,
        "confusion": evaluation.confusion,
    }


def _subtype_figures(index: Index, arrays: IndexArrays, k: int) -> SubtypeFigures | None:
    of_case = dict(index.signatures.values_list("case", "case__subtype"))
    used = Subtype.objects.filter(pk__in=set(of_case.values())).select_related("label")
    subtypes = sorted(used, key=lambda s: (s.label.position, s.label.positive, s.name))
    number = {subtype.pk: position for position, subtype in enumerate(subtypes)}
    numbers = [number.get(of_case.get(pk) or 0, NO_CLASS) for pk in arrays.case_ids.tolist()]
    truth = np.array(numbers, np.intp)
    matrix = confusion_matrix(truth, subtype_votes(arrays.neighbours, truth, k), len(subtypes))
    cases = int(matrix.sum())
    if len(subtypes) < 2 or not cases:
        return None
    uses = Counter(subtype.name for subtype in subtypes)
    return SubtypeFigures(
        [s.name if uses[s.name] == 1 else f"{s.name} ({s.label.name})" for s in subtypes],
        matrix.tolist(),
        cases,
        int(matrix.trace()) / cases,
        int(matrix.sum(axis=1).max()) / cases,
    )
