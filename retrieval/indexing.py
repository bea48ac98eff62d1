"""Building a new index beside the live one, and switching to it."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from cases.models import Case, Collection, Kind
from cases.parameters import Parameters
from common.errors import Refusal
from common.progress import ProgressReporter, no_report
from jobs.batches import delete_in_batches, in_batches
from jobs.isolation import isolated
from jobs.registry import Step
from retrieval.description_cache import (
    CaseDescription,
    FileDescription,
    case_descriptions,
    pixel_size_of,
)
from retrieval.lookup import LIST_LENGTH, live_index
from retrieval.models import Index, Signature
from retrieval.similarity.options import Gallery, neighbour_lists
from retrieval.similarity.signatures import feature_signatures, signature_and_cooccurrence
from retrieval.similarity.vocabulary import learn_words, sample_descriptors
from retrieval.vision.dinov2 import check_model
from retrieval.vision.storage import (
    digest,
    load_descriptors,
    neighbour_bytes,
    pack,
    vector_bytes,
    vectors,
)

STILLS_PER_STEP = 12  # one takes less time than a job's own bookkeeping

# The packed vocabularies, and an unsaved signature for each case.
SignatureSet = tuple[bytes, list[Signature]]


class Survey(NamedTuple):
    """The cases to index. Listing them is most of the work of finding an index up to date."""

    cases: list[Case]
    by_features: bool
    descriptions: list[CaseDescription]  # none for features


def survey_cases(collection: Collection) -> Survey:
    cases, by_features = indexable_cases(collection)
    descriptions = [] if by_features else case_descriptions(collection, cases, collection.method)
    return Survey(cases, by_features, descriptions)


def description_steps(collection: Collection, survey: Survey | None = None) -> list[Step]:
    """Return the steps that compute the descriptions that `build_index` needs, in parallel."""
    descriptions = (survey or survey_cases(collection)).descriptions
    missing = [description.case for description in descriptions if not description.is_complete]
    if missing and collection.method.descriptor == "dinov2":
        isolated(check_model, settings.DINOV2_MODEL)  # one refusal, instead of one for each case
    # Long clips first, so that no worker is left with one at the end.
    missing.sort(key=lambda case: -sum(media.duration for media in case.questions))
    return [_step(batch) for batch in step_batches(missing)]


def step_batches(cases: list[Case]) -> list[list[Case]]:
    """Group cases into job steps: each one with a clip alone, then the rest several at a time."""
    stills = [case for case in cases if not has_clip(case)]
    batches = [stills[i : i + STILLS_PER_STEP] for i in range(0, len(stills), STILLS_PER_STEP)]
    return [[case] for case in cases if has_clip(case)] + batches


def has_clip(case: Case) -> bool:
    return any(media.kind == Kind.VIDEO for media in case.questions)


def build_index(
    collection: Collection,
    report: ProgressReporter = no_report,
    committing: Callable[[], AbstractContextManager[None]] = transaction.atomic,
    survey: Survey | None = None,
) -> Index | None:
    """Build an index, not yet live. Return the live one if up to date, or None with no cases."""
    parameters = collection.method
    cases, by_features, descriptions = survey or survey_cases(collection)
    if not cases:
        return None
    if by_features:
        signatures_digest = digest([case.features for case in cases])
    else:
        descriptions = _usable(descriptions)
        cases = [description.case for description in descriptions]
        files = [[_stored_name(file) for file in each.described] for each in descriptions]
        signatures_digest = digest(files, parameters.words, parameters.seed)
    facts = [
        (case.pk, case.patient.pseudonym, case.label_id, case.label.positive) for case in cases
    ]
    index = Index(
        collection=collection,
        parameters=asdict(parameters),
        microns_per_pixel=pixel_size_of(collection),
        signatures_digest=signatures_digest,
    )
    index.digest = digest(signatures_digest, facts, index.parameters, index.microns_per_pixel)

    live = live_index(collection)
    if live and live.digest == index.digest:
        return live
    if by_features:
        index.vocabularies, signatures = signatures_from_features(cases)
    elif (
        live
        and live.signatures_digest == signatures_digest
        and live.signatures.count() == len(cases)
    ):
        index.vocabularies, signatures = copy_signatures(live)
    else:
        index.vocabularies, signatures = signatures_from_descriptions(
            descriptions, parameters, report
        )
    for position, (signature, case) in enumerate(zip(signatures, cases, strict=True)):
        signature.index, signature.case, signature.position = index, case, position
        signature.patient = case.patient.pseudonym
        signature.label, signature.positive = case.label, case.label.positive
    report(0, 0, "Finding neighbours")
    _find_neighbours(signatures, parameters)
    # Nothing reads an index that is not live, so it can be written in short transactions.
    index.save()
    for batch in in_batches(signatures):
        with committing():
            Signature.objects.bulk_create(batch)
    return index


def activate_index(index: Index) -> None:
    """Make the index live. Call in the transaction that also switches what is built on it."""
    Index.objects.filter(collection=index.collection_id).exclude(pk=index.pk).update(live=False)
    Index.objects.filter(pk=index.pk).update(live=True)
    index.live = True


def prune_indexes(collection: Collection) -> None:
    """Delete the indexes that are not live, and the descriptions that the live one replaces."""
    signatures = Signature.objects.filter(index__collection=collection)
    live, old = (signatures.filter(index__live=flag) for flag in (True, False))
    current = {path.parent: path for path in description_paths(live)}
    for path in description_paths(old):
        if current.get(path.parent, path) != path:
            path.unlink(missing_ok=True)
    replaced = collection.indexes.filter(live=False)
    delete_in_batches(Signature.objects.filter(index__in=replaced))
    replaced.delete()


def description_paths(signatures: QuerySet[Signature]) -> set[Path]:
    return {path for each in signatures.only("descriptions") for path in each.description_paths}


def _stored_name(file: FileDescription) -> str:
    return f"{file.path.parent.name}/{file.path.name}"


def warning_summary(index: Index) -> str:
    rows = index.signatures.order_by("position").values_list("case__name", "warnings")
    warned = [(name, warnings[0]) for name, warnings in rows if warnings]
    if not warned:
        return ""
    name, warning = warned[0]
    return f"{len(warned)} of {len(rows)} cases have a warning in the atlas. {name}: {warning}"


def indexable_cases(collection: Collection) -> tuple[list[Case], bool]:
    """Return the cases by name, and whether to use features: yes, unless more have media."""
    active = collection.cases.active().select_related("patient", "label").prefetch_related("media")
    # Sorted here, because each database collates names in its own way.
    cases = sorted(active, key=lambda case: case.name)
    with_features = [case for case in cases if case.features]
    with_media = [case for case in cases if case.lead]
    return (with_features, True) if len(with_features) >= len(with_media) else (with_media, False)


def _step(cases: list[Case]) -> Step:
    others = f" and {len(cases) - 1} more" if len(cases) > 1 else ""
    return Step("describe", f"Describe {cases[0].name}{others}", {"cases": [c.pk for c in cases]})


def _usable(descriptions: list[CaseDescription]) -> list[CaseDescription]:
    """Leave out the cases that were refused. Any other fault, such as a full disk, is raised."""
    usable = []
    for description in descriptions:
        with suppress(Refusal):
            description.compute(retry=False)  # a file may have come since the steps were planned
            usable.append(description)
    if not usable:
        first = descriptions[0]
        raise Refusal(f"No case could be described. {first.case.name}: {first.failure}")
    return usable


def _find_neighbours(signatures: list[Signature], parameters: Parameters) -> None:
    cooccurrence = vectors([signature.cooccurrence for signature in signatures])
    gallery = Gallery(
        vectors([signature.histogram for signature in signatures]),
        np.array([signature.patient for signature in signatures]),
        np.array([signature.label_id for signature in signatures]),
        cooccurrence if cooccurrence.size else None,
    )
    lists = neighbour_lists(gallery, parameters, LIST_LENGTH)
    for row, signature in enumerate(signatures):
        signature.neighbours = neighbour_bytes(lists.positions[row], lists.distances[row])
        signature.other_class = neighbour_bytes(
            lists.other_class[[row]], lists.other_class_distances[[row]]
        )


def signatures_from_descriptions(
    descriptions: Sequence[CaseDescription], parameters: Parameters, report: ProgressReporter
) -> SignatureSet:
    report(0, 0, "Learning visual words")
    rng = np.random.default_rng(parameters.seed)
    vocabularies = []
    for scale in range(len(descriptions[0].files[0].recipe.radii) or 1):
        cases = (
            np.concatenate([load_descriptors(file.path, scale) for file in description.described])
            for description in descriptions
        )
        sample = sample_descriptors(cases, len(descriptions), rng)
        vocabularies.append(learn_words(sample, parameters.words, rng))
    signatures = []
    for done, stored in enumerate(descriptions):
        report(done, len(descriptions), "Counting visual words")
        description = stored.load()
        histogram, cooccurrence = signature_and_cooccurrence(description, vocabularies)
        signatures.append(
            Signature(
                descriptions=[_stored_name(file) for file in stored.described],
                warnings=list(description.warnings),
                histogram=vector_bytes(histogram),
                cooccurrence=vector_bytes(cooccurrence),
                embedding=vector_bytes(description.embedding),
            )
        )
    return pack(*vocabularies), signatures


def signatures_from_features(cases: Sequence[Case]) -> SignatureSet:
    by_length = {len(case.features or ()): case for case in cases}
    if len(by_length) > 1:
        examples = " and ".join(f"{case.name} has {count}" for count, case in by_length.items())
        raise Refusal(
            f"Cases must have the same features, but {examples}. Import one file for all of them."
        )
    histograms = feature_signatures(np.array([case.features for case in cases], float))
    return b"", [Signature(histogram=vector_bytes(histogram)) for histogram in histograms]


def copy_signatures(index: Index) -> SignatureSet:
    columns = "descriptions", "warnings", "histogram", "cooccurrence", "embedding"
    rows = index.signatures.order_by("position").values(*columns)
    return bytes(index.vocabularies), [Signature(**row) for row in rows]
