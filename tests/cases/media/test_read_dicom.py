import io
import struct
import zlib
from fractions import Fraction

import imagecodecs
import numpy as np
import pydicom
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pydicom import pixels, uid
from pydicom.encaps import encapsulate

from cases.media.decoding import colour_frames, grey_frames, is_medium, open_recording
from cases.media.dicom.deidentifying import deidentify
from common import limits
from common.errors import Refusal
from tests.cases.media.dicom_files import NAME, item, wrap_video, write_dicom, write_dicom_video
from tests.cases.media.media_files import (
    bar_number,
    linear_profile,
    mkt_bytes,
    moving_bar,
    write_video,
)

RAMP = np.tile(np.arange(256, dtype=np.uint8), (16, 1))
DEEP = RAMP.astype(np.uint16) * 16
ROSE = np.full((16, 32, 3), (200, 60, 80), np.uint8)
ROSE_YCBCR = np.asarray(Image.fromarray(ROSE).convert("YCbCr"))
BARS = moving_bar()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "IM000001"


def stored(path):
    deidentify(path, path.with_name("original"))
    return path.with_name("original")


def shown(path):
    """Return a file's frames, which its stored original must give too."""
    frames = np.stack(list(colour_frames(path)))
    assert np.array_equal(frames, list(colour_frames(stored(path))))
    return frames.astype(int)


def greys(path):
    return shown(path)[0, 0, :, 0]


def table(entries, first=0, bits=16):
    lut = item()
    lut.add_new("LUTDescriptor", "SS" if first < 0 else "US", [len(entries), first, bits])
    lut.add_new("LUTData", "US", [int(entry) for entry in entries])
    return [lut]


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({}, RAMP[0]),
        ({"PhotometricInterpretation": "MONOCHROME1"}, 255 - RAMP[0]),
        ({"PresentationLUTShape": "INVERSE"}, 255 - RAMP[0]),
        ({"PhotometricInterpretation": "MONOCHROME1", "PresentationLUTShape": "INVERSE"}, ~RAMP[0]),
        ({"PresentationLUTSequence": table(range(255, -1, -1), bits=8)}, 255 - RAMP[0]),
        ({"WindowCenter": 0, "WindowWidth": 0}, RAMP[0]),
    ],
)
@pytest.mark.parametrize("ramp", [RAMP, DEEP, DEEP.astype(np.int16) - 2000])
def test_polarity(path, ramp, attributes, expected):
    assert np.array_equal(greys(write_dicom(path, [ramp], **attributes)), expected)


@pytest.mark.parametrize("function", ["LINEAR", "LINEAR_EXACT", "SIGMOID"])
def test_the_first_window_is_applied_to_rescaled_values(path, function):
    window = {"WindowCenter": [40, 900], "WindowWidth": [400, 50], "VOILUTFunction": function}
    write_dicom(path, [DEEP], RescaleSlope=0.5, RescaleIntercept=-1000, **window)
    dataset = pydicom.dcmread(path)
    values = pixels.apply_voi_lut(pixels.apply_modality_lut(DEEP[0], dataset), dataset)
    assert np.abs(greys(path) - (values + 1000) / 0.5 / 257).max() <= 0.51


@pytest.mark.parametrize("syntax", [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian])
def test_modality_and_voi_tables(path, syntax):
    tables = {"ModalityLUTSequence": table(range(255, -1, -1))}
    tables["VOILUTSequence"] = table(np.arange(86) * 3, first=100, bits=8)
    expected = np.clip(155 - np.arange(256), 0, 85) * 3
    assert np.array_equal(greys(write_dicom(path, [RAMP], syntax, **tables)), expected)


def test_a_table_may_begin_below_zero(path):
    lut = table(range(256), first=-128, bits=8)
    write_dicom(path, [RAMP.astype(np.int16) - 128], VOILUTSequence=lut)
    assert np.array_equal(greys(path), RAMP[0])


