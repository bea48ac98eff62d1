"""Naive-Bayes nearest neighbour (Boiman et al. 2008): classification with no vocabulary."""

from collections.abc import Sequence

import numpy as np

from common.arrays import Floats
from retrieval.similarity.diagnoses import Diagnoses
from retrieval.similarity.voting import NO_CLASS, Calls

# Every region is compared with every region of the pool, so the pool is bounded.
POOL_SIZE = 40_000
BLOCK = 256


def class_distances(
    descriptors: Sequence[np.ndarray],
    patients: np.ndarray,
    diagnoses: Diagnoses,
    rng: np.random.Generator,
) -> list[Floats]:
    """Return each case's (regions, classes) squared distances to the nearest of each class.

    Regions of the case's own patient are passed over; a class that has no other is infinitely far.
    """
    patient = np.unique(patients, return_inverse=True)[1]
    owners = np.repeat(np.arange(len(descriptors)), [len(rows) for rows in descriptors])
    regions = np.concatenate(descriptors)
    pooled = np.sort(rng.permutation(len(regions))[:POOL_SIZE])
    distances = np.full((len(regions), diagnoses.class_count), np.inf)
    for column in range(diagnoses.class_count):
        members = pooled[diagnoses.classes[owners[pooled]] == column]
        if len(members):
            distances[:, column] = _nearest(regions, patient[owners], members)
    return np.split(distances, np.flatnonzero(np.diff(owners)) + 1)


def total_distances(distances: Floats, weights: Floats) -> Floats:
    """Return a query's distance to each class: the weighted sum over its regions."""
    known = np.isfinite(distances)
    return np.where(known.all(axis=0), weights @ np.where(known, distances, 0), np.inf)


def nbnn_calls(totals: Floats, diagnoses: Diagnoses) -> Calls:
    """Name the nearest class from (queries, classes) distances, where there are two to choose from.

    The score sets the nearest positive class against the nearest negative one. A tie is negative.
    """
    sides = np.broadcast_to(diagnoses.positive_classes, totals.shape)
    to_positive, to_negative = (
        totals.min(axis=1, where=s, initial=np.inf) for s in (sides, ~sides)
    )
    both = to_negative + to_positive
    with np.errstate(invalid="ignore"):  # a side that is infinitely far gives no score
        scores = (to_negative - to_positive) / np.where(both > 0, both, 1)
    nearest = np.lexsort((sides, totals))[:, 0]
    return Calls(np.where(np.isfinite(totals).sum(axis=1) > 1, nearest, NO_CLASS), scores)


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
