"""Running one family of methods on a comparison's cases."""

from collections.abc import Iterator

import numpy as np

from cases.models import Case
from common.errors import Refusal
from common.progress import ProgressReporter
from retrieval import indexing
from retrieval.classes import diagnoses_of
from retrieval.comparison.features import (
    baseline_rows,
    extract,
    family_descriptions,
    family_parameters,
)
from retrieval.comparison.methods import variants
from retrieval.comparison.methods.baselines import BASELINES, baseline_signatures
from retrieval.comparison.methods.variants import Cohort, NamedOutcomes
from retrieval.description_cache import CaseDescription
from retrieval.models import Comparison, MethodResult
from retrieval.vision.description import Regions
from retrieval.vision.storage import unpack, vectors


def family_results(
    comparison: Comparison, family: str, report: ProgressReporter
) -> list[MethodResult]:
    """Run a family's methods and return their unsaved results."""
    return [
        MethodResult(
            comparison=comparison,
            name=name,
            truth=outcome.diagnoses.classes.tolist(),
            called=outcome.calls.classes.tolist(),
            scores=[None if np.isnan(s) else s for s in outcome.calls.scores.tolist()],
            accuracy_by_k=outcome.accuracy_by_k,
        )
        for name, outcome in _outcomes(comparison, family, report)
    ]


def _outcomes(comparison: Comparison, family: str, report: ProgressReporter) -> NamedOutcomes:
    ids, patients, labels = zip(*comparison.cases, strict=True)
    found = Case.objects.in_bulk(ids)
    if len(found) < len(ids):
        raise Refusal("A case was erased meanwhile. Run the comparison again.")
    cases = [found[pk] for pk in ids]
    parameters = family_parameters(comparison.method, family)
    cohort = Cohort(np.array(patients), diagnoses_of(comparison.classes, labels), parameters)
    if family == "features":
        histograms = vectors([row.histogram for row in indexing.signatures_from_features(cases)[1]])
        yield from variants.option_outcomes(family, cohort, histograms)
        return

    descriptions = family_descriptions(comparison, cases, family)
    for description in descriptions:
        extract(description, family)
    videos = any(map(indexing.has_clip, cases))
    rng = np.random.default_rng(parameters.seed)
    if family in BASELINES:
        rows = [baseline_rows(description, family) for description in descriptions]
        yield family, cohort.outcome(baseline_signatures(family, rows, parameters.words, rng))
        return
    if family == "nbnn":
        yield from variants.nbnn_outcomes(_regions(descriptions), cohort, videos, rng)
        return

    # Signed by the code that builds an index, so `rebuild --set` gives these same figures.
    vocabularies, signatures = indexing.signatures_from_descriptions(
        descriptions, parameters, report
    )
    vocabulary = next(iter(unpack(vocabularies).values()))
    histograms = vectors([row.histogram for row in signatures])
    match family:
        case "dense-sift":
            cooccurrence = vectors([row.cooccurrence for row in signatures])
            yield from variants.option_outcomes(family, cohort, histograms, cooccurrence)
            if videos:
                yield from variants.video_outcomes(_regions(descriptions), vocabulary, cohort)
        case "two-scales":
            yield "dense-sift-two-scales", cohort.outcome(histograms)
            weighted = cohort.with_options(word_weighting="fisher")
            yield "dense-sift-two-scales-fisher", weighted.outcome(histograms)
        case "mosaics":
            frames = _regions(family_descriptions(comparison, cases, "dense-sift"))
            asked = (np.unique(regions.segment) for regions in frames)
            yield from variants.mosaic_outcomes(_regions(descriptions), asked, vocabulary, cohort)
        case "dinov2":
            yield family, cohort.outcome(histograms)


def _regions(descriptions: list[CaseDescription]) -> Iterator[Regions]:
    return (description.load().scales[0] for description in descriptions)
