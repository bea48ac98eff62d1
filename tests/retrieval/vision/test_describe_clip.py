import numpy as np
import pytest

from cases.parameters import Parameters
from retrieval.description_cache import source_of
from retrieval.exports import frame_rows
from retrieval.similarity.neighbours import chi2
from retrieval.similarity.signatures import signature
from retrieval.similarity.vocabulary import learn_words
from retrieval.vision import extraction
from retrieval.vision.description import Description, Regions
from retrieval.vision.extraction import describe_file
from retrieval.vision.overlap import Views, overlap_weights
from retrieval.vision.recipe import Recipe
from tests.retrieval.clips import make_clip_case, straight, sweep
from tests.retrieval.indexes import pending_cases, reindex
from tests.support.factories import make_collection
from tests.support.sweeps import write_clip


@pytest.fixture
def described(tmp_path):
    def describe(frames, **changes):
        recipe = Recipe.of(Parameters(radius=20, step=10, **changes))
        return describe_file(write_clip(tmp_path / "clip.avi", frames), recipe)

    return describe


def distances_from(first, *others):
    rows = first.scales[0].descriptors.astype(np.float32)
    words = [learn_words(rows, 20, np.random.default_rng(0))]
    return [chi2(signature(first, words), signature(other, words)) for other in others]


def test_weights_are_one_over_the_frames_that_cover_a_spot():
    # The probe moves right by 40 px twice; the last frame belongs to another sub-sequence.
    offsets = np.array([[0, 0], [-40, 0], [-80, 0], [0, 0]], np.float32)
    views = Views(np.arange(4), np.array([0, 0, 0, 1]), offsets, np.ones(4), registered=True)
    centres = np.array([[10, 5], [50, 5], [90, 5]], np.float32)
    weights = overlap_weights(views, 0, centres, np.ones((10, 100), bool))
    assert weights == pytest.approx([1, 1 / 2, 1 / 3])


def test_sub_sequences_count_equally_in_a_worked_example():
    words = np.array([[0.0], [10.0]], np.float32)
    regions = Regions(
        descriptors=np.array([[1], [9], [9], [2]]),
        frame=np.array([0, 0, 1, 7]),
        segment=np.array([0, 0, 0, 1]),
        cell=np.array([[0, 0], [1, 0], [0, 0], [0, 0]]),
        weight=np.array([1, 0.5, 0.5, 1]),
        dwell=np.ones(4),
    )
    description = Description((regions,), None, None, (), None)
    assert signature(description, [words]) == pytest.approx([(0.5 + 1) / 2, 0.5 / 2])


def test_a_resting_probe_barely_changes_the_signature(described):
    path = straight()
    rest = path[0] + np.random.default_rng(0).normal(0, 1.5, (80, 2))
    resting = described(sweep(np.concatenate([rest, path])))
    from_resting, from_spot = distances_from(described(sweep()), resting, described(sweep(rest)))
    assert from_resting < from_spot / 10
    assert resting.scales[0].dwell.max() > 50


def test_mosaics_give_a_like_signature_from_one_picture(described):
    on_mosaics = described(sweep(), mosaics=True)
    assert set(on_mosaics.scales[0].frame) == {0}
    assert np.ptp(on_mosaics.scales[0].cell[:, 0]) > 45
    spot = described(sweep(straight(1)))
    from_mosaic, from_spot = distances_from(described(sweep()), on_mosaics, spot)
    assert from_mosaic < from_spot / 3


@pytest.mark.parametrize("mosaics", [False, True])
def test_a_clip_with_no_stable_run_gets_a_signature_and_a_warning(described, mosaics):
    description = described([sweep(straight(1), seed)[0] for seed in range(6)], mosaics=mosaics)
    assert len(set(description.scales[0].frame)) == 6
    assert (description.scales[0].weight == 1).all()
    assert "never moves steadily" in description.warnings[0]


def test_a_long_clip_is_described_from_a_bounded_number_of_frames(described, monkeypatch):
    monkeypatch.setitem(extraction.MOST_VIEWS, "sift", 4)
    frames = sorted(set(described(sweep()).scales[0].frame))
    assert len(frames) <= 4
    assert frames[-1] >= 15


@pytest.mark.django_db
def test_a_trim_is_honoured_by_frames_and_mosaics():
    collection = make_collection(2)
    case = make_clip_case(collection, "clip", sweep(straight(12)) + sweep(straight(6), seed=1))
    reindex(collection)
    header, still, _, *rows = frame_rows(collection)
    assert header == ("case", "frame", "segment", "dx", "dy", "position")
    assert still == ("case-000", 0, 0, 0, 0, 1)
    assert [row[2] for row in rows] == [0] * 12 + [1] * 6
    assert rows[1][3:5] == pytest.approx((-15, -0.7), abs=0.5)
    assert [mosaic.first_frame for mosaic in source_of(case.lead).mosaics()] == [0, 12]

    case.media.update(trim_start=1.0)
    assert pending_cases(collection) == ["clip"]
    reindex(collection)
    assert [row[1] for row in frame_rows(collection) if row[0] == "clip"] == list(range(6))
    (mosaic,) = source_of(case.lead).mosaics()
    assert [path.name for path in case.lead.folder.glob("mosaic-*.jpg")] == [mosaic.file]
