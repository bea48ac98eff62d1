"""Classification by the neighbours' votes, which is how the paper measures retrieval."""

from dataclasses import dataclass

import numpy as np

from common.arrays import Flags, Floats, Integers
from retrieval.similarity.diagnoses import Diagnoses
from retrieval.similarity.neighbours import NO_CASE, Neighbours

NO_CLASS = -1  # or no subtype


@dataclass(frozen=True)
class Calls:
    """What a classifier made of each query."""

    classes: Integers  # NO_CLASS without a vote
    scores: Floats  # from −1 (surely negative) to +1; NaN without a vote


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


def vote_shares(neighbours: Neighbours, diagnoses: Diagnoses, k: int) -> Floats:
    """Return (cases, classes) shares of the vote; zeros for a case with no neighbour."""
    offered = diagnoses.classes[neighbours.positions[:, :k]]
    return _totals(offered, vote_weights(neighbours.distances[:, :k]), diagnoses.class_count)


def decide(shares: Floats, diagnoses: Diagnoses, theta: float = 0.0) -> Calls:
    """Name the class with the largest share, on the side that the vote takes at θ.

    Taking the side first makes the confusion matrix agree with the ROC curve.
    """
    voted = shares.any(axis=1)
    # Unanimous votes must tie exactly, or rounding would rank them in the ROC curve.
    scores = (shares @ np.where(diagnoses.positive_classes, 1.0, -1.0)).round(12)
    on_side = diagnoses.positive_classes == (scores > theta)[:, None]
    classes = (shares.round(12) + 2 * on_side).argmax(axis=1) if voted.any() else NO_CLASS
    return Calls(np.where(voted, classes, NO_CLASS), np.where(voted, scores, np.nan))


def vote(neighbours: Neighbours, diagnoses: Diagnoses, k: int, theta: float = 0.0) -> Calls:
    return decide(vote_shares(neighbours, diagnoses, k), diagnoses, theta)


def figures(calls: Calls, diagnoses: Diagnoses) -> VoteFigures:
    """Return the figures over the cases that got a vote."""
    matrix = confusion_matrix(diagnoses.classes, calls.classes, diagnoses.class_count)
    accuracy, sensitivity, specificity = diagnoses.rates(matrix)
    curve = roc(calls.scores, diagnoses.positive)
    auc = None if curve is None else float(np.trapezoid(curve.sensitivity, 1 - curve.specificity))
    return VoteFigures(accuracy.total, accuracy.value, sensitivity.value, specificity.value, auc)


def class_confusion(calls: Calls, diagnoses: Diagnoses) -> list[list[int]] | None:
    """Return counts by true and voted class, unless sensitivity and specificity say it all."""
    if diagnoses.is_binary:
        return None
    return list(confusion_matrix(diagnoses.classes, calls.classes, diagnoses.class_count).tolist())


def roc(scores: Floats, positive: Flags) -> Roc | None:
    """Return the ROC curve, ending at θ = −∞, or None unless both sides have scores."""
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
    offered = np.where(neighbours.positions == NO_CASE, NO_CLASS, subtypes[neighbours.positions])
    known = offered != NO_CLASS
    voters = known & (known.cumsum(axis=1) <= k)
    weights = vote_weights(np.where(voters, neighbours.distances, np.inf))
    totals = _totals(offered, weights, subtypes.max(initial=0) + 1)
    return np.where(voters.any(axis=1), totals.argmax(axis=1), NO_CLASS)


def confusion_matrix(truth: Integers, voted: Integers, size: int) -> Integers:
    """Count classes or subtypes, with a row for each true one and a column for each voted one."""
    both = (truth != NO_CLASS) & (voted != NO_CLASS)
    matrix = np.zeros((size, size), int)
    np.add.at(matrix, (truth[both], voted[both]), 1)
    return matrix


def _totals(offered: Integers, weights: Floats, size: int) -> Floats:
    """Sum each row's (cases, neighbours) weights by what the neighbours offer."""
    totals = np.zeros((len(offered), size))
    np.add.at(totals, (np.arange(len(offered))[:, None], offered), weights)
    return totals
