import av
import numpy as np
import pytest
from PIL import Image

from cases.media.decoding import colour_frames, grey_frames
from cases.media.playback import make_playable
from common.errors import Refusal
from tests.cases.media.media_files import bar_number, moving_bar, noisy_frames, write_video


@pytest.fixture(autouse=True)
def case_folder(tmp_path):
    (tmp_path / "case").mkdir()


def test_a_clip_becomes_h264_that_starts_and_steps_quickly(tmp_path):
    original = write_video(tmp_path / "a.avi", moving_bar(30, 97, 65), "rawvideo", 10, "bgr24")
    facts = make_playable(original, tmp_path / "case")
    assert (facts.kind, facts.width, facts.height) == ("video", 97, 65)
    assert (facts.frames, facts.frame_rate, facts.duration) == (30, 10, 3)
    playable = tmp_path / "case" / facts.playable
    assert playable.read_bytes().index(b"moov") < playable.read_bytes().index(b"mdat")
    with av.open(str(playable)) as container:
        (stream,) = container.streams
        assert (stream.name, stream.pix_fmt, stream.width, stream.height) == (
            "h264",
            "yuv420p",
            98,
            66,
        )
        frames = list(container.decode(stream))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(30) / 10)
    keys = [number for number, frame in enumerate(frames) if frame.key_frame]
    assert np.diff([*keys, 30]).max() <= 12
    assert bar_number(next(grey_frames(tmp_path / "case" / facts.poster))) == 15


@pytest.mark.parametrize("colour", [(200, 60, 120), (30, 180, 40), (0, 0, 0), (128, 128, 128)])
def test_colours_are_kept(tmp_path, colour):
    frames = np.full((3, 32, 32, 3), colour, np.uint8)
    facts = make_playable(
        write_video(tmp_path / "a.avi", frames, "rawvideo", 10, "bgr24"), tmp_path
    )
    assert np.abs(next(colour_frames(tmp_path / facts.playable)).astype(int) - colour).max() <= 3


def test_a_trim_keeps_the_frames_that_analysis_sees(tmp_path):
    original = write_video(tmp_path / "a.mp4", moving_bar(24), rate=12)
    facts = make_playable(original, tmp_path, 0.333, 0.917)
    shown = [bar_number(frame) for frame in grey_frames(tmp_path / facts.playable)]
    analysed = [bar_number(frame) for frame in grey_frames(original, 0.333, 0.917)]
    assert shown == analysed == list(range(4, 11))


def test_a_failure_leaves_the_earlier_copy_and_no_draft(tmp_path):
    original = write_video(tmp_path / "a.m1v", noisy_frames(), "mpeg1video")
    folder = tmp_path / "case"
    make_playable(original, folder)
    before = {path.name: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(Refusal, match="leaves no frame"):
        make_playable(original, folder, start=60)
    original.write_bytes(original.read_bytes()[:-500])
    with pytest.raises(Refusal, match="truncated"):
        make_playable(original, folder)
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == before


def test_two_frames_hours_apart_stay_two_frames(tmp_path):
    original = write_video(tmp_path / "a.mkv", moving_bar(2), times=[0, 900_000])
    facts = make_playable(original, tmp_path)
    assert facts.frames == 2
    assert facts.duration < 1


def test_a_clip_loses_its_metadata(tmp_path):
    def name_the_patient(stream):
        stream.container.metadata["title"] = stream.metadata["handler_name"] = "Jane Doe"

    original = write_video(tmp_path / "a.mp4", moving_bar(), prepare=name_the_patient)
    assert b"Jane Doe" in original.read_bytes()
    make_playable(original, tmp_path / "case")
    assert not any(b"Jane Doe" in path.read_bytes() for path in (tmp_path / "case").iterdir())


def test_a_still_loses_its_metadata(tmp_path):
    exif = Image.Exif()
    exif[0x010E] = "Jane Doe"
    Image.fromarray(moving_bar()[0]).save(
        tmp_path / "a.jpg", exif=exif, comment="Jane Doe", xmp=b"Jane Doe", icc_profile=b"Jane Doe"
    )
    facts = make_playable(tmp_path / "a.jpg", tmp_path / "case")
    assert (facts.kind, facts.frames, facts.width, facts.height) == ("image", 1, 96, 64)
    assert not any(b"Jane Doe" in path.read_bytes() for path in (tmp_path / "case").iterdir())
