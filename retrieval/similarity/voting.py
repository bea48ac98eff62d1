"""Classification by the neighbours' votes, which is how the paper measures retrieval."""

from dataclasses import dataclass

import numpy as np

from common.arrays import Flags, Floats, Integers
from common.proportions import DiagnosticFigures
from retrieval.similarity.neighbours import NO_CASE, Neighbours

NO_SUBTYPE = -1


@dataclass(frozen=True)
class VoteFigures:
    """Each is None where the collection lacks the cases to compute it."""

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
    """1/distance, normalised along each row. Neighbours at distance 0 share the whole vote."""
    identical = distances == 0
    weights = np.where(
        identical.any(axis=1, keepdims=True), identical, 1 / np.where(identical, 1, distances)
    )
    totals = weights.sum(axis=1, keepdims=True)
    return np.asarray(weights / np.where(totals > 0, totals, 1))


def votes(neighbours: Neighbours, positive: Flags, k: int) -> Floats:
    """From −1 (all negative) to +1 (all positive); NaN for a case that has no neighbour."""
    positions = neighbours.positions[:, :k]
    signs = np.where(positive[positions], 1.0, -1.0)
    total = (signs * vote_weights(neighbours.distances[:, :k])).sum(axis=1)
    # Unanimous votes must tie exactly, or rounding would rank them in the ROC curve.
    return np.where((positions != NO_CASE).any(axis=1), total.round(12), np.nan)


def figures(scores: Floats, positive: Flags, theta: float = 0.0) -> VoteFigures:
    """Figures over the cases that have a score, calling those above θ positive."""
    scored = ~np.isnan(scores)
    truth = positive[scored]
    found = DiagnosticFigures.of_votes(truth, np.ones(len(truth), int), scores[scored] > theta)
    curve = roc(scores, positive)
    auc = None if curve is None else float(np.trapezoid(curve.sensitivity, 1 - curve.specificity))
    return VoteFigures(
        len(truth), found.accuracy.value, found.sensitivity.value, found.specificity.value, auc
    )


def roc(scores: Floats, positive: Flags) -> Roc | None:
    """None unless both classes have scores. The last point, θ = −∞, calls every case positive."""
    scored = ~np.isnan(scores)
    ill, well = np.sort(scores[scored & positive]), np.sort(scores[scored & ~positive])
    if not len(ill) or not len(well):
        return None
    theta = np.append(np.unique(scores[scored])[::-1], -np.inf)
    return Roc(
        theta,
        sensitivity=1 - np.searchsorted(ill, theta, side="right") / len(ill),
        specificity=np.searchsorted(well, theta, side="right") / len(well),
    )


def subtype_votes(neighbours: Neighbours, subtypes: Integers, k: int) -> Integers:
    """The subtype (0, 1, …) with most weight among the first k listed neighbours that have one."""
    offered = np.where(neighbours.positions == NO_CASE, NO_SUBTYPE, subtypes[neighbours.positions])
    known = offered != NO_SUBTYPE
    voters = known & (known.cumsum(axis=1) <= k)
    weights = vote_weights(np.where(voters, neighbours.distances, np.inf))
    totals = np.zeros((len(subtypes), subtypes.max(initial=0) + 1))
    np.add.at(totals, (np.nonzero(voters)[0], offered[voters]), weights[voters])
    return np.where(voters.any(axis=1), totals.argmax(axis=1), NO_SUBTYPE)


def confusion_matrix(truth: Integers, voted: Integers, subtypes: int) -> Integers:
    """Counts with a row for each reference subtype and a column for each voted one."""
    both = (truth != NO_SUBTYPE) & (voted != NO_SUBTYPE)
    matrix = np.zeros((subtypes, subtypes), int)
    np.add.at(matrix, (truth[both], voted[both]), 1)
    return matrix
