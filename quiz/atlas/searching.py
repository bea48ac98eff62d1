"""Searching the atlas with an uploaded clip, which is not kept."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.core import signing
from django.core.files.uploadedfile import UploadedFile

from common.errors import Conflict, Refusal
from common.files import scratch_folder
from common.limits import MAX_SEARCH_BYTES, MIB
from common.web.files import uploaded_path
from jobs.isolation import isolated
from quiz.atlas.browsing import SIMILAR_CASES, vocabularies_of
from quiz.visibility import Atlas
from retrieval.lookup import Match, Neighbour, live_index, load_index, with_cases
from retrieval.similarity.options import search
from retrieval.similarity.painting import paint_words
from retrieval.similarity.signatures import signature_and_cooccurrence
from retrieval.vision.extraction import describe_query

TIMEOUT_SECONDS = 90
_SALT = "atlas search"
# A search holds one of the server's threads, and quizzes need the rest.
_searches = threading.BoundedSemaphore(2)


@dataclass(frozen=True)
class SearchResult:
    similar: list[Match]
    warnings: tuple[str, ...]
    # JPEG. Empty in a result that is recalled, since nothing of the file is kept.
    preview: bytes = b""
    words: bytes = b""

    def token(self) -> str:
        """Return what an address needs to hold for `recall_search`."""
        found = [(match.case.pk, round(match.distance, 4)) for match in self.similar]
        return signing.dumps([found, self.warnings], salt=_SALT, compress=True)


def recall_search(atlas: Atlas, token: str) -> SearchResult:
    """Return an earlier result, less the cases that this atlas does not show now."""
    try:
        found, warnings = signing.loads(token, salt=_SALT)
    except signing.BadSignature:
        raise Refusal("This link to a search is incomplete. Search again.") from None
    distances = dict(found)
    labels = dict(atlas.cases.filter(pk__in=distances).values_list("pk", "label"))
    similar = [Neighbour(pk, labels[pk], distances[pk]) for pk in distances if pk in labels]
    return SearchResult(with_cases(similar), tuple(warnings))


def search_atlas(atlas: Atlas, file: UploadedFile, pixel_size: float | None = None) -> SearchResult:
    if (file.size or 0) > MAX_SEARCH_BYTES:
        raise Refusal(f"The file is over {MAX_SEARCH_BYTES // MIB} MiB. Cut out a shorter clip.")
    if not (index := live_index(atlas.collection)):
        raise Conflict("This collection has not been indexed yet. Try again after its rebuild.")
    if not (vocabularies := vocabularies_of(index)):
        raise Refusal("This collection is compared by supplied features, which a clip lacks.")
    arrays = load_index(index)
    with _search_slot(), scratch_folder(Path(settings.FILE_UPLOAD_TEMP_DIR)) as scratch:
        description = isolated(
            describe_query,
            uploaded_path(file, scratch / "query"),
            index.method,
            pixel_size,
            index.microns_per_pixel,
            settings.DINOV2_MODEL,
            timeout=TIMEOUT_SECONDS,
        )
    if description.scales[0].descriptors.shape[1] != vocabularies[0].shape[1]:
        raise Conflict("The DINOv2 model has changed since the last rebuild. Rebuild first.")
    if not len(arrays.case_ids):
        raise Conflict("This collection has no cases left to compare with.")
    signature, cooccurrence = signature_and_cooccurrence(description, vocabularies)
    rows, distances = search(signature, cooccurrence, arrays.gallery, index.method)
    visible = set(atlas.cases.values_list("pk", flat=True))
    ranked = map(Neighbour, arrays.case_ids[rows].tolist(), arrays.labels[rows], distances.tolist())
    return SearchResult(
        with_cases([example for example in ranked if example.case_id in visible][:SIMILAR_CASES]),
        description.warnings,
        description.preview.jpeg,
        paint_words(description, vocabularies[0]),
    )


@contextmanager
def _search_slot() -> Iterator[None]:
    if not _searches.acquire(timeout=5):
        raise Conflict("Other searches are running. Try again in a moment.")
    try:
        yield
    finally:
        _searches.release()
