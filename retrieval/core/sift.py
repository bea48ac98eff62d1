"""SIFT descriptors of disks of one radius, each turned to its dominant gradient.

OpenCV's SIFT finds no orientation for keypoints that it is given, and its cost grows with the
square of the radius. Here the picture is reduced until a disk has a fixed, small size, so that
every disk is sampled alike and the pooling of all of them is one matrix product.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from retrieval.core.images import Image, Mask, Points, blurred, resized

RADIUS = 8  # of a disk in the reduced picture
SMOOTHING = 1.0  # σ in the reduced picture
CELLS = 4
DIRECTIONS = 8
ORIENTATION_BINS = 36
ORIENTATION_SIGMA = RADIUS / 2
CLIP = 0.2  # Lowe's cap on a bin, against glare
BLOCK = 128  # disks at a time, to stay in the processor's cache
TURN = np.float32(2 * np.pi)

Floats = NDArray[np.float32]


def _square(half_width: int) -> Floats:
    """(s, 2) offsets a pixel apart."""
    ticks = np.arange(-half_width, half_width, dtype=np.float32) + 0.5
    return np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2)


def _gaussian(offsets: Floats, sigma: float) -> Floats:
    return np.exp(-np.square(offsets).sum(axis=1) / np.float32(2 * sigma**2))


def _pooling(offsets: Floats) -> Floats:
    """(16, s) each sample's bilinear share in each cell, under Lowe's Gaussian window."""
    in_cells = offsets / (2 * RADIUS / CELLS)
    shares = np.maximum(0, 1 - np.abs(in_cells - _square(CELLS // 2)[:, None]))
    return shares.prod(axis=2) * _gaussian(offsets, RADIUS)


WINDOW = _square(RADIUS + RADIUS // CELLS)  # outer cells draw on half a cell beyond their edge
POOLING = _pooling(WINDOW)
DISK = WINDOW[np.linalg.norm(WINDOW, axis=1) <= RADIUS]
DISK_WEIGHTS = _gaussian(DISK, ORIENTATION_SIGMA)


class DenseSift:
    """Describes the same disks in any number of frames that share a field of view."""

    def __init__(self, field: Mask, centres: Points, radius: float) -> None:
        self.scale = RADIUS / radius
        self.inside = (resized(field.astype(np.float32), self.scale) > 0.99).astype(np.float32)
        self.coverage = np.maximum(blurred(self.inside, SMOOTHING), 1e-6)
        # A gradient needs both neighbours inside, or the rim would pass for an edge in the tissue.
        self.valid = cv2.erode(self.inside, np.ones((3, 3), np.uint8))[..., None]
        stretch = np.divide(self.inside.shape, field.shape)[::-1]
        self.centres = ((centres + 0.5) * stretch - 0.5).astype(np.float32)

    def __call__(self, grey: Image) -> NDArray[np.uint8]:
        """(n, 128) descriptors, of length 512 as is the custom, or zero where the disk is flat."""
        small = resized(grey.astype(np.float32), self.scale)
        smooth = blurred(small * self.inside, SMOOTHING) / self.coverage
        slopes = [cv2.Sobel(smooth, cv2.CV_32F, dx, 1 - dx, ksize=1) for dx in (1, 0)]
        gradients = np.stack(slopes, axis=-1) * self.valid
        blocks = np.split(self.centres, range(BLOCK, len(self.centres), BLOCK))
        return _normalised(np.concatenate([_describe(gradients, block) for block in blocks]))


def _describe(gradients: Floats, centres: Points) -> Floats:
    orientation = _orientations(gradients, centres)[:, None]
    cos, sin = np.cos(orientation), np.sin(orientation)
    x, y = WINDOW.T
    strength, angle = _sample(
        gradients, centres[:, :1] + cos * x - sin * y, centres[:, 1:] + sin * x + cos * y
    )
    position = (angle - orientation + 2 * TURN) * (DIRECTIONS / TURN)
    lower = position.astype(np.int32)
    upper_share = strength * (position - lower.astype(np.float32))
    first_bin = np.arange(0, strength.size * DIRECTIONS, DIRECTIONS).reshape(strength.shape)
    votes = np.zeros(strength.size * DIRECTIONS, np.float32)
    votes[first_bin + (lower & DIRECTIONS - 1)] = strength - upper_share
    votes[first_bin + (lower + 1 & DIRECTIONS - 1)] = upper_share
    return (POOLING @ votes.reshape(len(centres), -1, DIRECTIONS)).reshape(len(centres), -1)


def _orientations(gradients: Floats, centres: Points) -> Floats:
    """(n,) radians: the interpolated peak of each disk's smoothed histogram of directions."""
    strength, angle = _sample(gradients, centres[:, :1] + DISK[:, 0], centres[:, 1:] + DISK[:, 1])
    disks = np.arange(len(centres))
    bins = (angle * (ORIENTATION_BINS / TURN) + 0.5).astype(np.int32) % ORIENTATION_BINS
    counts = np.bincount(
        (disks[:, None] * ORIENTATION_BINS + bins).ravel(),
        (strength * DISK_WEIGHTS).ravel(),
        len(centres) * ORIENTATION_BINS,
    ).reshape(-1, ORIENTATION_BINS)
    for _ in range(2):
        counts = np.roll(counts, 1, axis=1) + 2 * counts + np.roll(counts, -1, axis=1)
    peak = counts.argmax(axis=1)
    before, top, after = (counts[disks, (peak + i) % ORIENTATION_BINS] for i in (-1, 0, 1))
    offset = 0.5 * (after - before) / np.maximum(2 * top - before - after, 1e-9)
    return ((peak + offset) * (TURN / ORIENTATION_BINS)).astype(np.float32)


def _sample(gradients: Floats, x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The gradient's strength and direction at each point; no strength outside the picture."""
    dx, dy = (cv2.remap(slope, x, y, cv2.INTER_LINEAR) for slope in cv2.split(gradients))
    strength, angle = cv2.cartToPolar(dx, dy)
    return np.asarray(strength, np.float32), np.asarray(angle, np.float32)


def _normalised(histograms: Floats) -> NDArray[np.uint8]:
    length = np.linalg.norm(histograms, axis=1, keepdims=True)
    # Rounding error in a flat disk must not be blown up into texture.
    capped = np.minimum(histograms, CLIP * length) * (length > 0.01)
    capped *= 512 / np.maximum(np.linalg.norm(capped, axis=1, keepdims=True), 1e-9)
    return np.minimum(np.rint(capped), 255).astype(np.uint8)
