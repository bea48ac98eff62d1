"""The ways to classify cases from one dense description, as in sections 4 and 5.2 of the paper."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cases.parameters import Parameters
from common.arrays import Floats, Integers
from retrieval.comparison.methods.nbnn import (
    POOL_SIZE,
    class_distances,
    nbnn_calls,
    total_distances,
)
from retrieval.comparison.methods.outcomes import (
    Outcome,
    averaged,
    vote_outcome,
    votes_by_k,
)
from retrieval.similarity.diagnoses import Diagnoses
from retrieval.similarity.options import Gallery
from retrieval.similarity.signatures import histograms
from retrieval.similarity.vocabulary import assign_words
from retrieval.vision.description import Regions
from retrieval.vision.overlap import evenly_spaced

# Frames are compared with frames, so their number in a collection is bounded.
MOST_FRAMES = 10_000
FEWEST_NBNN_REGIONS = 32

NamedOutcomes = Iterator[tuple[str, Outcome]]


@dataclass(frozen=True)
class Cohort:
    """Each query's patient and class, with the parameters of the vote."""

    patients: np.ndarray
    diagnoses: Diagnoses
    parameters: Parameters

    def repeated(self, counts: Sequence[int]) -> "Cohort":
        """Return the cohort with each case repeated `counts` times, once for each part."""
        return replace(
            self, patients=self.patients.repeat(counts), diagnoses=self.diagnoses.repeat(counts)
        )

    def gallery(self, signatures: Floats, cooccurrence: Floats | None = None) -> Gallery:
        return Gallery(signatures, self.patients, self.diagnoses.classes, cooccurrence)

    def with_options(self, **changes: Any) -> "Cohort":
        return replace(self, parameters=replace(self.parameters, **changes))

    def votes(self, signatures: Floats, cooccurrence: Floats | None = None) -> Floats:
        return votes_by_k(self.gallery(signatures, cooccurrence), self.diagnoses, self.parameters)

    def outcome(self, signatures: Floats, cooccurrence: Floats | None = None) -> Outcome:
        return vote_outcome(self.votes(signatures, cooccurrence), self.diagnoses, self.parameters)


def option_outcomes(
    name: str, cohort: Cohort, signatures: Floats, cooccurrence: Floats | None = None
) -> NamedOutcomes:
    """Yield the outcome of the plain method, then of each supervised option on its own."""
    yield name, cohort.outcome(signatures)
    for weighting in ("fisher", "selection"):
        yield (
            f"{name}-{weighting}",
            cohort.with_options(word_weighting=weighting).outcome(signatures),
        )
    if cooccurrence is not None:
        removing = cohort.with_options(outlier_removal=True)
        yield f"{name}-outlier-removal", removing.outcome(signatures, cooccurrence)


def video_outcomes(cases: Iterable[Regions], vocabulary: Floats, cohort: Cohort) -> NamedOutcomes:
    """Yield the outcomes with and without overlap weights, for clips and sub-sequences."""
    weighted, unweighted, summed, frames, segments, dwells = [], [], [], [], [], []
    for regions in cases:
        words, size = assign_words(regions.descriptors, vocabulary), len(vocabulary)
        weighted.append(histograms(words, regions.segment, regions.weight, size))
        unweighted.append(histograms(words, regions.segment, regions.dwell, size))
        each_frame = histograms(words, regions.frame, regions.dwell, size)
        first_rows = np.unique(regions.frame, return_index=True)[1]
        segment = np.unique(regions.segment[first_rows], return_inverse=True)[1]
        dwell = regions.dwell[first_rows]
        summed.append(np.average(each_frame, axis=0, weights=dwell))
        kept = _stratified_rows(segment, MOST_FRAMES // len(cohort.patients))
        frames.append(each_frame[kept])
        segments.append(segment[kept])
        dwells.append(dwell[kept])

    yield "dense-sift-no-overlap", cohort.outcome(np.array([h.mean(axis=0) for h in unweighted]))
    yield "dense-sift-summed-frames", cohort.outcome(np.array(summed))
    parts = cohort.repeated([len(rows) for rows in weighted])
    yield "dense-sift-subsequences", parts.outcome(np.concatenate(weighted))
    yield "dense-sift-subsequences-no-overlap", parts.outcome(np.concatenate(unweighted))

    counts = [len(rows) for rows in frames]
    by_k = cohort.repeated(counts).votes(np.concatenate(frames))
    case = np.repeat(np.arange(len(counts)), counts)
    part = np.unique([case, np.concatenate(segments)], axis=1, return_inverse=True)[1].ravel()
    for name, groups, queries in (
        ("dense-sift-frame-votes", case, cohort),
        ("dense-sift-subsequences-frame-votes", part, parts),
    ):
        mean_votes = averaged(by_k, groups, np.concatenate(dwells))
        yield name, vote_outcome(mean_votes, queries.diagnoses, cohort.parameters)


def mosaic_outcomes(
    cases: Iterable[Regions], segments: Iterable[Integers], vocabulary: Floats, cohort: Cohort
) -> NamedOutcomes:
    """Yield the outcomes on mosaics. `segments` are the frames' own, to ask the same queries."""
    whole, parts = [], []
    for regions, wanted in zip(cases, segments, strict=True):
        words = assign_words(regions.descriptors, vocabulary)
        each = histograms(words, regions.segment, regions.weight, len(vocabulary))
        whole.append(each.mean(axis=0))
        of_segment = dict(zip(np.unique(regions.segment), each, strict=True))
        parts.append([of_segment.get(segment, whole[-1]) for segment in wanted])
    yield "dense-sift-mosaics", cohort.outcome(np.array(whole))
    queries = cohort.repeated([len(rows) for rows in parts])
    yield "dense-sift-subsequences-mosaics", queries.outcome(np.concatenate(parts))


def nbnn_outcomes(
    cases: Iterable[Regions], cohort: Cohort, videos: bool, rng: np.random.Generator
) -> NamedOutcomes:
    most = max(FEWEST_NBNN_REGIONS, POOL_SIZE // len(cohort.patients))
    shuffled = (regions.take(rng.permutation(len(regions))) for regions in cases)
    samples = [regions.take(_stratified_rows(regions.segment, most)) for regions in shuffled]
    descriptors = [regions.descriptors for regions in samples]
    distances = class_distances(descriptors, cohort.patients, cohort.diagnoses, rng)
    pairs = list(zip(distances, samples, strict=True))

    def outcome(queries: Cohort, totals: list[Floats]) -> Outcome:
        return Outcome(queries.diagnoses, nbnn_calls(np.array(totals), queries.diagnoses))

    yield "nbnn", outcome(cohort, [total_distances(d, r.dwell) for d, r in pairs])
    if not videos:
        return
    yield "nbnn-weighted", outcome(cohort, [total_distances(d, r.weight) for d, r in pairs])
    parts = [
        [total_distances(d, r.weight * (r.segment == segment)) for segment in np.unique(r.segment)]
        for d, r in pairs
    ]
    queries = cohort.repeated([len(totals) for totals in parts])
    yield "nbnn-weighted-subsequences", outcome(queries, [row for rows in parts for row in rows])


def _stratified_rows(segment: Integers, most: int) -> Integers:
    """Return about `most` rows: the same share of each sub-sequence, and at least one."""
    share = most / len(segment)
    runs = [np.flatnonzero(segment == name) for name in np.unique(segment)]
    return np.concatenate([evenly_spaced(run, max(1, round(share * len(run)))) for run in runs])
