"""A ridge classifier whose score for each case comes from a fit without that case's patient.

For ridge regression one decomposition gives the exact left-out score of
every patient, at every strength of regularisation, with no refitting.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import logsumexp

from common.arrays import Flags, Floats, Integers
from difficulty.prediction.binomial import standardise
from difficulty.prediction.inputs import IndexedCases

# Keeps the intercept practically free, yet defined when the only patient is left out.
_INTERCEPT_VARIANCE = 1e6


def held_out_scores(indexed: IndexedCases, penalties: Sequence[float]) -> Floats:
    """Return (penalties, cases, classes) scores: each class, towards +1, against the rest at −1."""
    targets = np.where(_membership(indexed), 1.0, -1.0)
    axes, variances = _principal_axes(classifier_features(indexed))
    shrinkage = variances / (variances + np.array(penalties)[:, None])
    residuals = targets - axes @ (shrinkage[..., None] * (axes.T @ targets))
    for batch in _patients_by_size(indexed.patients):
        own = axes[batch]
        for row, factors in enumerate(shrinkage):
            unexplained = np.eye(batch.shape[1]) - (own * factors) @ own.transpose(0, 2, 1)
            residuals[row, batch] = np.linalg.solve(unexplained, residuals[row, batch])
    return np.asarray(targets - residuals)


def held_out_doubts(indexed: IndexedCases, penalties: Sequence[float]) -> Floats:
    """Return (penalties, cases) log odds of a wrong class, from the softmax of twice the scores."""
    logits, own = 2 * held_out_scores(indexed, penalties), _membership(indexed)
    return np.asarray(logsumexp(np.where(own, -np.inf, logits), axis=2) - logits[:, own])


def classifier_features(indexed: IndexedCases) -> Floats:
    """Return centred features of mean squared length 1, so a penalty suits any collection.

    Like the vocabulary, this scaling uses no labels and is shared by all folds.
    """
    if indexed.embeddings is None:
        features = np.sqrt(
            indexed.signatures.astype(np.float64)
        )  # Hellinger's distance, close to χ²
        features -= features.mean(axis=0)
    else:
        features = standardise(indexed.embeddings.astype(np.float64).T).T
    length = np.sqrt((features**2).sum(axis=1).mean())
    return np.asarray(features / length) if length > 1e-9 else np.zeros_like(features)


def _membership(indexed: IndexedCases) -> Flags:
    """Return (cases, classes) for the classes that have cases. A lone one gets an empty rival."""
    number = np.unique(indexed.classes, return_inverse=True)[1]
    return np.asarray(number[:, None] == np.arange(max(number.max() + 1, 2)))


def _principal_axes(features: Floats) -> tuple[Floats, Floats]:
    """Return orthonormal (cases, axes) and the variance along each. The last is the intercept."""
    cases, values = features.shape
    variances, axes = np.linalg.eigh(
        features @ features.T if cases <= values else features.T @ features
    )
    kept = variances > 1e-8
    variances, axes = variances[kept], axes[:, kept]
    if cases > values:
        axes = features @ axes / np.sqrt(variances)
    return np.c_[axes, np.full(cases, cases**-0.5)], np.r_[variances, _INTERCEPT_VARIANCE]


def _patients_by_size(patients: Integers) -> list[Integers]:
    """Return a (patients, cases) array of positions for each number of cases per patient."""
    order = np.argsort(patients, kind="stable")
    sizes = np.bincount(patients)[patients[order]]
    return [order[sizes == size].reshape(-1, size) for size in np.unique(sizes)]
