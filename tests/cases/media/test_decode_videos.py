from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest

from cases.media.decoding import colour_frames, grey_frames, open_recording
from cases.media.playback import make_playable
from common import limits
from common.errors import Refusal
from tests.cases.media.media_files import bar_number, moving_bar, noisy_frames, write_video
from tests.support.real_data import real_data

FORMATS = [
    ("a.mp4", "libx264", {}),
    ("a.mp4", "libx264", {"options": {"movflags": "+faststart"}}),
    ("a.mp4", "libx264", {"options": {"movflags": "+frag_keyframe+empty_moov"}}),
    ("a.mp4", "libx265", {}),
    ("a.mov", "mpeg4", {}),
    ("a.mov", "prores", {"pix_fmt": "yuv422p10le"}),
    ("a.avi", "mjpeg", {"pix_fmt": "yuvj420p"}),
    ("a.avi", "rawvideo", {"pix_fmt": "bgr24"}),
    ("a.avi", "libx264", {}),
    ("a.mpeg", "mpeg1video", {}),
    ("a.mpeg", "mpeg1video", {"format": "mpeg1video"}),
    ("a.mpg", "mpeg2video", {"format": "vob"}),
    ("a.ts", "libx264", {}),
    ("a.wmv", "wmv2", {}),
    ("a.mkv", "ffv1", {}),
    ("a.webm", "libvpx", {}),
    ("a.webm", "libvpx", {"options": {"live": "1"}}),
]


@pytest.mark.parametrize(("name", "codec", "options"), FORMATS)
def test_every_format_gives_its_frames_in_order_and_its_rate(tmp_path, name, codec, options):
    path = write_video(tmp_path / name, moving_bar(), codec, **options)
    frames = list(grey_frames(path))
    assert [bar_number(frame) for frame in frames] == list(range(12))
    assert np.abs(np.array(frames, int) - moving_bar()).mean() < 3
    assert open_recording(path).frame_rate == 25
    assert [bar_number(frame) for frame in grey_frames(path, 0.2, 0.36)] == [5, 6, 7, 8]
    assert [bar_number(frame) for frame in grey_frames(path, 0.2, only=[1, 6])] == [6, 11]


@pytest.mark.parametrize(("name", "codec", "options"), FORMATS)
def test_a_truncated_file_is_named_as_truncated(tmp_path, name, codec, options):
    path = write_video(tmp_path / name, noisy_frames(), codec, **options)
    whole = path.read_bytes()
    for share in (0.31, 0.63, 0.9):
        path.write_bytes(whole[: int(len(whole) * share)])
        with pytest.raises(Refusal, match="truncated"):
            list(grey_frames(path))


def test_a_recording_that_stopped_before_its_index_was_written_is_truncated(tmp_path):
    path = write_video(tmp_path / "a.mp4", noisy_frames())
    whole = path.read_bytes()
    path.write_bytes(whole[: whole.rindex(b"moov") - 4])
    with pytest.raises(Refusal, match="truncated"):
        open_recording(path)


def test_the_real_export_decodes_as_it_does_in_pyav():
    path = real_data("pcle/colon.mpeg")
    recording = open_recording(path)
    assert (recording.frame_count, recording.frame_rate) == (260, 24)
    with av.open(str(path)) as container:
        for ours, theirs in zip(grey_frames(path), container.decode(video=0), strict=True):
            assert np.abs(ours.astype(int) - theirs.to_ndarray(format="gray")).max() <= 1


@pytest.mark.parametrize("blocks", [20, 100, 256, 511, 700])
def test_a_copy_of_the_real_export_that_stopped_between_packets_is_truncated(tmp_path, blocks):
    (tmp_path / "a.mpeg").write_bytes(real_data("pcle/colon.mpeg").read_bytes()[: 4096 * blocks])
    with pytest.raises(Refusal, match="truncated"):
        list(grey_frames(tmp_path / "a.mpeg"))


@pytest.mark.parametrize("codec", ["libx264", "mpeg2video"])
def test_a_capture_that_begins_between_key_frames_is_read_from_the_first(tmp_path, codec):
    def short_groups(stream):
        stream.codec_context.options = {"g": "10", "bf": "0", "sc_threshold": "0"}

    path = write_video(tmp_path / "a.ts", moving_bar(30), codec, prepare=short_groups)
    with av.open(str(path)) as container:
        start = list(container.demux(video=0))[4].pos
    path.write_bytes(path.read_bytes()[start:])
    assert [bar_number(frame) for frame in grey_frames(path)][-20:] == list(range(10, 30))


def test_a_title_in_a_windows_code_page_does_no_harm(tmp_path):
    path = write_video(
        tmp_path / "a.avi",
        moving_bar(),
        prepare=lambda s: s.container.metadata.update(title="Colon"),
    )
    path.write_bytes(path.read_bytes().replace(b"Colon", "Côlon".encode("cp1252")))
    assert len(list(grey_frames(path))) == 12


def test_the_content_decides_the_format(tmp_path):
    path = write_video(tmp_path / "a.avi", moving_bar(), "mpeg4").rename(tmp_path / "a.png")
    assert len(list(grey_frames(path))) == 12


@pytest.mark.parametrize(("degrees", "turns"), [(90, 1), (180, 2), (-90, 3)])
def test_rotation_is_applied(tmp_path, degrees, turns):
    path = write_video(
        tmp_path / "a.mov", moving_bar(), prepare=lambda s: s.set_display_rotation(degrees)
    )
    assert np.abs(next(grey_frames(path)) - np.rot90(moving_bar()[0], turns).astype(int)).mean() < 3


