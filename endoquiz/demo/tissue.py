"""Synthetic colonic mucosa as fluorescein shows it: dark glands in bright, vascular stroma.

One number, `disorder`, leads from round crypts full of goblet cells (0), through long tubules
with dark, thick epithelium, to fused masses among leaking vessels (1).
"""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from endoquiz.demo.cohort import Tissue

Field = NDArray[Any]  # float32, (side, side)


@dataclass(frozen=True)
class Mucosa:
    """A picture, and where each feature was drawn in it, from 0 to 1."""

    fluorescence: Field
    vessels: Field
    epithelium: Field  # The glands, with their lumens.
    lumens: Field
    goblet_cells: Field
    leaks: Field  # Lumens that fluorescein has filled.
    axes: Field  # uint8: the lines around which lumens open.
    glands: Field  # int32: the number of the nearest axis.


def paint(tissue: Tissue, side: int, rng: np.random.Generator) -> Mucosa:
    disorder = tissue.disorder
    spacing = tissue.crypt_spacing * (1 + 0.3 * disorder)
    axes = _axes(tissue, spacing, side, rng)
    from_lumen, glands = cv2.distanceTransformWithLabels(1 - axes, cv2.DIST_L2, 5)
    from_lumen = blur(from_lumen, 1.5)
    from_vessel = _distance_from_borders(glands)

    # The stroma follows the borders between glands and fills what is too far from any lumen.
    ragged = noise(side, 26, rng) * (0.8 + 5 * disorder**2)
    depth = -_soft_maximum(
        spacing * 0.055 - from_vessel, from_lumen - spacing * (0.41 - 0.1 * disorder), 5
    )
    depth = blur(depth, 4) + ragged
    epithelium = _step(depth, 1.6)

    stroma = 0.52 + 0.06 * noise(side, 7, rng) + 0.07 * noise(side, 40, rng)
    stroma -= 0.16 * _step(noise(side, 6, rng) - 1.1, 0.25)  # Nuclei take up no fluorescein.
    calibre = (2.4 + 3.5 * disorder) * np.exp(noise(side, 70, rng) * (0.15 + 0.3 * disorder))
    vessels = _step(calibre - _warped(from_vessel, 18, 1 + 3 * disorder, rng), 0.9)
    vessels *= _step(noise(side, 80, rng) + 0.7, 0.4) * (1 - epithelium)

    columns = _radial_streaks(from_lumen, spacing * 0.27, rng)
    cells = (0.37 - 0.22 * disorder) * (1 + 0.15 * columns + 0.1 * noise(side, 45, rng))
    cells *= 1 - 0.25 * _step(9 - depth, 3)  # The row of nuclei at the base.
    goblet_cells = _goblet_cells(from_lumen, depth, disorder, spacing, rng)
    cells *= 1 - 0.62 * goblet_cells
    cells += 0.1 * _step(9 - from_lumen, 2) * (1 - disorder)
    gape = 4.5 - 1.5 * disorder + 3.5 * disorder * noise(side, 24, rng)
    lumen = _step(gape - from_lumen + 0.8 * columns, 1.2 + 1.5 * disorder)
    leaked = _step(noise(side, 150, rng) + 5 * (disorder - 0.55), 0.5)
    cells += lumen * (0.08 + 0.42 * leaked - cells)

    picture = epithelium * cells + (1 - epithelium) * stroma + 0.36 * vessels
    picture *= 1 + (0.03 + 0.06 * disorder) * noise(side, 9, rng)
    picture += 0.25 * disorder**2 * _step(noise(side, 110, rng) - 1, 0.4)
    picture = 0.8 * blur(picture, 1) + 0.2 * blur(picture, 6)
    return Mucosa(picture, vessels, epithelium, lumen, goblet_cells, lumen * leaked, axes, glands)


def noise(side: int, grain: float, rng: np.random.Generator) -> Field:
    """Return smooth noise of about unit spread, with features about `grain` pixels wide."""
    knots = round(side / grain) + 2
    coarse = rng.standard_normal((knots, knots), dtype=np.float32)
    return cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC)


