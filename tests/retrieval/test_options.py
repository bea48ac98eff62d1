from dataclasses import replace

import numpy as np
import pytest

from cases.parameters import Parameters
from retrieval.similarity import options
from retrieval.similarity.diagnoses import Diagnoses
from retrieval.similarity.options import Gallery, fisher_criterion, neighbour_lists, search
from retrieval.similarity.signatures import same_word_shares
from retrieval.similarity.voting import figures, vote

FISHER = Parameters(word_weighting="fisher")
SELECTION = Parameters(word_weighting="selection")
OUTLIERS = Parameters(outlier_removal=True)
supervised = pytest.mark.parametrize(
    "parameters", [FISHER, SELECTION, OUTLIERS], ids=["fisher", "selection", "outliers"]
)


def synthetic_gallery(cases=60, words=100):
    """Three words in a hundred tell the classes apart, by frequency and by arrangement."""
    rng = np.random.default_rng(0)
    positive = np.arange(cases) % 2 == 0
    counts, cooccurrence = rng.gamma(4, size=(2, cases, words))
    counts[positive, :3] += 4
    cooccurrence[positive, :3] += 10
    signatures = counts / counts.sum(axis=1, keepdims=True)
    return Gallery(signatures, np.arange(cases) // 6, positive, cooccurrence)


def auc(gallery, parameters):
    lists = neighbour_lists(gallery, parameters, 5)
    truth = Diagnoses.binary(gallery.classes)
    return figures(vote(lists, truth, 5), truth).auc


def shuffled_auc(parameters):
    gallery, rng = synthetic_gallery(), np.random.default_rng(1)
    shuffles = (replace(gallery, classes=rng.permutation(gallery.classes)) for _ in range(40))
    return np.mean([auc(shuffled, parameters) for shuffled in shuffles])


def test_fisher_criterion_worked_example():
    # First word: means 0.2 and 0.7, variances 0.01 and 0.04, so 0.25 / 0.025.
    signatures = np.array([[0.1, 0.5, 0], [0.3, 0.3, 0], [0.5, 0.3, 0], [0.9, 0.5, 0]])
    positive = np.array([True, True, False, False])
    assert fisher_criterion(signatures, positive) == pytest.approx([10, 0, 0])


def test_fisher_criterion_of_three_classes():
    # Means 0.2, 0.2 and 0.8 differ by 0, 0.6 and 0.6, and each variance is 0.01.
    signatures = np.array([[0.1], [0.3], [0.1], [0.3], [0.7], [0.9]])
    assert fisher_criterion(signatures, np.arange(6) // 2) == pytest.approx([0.24 / 0.01])


@supervised
def test_each_option_helps_to_tell_three_classes_apart(parameters):
    rng, classes = np.random.default_rng(0), np.arange(120) % 3
    counts, cooccurrence = rng.gamma(4, size=(2, 120, 60))
    counts[np.arange(120), classes] += 6
    cooccurrence[np.arange(120), classes] += 15
    classes[0] = 3  # too rare to learn from
    signatures = counts / counts.sum(axis=1, keepdims=True)
    gallery = Gallery(signatures, np.arange(120) // 12, classes, cooccurrence)

    def alike(parameters):
        return (classes == classes[neighbour_lists(gallery, parameters, 5).positions].T).mean()

    assert alike(parameters) > alike(Parameters()) + 0.05


def test_cooccurrence_worked_example():
    # 0 0 1   Eight adjacent pairs, of which three join two 0s and none joins two 1s.
    # 1 0 ·
    cells = np.array([[0, 0], [1, 0], [2, 0], [0, 1], [1, 1]])
    shares = same_word_shares(np.array([0, 0, 1, 1, 0]), cells * 20 + 7, 20, 3)
    assert shares == pytest.approx([3 / 8, 0, 0])


@supervised
def test_each_option_improves_retrieval_where_few_words_matter(parameters):
    gallery = synthetic_gallery()
    assert auc(gallery, parameters) > auc(gallery, Parameters()) + 0.02


@supervised
def test_a_patients_diagnoses_do_not_change_that_patients_lists(parameters):
    gallery = synthetic_gallery()
    own = gallery.patients == 0
    before = neighbour_lists(gallery, parameters, 20)
    after = neighbour_lists(replace(gallery, classes=gallery.classes | own), parameters, 20)
    assert np.array_equal(before.positions[own], after.positions[own])
    assert np.array_equal(before.distances[own], after.distances[own])
    assert not np.array_equal(before.positions[~own], after.positions[~own])


@supervised
def test_shuffled_labels_fall_to_chance(parameters):
    assert shuffled_auc(parameters) == pytest.approx(0.5, abs=0.06)


@supervised
def test_shuffling_would_expose_an_option_fitted_on_the_query(parameters, monkeypatch):
    for name, at in (("_word_weights", 1), ("_outliers", 2)):

        def leaking(*arguments, honest=getattr(options, name), at=at):  # noqa: B008
            return honest(*arguments[:at], np.ones_like(arguments[at]), *arguments[at + 1 :])

        monkeypatch.setattr(options, name, leaking)
    assert shuffled_auc(parameters) > 0.65


@supervised
def test_an_uploaded_case_is_ranked_as_if_its_patient_were_held_out(parameters):
    gallery = synthetic_gallery()
    others = Gallery(*(values[6:] for values in vars(gallery).values()))
    positions, distances = search(
        gallery.signatures[0], gallery.cooccurrence[0], others, parameters
    )
    lists = neighbour_lists(gallery, parameters, 54)
    assert np.array_equal(positions + 6, lists.positions[0])
    assert distances == pytest.approx(lists.distances[0])


def test_patients_held_out_together_are_still_each_others_neighbours(monkeypatch):
    monkeypatch.setattr(options, "MOST_FOLDS", 2)
    gallery = synthetic_gallery()
    listed = neighbour_lists(gallery, FISHER, 54).positions[0]
    assert sorted(listed) == list(range(6, 60))


@supervised
@pytest.mark.parametrize("cases", [1, 7])
def test_with_nothing_to_learn_from_the_lists_are_the_plain_ones(parameters, cases):
    gallery = replace(synthetic_gallery(cases), classes=np.arange(cases) == 0)
    plain = neighbour_lists(gallery, Parameters(), 5)
    assert np.array_equal(neighbour_lists(gallery, parameters, 5).positions, plain.positions)


@supervised
def test_identical_cases_give_finite_distances(parameters):
    same = np.full((12, 4), 0.25)
    gallery = Gallery(same, np.arange(12), np.arange(12) % 2 == 0, same)
    assert not neighbour_lists(gallery, parameters, 5).distances.any()
