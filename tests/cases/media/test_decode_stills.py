import struct
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms

from cases.media.decoding import colour_frames, grey_frames, open_recording
from common.errors import Refusal
from tests.cases.media.media_files import bar_number, linear_profile, moving_bar, noisy_frames

pytestmark = pytest.mark.filterwarnings("ignore:::PIL.*")

PICTURE = moving_bar()[5]
KINDS = [
    *(("png", mode, {}) for mode in ("L", "LA", "P", "RGB", "RGBA")),
    *(("jpg", mode, {"quality": 95}) for mode in ("L", "RGB", "CMYK")),
    ("jpg", "RGB", {"progressive": True, "quality": 95}),
    ("bmp", "RGB", {}),
    ("tif", "L", {}),
    ("tif", "L", {"big_tiff": True}),
    ("tif", "RGB", {"compression": "tiff_lzw"}),
    ("tif", "CMYK", {"compression": "tiff_adobe_deflate"}),
]


def only_frame(path):
    (grey,), (colour,) = grey_frames(path), colour_frames(path)
    assert colour.shape == (*grey.shape, 3)
    assert grey.dtype == colour.dtype == np.uint8
    return grey.astype(int)


@pytest.mark.parametrize(("suffix", "mode", "options"), KINDS)
def test_every_kind_of_still_gives_the_same_picture(tmp_path, suffix, mode, options):
    Image.fromarray(PICTURE).convert(mode).save(tmp_path / f"a.{suffix}", **options)
    assert np.abs(only_frame(tmp_path / f"a.{suffix}") - PICTURE).mean() < 1


@pytest.mark.parametrize(("suffix", "mode", "options"), KINDS)
def test_a_truncated_still_is_named_as_truncated(tmp_path, suffix, mode, options):
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(noisy_frames()[0]).convert(mode).save(path, **options)
    whole = path.read_bytes()
    for length in (20, len(whole) // 2, len(whole) * 9 // 10):
        path.write_bytes(whole[:length])
        with pytest.raises(Refusal, match="truncated"):
            only_frame(path)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_exif_orientation_is_applied_once(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(PICTURE)).save(tmp_path / f"a.{suffix}", exif=exif)
    assert np.abs(only_frame(tmp_path / f"a.{suffix}") - PICTURE).mean() < 3


@pytest.mark.parametrize(
    ("suffix", "mode"),
    [*(("png", mode) for mode in ("L", "P", "RGB", "RGBA")), ("jpg", "RGB"), ("tif", "RGB")],
)
def test_an_icc_profile_is_converted_to_srgb(tmp_path, suffix, mode):
    path = tmp_path / f"a.{suffix}"
    picture = Image.new("RGB", (32, 32), (51, 51, 51)).convert(mode)
    picture.save(path, icc_profile=linear_profile(grey=mode == "L"))
    assert np.abs(only_frame(path) - 124).max() <= 1  # a fifth of white's light, in sRGB


@pytest.mark.parametrize(
    "profile",
    [
        ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(),
        b"junk",
        linear_profile(True),
    ],
    ids=["sRGB", "damaged", "for grey"],
)
def test_a_profile_that_is_srgb_or_unusable_changes_nothing(tmp_path, profile):
    pixels = np.dstack(noisy_frames(3))
    Image.fromarray(pixels).save(tmp_path / "a.png", icc_profile=profile)
    assert np.array_equal(next(colour_frames(tmp_path / "a.png")), pixels)


def test_what_is_transparent_is_black(tmp_path):
    alpha = np.where(PICTURE > 240, 0, 255).astype(np.uint8)
    Image.fromarray(np.dstack([PICTURE] * 3 + [alpha])).save(tmp_path / "a.png")
    assert np.array_equal(only_frame(tmp_path / "a.png"), np.where(alpha, PICTURE, 0))


@pytest.mark.parametrize(
    ("name", "raw"),
    [
        ("a.png", PICTURE.astype(np.uint16) * 16),
        ("a.png", np.dstack([PICTURE] * 3).astype(np.uint16) * 4),
        ("a.tif", PICTURE.astype(np.uint16) * 16),
        ("a.tif", PICTURE.astype(np.int16) * 16 - 2000),
        ("a.tif", PICTURE.astype(np.float32) / 1000),
        ("a.tif", np.dstack([PICTURE] * 3).astype(np.uint16) * 4),
    ],
)
def test_deep_pixels_are_windowed(tmp_path, name, raw):
    cv2.imwrite(str(tmp_path / name), raw)
    assert np.abs(only_frame(tmp_path / name) - (PICTURE - 60.0) * 255 / 190).max() <= 1


def test_deep_colour_keeps_its_channels(tmp_path):
    raw = np.zeros((32, 32, 3), np.uint16)
    raw[..., 0] = 4000
    tifffile.imwrite(tmp_path / "a.tif", raw, photometric="rgb")
    assert next(colour_frames(tmp_path / "a.tif"))[0, 0].tolist() == [255, 0, 0]


@pytest.mark.parametrize("dtype", ["u1", ">u2"])
def test_a_stack_is_a_clip(tmp_path, dtype):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, moving_bar().astype(dtype), imagej=True, metadata={"fps": 8})
    assert open_recording(path).frame_rate == 8
    assert [bar_number(frame) for frame in grey_frames(path, 0.5)] == list(range(4, 12))


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_a_truncated_stack_does_not_pass_for_a_shorter_one(tmp_path, compression):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, noisy_frames(), compression=compression)
    whole = path.read_bytes()
    for length in range(len(whole) // 2, len(whole) - 200, 997):
        path.write_bytes(whole[:length])
        with pytest.raises(Refusal, match="truncated"):
            list(grey_frames(path))


def test_a_thumbnail_page_is_left_out(tmp_path):
    picture = Image.fromarray(PICTURE)
    picture.save(tmp_path / "a.tif", save_all=True, append_images=[picture.reduce(2)])
    assert np.array_equal(only_frame(tmp_path / "a.tif"), PICTURE)


@pytest.mark.parametrize("size", [(9000, 9000), (15_000, 11_000), (90_000, 90_000), (20_000, 20)])
def test_a_huge_picture_is_refused_from_its_header(tmp_path, size):
    path = tmp_path / "a.png"
    Image.fromarray(PICTURE).save(path)
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", *size)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    with pytest.raises(Refusal, match="50 megapixels"):
        open_recording(path)


@pytest.mark.parametrize(("suffix", "mode", "options"), KINDS)
def test_damage_gives_a_picture_or_a_refusal(tmp_path, suffix, mode, options):
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(PICTURE).convert(mode).save(path, **options)
    whole, rng = path.read_bytes(), np.random.default_rng(1)
    for _ in range(40):
        damaged = np.frombuffer(whole, np.uint8).copy()
        damaged[rng.integers(-120, 120, 3)] = rng.integers(0, 256, 3)
        path.write_bytes(damaged.tobytes())
        try:
            frame = next(grey_frames(path))
        except Refusal:
            continue
        assert frame.ndim == 2
