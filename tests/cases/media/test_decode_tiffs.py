from fractions import Fraction

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from cases.media.decoding import colour_frames, grey_frames, open_recording
from common.errors import Refusal
from tests.cases.media.media_files import bar_number, moving_bar

# Black and white fill enough of it that a window leaves it as it is.
GREY = np.tile(np.linspace(-40, 295, 48).clip(0, 255).astype(np.uint8), (32, 1))
GREY[:8] //= 2
RGB = np.dstack([GREY, GREY[::-1] // 2, 255 - GREY])
CHANNELS = np.moveaxis(RGB, 2, 0)


@pytest.fixture
def written(tmp_path):
    def write(data, **options):
        tifffile.imwrite(tmp_path / "a.tif", data, **options)
        return tmp_path / "a.tif"

    return write


def assert_shows(path, expected, within=1):
    (frame,) = colour_frames(path)
    assert np.abs(frame.astype(int) - np.atleast_3d(expected)).max() <= within


@pytest.mark.parametrize("dtype", ["u1", "u2", ">u2", "i2", "u4", "f4", "f8"])
def test_white_is_zero_is_not_shown_as_a_negative(written, dtype):
    assert_shows(written((255 - GREY).astype(dtype), photometric="miniswhite"), GREY)


@pytest.mark.parametrize(("bits", "step"), [(2, 85), (4, 17), (12, 1)])
def test_packed_grey_fills_the_range(written, bits, step):
    levels = (GREY // step).astype("u2" if bits > 8 else "u1")
    assert_shows(written(levels, bitspersample=bits), GREY // step * step)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize("options", [{}, {"compression": "lzw"}, {"tile": (16, 16)}])
def test_planar_and_interleaved_colour_are_the_same_picture(written, dtype, options):
    for pixels, layout in (RGB, "contig"), (CHANNELS, "separate"):
        path = written(pixels.astype(dtype), photometric="rgb", planarconfig=layout, **options)
        assert_shows(path, RGB)


@pytest.mark.parametrize(("dtype", "scale"), [("u1", 257), ("u1", 1), ("u2", 257)])
def test_a_palette_gives_its_colours(written, dtype, scale):
    table = np.random.default_rng(0).integers(0, 256, (3, np.iinfo(dtype).max + 1), np.uint16)
    path = written(GREY.astype(dtype), photometric="palette", colormap=table * scale)
    assert_shows(path, table.T[GREY], 0)


@pytest.mark.parametrize(
    ("mode", "compression"),
    [("1", "group4"), ("YCbCr", "jpeg"), ("RGB", "jpeg"), ("LAB", None), ("CMYK", "tiff_lzw")],
)
def test_other_colour_models_give_the_picture(tmp_path, mode, compression):
    picture = Image.fromarray(RGB).convert(mode)
    picture.save(tmp_path / "a.tif", compression=compression)
    (frame,), (grey,) = colour_frames(tmp_path / "a.tif"), grey_frames(tmp_path / "a.tif")
    assert np.abs(frame - np.asarray(picture.convert("RGB"), int)).mean() < 3
    assert grey.shape == GREY.shape


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize(("pixels", "photometric"), [(RGB, "rgb"), (GREY, "minisblack")])
def test_what_is_transparent_is_black(written, dtype, pixels, photometric):
    alpha = np.full(GREY.shape, np.iinfo(dtype).max, dtype)
    alpha[:, 20:30] = 0
    path = written(np.dstack([pixels, alpha]), photometric=photometric, extrasamples=["unassalpha"])
    assert_shows(path, np.atleast_3d(pixels) * np.atleast_3d(alpha > 0))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_made_upright(written, orientation):
    picture = Image.fromarray(GREY)
    picture.getexif()[274] = orientation
    path = written(GREY.astype("u2"), extratags=[(274, "H", 1, orientation)])
    assert_shows(path, np.asarray(ImageOps.exif_transpose(picture)))


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize(
    "options",
    [
        {"imagej": True, "metadata": {"axes": "CYX", "mode": "composite"}},
        {"imagej": True, "metadata": {"axes": "CYX"}},
        {"ome": True, "metadata": {"axes": "CYX"}, "photometric": "minisblack"},
        {"photometric": "minisblack", "planarconfig": "separate"},
    ],
)
def test_channels_are_one_colour_still(written, dtype, options):
    assert_shows(written(CHANNELS.astype(dtype), **options), RGB)


def test_channels_keep_their_stated_colours_and_display_ranges(written):
    green, blue = np.zeros((2, 3, 256), np.uint8)
    green[1] = blue[2] = np.arange(256)
    expected = RGB * [0, 1, 1]
    notes = {
        "axes": "CYX",
        "mode": "composite",
        "LUTs": [green, blue],
        "Ranges": (0, 255, 0, 25500),
    }
    raw = CHANNELS[1:] * np.array([1, 100], np.uint16)[:, None, None]
    assert_shows(written(raw, imagej=True, metadata=notes), expected)
    notes = {"axes": "CYX", "Channel": {"Color": [0x00FF00FF, 0x0000FFFF]}}
    assert_shows(written(CHANNELS[1:], ome=True, metadata=notes), expected)


@pytest.mark.parametrize(
    ("axes", "options"),
    [
        ("TCYX", {"imagej": True}),
        ("ZCYX", {"imagej": True}),
        ("TCYX", {"imagej": True, "truncate": True}),
        ("TCYX", {"ome": True}),
        ("CTYX", {"ome": True}),
    ],
)
def test_a_hyperstack_is_a_colour_clip(written, axes, options):
    planes = np.stack([moving_bar(), moving_bar()[::-1]], axis=axes.index("C"))
    frames = np.array(list(colour_frames(written(planes, metadata={"axes": axes}, **options))))
    assert np.array_equal(frames, np.stack([moving_bar(), moving_bar()[::-1], 0 * moving_bar()], 3))


def test_depths_are_not_played_as_if_they_were_time(written):
    path = written(moving_bar().reshape(4, 3, 64, 96), imagej=True, metadata={"axes": "TZYX"})
    with pytest.raises(Refusal, match="several depths"):
        open_recording(path)


@pytest.mark.parametrize(
    ("kind", "notes", "rate"),
    [
        ("imagej", {"finterval": 1.25}, "0.8"),
        ("imagej", {"finterval": 40, "tunit": "ms"}, "25"),
        ("imagej", {"finterval": 0.05, "tunit": "minutes"}, "1/3"),
        ("imagej", {"finterval": 2, "fps": 0.7}, "0.7"),
        ("imagej", {"finterval": 600}, "12"),
        ("imagej", {"finterval": 2, "tunit": "days"}, "12"),
        ("imagej", {"finterval": "soon"}, "12"),
        ("ome", {"TimeIncrement": 125, "TimeIncrementUnit": "ms"}, "8"),
    ],
)
def test_a_stack_plays_at_its_stated_pace(written, kind, notes, rate):
    recording = open_recording(
        written(moving_bar(), metadata={"axes": "TYX"} | notes, **{kind: True})
    )
    assert (recording.frame_count, recording.frame_rate) == (12, Fraction(rate))


def test_a_page_taken_from_a_stack_with_its_description_is_a_still(written):
    description = "ImageJ=1.54\nimages=6\nchannels=2\nframes=3\n"
    assert_shows(written(GREY, description=description, metadata=None), GREY)


def test_pages_written_one_by_one_after_a_thumbnail_are_a_clip(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(GREY, subfiletype=1)
        for frame in moving_bar():
            tiff.write(frame)
    assert [bar_number(frame) for frame in grey_frames(tmp_path / "a.tif")] == list(range(12))


def test_dicom_that_begins_like_a_tiff_is_refused_by_name(written):
    path = written(GREY)
    whole = path.read_bytes()
    moved = b"II*\0" + len(whole).to_bytes(4, "little")  # the directory, out of the preamble
    path.write_bytes(moved.ljust(128, b"\0") + b"DICM" + whole[132:] + whole[8:])
    with pytest.raises(Refusal, match="DICOM"):
        open_recording(path)