def test_a_clip_has_one_window(path):
    assert shown(write_dicom(path, [DEEP, DEEP // 2])).max(axis=(1, 2, 3)).tolist() == [255, 128]


def test_enhanced_frames_have_their_own_rescale_and_one_window_over_theirs(path):
    own = [
        item(
            PixelValueTransformationSequence=[item(RescaleSlope=slope, RescaleIntercept=0)],
            FrameVOILUTSequence=[item(WindowCenter=128 * slope, WindowWidth=256 * slope)],
        )
        for slope in (1, 2)
    ]
    shared = [item(PixelMeasuresSequence=[item(PixelSpacing=[0.002, 0.002])])]
    groups = {"PerFrameFunctionalGroupsSequence": own, "SharedFunctionalGroupsSequence": shared}
    write_dicom(path, [RAMP, RAMP], **groups)
    assert shown(path)[:, 0, 200, 0].tolist() == [100, 200]
    assert open_recording(stored(path)).microns_per_pixel == 2


def test_bits_are_taken_from_below_the_high_bit(path):
    write_dicom(path, [DEEP << 4 | 5], BitsStored=12, HighBit=15)
    assert np.array_equal(greys(path), RAMP[0])


def test_single_bits_and_floats(path):
    masks = np.random.default_rng(0).integers(0, 2, (3, 17, 17), np.uint8)
    packed = np.packbits(masks, bitorder="little").tobytes()
    write_dicom(path, masks, BitsAllocated=1, BitsStored=1, PixelData=packed)
    assert np.array_equal(shown(path)[..., 0], masks * 255)
    floats = (RAMP / 100).astype(np.float32)
    write_dicom(path, [floats], PixelData=None, FloatPixelData=floats.tobytes())
    assert np.array_equal(greys(path), RAMP[0])


def jpeg(picture, **options):
    Image.fromarray(picture).save(buffer := io.BytesIO(), "JPEG", quality=98, **options)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("RGB", {}),
        ("RGB", {"PixelData": ROSE.transpose(2, 0, 1).tobytes(), "PlanarConfiguration": 1}),
        ("YBR_FULL", {"PixelData": ROSE_YCBCR.tobytes()}),
        ("YBR_FULL_422", {"PixelData": ROSE_YCBCR[:, ::2, [0, 0, 1, 2]].tobytes()}),
        ("YBR_PARTIAL_422", {"PixelData": bytes([105, 105, 116, 188]) * 256}),
        ("YBR_FULL_422", {"syntax": uid.JPEGBaseline8Bit, "fragments": [jpeg(ROSE)]}),
        ("RGB", {"syntax": uid.JPEGBaseline8Bit, "fragments": [jpeg(ROSE)]}),
        ("YBR_FULL", {"syntax": uid.JPEGBaseline8Bit, "fragments": [jpeg(ROSE, keep_rgb=True)]}),
        ("YBR_RCT", {"syntax": uid.JPEG2000, "fragments": [imagecodecs.jpeg2k_encode(ROSE)]}),
        ("YBR_FULL", {"syntax": uid.JPEG2000, "fragments": [imagecodecs.jpeg2k_encode(ROSE)]}),
        ("RGB", {"syntax": uid.HTJ2KLossless, "fragments": [imagecodecs.htj2k_encode(ROSE)]}),
        ("RGB", {"syntax": uid.JPEGLSLossless, "fragments": [imagecodecs.jpegls_encode(ROSE)]}),
    ],
)
def test_colour_models(path, model, options):
    write_dicom(path, [ROSE], PhotometricInterpretation=model, **options)
    assert np.abs(shown(path) - ROSE).max() <= 2


@pytest.mark.parametrize("planar", [0, 1])
def test_rle_as_pydicom_compresses_them(path, planar):
    picture = np.random.default_rng(0).integers(0, 256, (2, 17, 19, 3), np.uint8)
    dataset = pydicom.dcmread(write_dicom(path, picture))
    dataset.compress(uid.RLELossless, encoding_plugin="pydicom", encapsulate_ext=bool(planar))
    dataset.PlanarConfiguration = planar
    dataset.save_as(path)
    assert np.array_equal(shown(path), picture)


def test_an_icc_profile_is_converted(path):
    write_dicom(path, [np.full_like(ROSE, 55)], ICCProfile=linear_profile())
    assert np.abs(shown(path) - 128).max() <= 1


def palette(kind, *channels):
    stated = {"PhotometricInterpretation": "PALETTE COLOR"}
    for name, words in zip(("Red", "Green", "Blue"), channels, strict=True):
        stated[f"{name}PaletteColorLookupTableDescriptor"] = [256, 0, 16]
        stated[f"{kind}{name}PaletteColorLookupTableData"] = np.array(words, "<u2").tobytes()
    return stated


def test_a_segmented_palette(path):
    rising, falling = [0, 1, 0, 1, 255, 65535], [0, 1, 65535, 1, 255, 0]
    twice = [0, 1, 0, 1, 127, 65535, 2, 2, 0, 0]
    write_dicom(path, [RAMP], **palette("Segmented", rising, falling, twice))
    expected = pixels.apply_color_lut(RAMP, pydicom.dcmread(path)) >> 8
    assert np.abs(shown(path)[0] - expected).max() <= 1


@pytest.mark.parametrize(
    ("attributes", "rate"),
    [
        ({"FrameTime": 40, "CineRate": 10}, 25),
        ({"FrameTime": 33.3667}, Fraction("29.97")),
        ({"FrameTimeVector": [0, 100, 300], "RecommendedDisplayFrameRate": 30}, 5),
        ({"FrameTime": 0, "CineRate": 10, "RecommendedDisplayFrameRate": 30}, 10),
        ({"FrameTime": 1e-9, "RecommendedDisplayFrameRate": 30}, 30),
        ({}, 12),
    ],
)
def test_frame_rate(path, attributes, rate):
    assert open_recording(stored(write_dicom(path, BARS[:3], **attributes))).frame_rate == rate


def region(delta, y_unit=3):
    units = {"PhysicalUnitsXDirection": 3, "PhysicalUnitsYDirection": y_unit}
    return item(PhysicalDeltaX=delta, PhysicalDeltaY=delta, **units)


@pytest.mark.parametrize(
    ("attributes", "microns", "size"),
    [
        ({"PixelSpacing": [0.001, 0.001], "ImagerPixelSpacing": [0.2, 0.2]}, 1, (64, 96)),
        ({"PixelSpacing": [0, 0], "ImagerPixelSpacing": [0.2, 0.2]}, 200, (64, 96)),
        ({"PixelSpacing": [0.004, 0.002]}, 2, (128, 96)),
        ({"PixelAspectRatio": [2, 3]}, None, (64, 144)),
        ({"PixelSpacing": [1, 0.001]}, None, (64, 96)),
        ({"SequenceOfUltrasoundRegions": [region(0.5, y_unit=7), region(0.01)]}, 100, (64, 96)),
        ({"SequenceOfUltrasoundRegions": [region(0.02), region(0.01)]}, None, (64, 96)),
    ],
)
def test_pixels_are_made_square_and_their_size_is_found(path, attributes, microns, size):
    assert shown(write_dicom(path, BARS[:1], **attributes)).shape[1:3] == size
    assert open_recording(stored(path)).microns_per_pixel == microns


def test_a_decimal_comma_is_read(path):
    whole = write_dicom(path, BARS[:1], PixelSpacing=["0.25", "0.25"]).read_bytes()
    path.write_bytes(whole.replace(b"0.25", b"0,25"))
    assert open_recording(stored(path)).microns_per_pixel == 250


@pytest.mark.parametrize("has_table", [True, False])
def test_frames_in_several_fragments(path, has_table):
    frames = [jpeg(frame) for frame in BARS]
    data = encapsulate(frames, fragments_per_frame=3, has_bot=has_table)
    write_dicom(path, BARS, uid.JPEGBaseline8Bit, frames, PixelData=data)
    assert [bar_number(frame[..., 0]) for frame in shown(path)] == list(range(12))
    assert [bar_number(frame) for frame in grey_frames(path, only=[3, 9])] == [3, 9]


def test_a_deflated_clip_longer_than_the_buffer(path):
    frames = moving_bar(12, 640, 480).astype(np.uint16)
    write_dicom(path, frames, uid.DeflatedExplicitVRLittleEndian)
    assert [bar_number(frame) for frame in grey_frames(stored(path))] == list(range(12))
    assert stored(path).stat().st_size < 2 * path.stat().st_size


@pytest.mark.parametrize("fragment_bytes", [2**30, 500])
@pytest.mark.parametrize(
    ("codec", "container", "syntax"),
    [
        ("libx264", "mp4", uid.MPEG4HP41),
        ("libx264", "mpegts", uid.MPEG4HP41F),
        ("libx265", "mp4", uid.HEVCMP51),
        ("libx265", "mpegts", uid.HEVCMP51),
        ("mpeg2video", "mpeg2video", uid.MPEG2MPML),
        ("mpeg2video", "vob", uid.MPEG2MPMLF),
        ("mpeg2video", "mpegts", uid.MPEG2MPHL),
        ("mpeg2video", "mp4", uid.MPEG2MPHL),
    ],
)
def test_video_is_the_stream_that_it_wraps(path, codec, container, syntax, fragment_bytes):
    plain = write_video(path.with_name("plain"), BARS, codec, rate=30, format=container)
    wrap_video(path, plain.read_bytes(), BARS, syntax, fragment_bytes, PixelSpacing=[0.1, 0.1])
    assert np.array_equal(shown(path), list(colour_frames(plain)))
    kept = open_recording(stored(path))
    assert (kept.frame_count, kept.frame_rate, kept.microns_per_pixel) == (12, 30, 100)


def test_video_with_oblong_pixels_keeps_its_height(path):
    write_dicom_video(path, BARS, PixelSpacing=[0.004, 0.003])
    assert shown(path).shape[1:3] == (64, 72)
    assert open_recording(path).microns_per_pixel == 4


def test_video_that_was_joined_from_two_keeps_its_pace(path):
    part = write_video(path, BARS, format="mpegts").read_bytes()
    kept = open_recording(stored(wrap_video(path, part * 2, BARS)))
    assert (kept.frame_count, kept.frame_rate) == (24, 25)


@pytest.mark.parametrize(
    "syntax", [uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian, uid.ExplicitVRBigEndian]
)
@pytest.mark.parametrize("begins_with", ["prefix", "meta information", "data set"])
def test_a_file_without_a_preamble(path, syntax, begins_with):
    whole = write_dicom(path, [RAMP], syntax).read_bytes()
    data_set = 144 + int.from_bytes(whole[140:144], "little")
    start = {"prefix": 128, "meta information": 132, "data set": data_set}[begins_with]
    path.write_bytes(whole[start:])
    assert is_medium(path)
    assert np.array_equal(greys(path), RAMP[0])


def test_media_are_told_from_other_files_by_content(path):
    for container in ("mp4", "mpegts", "avi", "matroska", "asf", "vob", "mpeg2video"):
        assert is_medium(write_video(path, BARS, "mpeg2video", format=container)), container
    for kind in ("PNG", "JPEG", "TIFF", "BMP"):
        Image.fromarray(RAMP).save(path, kind)
        assert is_medium(path), kind
    path.write_bytes(mkt_bytes(BARS))
    assert is_medium(path)
    for content in (b"", bytes(4000), b"BMI,age,diagnosis\n24,61,benign", b"%PDF-1.7", b"GG" * 9):
        path.write_bytes(content)
        assert not is_medium(path), content


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (uid.EncapsulatedPDFStorage, "DICOM Encapsulated PDF"),
        (uid.BasicTextSRStorage, "Structured Report"),
        (uid.GeneralECGWaveformStorage, "Waveform"),
        (uid.MediaStorageDirectoryStorage, "DICOMDIR"),
    ],
)
def test_what_is_no_picture_is_refused_by_name(path, kind, name):
    write_dicom(path, [RAMP], SOPClassUID=kind, Rows=None, PixelData=None)
    assert not is_medium(path)
    with pytest.raises(Refusal, match=name):
        open_recording(path)


