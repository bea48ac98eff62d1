"""How well each radius's neighbours tell the classes apart, and whether the best beats chance."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cases.parameters import Parameters
from common.arrays import Floats, Integers
from retrieval.similarity.neighbours import Neighbours, lopo_neighbours
from retrieval.similarity.vocabulary import assign_words, learn_words, sample_descriptors
from retrieval.similarity.voting import vote_weights

SIGNIFICANCE = 0.05


class Separation(NamedTuple):
    scores: list[float]  # for each radius
    p_value: float  # of the best, allowing for the number tried


def sample_neighbours(
    descriptors: Sequence[NDArray[np.uint8]], patients: Integers, parameters: Parameters
) -> Neighbours:
    """Return each case's voting neighbours, from its descriptors at one radius. Uses no labels."""
    rng = np.random.default_rng(parameters.seed)
    sample = sample_descriptors(descriptors, len(descriptors), rng)
    vocabulary = learn_words(sample, parameters.words, rng)
    signatures = [
        np.bincount(assign_words(rows, vocabulary), minlength=len(vocabulary)) / len(rows)
        for rows in descriptors
    ]
    one_class = np.zeros(len(patients))
    return lopo_neighbours(np.array(signatures), patients, one_class, parameters.vote_k)


def separation(
    neighbours: Sequence[Neighbours],
    classes: Integers,
    patients: Integers,
    rng: np.random.Generator,
    permutations: int = 999,
) -> Separation:
    """Score each radius, and set the best against the best under each exchange of diagnoses.

    A score is the share of the neighbours' vote that goes to a case's own class, averaged within
    each class and then over the classes. By chance it is about one in the number of classes.
    """
    positions = np.array([each.positions for each in neighbours])
    weights = np.array([vote_weights(each.distances) for each in neighbours])

    def scores(labels: Integers) -> Floats:
        shares = (weights * (labels[positions] == labels[:, None])).sum(axis=2)
        counts = np.bincount(labels)
        return np.asarray(shares @ (1 / counts[labels]) / np.count_nonzero(counts)).round(12)

    observed = scores(classes)
    as_good = sum(
        scores(exchanged).max() >= observed.max()
        for exchanged in _exchanges(classes, patients, permutations, rng)
    )
    return Separation(observed.tolist(), (1 + int(as_good)) / (1 + permutations))


def _exchanges(
    classes: Integers, patients: Integers, count: int, rng: np.random.Generator
) -> Iterator[Integers]:
    """Yield labellings in which each patient has another's diagnoses, repeated or cut to fit.

    A patient's cases look alike and mostly share a diagnosis. Shuffling single cases would count
    each as evidence of its own, and so find a difference where there is none.
    """
    _, patient, sizes = np.unique(patients, return_inverse=True, return_counts=True)
    starts = sizes.cumsum() - sizes
    for _ in range(count):
        by_patient = np.lexsort((rng.random(len(patient)), patient))
        own = patient[by_patient]
        donor = rng.permutation(len(sizes))[own]
        turn = (np.arange(len(own)) - starts[own]) % sizes[donor]
        labels = np.empty_like(classes)
        labels[by_patient] = classes[by_patient[starts[donor] + turn]]
        yield labels
