"""The candidates, the sample and the test against chance, on synthetic data."""

import numpy as np
import pytest

from retrieval.radius.search import scoring
from retrieval.radius.search.candidates import candidate_scales, field_side, quick_descriptors
from retrieval.radius.search.sampling import balanced_sample
from retrieval.similarity.neighbours import lopo_neighbours
from retrieval.vision.derived import Source
from tests.retrieval.clips import sweep
from tests.support.sweeps import write_clip


@pytest.mark.parametrize(
    ("side", "present", "scales"),
    [
        (8, 30, [(4, 4)]),
        (32, 30, [(4, 4), (8, 4)]),
        (500, 30, [(15, 20), (30, 20), (60, 20), (120, 20)]),
        (2000, 20, [(20, 20), (60, 20), (120, 20), (240, 20), (480, 20)]),
    ],
)
def test_candidates_fit_the_pictures(side, present, scales):
    assert candidate_scales(side, present) == scales


@pytest.mark.parametrize("trim", [(None, None), (0.5, 0.6)])
def test_a_clip_is_sampled_within_its_trim_and_at_its_pixel_size(tmp_path, trim):
    source = Source(write_clip(tmp_path / "clip.avi", sweep()), "", *trim)
    assert field_side(source, zoom=2) == pytest.approx(124, abs=6)  # a disc of 248 px
    (usual,), (finer,) = (
        quick_descriptors(source, z, candidate_scales(500, 30)[:1]) for z in (1, 2)
    )
    assert len(usual) > 4 * len(finer) > 0


def test_the_sample_favours_no_class_and_no_patient():
    classes = np.repeat([0, 0, 1], [200, 20, 15])
    patients = np.concatenate([np.zeros(200, int), np.arange(1, 36)])
    rows = balanced_sample(classes, patients, 30, np.random.default_rng(0))
    assert np.bincount(classes[rows]).tolist() == [15, 15]
    assert len(set(patients[rows])) == 30


def separation(signatures, classes, patients, rng, *permutations):
    lists = [lopo_neighbours(np.exp(each), patients, classes, 5) for each in signatures]
    return scoring.separation(lists, classes, patients, rng, *permutations)


def test_the_score_is_not_raised_by_a_common_class():
    rng, classes = np.random.default_rng(0), (np.arange(200) < 20).astype(int)
    noise = rng.normal(size=(200, 6))
    found = separation([noise, noise + 4 * classes[:, None]], classes, np.arange(200), rng)
    assert found.scores == pytest.approx([0.5, 1], abs=0.06)
    assert found.p_value == 0.001


@pytest.mark.parametrize("per_patient", [1, 4])
def test_the_best_of_several_radii_rarely_beats_chance_by_luck(per_patient):
    """Also when each patient's cases look alike and share a diagnosis."""
    rng, patients = np.random.default_rng(0), np.repeat(np.arange(16), per_patient)
    found = 0
    for _ in range(80):
        looks = rng.normal(size=(6, 16, 4))[:, patients]
        looks += 0.1 * rng.normal(size=looks.shape)
        found += separation(looks, patients % 2, patients, rng, 39).p_value <= scoring.SIGNIFICANCE
    assert found <= 9  # 4 are expected
