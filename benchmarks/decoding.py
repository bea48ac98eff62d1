"""Our checked decoding, and the making of a playable copy, against plain PyAV decoding."""

import tempfile
from pathlib import Path

import av
import cv2
import numpy as np
from skimage.metrics import structural_similarity

from benchmarks.cpu_time import least_cpu_times
from benchmarks.data import DATA
from cases.media.decoding import count_frames, grey_frames
from cases.media.playback import make_playable

CLIP = DATA / "pcle" / "colon.mpeg"


def plain() -> None:
    with av.open(str(CLIP)) as container:
        for frame in container.decode(video=0):
            frame.to_ndarray(format="gray")


def quality(copy: Path) -> str:
    """Compare a playable copy with the original, frame by frame, in grey."""
    pairs = list(zip(grey_frames(CLIP), grey_frames(copy), strict=True))
    psnr = [cv2.PSNR(*pair) for pair in pairs]
    ssim = np.mean([structural_similarity(*pair) for pair in pairs])
    with av.open(str(copy)) as container:
        keys = [n for n, frame in enumerate(container.decode(video=0)) if frame.key_frame]
    return (
        f"PSNR {np.mean(psnr):.2f} dB, at worst {min(psnr):.2f}; SSIM {ssim:.4f}; "
        f"key frames at most {np.diff([*keys, len(pairs)]).max()} frames apart"
    )


def main() -> None:
    base, ours = least_cpu_times(plain, lambda: count_frames(CLIP), rounds=9)
    print(f"Grey frames: {ours / base:.2f} times the CPU time of plain PyAV")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (copying,) = least_cpu_times(lambda: make_playable(CLIP, folder), rounds=2)
        size = (folder / "playable.mp4").stat().st_size / CLIP.stat().st_size
        print(f"Playable copy: {copying / base:.1f} times that CPU time, {size:.2f} times the size")
        print(quality(folder / "playable.mp4"))


if __name__ == "__main__":
    main()
