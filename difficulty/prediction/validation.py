"""Both predictors fitted to one panel of readers, and judged on patients they did not see."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from common.arrays import Floats, Integers
from common.progress import ProgressReporter, no_report
from common.proportions import Estimate
from difficulty.prediction.correlation import Correlation, Resampling, centre_classes
from difficulty.prediction.inputs import ErrorCounts, IndexedCases
from difficulty.prediction.names import PANELS
from difficulty.prediction.predictor import Attributes, Term, fit_predictor
from difficulty.prediction.readings import Readings
from difficulty.prediction.regression import (
    Estimator,
    can_calibrate,
    class_means,
    fit_paper,
    held_out,
    validation_folds,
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
    # For "both", "positive" and "negative", and in each for "predictor", "paper" and "alpha".
    within_class: dict[str, dict[str, Correlation]]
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
    bank: IndexedCases,
    attributes: Attributes,
    readings: Readings,
    seed: int,
    report: ProgressReporter = no_report,
) -> dict[str, PanelFit]:
    fits: dict[str, PanelFit] = {}
    for done, name in enumerate(PANELS):
        report(done, len(PANELS), "Estimating difficulty")
        panel = readings.panel(name)
        if fits and len(panel.case) == len(readings.case):
            fits[name] = fits["all"]
        else:
            fits[name] = fit_panel(bank, attributes, panel.tally(bank.positive), seed)
    return fits


def fit_panel(
    bank: IndexedCases, attributes: Attributes, tally: ErrorCounts, seed: int
) -> PanelFit:
    generator = np.random.default_rng(seed)
    folds = validation_folds(bank.patients, generator)
    estimators: Counter[Estimator] = Counter()

    def paper_prediction(seen: ErrorCounts) -> Floats:
        fit = fit_paper(attributes.alpha, attributes.beta, seen)
        estimators[fit.estimator] += 1
        return fit.predicted

    predicted = held_out(lambda seen: fit_predictor(attributes, seen).predicted, tally, folds)
    paper = held_out(paper_prediction, tally, folds)
    predictions = {"predictor": predicted, "paper": paper, "alpha": attributes.alpha}
    whole = fit_paper(attributes.alpha, attributes.beta, tally)
    rated = tally.rated
    resampling = Resampling(bank.patients[rated], generator)
    correlations = {
        name: resampling.correlate(values[rated], tally.error[rated])
        for name, values in (predictions | _baselines(bank, tally, folds)).items()
    }
    # Held-out class means rank the cases of a class exactly backwards, which says nothing.
    correlations["class_only"] = replace(correlations["class_only"], spearman=Estimate())
    validation = Validation(
        cases=int(rated.sum()),
        patients=len(np.unique(bank.patients[rated])),
        folds=len(np.unique(folds)),
        calibrated=can_calibrate(tally),
        correlations=correlations,
        within_class=_within_class(bank, tally, predictions, generator),
        calibration=calibration(predicted, tally, bank.patients),
        terms=fit_predictor(attributes, tally).terms,
        paper_estimator=whole.estimator,
        paper_coefficients=None if whole.coefficients is None else whole.coefficients.tolist(),
        paper_folds=dict(estimators),
    )
    return PanelFit(tally, predicted, paper, validation)


def calibration(predicted: Floats, tally: ErrorCounts, patients: Integers) -> list[CalibrationBin]:
    """Predicted against observed error in fifths of the rated cases. Ties share a bin."""
    if not tally.rated.any():
        return []
    edges = np.quantile(predicted[tally.rated], np.arange(1, CALIBRATION_BINS) / CALIBRATION_BINS)
    bins = np.searchsorted(edges, predicted)
    rows = []
    for number in np.unique(bins[tally.rated]):
        part = tally.without(bins != number)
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


def _baselines(bank: IndexedCases, tally: ErrorCounts, folds: Integers) -> dict[str, Floats]:
    """Leaving a patient out moves a mean away from them, which makes a held-out r too low.

    So the baseline is also given in sample, and never for one class, where r is only that bias.
    """
    if len(np.unique(bank.positive[tally.rated])) < 2:
        return dict.fromkeys(["class_only", "class_in_sample"], np.zeros(len(folds)))
    return {
        "class_only": held_out(lambda seen: class_means(bank.positive, seen), tally, folds),
        "class_in_sample": class_means(bank.positive, tally),
    }


def _within_class(
    bank: IndexedCases,
    tally: ErrorCounts,
    predictions: dict[str, Floats],
    generator: np.random.Generator,
) -> dict[str, dict[str, Correlation]]:
    rated = tally.rated
    subsets = {"both": rated, "positive": rated & bank.positive, "negative": rated & ~bank.positive}
    table = {}
    for subset, cases in subsets.items():
        resampling = Resampling(bank.patients[cases], generator)
        observed = centre_classes(tally.error[cases], bank.positive[cases])
        table[subset] = {
            name: resampling.correlate(
                centre_classes(values[cases], bank.positive[cases]), observed
            )
            for name, values in predictions.items()
        }
    return table
