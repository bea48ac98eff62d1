import json
from dataclasses import asdict

import numpy as np
import pytest
from scipy.special import expit, logit

from difficulty.prediction.attributes import compute_attributes
from difficulty.prediction.correlation import centre_classes, pearson
from difficulty.prediction.inputs import ErrorCounts
from difficulty.prediction.predictor import TYPICAL_ERROR, Predictor
from difficulty.prediction.trust import Grade, assess_trust
from difficulty.prediction.validation import calibration, fit_panel
from tests.difficulty.banks import make_bank, synthetic_study


def fit(bank, tally):
    return fit_panel(bank, compute_attributes(bank, 10, 1), Predictor.of(bank, 0), tally, seed=0)


def predict(bank, tally):
    return Predictor.of(bank, 0).predict(tally)


def first(tally, rated):
    return tally.without(np.arange(len(tally.readers)) >= rated)


def within_class(bank, predicted, truth):
    return pearson(*(centre_classes(values, bank.classes) for values in (predicted, truth)))


def test_with_no_ratings_the_prediction_follows_errors_on_the_scale_of_an_error_rate():
    bank, tally = synthetic_study(cases=120)
    predicted = predict(bank, first(tally, 0))
    assert within_class(bank, predicted, tally.error) > 0.75
    assert expit(logit(predicted).mean()) == pytest.approx(TYPICAL_ERROR, abs=0.01)
    assert 0.02 < predicted.min() < 0.1
    assert 0.4 < predicted.max() < 0.85


def test_ratings_move_the_prediction_gradually():
    bank, tally = synthetic_study(readers=3)
    worse = ErrorCounts(tally.readers + 2, tally.wrong + 2)
    predictor = Predictor.of(bank, 0)
    path = np.array([predictor.predict(first(worse, rated)) for rated in range(41)])
    steps = np.abs(np.diff(path, axis=0)).mean(axis=1)
    assert steps.min() > 0
    assert steps.max() < 0.1
    assert steps[10:].max() < 0.025
    gaps = np.abs(path.mean(axis=1) - worse.error.mean())
    assert gaps[40] < gaps[10] < gaps[0]
    assert gaps[40] < gaps[0] / 4


def test_many_ratings_teach_which_looks_are_hard_in_each_class():
    generator = np.random.default_rng(0)
    classes, embeddings = np.arange(600) % 3, generator.normal(size=(600, 8))
    chance = expit(embeddings[np.arange(600), classes] - 1)  # another feature in each class
    signatures = generator.dirichlet(np.ones(4), 600)
    bank = make_bank(signatures, classes, None, embeddings, positive=(0, 1, 1))
    tally = ErrorCounts(np.full(600, 5), generator.binomial(5, chance))
    predictor = Predictor.of(bank, 0)
    none, few, many = (
        within_class(bank, predictor.predict(first(tally, rated)), chance) for rated in (0, 30, 600)
    )
    assert abs(none) < 0.2
    assert none < few < many
    assert many > 0.9
    few_looks, many_looks = (predictor.terms(first(tally, rated))[-1] for rated in (30, 600))
    assert few_looks.support < 0.3 < 0.7 < many_looks.support
    assert many_looks.coefficient == pytest.approx(1, abs=0.25)


def test_the_terms_start_at_the_prior():
    bank, tally = synthetic_study()
    predictor = Predictor.of(bank, 0)
    classifier, *others = predictor.terms(first(tally, 0))
    spread = logit(predictor.predict(first(tally, 0))).std()
    assert (classifier.coefficient, classifier.support) == (pytest.approx(spread, rel=0.1), 0)
    assert [term.name for term in others] == ["class", "looks"]
    for term in others:
        assert (term.coefficient, term.support) == pytest.approx((0, 0))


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


