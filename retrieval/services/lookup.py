"""Reading an index."""

from collections.abc import Collection as Container
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from django.db.models import QuerySet

from cases.models import Case, Collection
from retrieval.core.neighbours import NO_CASE, Flags, Floats, Integers, Neighbours, chi2
from retrieval.core.options import Gallery
from retrieval.core.storage import NEIGHBOUR, neighbour_pairs, vectors
from retrieval.models import Index, Signature

LIST_LENGTH = 50  # the most that vote_k and alpha_k can ask for
CANDIDATES = 200  # looked at in one query, beyond a stored list


class Match(NamedTuple):
    case: Case  # with its label, subtype and patient
    distance: float


@dataclass(frozen=True)
class IndexArrays:
    """A row for each case, in name order. Cases erased since the index was built are gone."""

    case_ids: Integers
    names: list[str]
    patients: np.ndarray  # pseudonyms
    positive: Flags
    signatures: Floats
    cooccurrence: Floats | None
    embeddings: Floats | None
    neighbours: Neighbours  # by row

    @property
    def gallery(self) -> Gallery:
        return Gallery(self.signatures, self.patients, self.positive, self.cooccurrence)


def live_index(collection: Collection) -> Index | None:
    return collection.indexes.filter(live=True).defer("vocabularies").first()


def load_index(index: Index) -> IndexArrays:
    vector_columns = "histogram", "cooccurrence", "embedding"
    columns = "case_id", "case__name", "patient", "positive", "position", *vector_columns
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
        np.array([row["positive"] for row in rows], bool),
        histograms,
        cooccurrence if cooccurrence.size else None,
        embeddings if embeddings.size else None,
        Neighbours(*lists, others[:, 0], other_distances[:, 0]),
    )


def similar_cases(
    case: Case, count: int, exclude: Container[int] = (), among: QuerySet[Case] | None = None
) -> list[Match]:
    """The nearest cases of other patients that a trainee may see, unless `among` allows others."""
    allowed = Case.objects.for_practice() if among is None else among
    return _nearest(case, count, allowed, exclude)


def nearest_other_class(
    case: Case, exclude: Container[int] = (), among: QuerySet[Case] | None = None
) -> Match | None:
    allowed = Case.objects.for_practice() if among is None else among
    matches = _nearest(case, 1, allowed.exclude(label=case.label_id), exclude, other_class=True)
    return matches[0] if matches else None


def matches_at(
    index_id: int, pairs: Iterable[tuple[int, float]], allowed: QuerySet[Case], count: int
) -> list[Match]:
    """The first `count` allowed cases among (position, distance) pairs."""
    distances = dict(pairs)
    signatures = Signature.objects.filter(index=index_id, position__in=distances)
    ids = dict(signatures.values_list("position", "case"))
    # Two steps, so that only the chosen few become model instances.
    eligible = set(allowed.filter(pk__in=ids.values()).values_list("pk", flat=True))
    chosen = [position for position in distances if ids.get(position) in eligible][:count]
    cases = Case.objects.select_related("label", "subtype", "patient").defer("features")
    found = cases.in_bulk([ids[position] for position in chosen])
    return [Match(found[ids[p]], distances[p]) for p in chosen if ids[p] in found]


def _nearest(
    case: Case,
    count: int,
    allowed: QuerySet[Case],
    exclude: Container[int],
    other_class: bool = False,
) -> list[Match]:
    signatures = Signature.objects.filter(case=case, index__live=True)
    own = signatures.values("index", "index__digest", "histogram", "neighbours", "other_class")
    if not (row := own.first()):
        return []
    allowed = allowed.exclude(patient=case.patient_id).exclude(pk__in=exclude)
    pairs = neighbour_pairs(row["neighbours"])
    listed = pairs + neighbour_pairs(row["other_class"]) if other_class else pairs
    matches = matches_at(row["index"], listed, allowed, count)
    if len(matches) == count or len(pairs) < LIST_LENGTH:
        return matches
    # Exams and the open quiz have used up the stored list, so look beyond it.
    positions, positive, histograms = _histograms(row["index"], row["index__digest"])
    wanted = ~np.isin(positions, [position for position, _ in listed])
    if other_class:
        wanted &= positive != case.label.positive
    distances = chi2(vectors([row["histogram"]])[0], histograms[wanted])
    order = np.argsort(distances, kind="stable")[:CANDIDATES]
    further = zip(positions[wanted][order].tolist(), distances[order].tolist(), strict=True)
    return matches + matches_at(row["index"], further, allowed, count - len(matches))


@lru_cache(maxsize=4)
def _histograms(index_id: int, digest: str) -> tuple[Integers, Flags, Floats]:
    """Positions, classes and signatures. The digest tells apart indexes that have had one id."""
    rows = Signature.objects.filter(index=index_id).order_by("position")
    found = list(rows.values_list("position", "positive", "histogram"))
    return (
        np.array([row[0] for row in found], int),
        np.array([row[1] for row in found], bool),
        vectors([row[2] for row in found]),
    )


def _by_row(stored: list[bytes | memoryview], positions: Integers) -> tuple[Integers, Floats]:
    """Stored lists as padded arrays that name rows instead of positions."""
    lists = [np.frombuffer(content, NEIGHBOUR) for content in stored]
    width = max([1, *map(len, lists)])
    rows, distances = np.full((len(lists), width), NO_CASE), np.full((len(lists), width), np.inf)
    for row, records in enumerate(lists):
        found = np.searchsorted(positions, records["position"]).clip(max=len(positions) - 1)
        present = positions[found] == records["position"]
        rows[row, : present.sum()] = found[present]
        distances[row, : present.sum()] = records["distance"][present]
    return rows, distances
