import numpy as np
import pytest

from cases.parameters import Parameters
from retrieval.comparison.methods import textures
from retrieval.comparison.methods.baselines import baseline_signatures
from retrieval.comparison.methods.nbnn import class_distances, nbnn_calls, total_distances
from retrieval.comparison.methods.outcomes import McNemar, averaged, holm, mcnemar
from retrieval.comparison.methods.variants import Cohort, video_outcomes
from retrieval.similarity.diagnoses import Diagnoses
from retrieval.similarity.voting import NO_CLASS
from retrieval.vision.description import Regions
from tests.support.factories import texture

FEATURES = {
    "sparse-sift": lambda frame, field: textures.sparse_sift(frame, field, 500),
    "textons": lambda frame, field: textures.texton_responses(frame, field, 2000),
    "haralick": lambda frame, field: textures.haralick(frame, field)[None],
}


def nbnn_score(distances, weights):
    return nbnn_calls(total_distances(distances, weights)[None], Diagnoses.binary([0])).scores[0]


def test_mcnemar_worked_example():
    # Of 8 disagreements, 1 or fewer fall to one side in (1 + 8) / 2⁸ of tosses; two-sided.
    right = np.array([True] * 7 + [False] + [True, False] * 5)
    reference = np.array([False] * 7 + [True] + [True, False] * 5)
    assert mcnemar(right, reference) == McNemar(7, 1, pytest.approx(18 / 256))
    assert mcnemar(right, right) == McNemar(0, 0, 1)
    assert holm([0.04, 0.01]) == pytest.approx([0.04, 0.02])


def test_nbnn_worked_example():
    descriptors = [np.array([[0], [4]]), np.array([[0]]), np.array([[1]]), np.array([[6]])]
    positive = Diagnoses.binary([False, True, False, True])
    distances = class_distances(
        descriptors, np.array(list("aabc")), positive, np.random.default_rng(0)
    )
    assert distances[0].tolist() == [[1, 36], [9, 4]]
    assert nbnn_score(distances[0], np.array([1, 1])) == pytest.approx((10 - 40) / 50)
    assert nbnn_score(distances[0], np.array([0, 1])) == pytest.approx(5 / 13)


def test_nbnn_gives_no_score_where_only_the_patient_has_the_class():
    descriptors = [np.array([[0]]), np.array([[1]])]
    rng = np.random.default_rng(0)
    distances = class_distances(descriptors, np.array([1, 2]), Diagnoses.binary([False, True]), rng)
    assert np.isnan(nbnn_score(distances[0], np.ones(1)))


def test_nbnn_names_the_nearest_class_however_many_share_a_side():
    totals = np.array([[4, 6, 6], [6, 9, 4], [4, np.inf, 2], [np.inf, 1, np.inf], [0, 0, 0]])
    calls = nbnn_calls(totals, Diagnoses(np.zeros(5, int), np.arange(3) > 0))
    assert calls.classes.tolist() == [0, 2, 2, NO_CLASS, 0]
    assert calls.scores == pytest.approx([-0.2, 0.2, 1 / 3, np.nan, 0], nan_ok=True)


def test_frame_votes_are_averaged_by_the_time_spent():
    votes = np.array([[[1.0]], [[-1.0]], [[0.5]]])
    assert averaged(votes, np.array([0, 0, 1]), np.array([3, 1, 2])).ravel().tolist() == [0.5, 0.5]


def test_only_overlap_weights_see_past_a_probe_that_lingers():
    def clip(words, dwell):
        rows, zeros = np.arange(len(words)), np.zeros(len(words), int)
        return Regions(np.eye(2)[words], rows, zeros, zeros, zeros + 1.0, np.array(dwell, float))

    # The first clip shows mostly word 1, as the positive case does, but rests on word 0.
    clips = [clip([0, 1, 1], [20, 1, 1]), clip([0], [1]), clip([1], [1])]
    cohort = Cohort(np.arange(3), Diagnoses.binary([True, False, True]), Parameters(vote_k=1))
    outcomes = dict(video_outcomes(clips, np.eye(2), cohort))
    assert outcomes["dense-sift-subsequences"].calls.scores[0] == 1
    assert outcomes["dense-sift-no-overlap"].calls.scores[0] == -1
    assert outcomes["dense-sift-summed-frames"].calls.scores[0] == -1
    assert outcomes["dense-sift-frame-votes"].calls.scores[0] == pytest.approx(-18 / 22)


@pytest.mark.parametrize("name", ["textons", "haralick"])
def test_textures_ignore_rotation_and_what_lies_outside_the_field(name):
    rows, columns = np.mgrid[:161, :161]
    disc = np.hypot(rows - 80, columns - 80) < 75
    stripes, blobs = texture(True, 3, 161), texture(False, 3, 161)
    original, turned, other = (
        np.abs(FEATURES[name](frame, disc).astype(float)).mean(axis=0)
        for frame in (stripes, np.rot90(stripes * disc).copy(), blobs)
    )
    assert np.linalg.norm(turned - original) < 0.1 * np.linalg.norm(other - original)


@pytest.mark.parametrize("name", FEATURES)
@pytest.mark.parametrize("shape", [(64, 64), (3, 200), (1, 1)])
def test_blank_and_tiny_pictures_get_a_signature(name, shape):
    features = FEATURES[name](np.zeros(shape, np.uint8), np.ones(shape, bool))
    textured = FEATURES[name](texture(False, 0), np.ones((160, 160), bool))
    for cases in ([features, features], [features, textured]):
        signatures = baseline_signatures(name, cases, 10, np.random.default_rng(0))
        assert signatures.sum(axis=1) == pytest.approx(1)
