"""Visual words: k-means centres of a bounded sample of descriptors. No label is used."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

SAMPLE_SIZE = 30_000
ITERATIONS = 20
BLOCK = 4096


def sample_descriptors(
    cases: Iterable[NDArray[Any]], case_count: int, rng: np.random.Generator
) -> NDArray[np.float32]:
    """Return an equal share of each case's descriptors, so that long clips do not set the words."""
    share = -(-SAMPLE_SIZE // case_count)
    return np.concatenate(
        [rows[rng.choice(len(rows), min(share, len(rows)), replace=False)] for rows in cases]
    ).astype(np.float32)


def learn_words(
    sample: NDArray[np.float32], words: int, rng: np.random.Generator
) -> NDArray[np.float32]:
    """Return (k, d) k-means centres; fewer than `words` if too few descriptors are distinct."""
    # SciPy's k-means, started from random points, takes a fraction of the time of importing
    # scikit-learn and seeding by k-means++. No second worker can help with this part of a rebuild.
    from scipy.cluster.vq import kmeans2

    distinct = np.unique(sample[rng.permutation(len(sample))[: 20 * words]], axis=0)
    start = rng.permutation(distinct)[:words]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "One of the clusters is empty")
        return np.asarray(kmeans2(sample, start, ITERATIONS, minit="matrix")[0], np.float32)


def assign_words(descriptors: NDArray[Any], vocabulary: NDArray[np.float32]) -> NDArray[np.intp]:
    """Return the (n,) numbers of the words nearest to the descriptors."""
    half_norms = 0.5 * np.square(vocabulary).sum(axis=1)
    words = np.empty(len(descriptors), np.intp)
    for start in range(0, len(descriptors), BLOCK):
        block = descriptors[start : start + BLOCK].astype(np.float32)
        words[start : start + BLOCK] = (block @ vocabulary.T - half_norms).argmax(axis=1)
    return words
