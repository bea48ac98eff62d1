import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cases.media.decoding import grey_frames, open_recording
from cases.media.originals import keep_original
from cases.media.playback import make_playable
from common.errors import Refusal
from tests.cases.media.media_files import mkt_bytes, mkt_chunk

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)


def raw_frames(count=3, width=24, height=20, seed=0):
    return np.random.default_rng(seed).integers(-500, 8000, (count, height, width))


WHOLE = mkt_bytes(raw_frames())


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("mkt") / "a.mkt"

    def save(data):
        path.write_bytes(data)
        return path

    return save


@seeded
@given(
    count=st.integers(1, 20),
    width=st.integers(16, 40),
    height=st.integers(16, 40),
    newline=st.sampled_from(["\n", "\r\n", "\0"]),
    unknown=st.lists(st.tuples(st.sampled_from([0, 1, 3, 4, 6, 65535]), st.binary()), max_size=3),
)
def test_frames_come_back_under_one_window(saved, count, width, height, newline, unknown):
    raw = raw_frames(count, width, height)
    path = saved(mkt_bytes(raw, newline, b"".join(mkt_chunk(*chunk) for chunk in unknown)))
    recording, frames = open_recording(path), np.array(list(grey_frames(path)))
    assert (recording.frame_rate, recording.microns_per_pixel) == (12, 0.5)
    assert frames.shape == raw.shape
    assert not frames[:, 0, 0].any()
    centre = np.s_[:, height // 2 - 5 : height // 2 + 5, width // 2 - 5 : width // 2 + 5]
    by_brightness = frames[centre].ravel()[raw[centre].ravel().argsort()].astype(int)
    assert (np.diff(by_brightness) >= 0).all()
    assert np.ptp(by_brightness) > 200


@seeded
@given(length=st.integers(6, len(WHOLE) - 1))
def test_every_cut_is_named_as_truncated(saved, length):
    with pytest.raises(Refusal, match="truncated"):
        open_recording(saved(WHOLE[:length]))


@settings(seeded, max_examples=300)
@given(st.dictionaries(st.integers(-190, 20), st.integers(0, 255), min_size=1, max_size=4))
def test_damage_gives_frames_or_a_refusal(saved, changes):
    data = bytearray(WHOLE)
    for position, byte in changes.items():
        data[position] = byte
    try:
        frames = list(grey_frames(saved(data)))
    except Refusal:
        return
    assert {frame.shape for frame in frames} == {(20, 24)}


@seeded
@given(
    key=st.sampled_from(["width", "height", "framerate", "fovx"]),
    value=st.sampled_from([None, "", "nan", "inf", "1e300", "1e-300"])
    | st.floats()
    | st.integers(),
)
def test_any_setting_gives_usable_facts_or_a_refusal(saved, key, value):
    try:
        recording = open_recording(saved(mkt_bytes(raw_frames(), **{key: value})))
    except Refusal:
        assert key in ("width", "height")
    else:
        assert 0 < recording.frame_rate <= 1000
        assert recording.microns_per_pixel is None or 0.01 <= recording.microns_per_pixel <= 100


def test_what_lies_outside_the_disc_does_not_move_the_window(saved):
    raw = raw_frames()
    expected = np.array(list(grey_frames(saved(mkt_bytes(raw)))))
    raw[:, :2, :2] = -32768
    assert np.array_equal(list(grey_frames(saved(mkt_bytes(raw)))), expected)


@pytest.mark.parametrize("radius", [31, 25])
def test_a_negative_margin_does_not_wash_out_the_tissue(saved, radius):
    tissue = np.random.default_rng(0).integers(500, 3000, (2, 64, 64))
    inside = np.hypot(*(np.indices((64, 64)) - 32)) <= radius
    frame = next(grey_frames(saved(mkt_bytes(np.where(inside, tissue, -32768)))))
    assert not frame[~inside].any()
    assert np.abs(frame - (tissue[0] - 500) * 255 / 2500)[20:44, 20:44].max() < 4


def test_the_patient_id_is_kept_nowhere(saved, tmp_path):
    source, kept = saved(WHOLE), tmp_path / "original.mkt"
    keep_original(source, kept)
    facts = make_playable(kept, tmp_path)
    assert (facts.kind, facts.frames, facts.microns_per_pixel) == ("video", 3, 0.5)
    assert kept.read_bytes() == WHOLE.replace(b"DOE-JANE-1957", b" " * 13)
    assert not any(b"DOE-JANE" in path.read_bytes() for path in tmp_path.iterdir())
    assert source.read_bytes() == WHOLE


def test_a_damaged_file_is_not_kept_with_its_patient_id(saved, tmp_path):
    with pytest.raises(Refusal, match="truncated"):
        keep_original(saved(WHOLE[:-3]), tmp_path / "original.mkt")
    assert not list(tmp_path.iterdir())
