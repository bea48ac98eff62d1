"""Retrieval under the paper's supervised options: word weighting and outlier removal.

Both learn from diagnoses, so both are fitted afresh without the patient of each query.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from cases.parameters import Parameters
from common.arrays import Flags, Floats, Integers
from common.folds import patient_folds
from retrieval.similarity.neighbours import Neighbours, chi2, fill_lists, lopo_neighbours

# With more patients than this, several are held out together.
MOST_FOLDS = 100
# The paper states both thresholds in the units of its own data. These are their unit-free forms.
SELECTED_SHARE = 0.25
OUTLIER_DEVIATIONS = 1.5


@dataclass(frozen=True)
class Gallery:
    """The diagnosed cases among which neighbours are sought."""

    signatures: Floats  # (cases, words)
    patients: np.ndarray  # (cases,): anything sortable, such as pseudonyms
    classes: Integers  # (cases,): any numbers that tell the classes apart
    cooccurrence: Floats | None = None  # (cases, words); None where there is no grid of words


def neighbour_lists(gallery: Gallery, parameters: Parameters, count: int) -> Neighbours:
    """Return each case's `count` nearest cases of other patients."""
    if parameters.word_weighting == "none" and not parameters.outlier_removal:
        return lopo_neighbours(gallery.signatures, gallery.patients, gallery.classes, count)
    lists = Neighbours.empty(len(gallery.signatures), count)
    folds = patient_folds(gallery.patients, MOST_FOLDS)
    for fold in np.unique(folds):
        training, queries = folds != fold, np.flatnonzero(folds == fold)
        signatures = gallery.signatures * _word_weights(gallery, training, parameters)
        outliers = None
        if parameters.outlier_removal and gallery.cooccurrence is not None:
            outliers = _outliers(gallery.cooccurrence[queries], gallery, training)
        fill_lists(lists, queries, signatures, gallery.patients, gallery.classes, outliers)
    return lists


def search(
    signature: Floats, cooccurrence: Floats | None, gallery: Gallery, parameters: Parameters
) -> tuple[Integers, Floats]:
    """Rank the gallery for a case from outside it. Return positions and distances, best first."""
    training = np.ones(len(gallery.signatures), bool)
    weights = _word_weights(gallery, training, parameters)
    distances = chi2(signature * weights, gallery.signatures * weights)
    outliers = ~training
    if parameters.outlier_removal and cooccurrence is not None:
        outliers = _outliers(cooccurrence[None], gallery, training)[0]
    order = np.lexsort((distances, outliers))
    return order, distances[order]


def fisher_criterion(signatures: Floats, classes: Integers) -> Floats:
    """Return (μ₁ − μ₂)² / (½(σ₁² + σ₂²)) for each word.

    With more classes, the gap is the mean over their pairs and the variance the mean over them all.
    """
    groups = [signatures[classes == each].astype(float) for each in np.unique(classes)]
    means = [group.mean(axis=0) for group in groups]
    gap = np.mean([(first - second) ** 2 for first, second in combinations(means, 2)], axis=0)
    # The floor keeps the weight of a word that is constant within each class large but finite.
    spread = np.maximum(np.mean([group.var(axis=0) for group in groups], axis=0), gap / 1000)
    return np.asarray(np.divide(gap, spread, out=np.zeros_like(gap), where=spread > 0))


def _learnable(classes: Integers, training: Flags) -> Flags:
    """Return the training cases of the classes that have at least two, if two classes do."""
    names, sizes = np.unique(classes[training], return_counts=True)
    enough = names[sizes >= 2]
    return training & np.isin(classes, enough) & (len(enough) >= 2)


def _word_weights(gallery: Gallery, training: Flags, parameters: Parameters) -> Floats:
    """Return word weights of mean 1. Scaling a word in both signatures scales its χ² term alike."""
    even = np.ones(gallery.signatures.shape[1])
    training = _learnable(gallery.classes, training)
    if parameters.word_weighting == "none" or not training.any():
        return even
    power = fisher_criterion(gallery.signatures[training], gallery.classes[training])
    if not power.any():
        return even
    if parameters.word_weighting == "selection":
        cutoff = max(np.quantile(power, 1 - SELECTED_SHARE), power[power > 0].min())
        power = even * (power >= cutoff)
    return np.asarray(power / power.mean())


def _outliers(queries: Floats, gallery: Gallery, training: Flags) -> Flags:
    """Flag the (queries, cases) pairs that lie far apart on co-occurrence's discriminant axes.

    Each class has an axis against the rest, and the distance is the root mean square over them.
    Two classes share one axis.
    """
    from sklearn.covariance import oas

    training = _learnable(gallery.classes, training)
    if gallery.cooccurrence is None or not training.any():
        return np.zeros((len(queries), len(training)), bool)
    known, classes = gallery.cooccurrence[training].astype(float), gallery.classes[training]
    gaps = [
        known[classes == each].mean(axis=0) - known[classes != each].mean(axis=0)
        for each in np.unique(classes)
    ]
    # There are often fewer cases than words, and then the plain covariance has no inverse.
    axes = np.linalg.lstsq(oas(known)[0], np.transpose(gaps))[0]
    deviations = (known @ axes).std(axis=0)
    axes /= np.where(deviations > 0, deviations, np.inf)
    squares = sum(((queries @ axis)[:, None] - gallery.cooccurrence @ axis) ** 2 for axis in axes.T)
    return np.asarray(squares / len(gaps) > OUTLIER_DEVIATIONS**2)
