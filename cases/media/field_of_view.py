"""Finding the field of view: the probe's disc, without black margins, logos and scale bars."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from cases.media.images import Image, Mask

DARKEST_MARGIN = 32  # grey level above which corners are not a black margin
LIT = 4  # grey levels above the margin
LIT_FRAMES = 12
RIM = 3  # pixels given up to the blurred, ringing edge of the disc


def find_clip_field(frames: Iterable[Image]) -> Mask:
    """Return a clip's field of view, from its first few frames that show something."""
    brightest, lit_frames = None, 0
    for frame in frames:
        brightest = frame if brightest is None else np.maximum(brightest, frame)
        lit_frames += bool((frame[::8, ::8] > _margin_level(frame) + LIT).mean() > 0.25)
        if lit_frames == LIT_FRAMES:
            break
    assert brightest is not None, "decoding refuses a file without frames"
    return find_field(brightest)


def find_field(grey: Image) -> Mask:
    """Return an (h, w) mask of the disc, or of the whole picture if it has no disc."""
    whole = np.ones(grey.shape, bool)
    margin = _margin_level(grey)
    if margin > DARKEST_MARGIN:
        return whole
    # The median wipes out compression noise, and the strokes that could join a label to the disc.
    lit = (cv2.medianBlur(grey, 5) > margin + LIT).astype(np.uint8)
    lit = cv2.morphologyEx(lit, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8)).astype(np.uint8)
    outlines, _ = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    if not outlines:
        return whole
    outline = max(outlines, key=cv2.contourArea)
    x, y, radius = _fit_circle(outline[:, 0].astype(np.float64))
    rows, columns = np.ogrid[: grey.shape[0], : grey.shape[1]]
    distance = np.hypot(columns - x, rows - y)
    disc = distance <= radius
    is_disc = (
        0.1 < disc.mean() < 0.97
        and lit[~disc].mean() < 0.25
        and cv2.contourArea(cv2.convexHull(outline)) > 0.8 * disc.sum()
    )
    return distance <= radius - RIM if is_disc else whole


def depth(field: Mask) -> NDArray[np.float32]:
    """Return the (h, w) distances to the nearest pixel outside the field or the picture."""
    padded = np.pad(field, 1).astype(np.uint8)
    distance = cv2.distanceTransform(padded, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return np.asarray(distance[1:-1, 1:-1], np.float32)


def diameter(field: Mask) -> float:
    """Return the diameter of a disc with the field's area."""
    return float(2 * np.sqrt(np.count_nonzero(field) / np.pi))


def _margin_level(grey: Image) -> float:
    rows, columns = max(1, grey.shape[0] // 16), max(1, grey.shape[1] // 16)
    ends = np.concatenate([grey[:rows], grey[-rows:]])
    return float(np.median(np.concatenate([ends[:, :columns], ends[:, -columns:]])))


def _fit_circle(outline: NDArray[np.float64]) -> tuple[float, float, float]:
    """Fit a circle to most of the outline. Dark tissue dents it and labels stick out of it."""
    # Triples spread around the outline each propose a circle: x² + y² = 2ax + 2by + c.
    spans = np.linspace(0, 1, 48, endpoint=False)[:, None, None] + np.multiply.outer(
        [1 / 3, 1 / 4, 1 / 8], [0, 1, 2]
    )
    triples = outline[(spans.reshape(-1, 3) % 1 * len(outline)).astype(int)]
    systems = np.concatenate([2 * triples, np.ones((len(triples), 3, 1))], axis=2)
    circles = (np.linalg.pinv(systems) @ np.square(triples).sum(axis=2, keepdims=True))[..., 0]
    centres = circles[:, :2]
    radii = np.sqrt(np.maximum(circles[:, 2] + np.square(centres).sum(axis=1), 0))
    points = outline[:: max(1, len(outline) // 400)]
    misses = np.abs(np.linalg.norm(points - centres[:, None], axis=2) - radii[:, None])
    best = np.minimum(misses, 3).sum(axis=1).argmin()
    return float(centres[best, 0]), float(centres[best, 1]), float(radii[best])
