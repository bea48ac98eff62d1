"""How far marks stray from their tissue, on sweeps with known motion over histology."""

import tempfile
from pathlib import Path

import cv2
import numpy as np

from benchmarks.cpu_time import least_cpu_times
from benchmarks.retrieval.video import CLIP, decode_only, tissues
from retrieval.vision.derived import Source
from retrieval.vision.following import Clip, follow_marks
from tests.support.sweeps import probe_frames, wander, write_clip

SIDE, RATE, FRAMES, MARKS = 512, 12, 180, 6


def circle(centre: np.ndarray, seconds: float) -> dict[str, object]:
    return {"shape": "circle", "time": seconds, "points": [list(centre), list(centre + 0.05)]}


def errors(tissue: np.ndarray, speed: float, folder: Path, rng: np.random.Generator) -> np.ndarray:
    """Return, for each frame that shows a mark, its error and that of the summed shifts alone."""
    places = wander(tissue.shape, SIDE, FRAMES, speed, rng)
    path = write_clip(folder / "sweep.avi", probe_frames(tissue, places, SIDE), RATE)
    source = Source(path, "", None, None)
    drawn = rng.integers(FRAMES, size=MARKS)
    marks = [circle(rng.uniform(0.25, 0.75, 2), frame / RATE) for frame in drawn]
    followed = follow_marks(Clip(source, RATE, range(FRAMES), has_mosaics=False), marks)
    track = source.footage().track
    rows = np.searchsorted(track.frame, np.arange(FRAMES), "right") - 1
    summed = np.cumsum(track.shift, axis=0)[rows]
    found = [
        np.array([np.multiply(move, SIDE), summed[at] - summed[own]]) - (places[own] - places[at])
        for own, mark in zip(drawn, followed, strict=True)
        for first, last, *move in mark["path"]
        for at in range(first, last + 1)
    ]
    return np.asarray(np.linalg.norm(found, axis=2))


def main() -> None:
    cv2.setNumThreads(1)
    rng = np.random.default_rng(2)
    print("px a frame, marks in frames; median and worst error in px: followed, shifts alone")
    with tempfile.TemporaryDirectory() as folder:
        for speed in (2, 10, 30):
            found = np.concatenate([errors(each, speed, Path(folder), rng) for each in tissues()])
            figures = np.column_stack([np.median(found, axis=0), found.max(axis=0)])
            print(speed, len(found), *(f"{value:.2f}" for value in figures.ravel()), flush=True)
    clip = Clip(Source(CLIP, "", None, None), 24, range(260))
    marks = [circle(np.array([x, 0.5]), 2) for x in (0.3, 0.5, 0.7)]
    following, decoding = least_cpu_times(lambda: follow_marks(clip, marks), decode_only, rounds=1)
    print(f"Three marks on {CLIP.name}, not yet described: {following / decoding:.0f} decodings")


if __name__ == "__main__":
    main()
