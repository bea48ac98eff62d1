"""A ridge classifier whose score for each case comes from a fit without that case's patient.

For ridge regression one decomposition gives the exact left-out score of every patient, for any
targets, with no refitting.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from common.arrays import Flags, Floats, Integers
from difficulty.prediction.binomial import standardise
from difficulty.prediction.inputs import IndexedCases

PENALTY = 1.0
# Keeps the intercept practically free.
_INTERCEPT_VARIANCE = 1e6


@dataclass(frozen=True)
class Components:
    """Principal components of the features, largest first. They use no label and no rating."""

    axes: Floats  # (cases, components), orthonormal
    variances: Floats  # (components,): sums of squares

    def coordinates(self, count: int) -> Floats:
        """Return (cases, components) places along at most `count` of them."""
        return np.asarray(self.axes[:, :count] * np.sqrt(self.variances[:count]))


def classifier_features(indexed: IndexedCases) -> Floats:
    """Return centred features of mean squared length 1, so a penalty suits any collection.

    Like the vocabulary, this scaling uses no labels and is shared by all folds.
    """
    if indexed.embeddings is None:
        # Hellinger's distance, close to χ²
        features = np.sqrt(indexed.signatures.astype(np.float64))
        features -= features.mean(axis=0)
    else:
        features = standardise(indexed.embeddings.astype(np.float64).T).T
    length = np.sqrt((features**2).sum(axis=1).mean())
    return np.asarray(features / length) if length > 1e-9 else np.zeros_like(features)


def principal_components(features: Floats) -> Components:
    cases, values = features.shape
    variances, axes = np.linalg.eigh(
        features @ features.T if cases <= values else features.T @ features
    )
    kept = np.flatnonzero(variances > 1e-8)[::-1]
    variances, axes = variances[kept], axes[:, kept]
    if cases > values:
        axes = features @ (axes / np.sqrt(variances))
    return Components(axes, variances)


def held_out_scores(components: Components, patients: Integers, targets: Floats) -> Floats:
    """Return ridge regression's estimate of (cases, columns) targets, without each patient's."""
    variances = np.r_[components.variances, _INTERCEPT_VARIANCE]
    root = np.c_[components.axes, np.full(len(patients), len(patients) ** -0.5)]
    root *= np.sqrt(variances / (variances + PENALTY))  # the hat matrix is root @ root.T
    residuals = targets - root @ (root.T @ targets)
    for batch in _patients_by_size(patients):
        own, turned = root[batch], root[batch].transpose(0, 2, 1)
        size, width = own.shape[1:]
        if size <= width:
            residuals[batch] = np.linalg.solve(np.eye(size) - own @ turned, residuals[batch])
        else:  # Woodbury's identity, so that one huge patient needs no huge matrix
            inner = np.eye(width) - turned @ own
            residuals[batch] += own @ np.linalg.solve(inner, turned @ residuals[batch])
    return np.asarray(targets - residuals)


def doubts_by_fold(components: Components, indexed: IndexedCases, folds: Integers) -> Floats:
    """Return (folds, cases) log odds of a wrong class, each from other patients' diagnoses.

    A fold's row serves to predict that fold's cases, so the cases outside it, on which that
    prediction is fitted, get scores that have not seen the fold's diagnoses either.
    """
    if folds.max() < 2:  # the one fold that is left would have no other to be scored from
        return np.zeros((folds.max() + 1, len(folds)))
    # Each class is +1 against the rest at −1. A lone class gets an empty rival.
    own = indexed.classes[:, None] == np.arange(max(indexed.diagnoses.class_count, 2))
    targets = np.where(own, 1.0, -1.0)
    hidden = folds == np.arange(folds.max() + 1)[:, None]
    versions = np.stack([targets, *(_without(targets, fold) for fold in hidden)], axis=1)
    scores = held_out_scores(components, indexed.patients, versions.reshape(len(folds), -1))
    logits = 2 * scores.reshape(versions.shape).transpose(1, 0, 2)
    doubts = logsumexp(np.where(own, -np.inf, logits), axis=2) - logits[:, own]
    # Rounded, so that cases which nothing tells apart are not ranked by rounding error.
    return np.asarray(np.where(hidden, doubts[0], doubts[1:]).round(4))


def _without(targets: Floats, hidden: Flags) -> Floats:
    """Replace the hidden targets by the mean of the rest, which are scaled to make up for them."""
    mean = targets[~hidden].mean(axis=0)
    return np.asarray(mean + (targets - mean) * ~hidden[:, None] / (~hidden).mean())


def _patients_by_size(patients: Integers) -> list[Integers]:
    """Return a (patients, cases) array of positions for each number of cases per patient."""
    order = np.argsort(patients, kind="stable")
    sizes = np.bincount(patients)[patients[order]]
    return [order[sizes == size].reshape(-1, size) for size in np.unique(sizes)]
