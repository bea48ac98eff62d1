"""Signatures: histograms of visual words that sum to 1."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from common.arrays import Floats, Integers
from retrieval.similarity.vocabulary import assign_words
from retrieval.vision.description import Description


def histograms(
    words: NDArray[np.intp], groups: NDArray[np.int32], weights: NDArray[np.float32], size: int
) -> NDArray[np.float64]:
    """Return (g, size) normalised histograms, one for each distinct group, in ascending order."""
    names, rows = np.unique(groups, return_inverse=True)
    counts = np.bincount(rows * size + words, weights, len(names) * size).reshape(-1, size)
    return counts / counts.sum(axis=1, keepdims=True)


def words_of(
    description: Description, vocabularies: Sequence[NDArray[np.float32]]
) -> list[NDArray[np.intp]]:
    """Return each region's word, for each scale."""
    return [
        assign_words(regions.descriptors, vocabulary)
        for regions, vocabulary in zip(description.scales, vocabularies, strict=True)
    ]


def signature(
    description: Description, vocabularies: Sequence[NDArray[np.float32]]
) -> NDArray[np.float32]:
    """Return the bag of overlap-weighted words: sub-sequences count equally, and so do scales."""
    return signature_and_cooccurrence(description, vocabularies)[0]


def signature_and_cooccurrence(
    description: Description, vocabularies: Sequence[NDArray[np.float32]]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return the signature, and the first scale's co-occurrence averaged over the pictures."""
    words = words_of(description, vocabularies)
    parts = [
        histograms(own, regions.segment, regions.weight, len(vocabulary)).mean(axis=0)
        for own, regions, vocabulary in zip(words, description.scales, vocabularies, strict=True)
    ]
    first = description.scales[0]
    pictures = np.split(np.arange(len(first)), np.flatnonzero(np.diff(first.frame)) + 1)
    shares = [
        same_word_shares(words[0][rows], first.cell[rows], 1, len(vocabularies[0]))
        for rows in pictures
    ]
    whole = np.concatenate(parts) / len(parts)
    return whole.astype(np.float32), np.mean(shares, axis=0, dtype=np.float32)


def feature_signatures(features: NDArray[np.float64]) -> NDArray[np.float32]:
    """Return (n, f) supplied features as signatures: columns scaled to 0–1, rows summing to 1."""
    varying = features[:, np.ptp(features, axis=0) > 0]
    if not varying.size:
        return np.ones((len(features), 1), np.float32)
    scaled = (varying - varying.min(axis=0)) / np.ptp(varying, axis=0)
    scaled[~scaled.any(axis=1)] = 1  # lowest in every column: no feature stands out
    return (scaled / scaled.sum(axis=1, keepdims=True)).astype(np.float32)


def same_word_shares(
    words: Integers, centres: Floats | Integers, step: float, vocabulary_size: int
) -> Floats:
    """Return, for each word, the share of 8-adjacent pairs of disks in which both have it.

    `words` (disks,) and `centres` (disks, 2) describe one picture, on a grid `step` apart.
    """
    if not len(words):
        return np.zeros(vocabulary_size)
    cells = np.rint((centres - centres.min(axis=0)) / step).astype(int)
    grid = np.full(cells.max(axis=0) + 1, -1)
    grid[cells[:, 0], cells[:, 1]] = words
    same, pairs = np.zeros(vocabulary_size), 0
    for first, second in (
        (grid[:, :-1], grid[:, 1:]),
        (grid[:-1], grid[1:]),
        (grid[:-1, :-1], grid[1:, 1:]),
        (grid[:-1, 1:], grid[1:, :-1]),
    ):
        described = (first >= 0) & (second >= 0)
        pairs += int(described.sum())
        same += np.bincount(first[described & (first == second)], minlength=vocabulary_size)
    return same / max(pairs, 1)
