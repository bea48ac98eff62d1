"""How steady the predictor is on a rated collection in ENDOQUIZ_DATA, and what chance gives."""

import argparse
import os

import django
import numpy as np

from common.arrays import Flags, Floats, Integers
from difficulty.prediction.correlation import Resampling, pearson
from difficulty.prediction.inputs import ErrorCounts, IndexedCases
from difficulty.prediction.predictor import Attributes, compute_attributes, fit_predictor
from difficulty.prediction.regression import class_means, held_out, validation_folds
from retrieval.similarity.neighbours import lopo_neighbours

REPEATS = 10


def predict(attributes: Attributes, tally: ErrorCounts, folds: Integers) -> Floats:
    return held_out(lambda seen: fit_predictor(attributes, seen).predicted, tally, folds)


def correlations(
    bank: IndexedCases, attributes: Attributes, tally: ErrorCounts, folds: Integers
) -> tuple[float, float]:
    """The predictor's held-out r, and its gain over the class alone."""
    baseline = held_out(lambda seen: class_means(bank.classes, seen), tally, folds)
    r, class_r = (
        pearson(values[tally.rated], tally.error[tally.rated]) or 0
        for values in (predict(attributes, tally, folds), baseline)
    )
    return r, r - class_r


def subset(bank: IndexedCases, kept: Flags) -> IndexedCases:
    """Those cases as a collection of their own, except that the vocabulary stays."""
    patients = np.unique(bank.patients[kept], return_inverse=True)[1]
    diagnoses, signatures = bank.diagnoses.take(kept), bank.signatures[kept]
    lists = lopo_neighbours(signatures, patients, diagnoses.classes, bank.neighbours.shape[1])
    embeddings = None if bank.embeddings is None else bank.embeddings[kept]
    return IndexedCases(
        patients, diagnoses, signatures, lists.positions, lists.distances, embeddings
    )


def summarise(title: str, results: list[tuple[float, float]]) -> None:
    r, gain = (
        f"{np.mean(values):.3f} ({min(values):.3f} to {max(values):.3f})"
        for values in zip(*results, strict=True)
    )
    print(f"{title}: r {r}, above the class alone by {gain}", flush=True)


def measure(
    bank: IndexedCases, tally: ErrorCounts, alpha_k: int, weight: float, shuffles: int
) -> None:
    generator = np.random.default_rng(0)
    attributes = compute_attributes(bank, alpha_k, weight)
    patients = int(bank.patients.max()) + 1

    splits = [generator.permutation(patients)[bank.patients] % 10 for _ in range(REPEATS)]
    results = [correlations(bank, attributes, tally, folds) for folds in splits]
    summarise(f"{REPEATS} random splits into ten folds", results)

    results = []
    for _ in range(REPEATS):
        kept = generator.permutation(patients)[bank.patients] < patients // 2
        part, ratings = subset(bank, kept), ErrorCounts(tally.readers[kept], tally.wrong[kept])
        folds = validation_folds(part.patients, generator)
        results.append(
            correlations(part, compute_attributes(part, alpha_k, weight), ratings, folds)
        )
    summarise(f"{REPEATS} random halves of the patients", results)

    # Errors are shuffled, not diagnoses: a diagnosis moved to another case is wrong mostly for
    # the rarer class, and that much the class alone truly predicts.
    rated, folds = tally.rated, validation_folds(bank.patients, generator)
    resampling = Resampling(bank.patients[rated], generator)
    chance = []
    for _ in range(shuffles):
        order = np.arange(len(rated))
        order[rated] = generator.permutation(order[rated])
        shuffled = ErrorCounts(tally.readers[order], tally.wrong[order])
        predicted = predict(attributes, shuffled, folds)
        result = resampling.correlate(predicted[rated], shuffled.error[rated])
        chance.append((result.pearson.value, result.p))
    r, p = np.array(chance, float).T
    print(
        f"{shuffles} shuffles of the errors: r {r.mean():.3f} ({r.min():.3f} to {r.max():.3f}), "
        f"p < 0.05 in {(p < 0.05).sum()}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collection")
    parser.add_argument("--shuffles", type=int, default=100)
    arguments = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "endoquiz.settings"
    django.setup()
    from cases.collections.services import collection_named
    from difficulty.fitting import indexed_cases, load_readings
    from retrieval.lookup import load_index

    collection = collection_named(arguments.collection)
    index = collection.indexes.get(live=True)
    arrays = load_index(index)
    bank = indexed_cases(arrays)
    readings, _ = load_readings(collection, arrays.case_ids.tolist(), arrays.classes)
    tally = readings.tally(bank.classes)
    measure(bank, tally, index.method.alpha_k, index.method.positive_weight, arguments.shuffles)


if __name__ == "__main__":
    main()
