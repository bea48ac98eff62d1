"""What the last search for a disk radius says about the live index."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from cases.models import Collection
from cases.parameters import Parameters
from retrieval.lookup import live_index, load_index
from retrieval.models import Index, Signature
from retrieval.radius.outcome import RadiusSearch
from retrieval.radius.search.scoring import SIGNIFICANCE, separation


def live_sift_method(collection: Collection) -> Parameters | None:
    """Return the live index's parameters, unless it rests on DINOv2 or on supplied features."""
    signatures = Signature.objects.filter(index__collection=collection, index__live=True)
    row = signatures.values_list("index__parameters", "descriptions").first()
    method = Parameters(**row[0]) if row and row[1] else None
    return method if method and method.descriptor == "sift" else None


def optimism_note(collection: Collection) -> str:
    """Return a caution if the live index's radius won a search on the same cases."""
    search = RadiusSearch.of(collection)
    if not search or not search.beats_chance or len(search.tried) < 2:
        return ""
    if not (method := live_sift_method(collection)) or method.radius != search.radius:
        return ""
    return (
        f"The disk radius was chosen as the best of {len(search.tried)} on this collection’s own "
        "cases, so these figures are a little optimistic."
    )


def dinov2_fails_too(collection: Collection) -> bool:
    """Return whether DINOv2 is in use after no radius beat chance, and does not beat it either."""
    search = RadiusSearch.of(collection)
    if not search or not search.tried or search.beats_chance:
        return False
    index = live_index(collection)
    if not index or not index.signatures.exclude(embedding=b"").exists():
        return False
    return not _beats_chance(index, index.digest)


@lru_cache(maxsize=64)
def _beats_chance(index: Index, digest: str) -> bool:
    """Put an index to the search's test. The digest keys apart indexes that reuse an id."""
    arrays, method = load_index(index), index.method
    lists, k = arrays.neighbours, method.vote_k
    voters = replace(lists, positions=lists.positions[:, :k], distances=lists.distances[:, :k])
    rng = np.random.default_rng(method.seed)
    found = separation([voters], arrays.diagnoses.classes, arrays.patients, rng)
    return found.p_value <= SIGNIFICANCE