@pytest.mark.parametrize(("cases", "per_patient"), [(30, 3), (240, 2)], ids=["single", "grouped"])
@pytest.mark.parametrize("new_class", ["the other", "an unused one"])
@pytest.mark.parametrize("rated", [0, 240])
def test_a_diagnosis_never_reaches_its_patients_other_cases(cases, per_patient, new_class, rated):
    study, tally = synthetic_study(cases, per_patient)
    changed, *others = np.flatnonzero(study.patients == 4)
    classes = study.classes.copy()
    classes[changed] = 1 - classes[changed] if new_class == "the other" else 2
    before, after = (
        predict(
            make_bank(study.signatures, each, study.patients, None, (0, 1, 1)), first(tally, rated)
        )
        for each in (study.classes, classes)
    )
    assert after[others] == pytest.approx(before[others], abs=1e-12)
    assert (np.abs(after - before) > 1e-6).mean() > 0.8


def test_shuffled_errors_are_not_predicted():
    bank, tally = synthetic_study()
    predictor, generator = Predictor.of(bank, 0), np.random.default_rng(0)
    shuffles = [ErrorCounts(tally.readers, generator.permutation(tally.wrong)) for _ in range(20)]
    assert np.mean([pearson(predictor.predict(each), each.error) for each in shuffles]) < 0.02
    assert assess_trust(fit(bank, shuffles[0]).validation).grade == Grade.UNPROVEN


def test_a_case_weighs_more_with_more_readers_but_never_as_much_as_many_cases():
    bank, _ = synthetic_study()

    def all_wrong(cases, readers):
        tally = first(ErrorCounts(np.full(60, readers), np.full(60, readers)), cases)
        return predict(bank, tally)[30:].mean()

    assert all_wrong(0, 1) < all_wrong(1, 1) < all_wrong(1, 5) < all_wrong(1, 10**6)
    assert all_wrong(1, 10**6) < all_wrong(12, 1)


@pytest.mark.parametrize("kind", ["one class", "one patient", "identical signatures"])
def test_cases_that_nothing_tells_apart_all_get_the_typical_error(kind):
    study, tally = synthetic_study(cases=24)
    bank = make_bank(
        study.signatures * 0 + 1 / 12 if kind == "identical signatures" else study.signatures,
        np.arange(24) % 3 * (kind != "one class"),
        study.patients * (kind != "one patient"),
        positive=(0, 1, 1),
    )
    assert predict(bank, first(tally, 0)) == pytest.approx(TYPICAL_ERROR, abs=1e-12)


def test_one_patient_of_each_diagnosis_does_not_make_every_case_hard():
    study, tally = synthetic_study(cases=24)
    bank = make_bank(study.signatures, study.classes, patients=study.classes)
    assert predict(bank, first(tally, 0)) == pytest.approx(TYPICAL_ERROR)


@pytest.mark.parametrize("cases", [2, 3, 4, 7])
@pytest.mark.parametrize("wrong", [0, 9])
def test_a_tiny_collection_gets_no_certainty(cases, wrong):
    study, _ = synthetic_study(cases)
    bank = make_bank(study.signatures, np.arange(cases) % 2)
    predicted = predict(bank, ErrorCounts(np.full(cases, 9), np.full(cases, wrong)))
    assert ((predicted > 0.005) & (predicted < 0.99)).all()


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
    assert validation.correlations["predictor"].pearson.value > 0.85
    assert assess_trust(validation).grade == Grade.WEAK
    assert [row["alpha"].cases for row in validation.by_class] == [20, 20, 20, 0]
    assert max(validation.terms, key=lambda term: term.coefficient).setting == {"class": 2}
    has_beta = len(set(positive)) == 2
    assert len(validation.paper_coefficients) == 2 + has_beta
    json.dumps(asdict(validation), allow_nan=False)


def test_the_order_of_two_classes_changes_no_prediction():
    bank, tally = synthetic_study(cases=24)
    turned = make_bank(bank.signatures, 1 - bank.classes, bank.patients, positive=(True, False))
    first, second = fit(bank, tally), fit(turned, tally)
    assert second.predicted == pytest.approx(first.predicted)
    assert second.validation.by_class[0]["alpha"] == first.validation.by_class[1]["alpha"]
