import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from retrieval.similarity.diagnoses import Diagnoses
from retrieval.similarity.neighbours import NO_CASE, Neighbours
from retrieval.similarity.voting import (
    NO_CLASS,
    VoteFigures,
    confusion_matrix,
    decide,
    figures,
    roc,
    subtype_votes,
    vote,
)

LISTS = Neighbours(
    positions=np.array([[1, 2, 3], [0, 2, 3], [3, NO_CASE, NO_CASE], [NO_CASE] * 3]),
    distances=np.array([[0.1, 0.15, 0.2], [0, 0.1, 0.1], [0.3, np.inf, np.inf], [np.inf] * 3]),
    other_class=np.full(4, NO_CASE),
    other_class_distances=np.full(4, np.inf),
)
POSITIVE = Diagnoses.binary([True, True, False, False])


def figures_at(scores, positive, theta=0):
    truth = Diagnoses.binary(positive)
    shares = np.nan_to_num(np.c_[1 - scores, 1 + scores] / 2)
    return figures(decide(shares, truth, theta), truth)


def test_votes_are_weighted_by_inverse_distance():
    # Weights 10, 20/3 and 5 give (10 − 35/3) / (65/3); an identical neighbour decides alone.
    assert vote(LISTS, POSITIVE, 3).scores == pytest.approx([-1 / 13, 1, -1, np.nan], nan_ok=True)
    assert vote(LISTS, POSITIVE, 2).scores[0] == pytest.approx(1 / 5)


def test_theta_trades_sensitivity_for_specificity():
    scores = np.array([0.9, -0.2, 0.5, -0.1, -1, np.nan])
    positive = np.array([True, True, True, False, False, True])
    assert figures_at(scores, positive) == VoteFigures(
        5, 0.8, pytest.approx(2 / 3), 1, pytest.approx(5 / 6)
    )
    lenient = figures_at(scores, positive, theta=-0.5)
    assert (lenient.sensitivity, lenient.specificity) == (1, 0.5)


def test_each_point_of_the_roc_curve_is_the_outcome_at_its_theta():
    rng = np.random.default_rng(0)
    positive = rng.random(200) < 0.3
    scores = np.clip(rng.normal(positive - 0.5), -1, 1).round(1)
    curve = roc(scores, positive)
    for theta, *rates in zip(curve.theta, curve.sensitivity, curve.specificity, strict=True):
        outcome = figures_at(scores, positive, theta)
        assert rates == pytest.approx([outcome.sensitivity, outcome.specificity])
    assert figures_at(scores, positive).auc == pytest.approx(roc_auc_score(positive, scores))


def test_what_cannot_be_computed_is_none():
    assert figures_at(np.array([np.nan]), np.array([True])) == VoteFigures(
        0, None, None, None, None
    )
    assert figures_at(np.array([1.0]), np.array([True])) == VoteFigures(1, 1, 1, None, None)


def test_theta_picks_the_side_and_the_largest_share_on_it_the_class():
    shares = np.array([[0.4, 0.25, 0.35], [0.5, 0.3, 0.2], [0, 0, 0]])
    split = Diagnoses(np.array([1, 1, 0]), np.arange(3) > 0)
    assert decide(shares, split).classes.tolist() == [2, 0, NO_CLASS]
    assert decide(shares, split, theta=-0.1).classes.tolist() == [2, 1, NO_CLASS]
    assert figures(decide(shares, split), split) == VoteFigures(2, 0, 0.5, None, None)


@pytest.mark.parametrize("positive", [False, True])
def test_without_a_split_the_largest_share_wins_and_only_accuracy_is_given(positive):
    truth = Diagnoses(np.array([0, 1]), np.full(3, positive))
    calls = decide(np.array([[0.4, 0.25, 0.35], [0.1, 0.2, 0.7]]), truth, theta=0.5)
    assert calls.classes.tolist() == [0, 2]
    assert figures(calls, truth) == VoteFigures(2, 0.5, None, None, None)


def test_subtypes_are_voted_by_the_neighbours_that_have_one():
    assert subtype_votes(LISTS, np.array([0, 0, 1, 1]), 3).tolist() == [1, 0, 1, NO_CLASS]
    partly = np.array([0, NO_CLASS, 2, NO_CLASS])
    assert subtype_votes(LISTS, partly, 1).tolist() == [2, 0, NO_CLASS, NO_CLASS]


def test_confusion_matrix_has_the_reference_in_rows():
    truth, voted = np.array([0, 0, 0, 1, NO_CLASS, 1]), np.array([0, 1, 1, 1, 0, NO_CLASS])
    assert confusion_matrix(truth, voted, 2).tolist() == [[1, 2], [0, 1]]
