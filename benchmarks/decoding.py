"""Our checked decoding, and the making of a playable copy, against plain PyAV decoding."""

import tempfile
from pathlib import Path

import av

from benchmarks.cpu_time import least_cpu_times
from benchmarks.data import DATA
from cases.media.decoding import count_frames
from cases.media.playback import make_playable

CLIP = DATA / "pcle" / "colon.mpeg"


def plain() -> None:
    with av.open(str(CLIP)) as container:
        for frame in container.decode(video=0):
            frame.to_ndarray(format="gray")


def main() -> None:
    base, ours = least_cpu_times(plain, lambda: count_frames(CLIP), rounds=9)
    print(f"Grey frames: {ours / base:.2f} times the CPU time of plain PyAV")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (copying,) = least_cpu_times(lambda: make_playable(CLIP, folder), rounds=2)
        size = (folder / "playable.mp4").stat().st_size / CLIP.stat().st_size
    print(f"Playable copy: {copying / base:.1f} times that CPU time, {size:.2f} times the size")


if __name__ == "__main__":
    main()
