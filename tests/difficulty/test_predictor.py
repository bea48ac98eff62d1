import json
from dataclasses import asdict

import numpy as np
import pytest

from difficulty.prediction.correlation import pearson
from difficulty.prediction.inputs import ErrorCounts
from difficulty.prediction.predictor import compute_attributes, fit_predictor
from difficulty.prediction.regression import held_out
from difficulty.prediction.trust import Grade, assess_trust
from difficulty.prediction.validation import calibration, fit_panel
from tests.difficulty.banks import make_bank, synthetic_study


def fit(bank, tally):
    return fit_panel(bank, compute_attributes(bank, 10, 1), tally, seed=0)


def test_the_predictor_finds_what_the_class_does_not_explain():
    validation = fit(*synthetic_study()).validation
    assert validation.within_class["both"]["predictor"].pearson.low > 0.5
    assert assess_trust(validation).grade == Grade.GOOD


def test_a_harder_class_alone_earns_little_trust():
    bank, tally = synthetic_study()
    wrong = np.random.default_rng(0).binomial(9, np.where(bank.positive, 0.5, 0.1))
    trust = assess_trust(fit(bank, ErrorCounts(tally.readers, wrong)).validation)
    assert trust.grade == Grade.WEAK
    assert "one diagnosis is harder" in trust.sentence


@pytest.mark.parametrize(("cases", "per_patient"), [(30, 3), (120, 1)], ids=["single", "grouped"])
@pytest.mark.parametrize("change", ["flipped", "removed"])
def test_a_patients_ratings_never_reach_their_own_prediction(cases, per_patient, change):
    bank, tally = synthetic_study(cases, per_patient)
    own = bank.patients == 4
    flipped = ErrorCounts(tally.readers, np.where(own, tally.readers - tally.wrong, tally.wrong))
    before = fit(bank, tally)
    after = fit(bank, flipped if change == "flipped" else tally.without(own))
    assert (before.predicted[own] == after.predicted[own]).all()
    assert (before.paper[own] == after.paper[own]).all()
    assert (before.predicted != after.predicted).mean() > 0.8


def test_shuffled_errors_are_not_predicted():
    bank, tally = synthetic_study()
    attributes = compute_attributes(bank, 10, 1)
    generator = np.random.default_rng(0)
    held, in_sample = [], []
    for _ in range(20):
        shuffled = ErrorCounts(tally.readers, generator.permutation(tally.wrong))
        predicted = held_out(
            lambda seen: fit_predictor(attributes, seen).predicted, shuffled, bank.patients % 5
        )
        held.append(pearson(predicted, shuffled.error))
        in_sample.append(pearson(fit_predictor(attributes, shuffled).predicted, shuffled.error))
    assert np.mean(held) < 0.02
    assert np.mean(in_sample) > 0.2  # what a leak would look like


def test_a_case_weighs_as_much_as_it_has_readers():
    bank, tally = synthetic_study(readers=40)
    lone = np.arange(60) % 2 == 0
    mixed = ErrorCounts(np.where(lone, 1, 40), np.where(lone, 1, tally.wrong))
    predicted = fit_predictor(compute_attributes(bank, 10, 1), mixed).predicted
    assert predicted.mean() == pytest.approx(tally.error.mean(), abs=0.06)


@pytest.mark.parametrize(
    "kind", ["no ratings", "one class", "one patient", "one case", "identical signatures"]
)
def test_degenerate_banks_still_fit(kind):
    bank, tally = synthetic_study(cases=1 if kind == "one case" else 24)
    bank = make_bank(
        bank.signatures * 0 + 1 / 12 if kind == "identical signatures" else bank.signatures,
        bank.positive | (kind == "one class"),
        bank.patients * (kind != "one patient"),
    )
    result = fit(bank, tally.without(np.full(len(bank.patients), kind == "no ratings")))
    for values in (result.predicted, result.paper):
        assert ((values >= 0) & (values <= 1)).all()
    json.dumps(asdict(result.validation), allow_nan=False)
    assert assess_trust(result.validation).grade in (Grade.UNCHECKED, Grade.UNPROVEN)
    if kind != "identical signatures":
        assert result.validation.correlations["class_only"].pearson.value is None


def test_calibration_by_hand():
    tally = ErrorCounts(np.array([4, 4, 2, 0]), np.array([0, 2, 2, 0]))
    low, high = calibration(np.array([0.1, 0.1, 0.7, 0.9]), tally, np.arange(4))
    assert (low.cases, low.predicted, low.observed) == (2, pytest.approx(0.1), 0.25)
    # Two patients at 0 and 0.5: their mean has a standard error of 0.25.
    assert low.margin == pytest.approx(1.96 * 0.25)
    assert (high.cases, high.observed, high.margin) == (1, 1, None)


@pytest.mark.parametrize("positive", [(0, 1, 1, 0), (0, 0, 0, 0), (1, 1, 1, 1)])
def test_a_harder_class_is_found_though_it_shares_its_side(positive):
    generator = np.random.default_rng(0)
    classes = generator.permutation(60) % 3  # the fourth has no case
    signatures = generator.dirichlet(np.ones(12), 60)
    bank = make_bank(signatures, classes, np.arange(60) // 6, positive=positive)
    wrong = generator.binomial(20, np.array([0.1, 0.1, 0.6])[classes])
    validation = fit(bank, ErrorCounts(np.full(60, 20), wrong)).validation
    assert validation.correlations["class_only"].pearson.value > 0.9
    assert validation.correlations["predictor"].pearson.value > 0.9
    assert assess_trust(validation).grade == Grade.WEAK
    assert [row["alpha"].cases for row in validation.by_class] == [20, 20, 20, 0]
    assert max(validation.terms, key=lambda term: term.coefficient).setting == {"class": 2}
    has_beta = len(set(positive)) == 2
    assert ("beta" in [term.name for term in validation.terms]) == has_beta
    assert len(validation.paper_coefficients) == 2 + has_beta
    json.dumps(asdict(validation), allow_nan=False)


def test_the_order_of_two_classes_changes_no_prediction():
    bank, tally = synthetic_study(cases=24)
    turned = make_bank(bank.signatures, 1 - bank.classes, bank.patients, positive=(True, False))
    first, second = fit(bank, tally), fit(turned, tally)
    assert second.predicted == pytest.approx(first.predicted)
    assert second.validation.by_class[0]["alpha"] == first.validation.by_class[1]["alpha"]
