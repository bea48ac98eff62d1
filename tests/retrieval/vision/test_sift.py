import cv2
import numpy as np
import pytest

from cases.media.decoding import grey_frames
from retrieval.similarity.neighbours import chi2
from retrieval.similarity.vocabulary import assign_words, learn_words, sample_descriptors
from retrieval.vision import sift
from retrieval.vision.grid import disk_grid
from retrieval.vision.sift import DenseSift
from tests.support.factories import texture
from tests.support.real_data import real_data

SIDE = 400
FIELD = np.hypot(*np.mgrid[:SIDE, :SIDE] - (SIDE - 1) / 2) < SIDE / 2


def seen(picture, degrees=0, shift=0):
    """The middle of the picture, as a probe that is turned and moved would see it."""
    height, width = picture.shape
    transform = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    transform[:, 2] += np.array([SIDE - width, SIDE - height]) / 2 + shift
    return cv2.warpAffine(picture, transform, (SIDE, SIDE), flags=cv2.INTER_CUBIC) * FIELD


def cosines(first, second):
    first, second = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (first, second))
    return (first * second).sum(axis=1)


@pytest.mark.parametrize(
    "change",
    [
        lambda picture: seen(picture, degrees=37),
        lambda picture: seen(picture, degrees=90),
        lambda picture: seen(picture, shift=9),
        lambda picture: seen(picture // 2 + 60),
    ],
    ids=["turned 37°", "turned 90°", "shifted", "less contrast"],
)
def test_a_signature_changes_far_less_than_between_tissues(change):
    folder = real_data("colon-histology/images")
    pictures = [next(grey_frames(path)) for path in sorted(folder.glob("*.jpg"))[::33]]
    describe = DenseSift(FIELD, disk_grid(FIELD, 30, 10).centres, 30)
    plain = [describe(seen(picture)) for picture in pictures]
    rng = np.random.default_rng(0)
    words = learn_words(sample_descriptors(plain, len(plain), rng), 40, rng)

    def signature(descriptors):
        return np.bincount(assign_words(descriptors, words), minlength=40) / len(descriptors)

    before = np.array([signature(descriptors) for descriptors in plain])
    after = np.array([signature(describe(change(picture))) for picture in pictures])
    between = [chi2(a, b) for row, a in enumerate(before) for b in before[:row]]
    assert chi2(before, after).mean() < np.mean(between) / 4


def test_descriptors_agree_with_opencv_at_the_same_orientation(monkeypatch):
    picture, field = texture(False, 3, 200), np.ones((200, 200), bool)
    centres = disk_grid(field, 40, 20).centres
    monkeypatch.setattr(sift, "_orientations", lambda *_: np.full(len(centres), 0.5, np.float32))
    ours = DenseSift(field, centres, 16)(picture).astype(float)
    keypoints = [cv2.KeyPoint(float(x), float(y), 16 / 3, np.degrees(0.5)) for x, y in centres]
    theirs = cv2.SIFT.create().compute(picture, keypoints)[1].reshape(-1, 16, 8)
    # OpenCV counts directions the other way round.
    theirs = theirs[:, :, -np.arange(8)].reshape(-1, 128)
    assert cosines(ours, theirs).min() > 0.97
    assert cosines(ours, theirs[::-1]).mean() < 0.7


def test_nothing_outside_the_field_matters():
    picture = texture(True, 0, SIDE)
    describe = DenseSift(FIELD, disk_grid(FIELD, 30, 20).centres, 30)
    assert cosines(describe(picture) * 1.0, describe(picture * FIELD) * 1.0).min() > 0.999


@pytest.mark.parametrize("radius", [4, 30, 60])
def test_a_flat_disc_has_no_texture(radius):
    describe = DenseSift(FIELD, disk_grid(FIELD, radius, 20).centres, radius)
    assert not describe(FIELD * np.uint8(230)).any()
