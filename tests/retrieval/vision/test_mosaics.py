import cv2
import numpy as np
import pytest

from cases.media.field_of_view import find_field
from retrieval.vision import mosaics
from retrieval.vision.mosaics import stitch
from tests.retrieval.clips import straight, sweep, tissue

PLACES = straight(14, 22)
OFFSETS = (PLACES[0] - PLACES).astype(np.float32)


def likeness(picture):
    """Correlation of the mosaic's middle band with the tissue, where they agree best."""
    band = picture[70:-70, 50:-50].astype(np.float32)
    return cv2.matchTemplate(tissue().astype(np.float32), band, cv2.TM_CCOEFF_NORMED).max()


def test_a_mosaic_shows_the_tissue_that_was_swept():
    frames = sweep(PLACES)
    picture, field, scale = stitch(frames, OFFSETS, find_field(frames[0]).interior)
    assert picture.shape[1] == pytest.approx(242 + 13 * 22, abs=6)
    assert likeness(picture) > 0.95
    assert not picture[~field].any()
    assert scale == 1


def test_optical_flow_undoes_deformation(monkeypatch):
    rng = np.random.default_rng(0)
    frames = sweep(PLACES)
    field = find_field(frames[0]).interior
    rows, columns = np.mgrid[:256, :256].astype(np.float32)
    for number in range(1, len(frames)):
        dx, dy = (5 * np.sin(axis / 45 + rng.uniform(0, 6.3)) for axis in (rows, columns))
        frames[number] = cv2.remap(frames[number], columns + dx, rows + dy, cv2.INTER_LINEAR)

    def sharpness():
        picture = stitch(frames, OFFSETS, field)[0][70:-70, 50:-50].astype(np.float32)
        return (cv2.GaussianBlur(picture, (0, 0), 2) - cv2.GaussianBlur(picture, (0, 0), 4)).std()

    refined = sharpness()
    monkeypatch.setattr(mosaics, "_deformation", lambda *_: np.zeros((256, 256, 2), np.float32))
    assert refined > 1.2 * sharpness()


def test_a_large_mosaic_is_reduced(monkeypatch):
    monkeypatch.setattr(mosaics, "MOST_PIXELS", 40_000)
    frames = sweep(PLACES)
    picture, _, scale = stitch(frames, OFFSETS, find_field(frames[0]).interior)
    assert picture.size < 40_000
    assert picture.shape[1] / scale == pytest.approx(242 + 13 * 22, abs=12)
