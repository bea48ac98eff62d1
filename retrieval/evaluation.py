"""How well an index's neighbours classify its cases."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from cases.models import Subtype
from retrieval.lookup import IndexArrays, load_index
from retrieval.models import Index
from retrieval.similarity.voting import (
    NO_SUBTYPE,
    Roc,
    VoteFigures,
    confusion_matrix,
    figures,
    roc,
    subtype_votes,
    votes,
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
    commoner_share: float  # the accuracy of always naming the commoner class
    roc: Roc | None
    subtypes: SubtypeFigures | None


def evaluate_index(index: Index) -> Evaluation:
    arrays, k, theta = load_index(index), index.method.vote_k, index.method.theta
    scores = votes(arrays.neighbours, arrays.positive, k)
    return Evaluation(
        k,
        theta,
        figures(scores, arrays.positive, theta),
        int(np.bincount(arrays.positive, minlength=2).max()) / max(len(scores), 1),
        roc(scores, arrays.positive),
        _subtype_figures(index, arrays, k),
    )


def retrieval_figures(index: Index) -> dict[str, Any]:
    """Return the "retrieval" part of `evaluate --json`."""
    evaluation = evaluate_index(index)
    return {
        "k": evaluation.k,
        "theta": evaluation.theta,
        **vars(evaluation.figures),
        "subtypes": vars(evaluation.subtypes) if evaluation.subtypes else None,
    }


def _subtype_figures(index: Index, arrays: IndexArrays, k: int) -> SubtypeFigures | None:
    of_case = dict(index.signatures.values_list("case", "case__subtype"))
    used = Subtype.objects.filter(pk__in=set(of_case.values())).select_related("label")
    subtypes = sorted(used, key=lambda subtype: (subtype.label.positive, subtype.name))
    number = {subtype.pk: position for position, subtype in enumerate(subtypes)}
    numbers = [number.get(of_case.get(pk) or 0, NO_SUBTYPE) for pk in arrays.case_ids.tolist()]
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
