"""Synthetic clips with known motion: a disc with a fixed pattern, moved over a picture."""

from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np


def probe_frames(
    tissue: np.ndarray, places: np.ndarray, side: int = 256, pattern: float = 12, seed: int = 0
) -> Iterator[np.ndarray]:
    """A frame centred on each (x, y). `pattern` is the fixed pattern's σ in grey levels."""
    rng = np.random.default_rng(seed)
    rows, columns = np.mgrid[:side, :side]
    distance = np.hypot(rows - side / 2, columns - side / 2) / (side / 2 - 4)
    honeycomb = sum(np.cos(1.3 * (columns * np.cos(a) + rows * np.sin(a))) for a in (0, 2.1, 4.2))
    fibres = cv2.GaussianBlur(rng.normal(size=(side, side)), (0, 0), 1)
    fixed = pattern * (honeycomb / np.std(honeycomb) + fibres / fibres.std()) / np.sqrt(2)
    vignette = 1 - 0.3 * distance**2
    source = tissue.astype(np.float32)
    for x, y in places:
        seen = cv2.getRectSubPix(source, (side, side), (float(x), float(y)))
        lit = seen * vignette + fixed + rng.normal(0, 4, seen.shape)
        yield (np.clip(lit, 8, 255) * (distance <= 1)).astype(np.uint8)


def wander(
    shape: tuple[int, ...], side: int, count: int, speed: float, rng: np.random.Generator
) -> np.ndarray:
    """(count, 2) places on a winding path that turns back at the picture's edges."""
    heading = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, 0.25, count))
    steps = speed * rng.uniform(0.3, 1.7, count) * [np.cos(heading), np.sin(heading)]
    room = np.array(shape[::-1]) - side
    return side / 2 + np.abs((np.cumsum(steps.T, axis=0) + room / 2) % (2 * room) - room)


def write_clip(path: Path, frames: Iterator[np.ndarray] | list[np.ndarray], rate: int = 12) -> Path:
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg4", rate=rate, options={"qmin": "2", "qmax": "2"})
        for number, pixels in enumerate(frames):
            if not number:
                stream.height, stream.width = pixels.shape
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="gray")))
        container.mux(stream.encode())
    return path