def test_pixels_are_made_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    path = write_video(tmp_path / "a.mp4", moving_bar(), prepare=widen)
    assert next(colour_frames(path)).shape == (64, 128, 3)


def test_twelve_bit_grey_is_windowed_once_for_the_clip(tmp_path):
    frames = moving_bar().astype(np.uint16) * 16
    frames[6:] //= 2
    first, *_, last = grey_frames(write_video(tmp_path / "a.mkv", frames, "ffv1", 25, "gray16le"))
    assert first.max() == 255
    assert 100 < last.max() < 128


def test_a_variable_rate_keeps_every_frame_and_the_duration(tmp_path):
    times = [0, 1, 2, 3, 4, 5, 10, 20, 25, 30, 50, 55]
    recording = open_recording(write_video(tmp_path / "a.mkv", moving_bar(), times=times))
    assert (recording.frame_count, recording.frame_rate) == (12, 5)


def test_two_fields_in_two_packets_are_one_frame(tmp_path):
    path = Path(__file__).with_name("field-coded.mp4")  # synthetic; x264 cannot write such a file
    recording = open_recording(path)
    assert (recording.frame_count, recording.frame_rate) == (6, 25)
    assert make_playable(path, tmp_path, 0.08).frames == 4


@pytest.mark.parametrize("codec", ["libx264", "mpeg2video"])
@pytest.mark.parametrize("restart", [0, 20, 100, 1500])
def test_joined_recordings_keep_their_pace(tmp_path, codec, restart):
    parts = (
        write_video(tmp_path / "part.ts", moving_bar(30), codec, times=range(start, start + 30))
        for start in (0, restart)
    )
    (tmp_path / "a.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    recording = open_recording(tmp_path / "a.ts")
    assert (recording.frame_count, recording.frame_rate) == (60, 25)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_pause_does_not_slow_the_clip(tmp_path, name):
    path = write_video(tmp_path / name, moving_bar(), times=[*range(6), *range(200, 206)])
    assert open_recording(path).frame_rate == 25


@pytest.mark.parametrize(
    ("height", "matrix", "tag", "full_range"),
    [
        (576, "ITU601", 2, False),
        (720, "ITU709", 2, False),
        (720, "ITU709", 2, True),
        (720, "ITU601", 6, False),
        (64, "ITU709", 1, True),
        (64, "BT2020", 9, False),
    ],
)
def test_colours_follow_the_tags_or_else_the_size(tmp_path, height, matrix, tag, full_range):
    colour, levels = (200, 60, 80), 2 if full_range else 1
    frame = av.VideoFrame.from_ndarray(np.full((height, 32, 3), colour, np.uint8), format="rgb24")
    frame = frame.reformat(format="yuv420p", dst_colorspace=matrix, dst_color_range=levels)
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        stream = container.add_stream("libx264", 25, width=32, height=height)
        stream.codec_context.colorspace, stream.codec_context.color_range = tag, levels
        for frame.pts in range(2):
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    for path in tmp_path / "a.mp4", tmp_path / make_playable(tmp_path / "a.mp4", tmp_path).playable:
        assert np.abs(next(colour_frames(path)).astype(int) - colour).max() <= 2


@pytest.mark.parametrize(
    "text",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile {}\n",
    ],
)
def test_a_playlist_posing_as_a_video_is_refused(tmp_path, monkeypatch, text):
    monkeypatch.chdir(tmp_path)
    other = write_video(tmp_path / "other.ts", moving_bar())
    (tmp_path / "a.mp4").write_text(text.format(other.name))
    with pytest.raises(Refusal, match="playlist"):
        open_recording(tmp_path / "a.mp4")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"case,file\n" * 50, "not a video or picture"),
        (b"Good morning. " * 50, "not a video or picture"),
        (bytes(128) + b"DICM" + bytes(500), "DICOM"),
    ],
)
def test_other_files_are_named_for_what_they_are(tmp_path, content, cause):
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(Refusal, match=cause):
        open_recording(tmp_path / "a.mp4")


def test_sound_alone_is_refused(tmp_path):
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        stream = container.add_stream("aac", rate=8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 4096), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        container.mux(stream.encode(silence) + stream.encode())
    with pytest.raises(Refusal, match="no video"):
        open_recording(tmp_path / "a.mp4")


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [("MAX_FRAMES", 11, "11 frames"), ("MAX_VIDEO_PIXELS", 6000, "96 × 64")],
)
def test_limits_are_checked_before_decoding(tmp_path, monkeypatch, limit, value, cause):
    path = write_video(tmp_path / "a.mp4", moving_bar())
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(Refusal, match=cause):
        open_recording(path)


@pytest.mark.parametrize(("name", "codec", "options"), FORMATS)
def test_damage_gives_frames_or_a_refusal(tmp_path, name, codec, options):
    path = write_video(tmp_path / name, moving_bar(), codec, **options)
    whole, rng = path.read_bytes(), np.random.default_rng(1)
    for _ in range(12):
        damaged = np.frombuffer(whole, np.uint8).copy()
        damaged[rng.integers(0, min(len(whole), 6000), 8)] = rng.integers(0, 256, 8)
        path.write_bytes(damaged.tobytes())
        try:
            shapes = {frame.shape for frame in grey_frames(path)}
        except Refusal:
            continue
        assert len(shapes) == 1
