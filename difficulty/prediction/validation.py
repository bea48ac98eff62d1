"""The dashboard's statistics: both predictors against a panel of readers. No level needs them."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from common.arrays import Flags, Floats, Integers
from common.progress import ProgressReporter, no_report
from common.proportions import Estimate
from difficulty.prediction.attributes import Attributes
from difficulty.prediction.correlation import Correlation, Resampling, centre_classes
from difficulty.prediction.inputs import ErrorCounts, IndexedCases
from difficulty.prediction.names import PANELS
from difficulty.prediction.predictor import Predictor, Term
from difficulty.prediction.readings import Readings
from difficulty.prediction.regression import (
    Estimator,
    can_calibrate,
    class_means,
    fit_paper,
    held_out,
)

CALIBRATION_BINS = 5


@dataclass(frozen=True)
class CalibrationBin:
    cases: int
    ratings: int
    wrong: int
    predicted: float
    observed: float
    margin: float | None  # half the 95% interval of `observed`, clustered by patient


@dataclass(frozen=True)
class Validation:
    cases: int  # that the panel rated
    patients: int
    folds: int
    calibrated: bool
    # For "predictor", "paper", "alpha", "class_only" and "class_in_sample".
    correlations: dict[str, Correlation]
    # With each class's mean taken off: over "both" sides, the "positive" and the "negative".
    # In each, for "predictor", "paper" and "alpha".
    within_class: dict[str, dict[str, Correlation]]
    by_class: list[dict[str, Correlation]]  # the same for each class alone, in order
    calibration: list[CalibrationBin]
    # These three describe fits to all the ratings. No held-out figure comes from them.
    terms: list[Term]
    paper_estimator: Estimator
    paper_coefficients: list[float] | None
    paper_folds: dict[Estimator, int]  # in how many folds each estimator ran


@dataclass(frozen=True)
class PanelFit:
    tally: ErrorCounts
    predicted: Floats  # (cases,): from a fit without the ratings of the case's patient
    paper: Floats  # likewise
    validation: Validation

    def point(self, case: int) -> dict[str, float]:
        return {
            "readers": int(self.tally.readers[case]),
            "wrong": int(self.tally.wrong[case]),
            "predicted": float(self.predicted[case]),
            "paper": float(self.paper[case]),
        }


def fit_panels(
    indexed: IndexedCases,
    attributes: Attributes,
    predictor: Predictor,
    readings: Readings,
    seed: int,
    report: ProgressReporter = no_report,
) -> dict[str, PanelFit]:
    fits: dict[str, PanelFit] = {}
    for done, name in enumerate(PANELS):
        checkpoint = partial(report, done, len(PANELS))
        panel = readings.panel(name)
        if fits and len(panel.case) == len(readings.case):
            fits[name] = fits["all"]
        else:
            counts = panel.tally(indexed.classes)
            fits[name] = fit_panel(indexed, attributes, predictor, counts, seed, checkpoint)
    return fits


def fit_panel(
    indexed: IndexedCases,
    attributes: Attributes,
    predictor: Predictor,
    counts: ErrorCounts,
    seed: int,
    checkpoint: Callable[[], None] = lambda: None,
) -> PanelFit:
    """Compute one panel's statistics. `checkpoint` is called often, and may raise to stop that."""
    generator, folds = np.random.default_rng(seed), predictor.folds
    estimators: Counter[Estimator] = Counter()

    def paper_prediction(training: ErrorCounts) -> Floats:
        checkpoint()
        fit = fit_paper(attributes.alpha, attributes.beta, training)
        estimators[fit.estimator] += 1
        return fit.predicted

    predicted = predictor.predict(counts)
    paper = held_out(paper_prediction, counts, folds)
    predictions = {"predictor": predicted, "paper": paper, "alpha": attributes.alpha}
    whole = fit_paper(attributes.alpha, attributes.beta, counts)
    rated = counts.rated
    resampling = Resampling(indexed.patients[rated], generator)
    correlations = {}
    for name, values in (predictions | _baselines(indexed, counts, folds)).items():
        checkpoint()
        correlations[name] = resampling.correlate(values[rated], counts.error[rated])
    # Held-out class means rank the cases of a class exactly backwards, which says nothing.
    correlations["class_only"] = replace(correlations["class_only"], spearman=Estimate())
    within_class, by_class = _within_class(indexed, counts, predictions, generator, checkpoint)
    validation = Validation(
        cases=int(rated.sum()),
        patients=len(np.unique(indexed.patients[rated])),
        folds=len(np.unique(folds)),
        calibrated=can_calibrate(counts),
        correlations=correlations,
        within_class=within_class,
        by_class=by_class,
        calibration=calibration(predicted, counts, indexed.patients),
        terms=predictor.terms(counts),
        paper_estimator=whole.estimator,
        paper_coefficients=None if whole.coefficients is None else whole.coefficients.tolist(),
        paper_folds=dict(estimators),
    )
    return PanelFit(counts, predicted, paper, validation)


