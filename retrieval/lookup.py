"""Reading an index."""

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from django.db.models import QuerySet

from cases.models import Case, Collection
from common.arrays import Floats, Integers
from common.prepared import prepared
from retrieval.classes import StoredClass, current_classes, diagnoses_of
from retrieval.models import Index, Signature
from retrieval.similarity.diagnoses import Diagnoses
from retrieval.similarity.neighbours import NO_CASE, Neighbours, chi2
from retrieval.similarity.options import Gallery
from retrieval.vision.storage import NEIGHBOUR, neighbour_pairs, vectors

LIST_LENGTH = 50  # the most that vote_k and alpha_k can ask for
CANDIDATES = 200  # looked at in one query, beyond a stored list

IndexedCase = tuple[int, int, int]  # its position in the index, its id and its label's
Candidates = Callable[[int, int, list[int]], Iterable[IndexedCase]]  # `indexed_among` some cases


class Neighbour(NamedTuple):
    case_id: int
    label_id: int
    distance: float


class ClassFilter(NamedTuple):
    """One class, or without `same` every class but that one."""

    label_id: int
    same: bool = True

    def admits(self, label_id: int) -> bool:
        return (label_id == self.label_id) == self.same


class Match(NamedTuple):
    case: Case  # with its label, subtype and patient
    distance: float


@dataclass(frozen=True)
class IndexArrays:
    """An index as arrays, a row for each case in name order, less cases erased since."""

    case_ids: Integers
    names: list[str]
    patients: np.ndarray  # pseudonyms
    labels: Integers  # ids
    classes: list[StoredClass]
    diagnoses: Diagnoses
    signatures: Floats
    cooccurrence: Floats | None
    embeddings: Floats | None
    neighbours: Neighbours  # by row

    @property
    def gallery(self) -> Gallery:
        return Gallery(self.signatures, self.patients, self.labels, self.cooccurrence)


def live_index(collection: Collection) -> Index | None:
    return collection.indexes.filter(live=True).defer("vocabularies").first()


def indexed_classes(index: Index) -> list[StoredClass]:
    """Return the collection's classes, each on the side that it had when the index was built."""
    sides = dict(index.signatures.values_list("label", "positive").distinct())
    classes = current_classes(index.collection_id)
    return [each | {"positive": sides.get(each["id"], each["positive"])} for each in classes]


def load_index(index: Index) -> IndexArrays:
    vector_columns = "histogram", "cooccurrence", "embedding"
    columns = "case_id", "case__name", "patient", "label", "position", *vector_columns
    classes = indexed_classes(index)
    signatures = index.signatures.order_by("position")
    rows = list(signatures.values(*columns, "neighbours", "other_class"))
    histograms, cooccurrence, embeddings = (vectors([r[c] for r in rows]) for c in vector_columns)
    positions = np.array([row["position"] for row in rows], int)
    lists = _by_row([row["neighbours"] for row in rows], positions)
    others, other_distances = _by_row([row["other_class"] for row in rows], positions)
    return IndexArrays(
        np.array([row["case_id"] for row in rows], int),
        [row["case__name"] for row in rows],
        np.array([row["patient"] for row in rows], str),
        np.array([row["label"] for row in rows], int),
        classes,
        diagnoses_of(classes, (row["label"] for row in rows)),
        histograms,
        cooccurrence if cooccurrence.size else None,
        embeddings if embeddings.size else None,
        Neighbours(*lists, others[:, 0], other_distances[:, 0]),
    )


def examples_for(
    case_id: int,
    label_id: int,
    count: int,
    among: QuerySet[Case],
    exclude: Container[int] = (),
) -> tuple[list[Neighbour], Neighbour | None]:
    """Return the `count` nearest cases of other patients, and the nearest of another class."""
    other = ClassFilter(label_id, same=False)
    found = neighbours_of(case_id, count, [other], partial(indexed_among, among), exclude)
    found = [each for each in found if each.case_id not in exclude]
    return found[:count], next((each for each in found if other.admits(each.label_id)), None)


