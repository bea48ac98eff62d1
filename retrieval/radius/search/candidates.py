"""The disk radii that are worth trying on pictures of some size, and a quick look at each."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cases.media.decoding import open_recording
from cases.media.field_of_view import depth
from cases.parameters import Parameters
from retrieval.vision.derived import Source
from retrieval.vision.extraction import Describer
from retrieval.vision.recipe import Recipe

RADII = (4, 8, 15, 30, 60, 120, 240, 480)
RADII_TRIED = 4
STEPS = (4, 8, 12, 20)
STEPS_ACROSS = 12  # so that a picture holds some 150 disks, if it can
FRAMES = 3  # of a clip
FRAME_GAP = 48
MOST_DISKS = 1000  # of one case at one radius


class Scale(NamedTuple):
    radius: int
    step: int


def candidate_scales(side: float, present_radius: int) -> list[Scale]:
    """Return the largest few radii that fit a field `side` pixels across, and the present one."""
    largest = max(side / 4, RADII[0])
    radii = [radius for radius in RADII if radius <= largest][-RADII_TRIED:]
    if present_radius <= largest:
        radii.append(present_radius)
    return [Scale(radius, _fitting_step(side - 2 * radius)) for radius in sorted(set(radii))]


def _fitting_step(room: float) -> int:
    return max((step for step in STEPS if step * STEPS_ACROSS <= room), default=STEPS[0])


def field_side(source: Source, zoom: float) -> float:
    """Return the width of the largest disc in the field, at the collection's usual pixel size."""
    return 2 * float(depth(source.footage().field).max()) / zoom


def quick_descriptors(
    source: Source, zoom: float, scales: Sequence[Scale]
) -> list[NDArray[np.uint8]]:
    """Return (n, 128) descriptors for each scale, from a few frames and with no registration."""
    footage = source.footage()
    count = len(open_recording(source.original).between(source.start, source.end))
    gap = min(FRAME_GAP, count // FRAMES)
    numbers = np.unique(count // 2 + gap * (np.arange(FRAMES, dtype=np.int32) - FRAMES // 2))
    pictures = list(footage.frames(numbers))
    least_step = np.sqrt(np.count_nonzero(footage.field) * len(pictures) / MOST_DISKS)
    found = []
    for scale in scales:
        recipe = Recipe.of(Parameters(radius=scale.radius, step=scale.step), zoom)
        describe = Describer(footage.field, replace(recipe, step=max(recipe.step, least_step)))
        found.append(np.concatenate([describe(picture)[0][0] for picture in pictures]))
    return found
