import io
import struct
import subprocess
import sys
from pathlib import Path

import av
import imagecodecs
import numpy as np
import pydicom
import pytest
from PIL import Image
from pydicom import uid

from cases.media.decoding import colour_frames, open_recording
from cases.media.dicom import tags
from cases.media.originals import keep_original, patient_identity
from common.errors import Refusal
from tests.cases.media.dicom_files import (
    IDENTIFIERS,
    NAME,
    PATIENT_ID,
    STUDY_UID,
    item,
    wrap_video,
    write_dicom,
    write_dicom_video,
)
from tests.cases.media.media_files import linear_profile, mkt_bytes, moving_bar, write_video

BARS = moving_bar()
SECRET = NAME.encode()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "IM000001"


def kept(path):
    """Store a file, check that it shows the same and names nobody, and return its data set."""
    target = path.with_name("original")
    keep_original(path, target)
    assert SECRET in path.read_bytes()
    assert [text for text in IDENTIFIERS if text in target.read_bytes()] == []
    assert np.array_equal(list(colour_frames(target)), list(colour_frames(path)))
    return pydicom.dcmread(target)


def test_only_what_describes_pixels_is_stored(path):
    groups = item(
        FrameContentSequence=[item(FrameComments=NAME)],
        FrameVOILUTSequence=[
            item(WindowCenter=100, WindowWidth=200, WindowCenterWidthExplanation=NAME)
        ],
    )
    write_dicom(
        path,
        BARS,
        StudyDate="19570314",
        ReferencedImageSequence=[item(ReferencedSOPInstanceUID=STUDY_UID)],
        IconImageSequence=[item(Rows=16, ImageComments=NAME)],
        SharedFunctionalGroupsSequence=[groups],
        PixelData=BARS.tobytes() + SECRET,
        DataSetTrailingPadding=SECRET,
    )
    dataset = pydicom.dcmread(path)
    dataset.preamble = (b"II*\0" + SECRET).ljust(128, b"\0")
    dataset.file_meta.SourceApplicationEntityTitle = NAME
    dataset.private_block(0x0029, "Maker", create=True).add_new(1, "LO", NAME)
    dataset.add_new(0x60003000, "OW", SECRET + b" ")  # an overlay
    for keyword in ("PresentationLUTShape", "CineRate", "PixelSpacing", "VOILUTSequence"):
        dataset.add_new(keyword, "LO", NAME)
    dataset.save_as(path)
    stored = kept(path)
    assert stored.preamble == bytes(128)
    others = {element.keyword for element in stored.iterall()} - set(tags.ALLOWED)
    assert others == {"SOPClassUID", "SOPInstanceUID", "PixelData"}
    assert np.array_equal(stored.pixel_array, BARS)


def test_an_overlay_in_the_unused_bits_is_cleared(path):
    write_dicom(path, BARS.astype(np.uint16) | 0x8000, BitsStored=12)
    assert kept(path).PixelData == BARS.astype("<u2").tobytes()


def test_an_icc_profile_loses_its_text(path):
    profile = bytearray(linear_profile() + SECRET + b" ")
    profile[:4], profile[100:115] = struct.pack(">I", len(profile)), SECRET
    write_dicom(path, [np.full((16, 16, 3), 55, np.uint8)], ICCProfile=bytes(profile))
    assert "ICCProfile" in kept(path)


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_frame_loses_comments_exif_and_what_follows_it(path, progressive):
    exif, buffer = Image.Exif(), io.BytesIO()
    exif[0x010E] = NAME
    options = {"comment": NAME, "exif": exif, "xmp": SECRET, "restart_marker_rows": 1}
    Image.fromarray(BARS[0]).save(buffer, "JPEG", progressive=progressive, **options)
    late_comment = b"\xff\xfe" + (len(SECRET) + 2).to_bytes(2) + SECRET
    frame = buffer.getvalue()[:-2] + late_comment + b"\xff\xd9" + SECRET
    stored = kept(write_dicom(path, BARS[:1], uid.JPEGBaseline8Bit, [frame]))
    assert np.abs(stored.pixel_array - np.asarray(Image.open(buffer), int)).max() <= 1


def test_a_jpeg_ls_frame_loses_its_comment(path):
    frame = imagecodecs.jpegls_encode(BARS[0])
    frame = frame[:2] + b"\xff\xfe" + (len(SECRET) + 2).to_bytes(2) + SECRET + frame[2:]
    stored = kept(write_dicom(path, BARS[:1], uid.JPEGLSLossless, [frame]))
    assert np.array_equal(stored.pixel_array, BARS[0])


@pytest.mark.parametrize("bare", [False, True])
def test_a_jpeg_2000_frame_loses_its_comment_and_boxes(path, bare):
    buffer = io.BytesIO()
    Image.fromarray(BARS[0]).save(buffer, "JPEG2000", comment=NAME, no_jp2=bare, tile_size=(32, 32))
    frame = buffer.getvalue() + struct.pack(">I4s", 8 + len(SECRET), b"xml ") + SECRET
    stored = kept(write_dicom(path, BARS[:1], uid.JPEG2000Lossless, [frame]))
    assert np.array_equal(stored.pixel_array, BARS[0])


@pytest.mark.parametrize(
    ("codec", "container", "written_inside"),
    [
        ("libx264", "mp4", b"x264 - core"),
        ("libx264", "mpegts", b"x264 - core"),
        ("libx265", "mp4", b"x265 (build"),
        ("libx265", "mpegts", b"x265 (build"),
    ],
)
def test_video_loses_its_title_and_user_data(path, codec, container, written_inside):
    assert written_inside in write_dicom_video(path, BARS, codec, container).read_bytes()
    assert written_inside not in kept(path).PixelData