def neighbours_of(
    case_id: int,
    count: int,
    classes: Sequence[ClassFilter],
    candidates: Candidates,
    uncounted: Container[int] = (),
) -> list[Neighbour]:
    """Return cases of other patients, nearest first.

    They include the `count` nearest and the nearest of each of `classes`, not counting any that
    are in `uncounted`.

    This runs for every answer, so it builds no model instances and normally takes two queries.
    """
    if not (rows := _live_signature(case_id)):
        return []
    index_id, digest, patient, histogram, neighbours, other_class = rows[0]
    allowed = partial(candidates, index_id, patient)
    listed = neighbour_pairs(neighbours)
    found = _examples_at(listed + neighbour_pairs(other_class), allowed)
    labels = [each.label_id for each in found if each.case_id not in uncounted]
    lacking = [each for each in classes if not any(map(each.admits, labels))]
    # With a full list, the last one found may be the other class's, from far beyond the list.
    if len(listed) < LIST_LENGTH or (len(labels) > count and not lacking):
        return found
    positions, indexed_labels, histograms = _histograms(index_id, digest)
    distances = chi2(vectors([histogram])[0], histograms)
    order = np.argsort(distances, kind="stable")
    near = np.arange(len(order)) < CANDIDATES
    for each in classes:
        admitted = (indexed_labels[order] == each.label_id) == each.same
        near |= admitted & (admitted.cumsum() <= CANDIDATES)
    further = zip(positions[order[near]].tolist(), distances[order[near]].tolist(), strict=True)
    return _examples_at([*listed, *further], allowed)


def indexed_among(
    cases: QuerySet[Case], index_id: int, patient_id: int, positions: list[int]
) -> QuerySet[Case, IndexedCase]:
    """Filter to the cases at these positions, less the patient's own."""
    rows = cases.filter(signatures__index=index_id, signatures__position__in=positions)
    return rows.exclude(patient=patient_id).values_list("signatures__position", "pk", "label")


@prepared
def _live_signature(case_id: int) -> QuerySet[Signature, tuple[Any, ...]]:
    return Signature.objects.filter(case=case_id, index__live=True).values_list(
        "index", "index__digest", "case__patient", "histogram", "neighbours", "other_class"
    )


def _examples_at(
    pairs: Iterable[tuple[int, float]], allowed: Callable[[list[int]], Iterable[IndexedCase]]
) -> list[Neighbour]:
    """Return the allowed cases among (position, distance) pairs, in order of first mention."""
    distances: dict[int, float] = {}
    for position, distance in pairs:
        distances.setdefault(position, distance)
    found = {
        position: Neighbour(case_id, label_id, distances[position])
        for position, case_id, label_id in allowed(list(distances))
    }
    return [found[position] for position in distances if position in found]


def with_cases(examples: Sequence[Neighbour]) -> list[Match]:
    cases = Case.objects.select_related("label", "subtype", "patient").defer("features")
    found = cases.prefetch_related("media").in_bulk([example.case_id for example in examples])
    return [Match(found[e.case_id], e.distance) for e in examples if e.case_id in found]


@lru_cache(maxsize=4)
def _histograms(index_id: int, digest: str) -> tuple[Integers, Integers, Floats]:
    """Return positions, classes and signatures. The digest keys apart indexes that reuse an id."""
    rows = Signature.objects.filter(index=index_id).order_by("position")
    found = list(rows.values_list("position", "label", "histogram"))
    return (
        np.array([row[0] for row in found], int),
        np.array([row[1] for row in found], int),
        vectors([row[2] for row in found]),
    )


def _by_row(stored: list[bytes | memoryview], positions: Integers) -> tuple[Integers, Floats]:
    """Return stored neighbour lists as padded arrays that name rows instead of positions."""
    lists = [np.frombuffer(content, NEIGHBOUR) for content in stored]
    width = max([1, *map(len, lists)])
    rows, distances = np.full((len(lists), width), NO_CASE), np.full((len(lists), width), np.inf)
    for row, records in enumerate(lists):
        found = np.searchsorted(positions, records["position"]).clip(max=len(positions) - 1)
        present = positions[found] == records["position"]
        rows[row, : present.sum()] = found[present]
        distances[row, : present.sum()] = records["distance"][present]
    return rows, distances
