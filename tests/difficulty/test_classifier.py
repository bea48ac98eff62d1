import numpy as np
import pytest
from sklearn.linear_model import Ridge

from difficulty.prediction.classifier import (
    PENALTY,
    classifier_features,
    doubts_by_fold,
    held_out_scores,
    principal_components,
)
from tests.difficulty.banks import make_bank, synthetic_study


def refitted(features, patients, targets):
    scores = np.empty(targets.shape)
    for patient in np.unique(patients):
        own = patients == patient
        scores[own] = Ridge(PENALTY).fit(features[~own], targets[~own]).predict(features[own])
    return scores


@pytest.mark.parametrize("per_patient", [3, 14], ids=["small patients", "larger than the features"])
@pytest.mark.parametrize("embedding_size", [None, 5, 80])
def test_scores_equal_a_ridge_refitted_without_each_patient(embedding_size, per_patient):
    study, _ = synthetic_study(32, per_patient)
    embeddings = embedding_size and np.random.default_rng(0).normal(size=(32, embedding_size))
    bank = make_bank(study.signatures, np.arange(32) % 3, study.patients, embeddings, (0, 1, 1))
    features, targets = classifier_features(bank), 2 * np.eye(3)[bank.classes] - 1
    scores = held_out_scores(principal_components(features), bank.patients, targets)
    assert scores == pytest.approx(refitted(features, bank.patients, targets), abs=1e-4)


def test_a_cases_doubt_is_the_log_odds_of_any_wrong_class():
    study, _ = synthetic_study(cases=30)
    bank = make_bank(study.signatures, np.arange(30) % 3, positive=(0, 0, 0))
    features, cases, folds = classifier_features(bank), np.arange(30), np.arange(30) // 3
    chances = np.exp(2 * refitted(features, bank.patients, 2 * np.eye(3)[bank.classes] - 1))
    right = chances[cases, bank.classes] / chances.sum(axis=1)
    doubts = doubts_by_fold(principal_components(features), bank, folds)
    assert doubts[folds, cases] == pytest.approx(np.log((1 - right) / right), abs=1e-3)


def test_hiding_a_folds_diagnoses_keeps_the_scale_of_the_other_doubts():
    bank, _ = synthetic_study(cases=400, per_patient=1)
    folds = np.arange(400) % 4
    doubts = doubts_by_fold(principal_components(classifier_features(bank)), bank, folds)
    own = doubts[folds, np.arange(400)]
    slopes = [np.polyfit(own[folds != f], doubts[f, folds != f], 1)[0] for f in range(4)]
    assert np.mean(slopes) == pytest.approx(1, abs=0.03)
