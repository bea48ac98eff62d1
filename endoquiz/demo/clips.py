"""A synthetic probe: a disc of optical fibres that slides over the tissue."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np

from cases.media.recording import Frame
from common.files import atomic_write
from endoquiz.demo.cohort import Tissue
from endoquiz.demo.tissue import Field, Mucosa, noise, paint

SIDE = 384
RADIUS = SIDE / 2 - 4  # Of the field of view.
TISSUE_SIDE = 640
FRAMES = 30
FRAME_RATE = 10
FLOW = 3  # How far red cells move to the right in a frame.


def write_clip(tissue: Tissue, target: Path, rng: np.random.Generator) -> None:
    with atomic_write(target) as draft, av.open(str(draft), "w", format="avi") as container:
        stream = container.add_stream("mpeg4", rate=FRAME_RATE)
        stream.width = stream.height = SIDE
        stream.codec_context.thread_count = 1
        stream.codec_context.options = {"qmin": "3", "qmax": "3"}
        for pixels in sweep(tissue, rng):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="gray")))
        container.mux(stream.encode())


@dataclass(frozen=True)
class Scene:
    """All that a clip is made from, but for each frame's grain."""

    mucosa: Mucosa
    deep: Field  # From 0, where the tissue is in focus, to 1.
    exposure: float  # The grey level of its brightest parts.
    red_cells: Field
    grain: Field
    fibres: Field
    path: list[tuple[float, float]]  # The point of the tissue at the centre of each frame.


def draw_scene(tissue: Tissue, rng: np.random.Generator) -> Scene:
    return Scene(
        paint(tissue, TISSUE_SIDE, rng),
        # Contact is never even: part of the tissue lies deeper, dimmer and out of focus.
        deep=0.5 + 0.5 * np.tanh(noise(TISSUE_SIDE, 260, rng) - 0.9),
        exposure=rng.uniform(215, 250),
        red_cells=0.2 + 0.2 * np.tanh(noise(TISSUE_SIDE, 5, rng) - 0.5),
        grain=1 + 0.045 * noise(TISSUE_SIDE, 2.2, rng),
        fibres=_fibre_bundle(rng),
        path=_path(rng),
    )


def sweep(tissue: Tissue, rng: np.random.Generator) -> Iterator[Frame]:
    """Yield (SIDE, SIDE) frames along a closed path, so that the clip loops without a jump."""
    scene = draw_scene(tissue, rng)
    sharp = scene.mucosa.fluorescence
    fluorescence = sharp + scene.deep * (0.7 * cv2.GaussianBlur(sharp, (0, 0), 5) - sharp)
    fluorescence *= scene.exposure / np.percentile(fluorescence[::4, ::4], 99.5)
    caption = np.zeros((SIDE, SIDE), np.uint8)
    cv2.putText(caption, "Synthetic", (6, 16), cv2.FONT_HERSHEY_SIMPLEX, 0.4, 170, 1, cv2.LINE_AA)
    for number, (x, y) in enumerate(scene.path):
        lit: Field = cv2.getRectSubPix(fluorescence, (SIDE, SIDE), (x, y))
        flowing = cv2.getRectSubPix(scene.mucosa.vessels, (SIDE, SIDE), (x, y))
        top, left = round(y - SIDE / 2), round(x - SIDE / 2)
        lit *= 1 - flowing * _window(np.roll(scene.red_cells, FLOW * number, 1), top, left)
        lit *= scene.fibres * _window(scene.grain, *rng.integers(0, TISSUE_SIDE - SIDE, 2))
        yield np.maximum(np.clip(lit, 0, 255).astype(np.uint8), caption)


def _window(field: Field, top: int, left: int) -> Field:
    return field[top : top + SIDE, left : left + SIDE]


def _path(rng: np.random.Generator) -> list[tuple[float, float]]:
    """Return the probe's closed path, with the uneven speed and tremor of a hand."""
    turn = np.linspace(0, 2 * np.pi, FRAMES, endpoint=False)
    turn += 0.5 * np.sin(turn + rng.uniform(0, 2 * np.pi))
    loop = np.cos(turn) + 1j * rng.uniform(0.25, 0.6) * rng.choice([-1, 1]) * np.sin(turn)
    loop += 0.15 * np.exp(1j * (2 * turn + rng.uniform(0, 2 * np.pi)))
    loop *= np.exp(1j * rng.uniform(0, 2 * np.pi)) / np.abs(loop).max()
    reach = (TISSUE_SIDE - SIDE) / 2 - 8
    points = (
        TISSUE_SIDE / 2 + reach * np.c_[loop.real, loop.imag] + rng.uniform(-1.5, 1.5, (FRAMES, 2))
    )
    return [(x, y) for x, y in points.tolist()]


def _fibre_bundle(rng: np.random.Generator) -> Field:
    """Return each fibre's gain, which stays put while the tissue moves, in a vignetted disc."""
    y, x = np.indices((SIDE, SIDE), dtype=np.float32) - (SIDE - 1) / 2
    from_centre = np.hypot(x, y)
    gain = (1 + 0.03 * noise(SIDE, 2, rng)) * (1 - 0.22 * (from_centre / RADIUS) ** 2)
    return gain * np.clip(RADIUS - from_centre, 0, 1)
