import numpy as np
import pytest
from sklearn.metrics.pairwise import additive_chi2_kernel

from retrieval.similarity.neighbours import NO_CASE, chi2, lopo_neighbours


def test_chi2_worked_example():
    # ½ (0.25²/0.75 + 0.25²/0.75 + 0.5²/0.5) = ½ (1/12 + 1/12 + 1/2) = 1/3
    assert chi2([0.5, 0.5, 0, 0], [0.25, 0.25, 0.5, 0]) == pytest.approx(1 / 3)


def test_chi2_runs_from_zero_to_one():
    assert [chi2(query, np.eye(2)).tolist() for query in np.eye(2)] == [[0, 1], [1, 0]]


def test_lists_skip_the_patient_and_are_padded():
    signatures = np.array([[1, 0], [1, 0], [0.5, 0.5], [0, 1]])
    lists = lopo_neighbours(signatures, ["a", "a", "b", "c"], [False, True, False, True], 3)
    assert lists.positions.tolist() == [[2, 3, NO_CASE], [2, 3, NO_CASE], [0, 1, 3], [2, 0, 1]]
    assert lists.distances[0] == pytest.approx([1 / 3, 1, np.inf])
    assert lists.other_class.tolist() == [3, 2, 1, 2]
    assert lists.other_class_distances == pytest.approx([1, 1 / 3, 1 / 3, 1 / 3])


@pytest.mark.parametrize("cases", [0, 1, 3])
def test_a_single_patient_has_no_neighbours(cases):
    lists = lopo_neighbours(np.full((cases, 2), 0.5), ["a"] * cases, [True] * cases, 5)
    assert lists.positions.tolist() == [[NO_CASE] * 5] * cases
    assert lists.other_class.tolist() == [NO_CASE] * cases


@pytest.mark.parametrize("spread", [1, 1e-5], ids=["varied", "closer than single precision"])
def test_lists_equal_a_full_sort_of_scikit_learns_distances(spread):
    rng = np.random.default_rng(0)
    sparse = rng.dirichlet(np.ones(100), 800) * (rng.random((800, 100)) < 0.6)
    signatures = sparse[0] * (1 - spread) + sparse * spread * ((sparse[0] > 0) | (spread == 1))
    patients, positive = rng.integers(40, size=800), rng.random(800) < 0.1
    expected = -additive_chi2_kernel(signatures) / 2
    expected[patients[:, None] == patients] = np.inf

    lists = lopo_neighbours(signatures, patients, positive, 10)

    assert np.array_equal(lists.positions, expected.argsort(axis=1, kind="stable")[:, :10])
    np.testing.assert_allclose(lists.distances, np.sort(expected, axis=1)[:, :10])
    expected[positive[:, None] == positive] = np.inf
    assert np.array_equal(lists.other_class, expected.argmin(axis=1))
