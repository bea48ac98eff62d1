import numpy as np
import pytest
import statsmodels.api as sm

from difficulty.prediction.binomial import fit_binomial
from difficulty.prediction.inputs import ErrorCounts
from difficulty.prediction.regression import (
    Estimator,
    class_means,
    fit_paper,
    held_out,
    validation_folds,
)

ALPHA = np.linspace(0, 2, 200)
BETA = np.random.default_rng(0).random(200)


def test_huber_recovers_a_line_despite_outliers():
    truth = 0.1 + 0.2 * ALPHA + 0.1 * BETA
    wrong = np.random.default_rng(1).binomial(100, truth)
    wrong[:10] = 100
    fit = fit_paper(ALPHA, BETA, ErrorCounts(np.full(200, 100), wrong))
    assert fit.estimator == Estimator.HUBER
    assert fit.predicted == pytest.approx(truth, abs=0.03)


def test_a_collapse_is_detected_and_the_slope_survives():
    wrong = np.random.default_rng(1).binomial(1, 0.02 + 0.2 * ALPHA)
    assert abs(sm.RLM(wrong / 3, sm.add_constant(ALPHA)).fit().params[1]) < 1e-3
    fit = fit_paper(ALPHA, BETA, ErrorCounts(np.full(200, 3), wrong))
    assert fit.estimator == Estimator.BINOMIAL
    assert fit.predicted[-20:].mean() > 3 * fit.predicted[:20].mean()


@pytest.mark.parametrize(
    ("rated", "wrong"),
    [(0, 0), (14, np.arange(200) % 3), (200, 0), (200, np.arange(200) < 2), (200, 1)],
    ids=["no ratings", "too few", "no errors", "two errors", "equal errors"],
)
def test_with_too_little_to_learn_from_the_prediction_is_half_alpha(rated, wrong):
    tally = ErrorCounts(np.full(200, 3), np.zeros(200, int) + wrong).without(
        np.arange(200) >= rated
    )
    fit = fit_paper(ALPHA, BETA, tally)
    assert fit.estimator == Estimator.UNCALIBRATED
    assert (fit.predicted == ALPHA / 2).all()


def test_a_missing_rating_is_not_a_right_or_wrong_one():
    wrong = np.random.default_rng(1).binomial(20, 0.2 + 0.2 * ALPHA)
    tally = ErrorCounts(np.full(200, 20), wrong).without(np.arange(200) % 2 == 0)
    assert fit_paper(ALPHA, BETA, tally).predicted == pytest.approx(0.2 + 0.2 * ALPHA, abs=0.05)


def test_binomial_regression_agrees_with_statsmodels():
    generator = np.random.default_rng(2)
    readers = generator.integers(1, 60, 200)
    wrong = generator.binomial(readers, 0.1 + 0.3 * ALPHA)
    design = np.array([np.ones(200), ALPHA - 1])
    reference = sm.GLM(np.c_[wrong, readers - wrong], design.T, sm.families.Binomial()).fit()
    assert fit_binomial(design, readers, wrong) == pytest.approx(reference.params, abs=0.01)


def test_class_only_baseline_by_hand():
    classes = np.array([2, 2, 2, 0, 0])
    tally = ErrorCounts(np.array([2, 4, 4, 5, 0]), np.array([2, 1, 0, 1, 0]))
    predicted = held_out(lambda seen: class_means(classes, seen), tally, np.arange(5))
    # Case 3 is the only rated one of its class, so it gets the error rate of all other ratings.
    assert predicted == pytest.approx([1 / 8, 2 / 6, 3 / 6, 3 / 10, 1 / 5])


@pytest.mark.parametrize(("patients", "expected"), [(100, 100), (101, 10)])
def test_folds_keep_patients_whole(patients, expected):
    folds = validation_folds(np.arange(patients).repeat(3), np.random.default_rng(0)).reshape(-1, 3)
    assert len(np.unique(folds)) == expected
    assert (folds == folds[:, :1]).all()
