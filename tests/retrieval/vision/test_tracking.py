import numpy as np
import pytest

from cases.media.field_of_view import find_clip_field
from retrieval.vision.description import UNSTABLE
from retrieval.vision.footage import Footage
from retrieval.vision.tracking import follow
from tests.retrieval.clips import straight, sweep, tissue
from tests.support.real_data import real_data
from tests.support.sweeps import probe_frames, wander


def track_of(frames):
    return follow(frames, find_clip_field(frames).interior)


def test_the_real_clip():
    track = Footage(real_data("pcle/colon.mpeg")).track
    assert track.frame.tolist() == list(range(0, 260, 2))
    assert np.median(np.linalg.norm(track.shift[1:], axis=1)) == pytest.approx(24, abs=2)
    assert track.segment.max() >= 1
    assert (track.segment == UNSTABLE).any()


def test_known_motion_is_recovered_through_a_fixed_pattern():
    places = wander((400, 700), 256, 25, 12, np.random.default_rng(0))
    track = track_of(list(probe_frames(tissue(), places, pattern=30)))
    errors = np.linalg.norm(track.shift[1:] + np.diff(places, axis=0), axis=1)
    assert np.median(errors) < 0.5
    assert (track.segment == 0).all()


def test_repeats_are_dropped():
    frames = [frame for frame in sweep(straight(6)) for _ in range(3)]
    assert track_of(frames).frame.tolist() == [0, 3, 6, 9, 12, 15]


def test_a_resting_probes_frames_are_not_repeats():
    assert track_of(sweep(straight(6, speed=0)[[0] * 6])).segment.tolist() == [0] * 6


def test_a_jump_cuts_the_clip_and_short_runs_are_unstable():
    frames = sweep(straight(6)) + sweep(straight(2), seed=1) + sweep(straight(7), seed=2)
    assert track_of(frames).segment.tolist() == [0] * 6 + [UNSTABLE] * 2 + [1] * 7


def test_a_lifted_probe_is_not_mistaken_for_a_resting_one():
    flicker = [next(probe_frames(np.full((400, 400), n), [(200, 200)])) for n in [30, 36] * 4]
    assert track_of(sweep(straight(8)) + flicker).segment.tolist() == [0] * 8 + [UNSTABLE] * 8
