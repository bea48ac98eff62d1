"""What the atlas shows of a case: its neighbours, visual words and mosaics."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from django.db.models import F, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce, NullIf
from django.http import Http404, HttpRequest
from numpy.typing import NDArray

from accounts.access import current_user
from cases.media.masks import is_under
from cases.models import Case, Kind, Label, Media
from difficulty.models import CaseDifficulty
from quiz.abilities import mark_seen
from quiz.clear_examples import candidates_by_class, clearest
from quiz.visibility import Atlas
from retrieval.description_cache import case_descriptions, source_of
from retrieval.lookup import Match, examples_for, live_index, with_cases
from retrieval.models import Index, Signature
from retrieval.similarity.painting import paint_words, word_colours
from retrieval.vision.derived import StoredMosaic
from retrieval.vision.storage import load_description, unpack, vectors

SIMILAR_CASES = 10
CLEAR_EXAMPLES = 3  # of each diagnosis


class AnalysedFile(NamedTuple):
    number: int  # among the case's files, from 1
    title: str  # as in the viewer. Empty if it is the only one
    mosaics: list[tuple[StoredMosaic, float]]  # each with its start, in seconds
    has_words: bool
    media: Media


def browse(
    atlas: Atlas, text: str = "", label: int | None = None, subtype: int | None = None
) -> QuerySet[Case]:
    cases = atlas.cases.select_related("label", "subtype", "patient").defer("features")
    # What is searched and sorted must be what is shown, or it would tell of the private name.
    name = F("name") if atlas.managing else Coalesce(NullIf("alias", Value("")), "name")
    cases = cases.prefetch_related("media").alias(shown_name=name).order_by("shown_name", "pk")
    if text:
        found = Q(shown_name__icontains=text)
        found |= Q(explanation__icontains=text) | Q(history__icontains=text)
        if atlas.managing:
            found |= Q(alias__icontains=text) | Q(patient__pseudonym=text)
        cases = cases.filter(found)
    if label:
        cases = cases.filter(label=label)
    return cases.filter(subtype=subtype) if subtype else cases


def clear_examples(atlas: Atlas) -> list[tuple[Label, list[Case]]]:
    classes = candidates_by_class(atlas.collection).values()
    chosen = [clearest(candidates, CLEAR_EXAMPLES) for candidates in classes]
    cases = browse(atlas).in_bulk([pk for ids in chosen for pk in ids])
    groups = ([cases[pk] for pk in ids if pk in cases] for ids in chosen)
    return [(group[0].label, group) for group in groups if group]


def record_shown(request: HttpRequest, atlas: Atlas, cases: Iterable[Case]) -> None:
    """Count as seen the cases that the reply to this request names with their diagnoses."""
    if request.method != "HEAD":
        mark_seen(current_user(request), atlas.collection, [case.pk for case in cases])


def difficulty_of() -> Subquery:
    """Return an expression for a case's working difficulty, which is NULL until it has one."""
    live = CaseDifficulty.objects.filter(case=OuterRef("pk"), model__live=True)
    return Subquery(live.values("difficulty")[:1])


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


def analysed_files(case: Case, signature: Signature | None) -> list[AnalysedFile]:
    questions = case.questions
    return [
        AnalysedFile(
            number,
            f"{'Clip' if media.kind == Kind.VIDEO else 'Picture'} {number}"
            if questions[1:]
            else "",
            [(each, each.first_frame / media.frame_rate) for each in _mosaics(media)],
            bool(signature and _description_path(signature, media)),
            media,
        )
        for number, media in enumerate(questions, 1)
    ]


def _description_path(signature: Signature, media: Media) -> Path | None:
    own = (path for path in signature.description_paths if path.parent == media.folder)
    # The index names those of the former mask until it has been rebuilt.
    return next((p for p in own if not media.pending_mask and is_under(p.name, media.mask)), None)


def words_picture(media: Media) -> bytes:
    signature = live_signature(media.case)
    if not signature or not (path := _description_path(signature, media)) or not path.is_file():
        raise Http404
    return paint_words(load_description(path), vocabularies_of(signature.index)[0])


def _mosaics(media: Media) -> list[StoredMosaic]:
    return source_of(media).mosaics() if media.is_question and not media.pending_mask else []


def mosaic_path(media: Media, number: int) -> Path:
    mosaics = _mosaics(media)
    if not 1 <= number <= len(mosaics):
        raise Http404
    return media.folder / mosaics[number - 1].file
