"""Naive-Bayes nearest neighbour (Boiman et al. 2008): classification with no vocabulary."""

from collections.abc import Sequence

import numpy as np

from common.arrays import Flags, Floats

# Every region is compared with every region of the pool, so the pool is bounded.
POOL_SIZE = 40_000
BLOCK = 256


def class_distances(
    descriptors: Sequence[np.ndarray],
    patients: np.ndarray,
    positive: Flags,
    rng: np.random.Generator,
) -> list[Floats]:
    """Return each case's (regions, 2) squared distances to the nearest negative and positive.

    Regions of the case's own patient are passed over; a class that has no other is infinitely far.
    """
    patient = np.unique(patients, return_inverse=True)[1]
    owners = np.repeat(np.arange(len(descriptors)), [len(rows) for rows in descriptors])
    regions = np.concatenate(descriptors)
    pooled = np.sort(rng.permutation(len(regions))[:POOL_SIZE])
    distances = np.full((len(regions), 2), np.inf)
    for column in (0, 1):
        members = pooled[positive[owners[pooled]] == column]
        if len(members):
            distances[:, column] = _nearest(regions, patient[owners], members)
    return np.split(distances, np.flatnonzero(np.diff(owners)) + 1)


def nbnn_score(distances: Floats, weights: Floats) -> float:
    """Return a score from −1 to +1, above 0 if the regions lie nearer the positive class."""
    if np.isinf(distances).any():
        return np.nan
    to_negative, to_positive = weights @ distances
    total = to_negative + to_positive
    return float((to_negative - to_positive) / total) if total else 0.0


def _nearest(regions: np.ndarray, patient: np.ndarray, members: np.ndarray) -> Floats:
    members = members[np.argsort(patient[members], kind="stable")]
    pool = regions[members].astype(np.float32)
    # |p|² − 2 r·p comes out of one matrix product when each region r gains a final 1.
    pool = np.vstack([-2 * pool.T, np.square(pool).sum(axis=1)])
    own_from = np.searchsorted(patient[members], patient, side="left")
    own_to = np.searchsorted(patient[members], patient, side="right")
    nearest = np.empty(len(regions))
    for start in range(0, len(regions), BLOCK):
        block = regions[start : start + BLOCK].astype(np.float32)
        partial = np.hstack([block, np.ones((len(block), 1), np.float32)]) @ pool
        for region, row in enumerate(partial, start):
            row[own_from[region] : own_to[region]] = np.inf
        nearest[start : start + BLOCK] = partial.min(axis=1) + np.square(block).sum(axis=1)
    return nearest.clip(0)