def calibration(predicted: Floats, counts: ErrorCounts, patients: Integers) -> list[CalibrationBin]:
    """Bin predicted and observed error by quintile of the rated cases. Ties share a bin."""
    if not counts.rated.any():
        return []
    edges = np.quantile(predicted[counts.rated], np.arange(1, CALIBRATION_BINS) / CALIBRATION_BINS)
    bins = np.searchsorted(edges, predicted)
    rows = []
    for number in np.unique(bins[counts.rated]):
        part = counts.without(bins != number)
        ratings, wrong = int(part.readers.sum()), int(part.wrong.sum())
        excess = np.bincount(patients, part.wrong - part.readers * wrong / ratings)
        clusters = len(np.unique(patients[part.rated]))
        error = np.sqrt(excess @ excess * clusters / max(clusters - 1, 1)) / ratings
        rows.append(
            CalibrationBin(
                cases=int(part.rated.sum()),
                ratings=ratings,
                wrong=wrong,
                predicted=float(predicted @ part.readers / ratings),
                observed=wrong / ratings,
                margin=float(1.96 * error) if clusters > 1 and error else None,
            )
        )
    return rows


def _baselines(indexed: IndexedCases, counts: ErrorCounts, folds: Integers) -> dict[str, Floats]:
    """Return the class-only baselines, held out and in sample.

    Leaving a patient out moves a mean away from them, which makes a held-out r too low. With one
    class r is only that bias, so both are then zero.
    """
    if len(np.unique(indexed.classes[counts.rated])) < 2:
        return dict.fromkeys(["class_only", "class_in_sample"], np.zeros(len(folds)))
    return {
        "class_only": held_out(
            lambda training: class_means(indexed.classes, training), counts, folds
        ),
        "class_in_sample": class_means(indexed.classes, counts),
    }


def _within_class(
    indexed: IndexedCases,
    counts: ErrorCounts,
    predictions: dict[str, Floats],
    generator: np.random.Generator,
    checkpoint: Callable[[], None],
) -> tuple[dict[str, dict[str, Correlation]], list[dict[str, Correlation]]]:
    """Return the correlations within classes, pooled by side and for each class."""

    def among(members: Flags) -> dict[str, Correlation]:
        checkpoint()
        cases = members & counts.rated
        resampling, classes = Resampling(indexed.patients[cases], generator), indexed.classes[cases]
        observed = centre_classes(counts.error[cases], classes)
        return {
            name: resampling.correlate(centre_classes(values[cases], classes), observed)
            for name, values in predictions.items()
        }

    sides = {"both": counts.rated, "positive": indexed.positive, "negative": ~indexed.positive}
    pooled = {side: among(members) for side, members in sides.items()}
    diagnoses = indexed.diagnoses
    if diagnoses.is_binary:
        return pooled, [pooled["positive" if p else "negative"] for p in diagnoses.positive_classes]
    return pooled, [among(indexed.classes == number) for number in range(diagnoses.class_count)]
