import statistics
from dataclasses import replace

import numpy as np
import pytest

from difficulty.prediction.attributes import fisher_spread, vote_error
from difficulty.prediction.inputs import IndexedCases
from retrieval.similarity.diagnoses import Diagnoses
from tests.difficulty.banks import make_bank, synthetic_study


@pytest.fixture
def listed():
    """Cases 0 to 2 are positive. Case 3 has only two neighbours, and case 4 none."""
    neighbours = [[1, 3, 4, 2], [0, 2, 3, 4], [3, 4, 0, 1], [4, 0, -1, -1], [-1] * 4]
    distances = [[1, 2, 4, 5]] * 3 + [[1, 3, np.inf, np.inf], [np.inf] * 4]
    return IndexedCases(
        np.arange(5),
        Diagnoses.binary(np.arange(5) < 3),
        np.ones((5, 1)),
        np.array(neighbours),
        np.array(distances),
    )


def test_alpha_by_hand(listed):
    # Case 0 hears +, −, −: 1 − (1 − 2) / 3. Case 3 is negative and hears −, +.
    assert vote_error(listed, 3, 1) == pytest.approx([4 / 3, 2 / 3, 4 / 3, 1, 1])
    assert vote_error(listed, 2, 1) == pytest.approx([1, 0, 2, 1, 1])


def test_alpha_weights_positive_votes(listed):
    # Case 0: 1 − (6 − 2) / 8. Case 1: 1 − (12 − 1) / 13. Case 3: 1 + (6 − 1) / 7.
    assert vote_error(listed, 3, 6) == pytest.approx([1 / 2, 2 / 13, 1 / 2, 12 / 7, 1])


def test_another_class_on_the_same_side_is_still_another_class(listed):
    three = replace(listed, diagnoses=Diagnoses(np.array([1, 2, 1, 0, 0]), np.arange(3) > 0))
    # Case 0 hears another positive class, then two negatives. Case 2 hears −, −, its own.
    assert vote_error(three, 3, 1)[[0, 2]] == pytest.approx([2, 4 / 3])
    assert vote_error(three, 4, 6)[0] == pytest.approx(1 - (6 - 8) / 14)


def test_beta_by_hand():
    signatures = [[0.25, 0.75], [0.1, 0.9], [0.3, 0.7], [0.6, 0.4], [0.8, 0.2]]
    bank = make_bank(signatures, [1, 0, 0, 1, 1])
    # Without case 0 the means differ by ∓0.5 and every variance is 0.01, so d = (−25, 25).
    # Its terms are −6.25 and 18.75, which lie 12.5 from their mean.
    assert fisher_spread(bank)[0] == pytest.approx(12.5)


def test_beta_leaves_out_the_whole_patient():
    bank, _ = synthetic_study(cases=18)
    for case, beta in enumerate(fisher_spread(bank)):
        others = bank.patients != bank.patients[case]
        terms = []
        for word in bank.signatures.T:
            negative, positive = word[others & ~bank.positive], word[others & bank.positive]
            gap = statistics.mean(negative) - statistics.mean(positive)
            variance = (statistics.pvariance(negative) + statistics.pvariance(positive)) / 2
            terms.append(word[case] * gap * abs(gap) / variance)
        assert beta == pytest.approx(statistics.pstdev(terms))


def test_beta_ignores_words_that_do_not_vary_within_the_classes():
    bank = make_bank([[0.1, 0.9]] * 3 + [[0.7, 0.3]] * 3, [0, 0, 0, 1, 1, 1])
    assert not fisher_spread(bank).any()
