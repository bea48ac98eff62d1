from itertools import islice

import cv2
import numpy as np
import pytest

from cases.media.decoding import grey_frames
from cases.media.field_of_view import diameter, find_clip_field, find_field
from retrieval.vision.grid import disk_grid
from tests.support.factories import texture
from tests.support.field_stops import (
    FAULTS,
    SHAPES,
    WITHOUT_STOP,
    endoscope_picture,
    picture_without_stop,
)
from tests.support.real_data import real_data


def disc(x=150, y=130, radius=110, shape=(260, 320)):
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    return np.hypot(columns - x, rows - y) <= radius


def export(inside, margin=0):
    tissue = texture(False, 1, 320)[: len(inside)].clip(40, 255)
    picture = np.where(inside, tissue, margin).astype(np.uint8)
    cv2.putText(picture, "Logo", (2, 22), cv2.FONT_HERSHEY_SIMPLEX, 0.7, 255, 2)
    picture[-12:-6, -50:-5] = 255
    return picture


def assert_is(found, inside):
    assert not (found & ~inside).any()
    assert found.sum() > 0.9 * inside.sum()


@pytest.mark.parametrize("margin", [0, 16])
@pytest.mark.parametrize("inside", [disc(), disc(x=200), disc(x=160, radius=145)])
def test_the_disc_is_found_without_logo_or_scale_bar(inside, margin):
    assert_is(find_field(export(inside, margin)).interior, inside)


def test_black_tissue_at_the_rim_is_still_inside():
    picture = export(disc())
    picture[disc(x=250, radius=50)] = 0
    assert_is(find_field(picture).interior, disc())


def test_a_dark_opening_is_read_past():
    frames = [np.zeros((260, 320), np.uint8)] * 30 + [export(disc())]
    assert_is(find_clip_field(frames).interior, disc())


@pytest.mark.parametrize(
    "picture",
    [
        texture(True, 0),
        np.zeros((50, 50), np.uint8),
        (texture(False, 0) > 170).astype(np.uint8) * 200,
        np.pad(texture(False, 0).clip(40, 255), ((20, 20), (0, 0))),
    ],
    ids=["texture", "black", "spots on black", "letterbox"],
)
def test_a_picture_with_no_disc_is_used_whole(picture):
    assert find_field(picture).interior.all()


def test_every_frame_of_a_real_export_gives_its_disc():
    for frame in islice(grey_frames(real_data("pcle/colon.mpeg")), 0, None, 20):
        assert diameter(find_field(frame).interior) == pytest.approx(572, abs=4)


def test_disks_lie_wholly_inside_the_field():
    grid = disk_grid(disc(), 30, 20)
    assert np.linalg.norm(grid.centres - (150, 130), axis=1).max() <= 110 - 30 + 1
    assert len(grid.centres) == pytest.approx(np.pi * 80**2 / 20**2, rel=0.15)
    assert (np.diff(grid.centres, axis=0) == 20 * np.diff(grid.cells, axis=0)).all()


@pytest.mark.parametrize("fault", FAULTS)
def test_discs_and_octagons_are_found_through_the_faults_of_real_pictures(fault):
    for shape in SHAPES:
        picture, inside = endoscope_picture(shape, fault, seed=2)
        field = find_field(picture)
        assert field.share == pytest.approx(inside.mean(), abs=0.03), shape
        assert (field.interior & ~inside).mean() < 0.03, shape


@pytest.mark.parametrize("kind", WITHOUT_STOP)
def test_a_dark_picture_with_no_field_stop_is_used_whole(kind):
    assert [find_field(picture_without_stop(kind, seed)).share for seed in range(3)] == [1, 1, 1]


def test_a_disc_on_white_is_found():
    assert find_field(np.where(disc(), export(disc()), 255)).share == pytest.approx(0.457, abs=0.02)


@pytest.mark.parametrize("folder", ["colon-histology", "mitoses", "animals"])
def test_no_real_picture_without_a_field_stop_is_cropped(folder):
    paths = sorted(real_data(f"{folder}/cases.csv").with_name("images").iterdir())
    assert paths
    assert [path.name for path in paths if find_field(next(grey_frames(path))).share < 1] == []


@pytest.mark.filterwarnings("error")
def test_any_drawing_has_a_field():
    rng = np.random.default_rng(0)
    for _ in range(60):
        picture = np.full(rng.integers(16, 200, 2), rng.choice([0, 0, 60, 255]), np.uint8)
        for _ in range(rng.integers(1, 4)):
            corners, grey = rng.integers(-20, 220, (3, 2), np.int32), int(rng.integers(256))
            if (kind := rng.integers(3)) == 0:
                cv2.rectangle(picture, corners[0], corners[1], grey, -1)
            elif kind == 1:
                cv2.circle(picture, corners[0], int(rng.integers(100)), grey, -1)
            else:
                cv2.fillPoly(picture, [corners], grey)
        field = find_field(picture)
        assert 0 < field.share <= 1
        assert field.interior.any()


@pytest.mark.parametrize("bar", [0, 70, 200])
def test_a_banner_across_the_disc_is_left_out(bar):
    picture = export(disc(x=160, radius=128))
    picture[:30] = bar
    cv2.putText(picture, "Jane Doe 1950-01-02 Ward 7", (5, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.6, 255)
    top, bottom = np.sort(find_field(picture).outline[:, 1])[[0, -1]]
    assert (top, bottom) == pytest.approx((29.5, 258), abs=2)