def test_mpeg_2_loses_its_user_data(path):
    stream = write_video(path, BARS, "mpeg2video", format="mpeg2video").read_bytes()
    group = b"\0\0\1\xb8"
    kept(
        wrap_video(path, stream.replace(group, b"\0\0\1\xb2" + SECRET + group), BARS, uid.MPEG2MPML)
    )


def test_video_loses_its_sound_and_stays_upright(path):
    def prepare(stream):
        stream.set_display_rotation(90)
        sound = stream.container.add_stream("aac", rate=8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        stream.container.mux(sound.encode(silence))

    stream = write_video(path, BARS, prepare=prepare, format="mp4").read_bytes()
    video = next(pydicom.encaps.generate_frames(kept(wrap_video(path, stream, BARS)).PixelData))
    assert [stream.type for stream in av.open(io.BytesIO(video)).streams] == ["video"]
    assert next(colour_frames(path.with_name("original"))).shape[:2] == (96, 64)


def test_video_without_an_idr_picture_at_its_start_keeps_its_frames(path):
    def open_groups(stream):
        stream.codec_context.options = {"x264-params": "keyint=8:intra-refresh=1:scenecut=0"}

    frames = moving_bar(30)
    stream = write_video(path, frames, prepare=open_groups, format="mpegts").read_bytes()
    kept(wrap_video(path, stream[len(stream) // 188 // 3 * 188 :], frames))


def test_field_coded_video_keeps_its_length(path):
    plain = Path(__file__).with_name("field-coded.mp4")
    kept(wrap_video(path, plain.read_bytes(), BARS))
    recording = open_recording(path.with_name("original"))
    assert (recording.frame_count, recording.frame_rate) == (6, 25)


@pytest.mark.parametrize("write", [write_dicom, write_dicom_video])
def test_the_same_pixels_give_the_same_original_which_can_be_imported_again(tmp_path, write):
    keep_original(write(tmp_path / "a", BARS), tmp_path / "first")
    keep_original(write(tmp_path / "b", BARS, PatientID="2"), tmp_path / "second")
    assert keep_original(tmp_path / "first", tmp_path / "third") == ""
    assert len({(tmp_path / name).read_bytes() for name in ("first", "second", "third")}) == 1


def test_a_file_that_cannot_be_deidentified_is_not_stored(path):
    stream = write_video(path, BARS, "mpeg4", format="mp4").read_bytes()
    with pytest.raises(Refusal, match=r"video codec \(mpeg4\)"):
        keep_original(wrap_video(path, stream, BARS), path.with_name("original"))
    assert list(path.parent.iterdir()) == [path]


def test_dicom_that_is_damaged_past_recognition_is_not_stored(path):
    path.write_bytes(write_dicom(path, BARS).read_bytes()[1:])
    with pytest.raises(Refusal, match="named as DICOM"):
        keep_original(path, path.with_name("original.dcm"))
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("lost", [1, 140, "all before the name"])
def test_damaged_dicom_without_an_extension_is_not_stored_either(tmp_path, lost):
    path = tmp_path / "IM0001"
    content = write_dicom(path, BARS).read_bytes()
    path.write_bytes(content[lost if isinstance(lost, int) else content.index(NAME.encode()) :])
    with pytest.raises(Refusal):
        keep_original(path, tmp_path / "original")
    assert list(tmp_path.iterdir()) == [path]


def test_identity_is_the_issued_id_or_else_the_name_and_birth_date(path):
    def identity(**attributes):
        return patient_identity(write_dicom(path, BARS[:1], **attributes))

    assert identity() == keep_original(path, path.with_name("original"))
    assert identity() == identity(PatientName="Married^Name", syntax=uid.ImplicitVRLittleEndian)
    assert identity(PatientID="") == identity(PatientID=None, PatientName="INVENTED^NOBODY^^")
    different = [
        identity(),
        identity(PatientID="2"),
        identity(IssuerOfPatientID="Elsewhere"),
        identity(PatientID=""),
        identity(PatientID="", PatientBirthDate="19570315"),
        identity(PatientID="", PatientName="^^"),
    ]
    assert len(set(different)) == 6 and different[-1] == ""


def test_identity_does_not_depend_on_character_set_or_format(path):
    names = {"PatientID": "", "PatientName": "Müller^Zoë"}
    found = {
        patient_identity(write_dicom(path, BARS[:1], SpecificCharacterSet=encoding, **names))
        for encoding in ("ISO_IR 100", "ISO_IR 192")
    }
    assert len(found) == 1
    of_dicom = patient_identity(write_dicom(path, BARS[:1]))
    path.write_bytes(mkt_bytes(BARS, patient_id=PATIENT_ID))
    assert keep_original(path, path.with_name("original")) == of_dicom
    assert patient_identity(write_video(path, BARS, format="mp4")) == ""


def test_an_odd_identifier_is_neither_logged_nor_warned_of(path):
    whole = write_dicom(path, BARS[:1], SpecificCharacterSet="ISO_IR 192").read_bytes()
    path.write_bytes(whole.replace(b"MRN-", b"MRN\xff"))
    script = (
        "import logging, pathlib, sys; logging.basicConfig(level='DEBUG');"
        "from cases.media.originals import patient_identity;"
        "assert '4471902' in patient_identity(pathlib.Path(sys.argv[1]))"
    )
    run = subprocess.run([sys.executable, "-c", script, path], capture_output=True, check=True)
    assert b"pydicom" not in run.stderr
