"""Choosing a collection's disk radius from a sample of its cases, at the start of a rebuild.

Nothing is written until the choice is made. So a killed search simply runs again, and leaves no
file that an erasure or a new mask would have to find.
"""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from typing import Any, TypeVar

import numpy as np
from django.db import transaction
from django.utils import timezone

from cases.collections.services import lock_collection
from cases.models import Case, Collection, Kind, Media, RadiusChoice
from cases.parameters import Parameters
from cases.rebuilds import request_rebuild
from common.arrays import Integers
from common.errors import Conflict, Refusal
from common.progress import ProgressReporter, no_report
from jobs.attempt import Attempt
from jobs.isolation import default_threads, isolated
from retrieval.description_cache import pixel_size_of, source_of
from retrieval.indexing import indexable_cases
from retrieval.radius.outcome import RadiusSearch, patients_by_class, scored_classes
from retrieval.radius.search.candidates import (
    FRAMES,
    Scale,
    candidate_scales,
    field_side,
    quick_descriptors,
)
from retrieval.radius.search.sampling import balanced_sample
from retrieval.radius.search.scoring import sample_neighbours, separation
from retrieval.vision.derived import Source
from retrieval.vision.recipe import zoom

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

MOST_PICTURES = 300  # of up to a megapixel. A larger one counts for more
LEAST_SAMPLE = 60  # cases, however large their pictures
MEASURED_CASES = 15


@transaction.atomic
def request_radius_search(collection: Collection) -> None:
    """Have the radius chosen now, even if it was set or trainees have begun."""
    lock_collection(collection)
    if collection.method.descriptor != "sift":
        raise Conflict("This collection now uses DINOv2, which has no disk radius.")
    collection.radius_choice = RadiusChoice.REQUESTED
    collection.save(update_fields=["radius_choice"])
    request_rebuild(collection)


def choose_radius(job: Attempt, collection: Collection, in_use: Callable[[], bool]) -> None:
    """Search for a radius if that is due, and store it in the collection's parameters.

    Once trainees have begun, which `in_use` tells, a search needs an instructor's request.
    """
    if not _is_due(collection, in_use):
        return
    if not (found := _search(collection, job.report)):
        return
    scale, search = found
    with job.committing():
        lock_collection(collection)
        if not _is_due(collection, in_use):
            return  # an instructor set the radius meanwhile, or a trainee began
        method = replace(collection.method, radius=scale.radius, step=scale.step)
        collection.parameters, collection.radius_search = asdict(method), asdict(search)
        collection.radius_choice = RadiusChoice.AUTOMATIC
        collection.save(update_fields=["parameters", "radius_search", "radius_choice"])


def _is_due(collection: Collection, in_use: Callable[[], bool]) -> bool:
    if collection.radius_choice == RadiusChoice.FIXED or collection.method.descriptor != "sift":
        return False
    last = RadiusSearch.of(collection)
    if collection.radius_choice == RadiusChoice.REQUESTED or not last:
        return True
    return last.is_outgrown(collection) and not in_use()


def _search(collection: Collection, report: ProgressReporter) -> tuple[Scale, RadiusSearch] | None:
    """Return the scale to keep and the evidence, or None if there are no pictures to go by."""
    began_at = timezone.now().isoformat()
    cases, by_features = indexable_cases(collection)
    if by_features:
        return None
    parameters, usual = collection.method, pixel_size_of(collection)
    patients = patients_by_class(collection)
    scored = scored_classes(patients)
    rng = np.random.default_rng(parameters.seed)
    sample = _sample([case for case in cases if not scored or case.label_id in scored], rng)
    measured = [sample[row] for row in rng.permutation(len(sample))[:MEASURED_CASES]]
    if not (sides := list(_read_all(field_side, measured, usual).values())):
        return None
    scales = candidate_scales(float(np.median(sides)), parameters.radius)
    # Without evidence for another, the radius moves only as far as the pictures' size demands.
    nearest = min(scales, key=lambda scale: abs(scale.radius - parameters.radius))
    search = RadiusSearch(nearest.radius, began_at, patients, usual)
    described = _read_all(quick_descriptors, sample if scored else [], usual, scales, report=report)
    if len({case.label_id for case in described}) < 2:
        return nearest, search
    search = _scored(search, scales, described, parameters)
    best = scales[int(np.argmax([score for _, _, score in search.tried]))]
    kept = best if search.beats_chance else nearest
    return kept, replace(search, radius=kept.radius)


def _sample(cases: list[Case], rng: np.random.Generator) -> list[Case]:
    if not cases:
        return []
    size = max(LEAST_SAMPLE, int(MOST_PICTURES / np.mean([_cost(c.questions[0]) for c in cases])))
    return [cases[row] for row in balanced_sample(*_numbered(cases), size, rng)]


def _cost(media: Media) -> float:
    return (FRAMES if media.kind == Kind.VIDEO else 1) * max(1, media.width * media.height / 1e6)


def _numbered(cases: Sequence[Case]) -> tuple[Integers, Integers]:
    """Number the cases' classes and patients by name, which the order of import cannot change."""
    classes = np.unique([case.label.name for case in cases], return_inverse=True)[1]
    patients = np.unique([case.patient.pseudonym for case in cases], return_inverse=True)[1]
    return classes, patients


def _read_all(
    function: Callable[..., Result],
    cases: Sequence[Case],
    usual: float | None,
    *arguments: Any,
    report: ProgressReporter = no_report,
) -> dict[Case, Result]:
    """Apply a function to each case's first question, on all cores. Bad files are left out."""
    pool, results = ThreadPoolExecutor(default_threads()), {}
    try:
        files = [case.questions[0] for case in cases]
        futures = [
            pool.submit(_read, function, source_of(file), zoom(file.pixel_size, usual), *arguments)
            for file in files
        ]
        for done, (case, future) in enumerate(zip(cases, futures, strict=True)):
            report(done, len(cases), "Trying disk radii")
            if result := future.result():
                results[case] = result
    finally:
        pool.shutdown(cancel_futures=True)
    return results


def _read(function: Callable[..., Result], source: Source, *arguments: Any) -> Result | None:
    """Apply a function to a file, without the database. Describing it will report a bad file."""
    if not source.original.is_file():
        return None
    try:
        return isolated(function, source, *arguments)
    except OSError:
        raise  # the disk's fault, not the case's
    except Refusal:
        return None
    except Exception:
        logger.exception("Trying disk radii on %s failed", source.original)
        return None


def _scored(
    search: RadiusSearch,
    scales: list[Scale],
    described: dict[Case, list[Any]],
    parameters: Parameters,
) -> RadiusSearch:
    classes, patients = _numbered(list(described))
    by_scale = zip(*described.values(), strict=True)
    neighbours = [sample_neighbours(each, patients, parameters) for each in by_scale]
    found = separation(neighbours, classes, patients, np.random.default_rng(parameters.seed))
    return replace(
        search,
        cases=len(described),
        classes=int(classes.max()) + 1,
        tried=[(*scale, score) for scale, score in zip(scales, found.scores, strict=True)],
        p_value=found.p_value,
    )
