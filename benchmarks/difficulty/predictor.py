"""The predictor on rated collections in ENDOQUIZ_DATA, from no ratings to all, and by chance."""

import argparse
import os
from collections import Counter

import django
import numpy as np

from common.arrays import Flags, Floats
from difficulty.prediction.attributes import Attributes, compute_attributes
from difficulty.prediction.correlation import centre_classes, pearson
from difficulty.prediction.inputs import ErrorCounts, IndexedCases
from difficulty.prediction.predictor import Predictor
from difficulty.prediction.regression import class_means, fit_paper, held_out
from difficulty.prediction.trust import assess_trust
from difficulty.prediction.validation import fit_panel
from retrieval.similarity.neighbours import lopo_neighbours

REPEATS = 10
RATED_CASES = 0, 1, 5, 14, 15, 30, 60, 120, 250, 500, 1000


def correlations(bank: IndexedCases, predicted: Floats, tally: ErrorCounts) -> Floats:
    """Return r with the readers' error, overall and within class."""
    pair = predicted[tally.rated], tally.error[tally.rated]
    centred = (centre_classes(values, bank.classes[tally.rated]) for values in pair)
    return np.array([pearson(*pair), pearson(*centred)], float)


def both(r: Floats) -> str:
    return f"{r[0]:.3f}, {r[1]:.3f}"


def compare(
    bank: IndexedCases, attributes: Attributes, predictor: Predictor, tally: ErrorCounts
) -> None:
    def paper(seen: ErrorCounts) -> Floats:
        return fit_paper(attributes.alpha, attributes.beta, seen).predicted

    observed = tally.error[tally.rated].mean()
    print(f"  r overall and within class; the mean, which for readers is {observed:.3f}")
    for title, predicted in {
        "No ratings": predictor.predict(tally.without(tally.rated)),
        "Other patients' ratings": predictor.predict(tally),
        "α/2": attributes.alpha / 2,
        "The paper's regression": held_out(paper, tally, predictor.folds),
    }.items():
        print(f"    {title}: {both(correlations(bank, predicted, tally))}; {predicted.mean():.3f}")
    by_class = held_out(lambda seen: class_means(bank.classes, seen), tally, predictor.folds)
    print(f"    Class alone: {correlations(bank, by_class, tally)[0]:.3f}")


def learning_curve(bank: IndexedCases, predictor: Predictor, tally: ErrorCounts) -> None:
    """Give the fit the ratings of ever more cases. It is always scored on all, held out."""
    generator, rated = np.random.default_rng(0), np.flatnonzero(tally.rated)
    orders = [generator.permutation(rated) for _ in range(REPEATS)]
    print(f"  By rated cases, over {REPEATS} random orders: r overall and within class; the mean")
    for count in [*(each for each in RATED_CASES if each < len(rated)), len(rated)]:
        chosen = {frozenset(order[:count].tolist()) for order in orders}
        hidden = [~np.isin(np.arange(len(bank.classes)), list(cases)) for cases in chosen]
        predictions = [predictor.predict(tally.without(each)) for each in hidden]
        r = np.mean([correlations(bank, predicted, tally) for predicted in predictions], axis=0)
        print(f"    {count}: {both(r)}; {np.mean(predictions):.3f}", flush=True)


def subset(bank: IndexedCases, kept: Flags) -> IndexedCases:
    """Those cases as a collection of their own, except that the vocabulary stays."""
    patients = np.unique(bank.patients[kept], return_inverse=True)[1]
    diagnoses, signatures = bank.diagnoses.take(kept), bank.signatures[kept]
    lists = lopo_neighbours(signatures, patients, diagnoses.classes, bank.neighbours.shape[1])
    embeddings = None if bank.embeddings is None else bank.embeddings[kept]
    return IndexedCases(
        patients, diagnoses, signatures, lists.positions, lists.distances, embeddings
    )


def halves(bank: IndexedCases, tally: ErrorCounts, seed: int) -> None:
    generator, patients = np.random.default_rng(0), int(bank.patients.max()) + 1
    results = []
    for _ in range(REPEATS):
        kept = generator.permutation(patients)[bank.patients] < patients // 2
        part, own = subset(bank, kept), ErrorCounts(tally.readers[kept], tally.wrong[kept])
        predicted = Predictor.of(part, seed).predict(own.without(own.rated))
        results.append(correlations(part, predicted, own)[1])
    print(
        f"  {REPEATS} random halves of the patients, no ratings, within class: "
        f"{np.mean(results):.3f} ({min(results):.3f} to {max(results):.3f})"
    )


def shuffled_verdicts(
    bank: IndexedCases, attributes: Attributes, predictor: Predictor, tally: ErrorCounts, count: int
) -> None:
    """Shuffle errors, not diagnoses, whose rarer class would truly be wrong more often."""
    generator, grades = np.random.default_rng(0), Counter[str]()
    for _ in range(count):
        order = np.arange(len(tally.readers))
        order[tally.rated] = generator.permutation(order[tally.rated])
        shuffled = ErrorCounts(tally.readers[order], tally.wrong[order])
        validation = fit_panel(bank, attributes, predictor, shuffled, seed=0).validation
        grades[assess_trust(validation).grade] += 1
    found = ", ".join(f"{grade} in {times}" for grade, times in grades.most_common())
    print(f"  The dashboard's verdict in {count} shuffles of the errors: {found}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collections", nargs="+")
    parser.add_argument("--shuffles", type=int, default=100)
    arguments = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "endoquiz.settings"
    django.setup()
    from cases.collections.services import collection_named
    from difficulty.fitting import indexed_cases, load_readings
    from retrieval.lookup import load_index

    for collection in map(collection_named, arguments.collections):
        index = collection.indexes.get(live=True)
        arrays, method = load_index(index), index.method
        bank = indexed_cases(arrays)
        readings, _ = load_readings(collection, arrays.case_ids.tolist(), arrays.classes)
        tally = readings.tally(bank.classes)
        attributes = compute_attributes(bank, method.alpha_k, method.positive_weight)
        predictor = Predictor.of(bank, method.seed)
        print(collection.name)
        compare(bank, attributes, predictor, tally)
        learning_curve(bank, predictor, tally)
        halves(bank, tally, method.seed)
        shuffled_verdicts(bank, attributes, predictor, tally, arguments.shuffles)


if __name__ == "__main__":
    main()
