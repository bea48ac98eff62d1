"""What the atlas shows of a case: its neighbours, visual words and mosaics."""

from pathlib import Path

import numpy as np
from django.db.models import Q, QuerySet
from django.http import Http404
from numpy.typing import NDArray

from cases.models import Case
from quiz.visibility import Atlas, lead_of
from retrieval.description_cache import case_descriptions, source_of
from retrieval.lookup import Match, examples_for, live_index, with_cases
from retrieval.models import Index, Signature
from retrieval.similarity.painting import paint_words, word_colours
from retrieval.vision.derived import StoredMosaic
from retrieval.vision.storage import load_description, unpack, vectors

SIMILAR_CASES = 10


def browse(
    atlas: Atlas, text: str = "", label: int | None = None, subtype: int | None = None
) -> QuerySet[Case]:
    cases = atlas.cases.select_related("label", "subtype", "patient").defer("features")
    cases = cases.prefetch_related("media").order_by("name")
    if text:
        found = Q(name__icontains=text) | Q(explanation__icontains=text)
        cases = cases.filter(found | Q(patient__pseudonym=text) if atlas.managing else found)
    if label:
        cases = cases.filter(label=label)
    return cases.filter(subtype=subtype) if subtype else cases


def neighbours_of(atlas: Atlas, case: Case) -> tuple[list[Match], Match | None]:
    # Cases that have only features can be listed for whoever manages them, though not shown.
    among = atlas.collection.cases.active() if atlas.managing else atlas.cases
    similar, other = examples_for(case.pk, case.label_id, SIMILAR_CASES, among)
    return with_cases(similar), next(iter(with_cases([other] if other else [])), None)


def live_signature(case: Case) -> Signature | None:
    return case.signatures.filter(index__live=True).select_related("index").first()


def unindexed_reason(case: Case) -> str:
    if case.retired:
        return "It is retired."
    collection = case.collection
    failure = case.lead and case_descriptions(collection, [case], collection.method)[0].failure
    if failure:
        return failure
    index = live_index(collection)
    if index and index.vocabularies and not case.lead:
        return "It has only supplied features, and the other cases are compared by their pictures."
    if index and not index.vocabularies and not case.features:
        return "The other cases are compared by supplied features, and it has none."
    return "The next rebuild will add it."


def vocabularies_of(index: Index) -> list[NDArray[np.float32]]:
    return list(unpack(index.vocabularies).values()) if index.vocabularies else []


def word_bars(signature: Signature) -> list[tuple[str, float]]:
    """Return each word's colour and its share, as a percentage of the commonest, sorted by hue."""
    vocabularies = vocabularies_of(signature.index)
    if not vocabularies:
        return []
    colours = word_colours(vocabularies[0])
    shares = vectors([signature.histogram])[0, : len(colours)]
    red, green, blue = colours.astype(float).T
    order = np.arctan2(np.sqrt(3) * (green - blue), 2 * red - green - blue).argsort()
    return [
        (f"#{colours[w].tobytes().hex()}", float(100 * shares[w] / shares.max())) for w in order
    ]


def words_picture(case: Case) -> bytes:
    signature = live_signature(case)
    if not signature or not (paths := signature.description_paths) or not paths[0].is_file():
        raise Http404
    return paint_words(load_description(paths[0]), vocabularies_of(signature.index)[0])


def mosaics_of(case: Case) -> list[StoredMosaic]:
    return source_of(case.lead).mosaics() if case.lead else []


def mosaic_path(case: Case, number: int) -> Path:
    mosaics = mosaics_of(case)
    if not 1 <= number <= len(mosaics):
        raise Http404
    return lead_of(case).folder / mosaics[number - 1].file
