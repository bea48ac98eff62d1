"""The ways to classify cases from one dense description, as in sections 4 and 5.2 of the paper."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cases.parameters import Parameters
from common.arrays import Flags, Floats, Integers
from retrieval.comparison.methods.nbnn import POOL_SIZE, class_distances, nbnn_score
from retrieval.comparison.methods.outcomes import (
    Outcome,
    averaged,
    knn_outcome,
    vote_outcome,
    votes_by_k,
)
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
    positive: Flags
    parameters: Parameters

    def repeated(self, counts: Sequence[int]) -> "Cohort":
        """Return the cohort with each case repeated `counts` times, once for each part."""
        return replace(
            self, patients=self.patients.repeat(counts), positive=self.positive.repeat(counts)
        )

    def gallery(self, signatures: Floats, cooccurrence: Floats | None = None) -> Gallery:
        return Gallery(signatures, self.patients, self.positive, cooccurrence)

    def outcome(self, signatures: Floats) -> Outcome:
        return knn_outcome(self.gallery(signatures), self.parameters)


def option_outcomes(name: str, gallery: Gallery, plain: Parameters) -> NamedOutcomes:
    """Yield the outcome of the plain method, then of each supervised option on its own."""
    yield name, knn_outcome(gallery, plain)
    for weighting in ("fisher", "selection"):
        yield f"{name}-{weighting}", knn_outcome(gallery, replace(plain, word_weighting=weighting))
    if gallery.cooccurrence is not None:
        yield f"{name}-outlier-removal", knn_outcome(gallery, replace(plain, outlier_removal=True))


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
        kept = _stratified_rows(segment, MOST_FRAMES // len(cohort.positive))
        frames.append(each_frame[kept])
        segments.append(segment[kept])
        dwells.append(dwell[kept])

    yield "dense-sift-no-overlap", cohort.outcome(np.array([h.mean(axis=0) for h in unweighted]))
    yield "dense-sift-summed-frames", cohort.outcome(np.array(summed))
    parts = cohort.repeated([len(rows) for rows in weighted])
    yield "dense-sift-subsequences", parts.outcome(np.concatenate(weighted))
    yield "dense-sift-subsequences-no-overlap", parts.outcome(np.concatenate(unweighted))

    counts = [len(rows) for rows in frames]
    by_k = votes_by_k(cohort.repeated(counts).gallery(np.concatenate(frames)), cohort.parameters)
    case = np.repeat(np.arange(len(counts)), counts)
    part = np.unique([case, np.concatenate(segments)], axis=1, return_inverse=True)[1].ravel()
    for name, groups, queries in (
        ("dense-sift-frame-votes", case, cohort),
        ("dense-sift-subsequences-frame-votes", part, parts),
    ):
        mean_votes = averaged(by_k, groups, np.concatenate(dwells))
        yield name, vote_outcome(mean_votes, queries.positive, cohort.parameters)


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
    most = max(FEWEST_NBNN_REGIONS, POOL_SIZE // len(cohort.positive))
    shuffled = (regions.take(rng.permutation(len(regions))) for regions in cases)
    samples = [regions.take(_stratified_rows(regions.segment, most)) for regions in shuffled]
    descriptors = [regions.descriptors for regions in samples]
    distances = class_distances(descriptors, cohort.patients, cohort.positive, rng)
    pairs = list(zip(distances, samples, strict=True))
    yield "nbnn", Outcome(cohort.positive, np.array([nbnn_score(d, r.dwell) for d, r in pairs]))
    if not videos:
        return
    scores = np.array([nbnn_score(d, r.weight) for d, r in pairs])
    yield "nbnn-weighted", Outcome(cohort.positive, scores)
    parts = [
        [nbnn_score(d, r.weight * (r.segment == segment)) for segment in np.unique(r.segment)]
        for d, r in pairs
    ]
    positive = cohort.positive.repeat([len(scores) for scores in parts])
    yield "nbnn-weighted-subsequences", Outcome(positive, np.concatenate(parts))


def _stratified_rows(segment: Integers, most: int) -> Integers:
    """Return about `most` rows: the same share of each sub-sequence, and at least one."""
    share = most / len(segment)
    runs = [np.flatnonzero(segment == name) for name in np.unique(segment)]
    return np.concatenate([evenly_spaced(run, max(1, round(share * len(run)))) for run in runs])
