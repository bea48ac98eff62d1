"""Follow the probe through a clip: drop repeated frames, register, cut stable sub-sequences."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from cases.media.field_of_view import diameter
from cases.media.images import Image, Mask
from retrieval.vision.description import UNSTABLE, Track
from retrieval.vision.registration import Registrar

REPEAT_DIFFERENCE = 1.5  # mean, in grey levels: above coding noise, below the sensor's
LEAST_CORRELATION = 0.5
FASTEST = 0.2  # of the field's diameter a frame; beyond it the scan smears the tissue
FAINT = 0.2  # of the clip's usual contrast
SHORTEST_RUN = 5  # distinct frames


def follow(frames: Iterable[Image], field: Mask) -> Track:
    registrar = Registrar(field)
    inside = field.astype(np.uint8)
    tolerance = REPEAT_DIFFERENCE * np.count_nonzero(inside)
    rows: list[tuple[float, ...]] = []
    last, last_texture = None, None
    for number, frame in enumerate(frames):
        # Against the last distinct frame, not the last frame, so that a slow drift adds up.
        if last is not None and cv2.norm(frame, last, cv2.NORM_L1, inside) <= tolerance:
            continue
        texture = registrar.texture(frame)
        match = registrar.register(last_texture, texture) if last_texture else (0, 0, 0)
        rows.append((number, texture.contrast, *match))
        last, last_texture = frame, texture
    numbers, contrast, dx, dy, correlation = np.array(rows).T
    speed = np.hypot(dx, dy)
    # A probe that has left the tissue shows only its own faint pattern, which registers in place.
    lifted = (contrast < FAINT * np.quantile(contrast, 0.9)) & (speed < registrar.factor / 2)
    linked = (correlation >= LEAST_CORRELATION) & (speed <= FASTEST * diameter(field)) & ~lifted
    shift = np.column_stack([dx, dy]).astype(np.float32)
    return Track(numbers.astype(np.int32), stable_runs(linked), shift)


def still_track() -> Track:
    return Track(np.zeros(1, np.int32), np.zeros(1, np.int32), np.zeros((1, 2), np.float32))


def stable_runs(linked: NDArray[np.bool_]) -> NDArray[np.int32]:
    """Number the long enough runs of frames, given whether each registers to the one before."""
    if len(linked) == 1:
        return np.zeros(1, np.int32)
    run = np.cumsum(~linked)
    long_enough = np.bincount(run) >= SHORTEST_RUN
    return np.where(long_enough, np.cumsum(long_enough) - 1, UNSTABLE)[run].astype(np.int32)
