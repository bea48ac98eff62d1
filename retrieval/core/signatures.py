"""Signatures: histograms of visual words that sum to 1."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from retrieval.core.description import Description
from retrieval.core.vocabulary import assign_words


def histograms(
    words: NDArray[np.intp], groups: NDArray[np.int32], weights: NDArray[np.float32], size: int
) -> NDArray[np.float64]:
    """(g, size) one normalised histogram for each distinct group, in ascending order."""
    names, rows = np.unique(groups, return_inverse=True)
    counts = np.bincount(rows * size + words, weights, len(names) * size).reshape(-1, size)
    return counts / counts.sum(axis=1, keepdims=True)


def signature(
    description: Description, vocabularies: Sequence[NDArray[np.float32]]
) -> NDArray[np.float32]:
    """The bag of overlap-weighted words: sub-sequences count equally, and so do scales."""
    parts = [
        histograms(
            assign_words(regions.descriptors, vocabulary),
            regions.segment,
            regions.weight,
            len(vocabulary),
        ).mean(axis=0)
        for regions, vocabulary in zip(description.scales, vocabularies, strict=True)
    ]
    return (np.concatenate(parts) / len(parts)).astype(np.float32)


def feature_signatures(features: NDArray[np.float64]) -> NDArray[np.float32]:
    """(n, f) supplied features as signatures: columns scaled to 0–1, rows summing to 1."""
    varying = features[:, np.ptp(features, axis=0) > 0]
    if not varying.size:
        return np.ones((len(features), 1), np.float32)
    scaled = (varying - varying.min(axis=0)) / np.ptp(varying, axis=0)
    scaled[~scaled.any(axis=1)] = 1  # lowest in every column: no feature stands out
    return (scaled / scaled.sum(axis=1, keepdims=True)).astype(np.float32)
