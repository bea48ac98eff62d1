"""The signatures of the paper's baselines: sparse SIFT, textons and Haralick's statistics."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cases.media.images import resized
from common.arrays import Floats
from retrieval.comparison.methods import textures
from retrieval.similarity.signatures import feature_signatures
from retrieval.similarity.vocabulary import assign_words, learn_words, sample_descriptors
from retrieval.vision.derived import Source
from retrieval.vision.overlap import evenly_spaced

BASELINES = ("sparse-sift", "textons", "haralick")
MOST_FRAMES = 8
MOST_POINTS = 4000  # in a case
MOST_PIXELS = 2_000_000  # SIFT's pyramid takes some 250 bytes a pixel


def baseline_features(source: Source, frames: NDArray[np.int32]) -> dict[str, NDArray[Any]]:
    """Return each baseline's rows of features, from a few of these frames spread evenly."""
    footage = source.footage()
    chosen = evenly_spaced(frames, MOST_FRAMES)
    scale = min(1, np.sqrt(MOST_PIXELS / footage.field.size))
    field = resized(footage.field.astype(np.uint8), scale) > 0
    points = MOST_POINTS // len(chosen)
    rows = [
        (
            textures.sparse_sift(frame, field, points),
            textures.texton_responses(frame, field, points).astype(np.float16),
            textures.haralick(frame, field)[None],
        )
        for frame in (resized(whole, scale) for whole in footage.frames(chosen))
    ]
    return dict(zip(BASELINES, map(np.concatenate, zip(*rows, strict=True)), strict=True))


def baseline_signatures(
    baseline: str, cases: Sequence[NDArray[Any]], words: int, rng: np.random.Generator
) -> Floats:
    """Return (cases, n) signatures from each case's rows of features."""
    if baseline == "haralick":
        return feature_signatures(np.array([rows.mean(axis=0) for rows in cases]))
    sample = sample_descriptors(cases, len(cases), rng)
    if not len(sample):
        return np.ones((len(cases), 1))
    vocabulary = learn_words(sample, words, rng)
    counts = np.array(
        [np.bincount(assign_words(rows, vocabulary), minlength=len(vocabulary)) for rows in cases]
    )
    counts[~counts.any(axis=1)] = 1  # a picture without keypoints favours no word
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))
