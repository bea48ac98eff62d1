"""Grey frames bypass FFmpeg's conversions of colour, and must come out as they would from those."""

import av
import numpy as np
import pytest

from cases.media.decoding import colour_frames
from cases.media.formats.videos import ACCURATE
from cases.media.playback import make_playable

WIDTH, HEIGHT = 264, 32  # rows of this width are padded in memory


def write_ramp(path, tinted_rows):
    """Write every level of luma without loss. In the second frame, the last rows have a colour."""
    planes = np.full((HEIGHT * 3 // 2, WIDTH), 128, np.uint8)
    planes[:HEIGHT] = np.arange(WIDTH).clip(0, 255)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("ffv1", 12, width=WIDTH, height=HEIGHT)
        for _ in range(2):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, format="yuv420p")))
            planes[tinted_rows] = 170
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("tinted_rows", [np.s_[38:40], np.s_[46:48]], ids=["blue", "red"])
def test_grey_and_partly_coloured_frames_keep_their_pixels(tmp_path, tinted_rows):
    original = write_ramp(tmp_path / "a.mkv", tinted_rows)
    with av.open(str(original)) as container:
        decoded = container.decode(video=0)
        expected = [
            f.reformat(format="rgb24", interpolation=ACCURATE).to_ndarray() for f in decoded
        ]
    assert np.array_equal(list(colour_frames(original)), expected)

    grey, tinted = colour_frames(tmp_path / make_playable(original, tmp_path).playable)
    assert not np.ptp(grey, axis=2).any()
    assert np.abs(grey.astype(int) - expected[0]).mean() < 1
    assert np.ptp(tinted[-4:], axis=2).mean() > 40
