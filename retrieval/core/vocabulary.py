"""Visual words: k-means centres of a bounded sample of descriptors. No label is used."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

SAMPLE_SIZE = 30_000
BLOCK = 4096


def sample_descriptors(
    cases: Iterable[NDArray[Any]], case_count: int, rng: np.random.Generator
) -> NDArray[np.float32]:
    """An equal share of each case's descriptors, so that long clips do not set the words."""
    share = -(-SAMPLE_SIZE // case_count)
    return np.concatenate(
        [rows[rng.choice(len(rows), min(share, len(rows)), replace=False)] for rows in cases]
    ).astype(np.float32)


def learn_words(
    sample: NDArray[np.float32], words: int, rng: np.random.Generator
) -> NDArray[np.float32]:
    """(k, d) centres; fewer than `words` where the sample is smaller than that."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from threadpoolctl import threadpool_limits

    k_means = KMeans(min(words, len(sample)), max_iter=30, random_state=rng.integers(2**31))
    # Threads add up their parts in no fixed order, and the words must be reproducible.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # flat pictures leave words unused
        return k_means.fit(sample).cluster_centers_.astype(np.float32)


def assign_words(descriptors: NDArray[Any], vocabulary: NDArray[np.float32]) -> NDArray[np.intp]:
    """(n,) the nearest word to each descriptor."""
    half_norms = 0.5 * np.square(vocabulary).sum(axis=1)
    words = np.empty(len(descriptors), np.intp)
    for start in range(0, len(descriptors), BLOCK):
        block = descriptors[start : start + BLOCK].astype(np.float32)
        words[start : start + BLOCK] = (block @ vocabulary.T - half_norms).argmax(axis=1)
    return words
