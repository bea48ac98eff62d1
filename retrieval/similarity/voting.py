"""Classification by the neighbours' votes, which is how the paper measures retrieval."""

from dataclasses import dataclass

import numpy as np

from common.arrays import Flags, Floats, Integers
from common.proportions import DiagnosticFigures
from retrieval.similarity.neighbours import NO_CASE, Neighbours

NO_SUBTYPE = -1


@dataclass(frozen=True)
class VoteFigures:
    """The vote's accuracy figures. Each is None where there are no cases to compute it from."""

    cases: int
    accuracy: float | None
    sensitivity: float | None
    specificity: float | None
    auc: float | None


@dataclass(frozen=True)
class Roc:
    """The rates when a vote above θ counts as positive, from the highest θ to the lowest."""

    theta: Floats
    sensitivity: Floats
    specificity: Floats


def vote_weights(distances: Floats) -> Floats:
    """Return 1/distance, normalised along each row. Neighbours at distance 0 share the vote."""
    identical = distances == 0
    weights = np.where(
        identical.any(axis=1, keepdims=True), identical, 1 / np.where(identical, 1, distances)
    )
    totals = weights.sum(axis=1, keepdims=True)
    return np.asarray(weights / np.where(totals > 0, totals, 1))


def votes(neighbours: Neighbours, positive: Flags, k: int) -> Floats:
    """Return each case's vote, from −1 (all negative) to +1; NaN if it has no neighbour."""
    positions = neighbours.positions[:, :k]
    signs = np.where(positive[positions], 1.0, -1.0)
    total = (signs * vote_weights(neighbours.distances[:, :k])).sum(axis=1)
    # Unanimous votes must tie exactly, or rounding would rank them in the ROC curve.
    return np.where((positions != NO_CASE).any(axis=1), total.round(12), np.nan)


def figures(scores: Floats, positive: Flags, theta: float = 0.0) -> VoteFigures:
    """Return the figures over the cases that have a score, calling those above θ positive."""
    scored = ~np.isnan(scores)
    truth = positive[scored]
    found = DiagnosticFigures.of_votes(truth, np.ones(len(truth), int), scores[scored] > theta)
    curve = roc(scores, positive)
    auc = None if curve is None else float(np.trapezoid(curve.sensitivity, 1 - curve.specificity))
    return VoteFigures(
        len(truth), found.accuracy.value, found.sensitivity.value, found.specificity.value, auc
    )


def roc(scores: Floats, positive: Flags) -> Roc | None:
    """Return the ROC curve, ending at θ = −∞, or None unless both classes have scores."""
    scored = ~np.isnan(scores)
    positives, negatives = np.sort(scores[scored & positive]), np.sort(scores[scored & ~positive])
    if not len(positives) or not len(negatives):
        return None
    theta = np.append(np.unique(scores[scored])[::-1], -np.inf)
    return Roc(
        theta,
        sensitivity=1 - np.searchsorted(positives, theta, side="right") / len(positives),
        specificity=np.searchsorted(negatives, theta, side="right") / len(negatives),
    )


def subtype_votes(neighbours: Neighbours, subtypes: Integers, k: int) -> Integers:
    """Return the subtype (0, 1, …) with most weight among the first k neighbours that have one."""
    offered = np.where(neighbours.positions == NO_CASE, NO_SUBTYPE, subtypes[neighbours.positions])
    known = offered != NO_SUBTYPE
    voters = known & (known.cumsum(axis=1) <= k)
    weights = vote_weights(np.where(voters, neighbours.distances, np.inf))
    totals = np.zeros((len(subtypes), subtypes.max(initial=0) + 1))
    np.add.at(totals, (np.nonzero(voters)[0], offered[voters]), weights[voters])
    return np.where(voters.any(axis=1), totals.argmax(axis=1), NO_SUBTYPE)


def confusion_matrix(truth: Integers, voted: Integers, subtypes: int) -> Integers:
    """Return counts with a row for each reference subtype and a column for each voted one."""
    both = (truth != NO_SUBTYPE) & (voted != NO_SUBTYPE)
    matrix = np.zeros((subtypes, subtypes), int)
    np.add.at(matrix, (truth[both], voted[both]), 1)
    return matrix
