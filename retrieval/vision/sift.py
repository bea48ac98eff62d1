"""SIFT descriptors of disks of one radius, each turned to its dominant gradient.

OpenCV's SIFT finds no orientation for keypoints that it is given, and its cost grows with the
square of the radius. Here the picture is reduced until a disk has a fixed, small size, so that
every disk is sampled alike and the pooling of all of them is one matrix product.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from cases.media.images import Image, Mask, Points, blurred, peak_offset, resized

RADIUS = 8  # of a disk in the reduced picture
SMOOTHING = 1.0  # σ in the reduced picture
CELLS = 4
ORIENTATION_BINS = 36
ORIENTATION_SIGMA = RADIUS / 2
CLIP = 0.2  # Lowe's cap on a bin, against glare
BLOCK = 48  # disks at a time, to stay in the processor's cache
TURN = np.float32(2 * np.pi)

Floats = NDArray[np.float32]


def _square(half_width: int) -> Floats:
    """Return (s, 2) offsets a pixel apart."""
    ticks = np.arange(-half_width, half_width, dtype=np.float32) + 0.5
    return np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2)


def _gaussian(offsets: Floats, sigma: float) -> Floats:
    return np.exp(-np.square(offsets).sum(axis=1) / np.float32(2 * sigma**2))


def _pooling(offsets: Floats) -> Floats:
    """Return the (16, s) bilinear shares of samples in cells, under Lowe's Gaussian window."""
    in_cells = offsets / (2 * RADIUS / CELLS)
    shares = np.maximum(0, 1 - np.abs(in_cells - _square(CELLS // 2)[:, None]))
    return shares.prod(axis=2) * _gaussian(offsets, RADIUS)


def _circular_smoothing() -> NDArray[np.float64]:
    kernel = np.pad([1.0, 4, 6, 4, 1], (0, ORIENTATION_BINS - 5))
    return np.array([np.roll(kernel, row - 2) for row in range(ORIENTATION_BINS)])


WINDOW = _square(RADIUS + RADIUS // CELLS)  # outer cells draw on half a cell beyond their edge
POOLING = _pooling(WINDOW)
HOMOGENEOUS = np.vstack([WINDOW.T, np.ones(len(WINDOW), np.float32)])
DISK = WINDOW[np.linalg.norm(WINDOW, axis=1) <= RADIUS]
DISK_WEIGHTS = _gaussian(DISK, ORIENTATION_SIGMA)
HISTOGRAM_SMOOTHING = _circular_smoothing()


class DenseSift:
    """Describes the same disks in any number of frames that share a field of view."""

    def __init__(self, field: Mask, centres: Points, radius: float) -> None:
        # Averaging whole blocks of pixels is several times as fast as any other reduction.
        self.block = max(1, min(int(radius / RADIUS / 1.5), *field.shape))
        self.scale = RADIUS * self.block / radius
        self.inside = np.isclose(self._reduce(field.astype(np.float32)), 1).astype(np.float32)
        self.coverage = np.maximum(blurred(self.inside, SMOOTHING), 1e-6)
        # A gradient needs both neighbours inside, or the rim would pass for an edge in the tissue.
        self.valid = cv2.erode(self.inside, np.ones((3, 3), np.uint8))
        height, width = self.inside.shape
        used = np.floor_divide(field.shape[::-1], self.block) * self.block
        self.centres = ((centres + 0.5) * (width, height) / used - 0.5).astype(np.float32)
        x, y = np.rint(self.centres[:, None] + DISK).astype(np.int32).transpose(2, 0, 1)
        self.disk_pixels = y.clip(0, height - 1) * width + x.clip(0, width - 1)

    def __call__(self, grey: Image) -> NDArray[np.uint8]:
        """Return (n, 128) descriptors of the customary length 512, or zero for a flat disk."""
        smooth = blurred(self._reduce(grey) * self.inside, SMOOTHING) / self.coverage
        dx, dy = (cv2.Sobel(smooth, cv2.CV_32F, x, 1 - x, ksize=1) * self.valid for x in (1, 0))
        angles = _orientations(dx, dy, self.disk_pixels)
        blocks = [slice(start, start + BLOCK) for start in range(0, len(angles), BLOCK)]
        histograms = [_histograms(dx, dy, self.centres[block], angles[block]) for block in blocks]
        return _normalised(np.concatenate(histograms))

    def _reduce(self, image: NDArray[Any]) -> Floats:
        rows, columns = np.floor_divide(image.shape, self.block)
        whole_blocks = image[: rows * self.block, : columns * self.block]
        coarse = cv2.resize(whole_blocks, (columns, rows), interpolation=cv2.INTER_AREA)
        return resized(coarse.astype(np.float32), self.scale)


def _orientations(dx: Floats, dy: Floats, disk_pixels: NDArray[np.int32]) -> Floats:
    """Return (n,) radians: the interpolated peak of each disk's smoothed direction histogram."""
    strength, angle = cv2.cartToPolar(dx, dy)
    direction = (angle * (ORIENTATION_BINS / TURN) + 0.5).astype(np.intp) % ORIENTATION_BINS
    disks = np.arange(len(disk_pixels))
    bins = direction.take(disk_pixels) + disks[:, None] * ORIENTATION_BINS
    votes = strength.take(disk_pixels) * DISK_WEIGHTS
    counts = np.bincount(bins.ravel(), votes.ravel(), len(disks) * ORIENTATION_BINS)
    smooth = counts.reshape(-1, ORIENTATION_BINS) @ HISTOGRAM_SMOOTHING
    peak = smooth.argmax(axis=1)
    before, top, after = (smooth[disks, (peak + i) % ORIENTATION_BINS] for i in (-1, 0, 1))
    return ((peak + peak_offset(before, top, after)) * (TURN / ORIENTATION_BINS)).astype(np.float32)


def _histograms(dx: Floats, dy: Floats, centres: Points, angles: Floats) -> Floats:
    """Return (n, 128): eight directions in each of 16 cells, in the turned frame of each disk."""
    cos, sin = np.cos(angles)[:, None], np.sin(angles)[:, None]
    x = np.hstack([cos, -sin, centres[:, :1]]) @ HOMOGENEOUS
    y = np.hstack([sin, cos, centres[:, 1:]]) @ HOMOGENEOUS
    gx, gy = (cv2.remap(slope, x, y, cv2.INTER_LINEAR) for slope in (dx, dy))
    u, v = cos * gx + sin * gy, cos * gy - sin * gx
    # A gradient is the sum of a vector along an axis and one along a diagonal. Their lengths share
    # it between the two nearest directions as interpolating its angle would, with no arctangent.
    sides = np.stack([u, v, -u, -v])
    votes = np.empty((8, *u.shape), np.float32)
    for side in range(4):
        following = sides[(side + 1) % 4]
        np.subtract(sides[side], np.abs(following), out=votes[2 * side])
        np.minimum(sides[side], following, out=votes[2 * side + 1])
    positive = cv2.threshold(votes.reshape(-1, len(WINDOW)), 0, 0, cv2.THRESH_TOZERO)[1]
    pooled = (positive @ POOLING.T).reshape(8, len(centres), -1)
    pooled[1::2] *= np.sqrt(2)
    return np.asarray(pooled.transpose(1, 2, 0).reshape(len(centres), -1), np.float32)


def _normalised(histograms: Floats) -> NDArray[np.uint8]:
    length = np.linalg.norm(histograms, axis=1, keepdims=True)
    # Rounding error in a flat disk must not be blown up into texture.
    capped = np.minimum(histograms, CLIP * length) * (length > 0.01)
    capped *= 512 / np.maximum(np.linalg.norm(capped, axis=1, keepdims=True), 1e-9)
    return np.minimum(np.rint(capped), 255).astype(np.uint8)