def _axes(tissue: Tissue, spacing: float, side: int, rng: np.random.Generator) -> Field:
    """Draw the glands' axes: honeycomb points that stretch, wander and branch with disorder."""
    disorder = tissue.disorder
    canvas = np.zeros((side, side), np.uint8)
    grain = rng.uniform(0, np.pi)
    reach = int(side / spacing) + 1
    steps = np.arange(-reach, reach + 1)
    honeycomb = (steps[:, None] + steps * np.exp(1j * np.pi / 3)).ravel()
    centres = honeycomb * spacing * np.exp(1j * rng.uniform(0, np.pi)) + side * (0.5 + 0.5j)
    for centre in centres[np.abs(centres - side * (0.5 + 0.5j)) < 0.8 * side]:
        if rng.random() < 0.9 * (disorder - 0.55):
            continue
        centre += complex(*rng.normal(0, spacing * (0.035 + 0.12 * disorder), 2))
        length = spacing * (0.02 + 1.25 * disorder**2 * rng.uniform(0.3, 1.2))
        heading = grain + rng.normal(0, 0.3 + 0.5 * disorder)
        arms = [(heading, length / 2), (heading + np.pi, length / 2)]
        if rng.random() < 2.5 * (disorder - 0.62):
            arms.append((heading + np.pi / 2, length / 2))
        if tissue.serrated:
            points = rng.integers(4, 7)
            turns = heading + 2 * np.pi * (np.arange(points) + rng.normal(0, 0.12, points)) / points
            arms += [(turn, spacing * rng.uniform(0.08, 0.17)) for turn in turns]
        for direction, arm in arms:
            bends = direction + np.cumsum(rng.normal(0, 0.1 + 0.28 * disorder, 6))
            path = centre + np.append(0, np.cumsum(np.exp(1j * bends))) * arm / 6
            cv2.polylines(canvas, [np.c_[path.real, path.imag].astype(np.int32)], False, 1, 2)
    return canvas


def _distance_from_borders(regions: Field) -> Field:
    same = (regions == np.roll(regions, 1, 0)) & (regions == np.roll(regions, 1, 1))
    return blur(cv2.distanceTransform(same.astype(np.uint8), cv2.DIST_L2, 5), 1.2)


def _radial_streaks(from_lumen: Field, ring: float, rng: np.random.Generator) -> Field:
    """Draw columnar cells: noise read off a ring around the lumen is constant along a radius."""
    side = len(from_lumen)
    down, across = np.gradient(blur(from_lumen, 3))
    slide = 0.85 * (ring - from_lumen) / (np.hypot(down, across) + 0.05)
    return _shifted(noise(side, 3.5, rng), across * slide, down * slide)


def _goblet_cells(
    from_lumen: Field, depth: Field, disorder: float, spacing: float, rng: np.random.Generator
) -> Field:
    canvas = np.zeros(from_lumen.shape, np.uint8)
    taken = np.zeros_like(canvas)
    down, across = np.gradient(blur(from_lumen, 3))
    places = np.argwhere((from_lumen > spacing * 0.16) & (depth > 9))
    share = 1 / (1 + np.exp((disorder - 0.45) / 0.11))
    for y, x in rng.permutation(places)[: len(places) // 50].tolist():
        if taken[y, x]:
            continue
        cv2.circle(taken, (x, y), 14, 1, -1)
        if rng.random() < share:
            size = rng.uniform(3.5, 5.5)
            angle = float(np.degrees(np.arctan2(down[y, x], across[y, x])))
            shade = int(rng.integers(150, 256))
            cv2.ellipse(canvas, ((x, y), (2.9 * size, 1.9 * size), angle), shade, -1)
    return blur(canvas.astype(np.float32) / 255, 1)


def _warped(field: Field, grain: float, pixels: float, rng: np.random.Generator) -> Field:
    return _shifted(field, *(pixels * noise(len(field), grain, rng) for _ in "xy"))


def _shifted(field: Field, across: Field, down: Field) -> Field:
    y, x = np.indices(field.shape, dtype=np.float32)
    return cv2.remap(field, x + across, y + down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def _soft_maximum(first: Field, second: Field, rounding: float) -> Field:
    return (first + second + np.hypot(first - second, rounding)) / 2


def _step(field: Field, width: float) -> Field:
    return 0.5 + 0.5 * np.tanh(field / width)


def blur(field: Field, sigma: float) -> Field:
    return cv2.GaussianBlur(field, (0, 0), sigma)