BOMB = [0, 1, 0, *[1, 65535, 9] * 20_000]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"syntax": uid.JPEG2000MC, "fragments": [b"xx"]}, "JPEG 2000 Part 2 Multi-component"),
        ({"PhotometricInterpretation": "CMYK"}, r"colour model \(CMYK\)"),
        ({"BitsAllocated": 12}, "12 bits allocated"),
        ({"NumberOfFrames": 4, "TotalPixelMatrixColumns": 512}, "whole-slide"),
        ({"NumberOfFrames": 2}, "fewer pixels than it states"),
        ({"NumberOfFrames": 60_000}, "limit of 54,000 frames"),
        ({"Rows": 60_000}, "megapixels"),
        ({"PixelData": None}, "no pixel data"),
        ({"syntax": uid.JPEGBaseline8Bit, "fragments": [jpeg(BARS[0])]}, "not of the size"),
        ({"syntax": uid.JPEGBaseline8Bit, "fragments": [jpeg(RAMP)[:-40]]}, "incomplete"),
        (
            {"syntax": uid.JPEGBaseline8Bit, "fragments": [jpeg(RAMP)], "NumberOfFrames": 3},
            "1 of its 3 frames",
        ),
        ({"syntax": uid.MPEG4HP41, "fragments": [b"#EXTM3U\nclip.ts\n"]}, "playlist"),
        ({"PhotometricInterpretation": "PALETTE COLOR"}, "palette is missing"),
        (palette("Segmented", BOMB, BOMB, BOMB), "palette is implausibly long"),
    ],
)
def test_refusals_name_their_cause(path, options, cause):
    write_dicom(path, [RAMP], **options)
    assert is_medium(path)
    with pytest.raises(Refusal, match=cause):
        list(grey_frames(path))


