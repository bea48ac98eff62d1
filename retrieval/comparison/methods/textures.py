"""The baselines' texture features of one grey frame, inside its field of view."""

from functools import cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from cases.media.images import Image
from common.arrays import Flags, Floats

GREY_LEVELS = 32
HARALICK_DISTANCES = (1, 2, 4, 8)
HARALICK_PROPERTIES = (
    "ASM",
    "contrast",
    "correlation",
    "dissimilarity",
    "entropy",
    "homogeneity",
    "mean",
    "variance",
)
FILTER_RADIUS = 24
FILTER_SCALES = (1, 2, 4)
FILTER_ANGLES = 6
# The rim of the probe's disc is the strongest edge in a frame, and says nothing about tissue.
RIM = 8


def sparse_sift(frame: Image, field: Flags, most: int) -> NDArray[np.uint8]:
    """Return (n, 128) descriptors of the strongest keypoints; there may be none."""
    inside = (_depth(field) > RIM).astype(np.uint8)
    keypoints, descriptors = cv2.SIFT.create().detectAndCompute(frame, inside)
    if not keypoints:
        return np.empty((0, 128), np.uint8)
    strongest = np.argsort([-keypoint.response for keypoint in keypoints], kind="stable")[:most]
    return np.asarray(descriptors[strongest], np.uint8)


def haralick(frame: Image, field: Flags) -> Floats:
    """Return Haralick's co-occurrence statistics at each distance, averaged over 4 directions."""
    from skimage.feature import graycomatrix, graycoprops

    darkest, brightest = np.percentile(frame[field], [1, 99])
    levels = (frame - darkest) / max(brightest - darkest, 1) * GREY_LEVELS
    # One level beyond the real ones stands for "outside", and is then cut from the counts.
    coded = np.where(field, levels.clip(0, GREY_LEVELS - 1), GREY_LEVELS).astype(np.uint8)
    angles = np.arange(4) * np.pi / 4
    counts = graycomatrix(coded, HARALICK_DISTANCES, angles, GREY_LEVELS + 1, symmetric=True)
    return np.concatenate(
        [graycoprops(counts[:-1, :-1], name).mean(axis=1) for name in HARALICK_PROPERTIES]
    )


def texton_responses(frame: Image, field: Flags, most: int) -> Floats:
    """Return (n, 8) rotation-invariant MR8 responses on a grid of up to about `most` points."""
    tissue = frame[field]
    image = ((frame - tissue.mean()) / max(tissue.std(), 1)).astype(np.float32)
    depth = _depth(field)
    inside = depth >= min(FILTER_RADIUS, depth.max())
    points = np.argwhere(inside)
    step = max(3, round(np.sqrt(len(points) / most)))
    rows, columns = points[((points - points[0]) % step == 0).all(axis=1)].T
    side = 2 * FILTER_RADIUS + 1
    windows = sliding_window_view(np.pad(image, FILTER_RADIUS, "reflect"), (side, side))
    responses = windows[rows, columns].reshape(len(rows), -1) @ _filter_bank().T
    oriented = np.abs(responses[:, :-2]).reshape(len(rows), -1, FILTER_ANGLES).max(axis=2)
    responses = np.hstack([oriented, responses[:, -2:]])
    # Weber's law, as the textons literature applies it, keeps strong edges from taking every word.
    length = np.linalg.norm(responses, axis=1, keepdims=True).clip(1e-6)
    return np.asarray(responses * np.log1p(length / 0.03) / length, np.float32)


@cache
def _filter_bank() -> Floats:
    """Return edge and bar filters at 3 scales and 6 angles, then a Gaussian and its Laplacian."""
    y, x = np.mgrid[-FILTER_RADIUS : FILTER_RADIUS + 1, -FILTER_RADIUS : FILTER_RADIUS + 1]
    edges, bars = [], []
    for scale in FILTER_SCALES:
        for angle in np.arange(FILTER_ANGLES) * np.pi / FILTER_ANGLES:
            along = (x * np.cos(angle) + y * np.sin(angle)) / (3 * scale)
            across = (y * np.cos(angle) - x * np.sin(angle)) / scale
            envelope = np.exp(-(along**2 + across**2) / 2)
            edges.append(across * envelope)
            bars.append((across**2 - 1) * envelope)
    squared = (x**2 + y**2) / 10**2
    gaussian = np.exp(-squared / 2)
    balanced = [kernel - kernel.mean() for kernel in (*edges, *bars, (squared - 2) * gaussian)]
    bank = np.array([*balanced, gaussian]).reshape(len(balanced) + 1, -1)
    return np.asarray(bank / np.abs(bank).sum(axis=1, keepdims=True), np.float32)


def _depth(field: Flags) -> Floats:
    """Return each pixel's distance to the nearest outside the field; huge if none is outside."""
    return np.asarray(cv2.distanceTransform(field.astype(np.uint8), cv2.DIST_L2, 3), np.float32)