@pytest.mark.parametrize(
    "write",
    [
        lambda path: write_dicom(path, BARS),
        lambda path: write_dicom(path, BARS, uid.DeflatedExplicitVRLittleEndian),
        lambda path: write_dicom(path, BARS, uid.JPEGBaseline8Bit, [jpeg(bar) for bar in BARS]),
        lambda path: write_dicom_video(path, BARS),
    ],
)
def test_a_file_cut_anywhere_is_refused_as_truncated(path, write):
    whole = write(path).read_bytes()
    for length in [*range(132, 700, 7), *range(700, len(whole) - 20, len(whole) // 20)]:
        path.write_bytes(whole[: min(length, len(whole) - 20)])
        with pytest.raises(Refusal, match="truncated"):
            list(grey_frames(path))


def deflated(path, data_set):
    whole = write_dicom(path, [RAMP], uid.DeflatedExplicitVRLittleEndian).read_bytes()
    meta = whole[: 144 + int.from_bytes(whole[140:144], "little")]
    path.write_bytes(meta + zlib.compress(data_set, wbits=-15))
    return path


def long_element(group, element, vr, length):
    return struct.pack("<HH2s2xI", group, element, vr, length)


@pytest.mark.parametrize(
    ("data_set", "cause"),
    [
        (long_element(9, 0x1000, b"OB", 2**31), "unpacks to over the limit"),
        (long_element(0x28, 0x2000, b"OB", 2**29), "implausibly long"),
        (b"\x09\0\x10\0LO\0\0" * 300_000, "implausibly long"),
        (
            (long_element(8, 0x1140, b"SQ", 2**32 - 1) + b"\xfe\xff\0\xe0" + b"\xff" * 4) * 5000,
            "dam",
        ),
    ],
    ids=["skipped", "read", "many elements", "nested"],
)
def test_a_header_cannot_ask_for_unbounded_work(path, monkeypatch, data_set, cause):
    monkeypatch.setattr("cases.media.dicom.parsing.HEADER_READS", 100_000)
    with pytest.raises(Refusal, match=cause):
        open_recording(deflated(path, data_set))


def test_deflated_pixels_over_the_limit_are_refused_unread(path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DICOM_INFLATED_BYTES", 10_000)
    with pytest.raises(Refusal, match="unpacks to over the limit"):
        open_recording(write_dicom(path, BARS, uid.DeflatedExplicitVRLittleEndian))


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(st.dictionaries(st.integers(132, 900), st.integers(0, 255), min_size=1, max_size=4))
def test_any_damage_gives_frames_or_a_refusal_without_the_name(tmp_path_factory, changes):
    path = tmp_path_factory.getbasetemp() / "damaged.dcm"
    stated = {"FrameTime": 40, "PixelSpacing": [1, 1], "WindowCenter": 9, "WindowWidth": 99}
    write_dicom(path, [RAMP] * 2, uid.JPEGBaseline8Bit, [jpeg(RAMP)] * 2, **stated)
    data = bytearray(path.read_bytes())
    for position, value in changes.items():
        data[position] = value
    path.write_bytes(data)
    is_medium(path)
    try:
        assert list(colour_frames(stored(path)))
        assert NAME.encode() not in stored(path).read_bytes()
    except Refusal as refusal:
        assert "Nobody" not in str(refusal)
