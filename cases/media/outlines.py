"""The shapes of field stops as convex polygons, and fitting them to the points of an edge.

Coordinates are x and y in pixels, with the centre of the top left pixel at 0, 0.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from cases.media.images import Mask

Outline = NDArray[np.float64]  # (n, 2), in order
Side = tuple[NDArray[np.float64], float]  # outward normal, and distance from the origin along it

ELLIPSE_CORNERS = 96
AXES = np.array([[1.0, 0], [0, 1], [-1, 0], [0, -1]])
QUADRANTS = np.array([[1.0, 1], [-1, 1], [-1, -1], [1, -1]])
CORNER_ANGLES = np.radians(np.arange(25, 66, 2.5))
SHORTEST_SIDE = 8  # points
MOST_STRETCH = 1.4  # of a disc that was captured at the wrong aspect ratio


def ellipse(x: float, y: float, half_width: float, half_height: float) -> Outline:
    angles = np.linspace(0, 2 * np.pi, ELLIPSE_CORNERS, endpoint=False)
    return np.column_stack([x + half_width * np.cos(angles), y + half_height * np.sin(angles)])


def filled(outline: Outline, shape: tuple[int, ...]) -> Mask:
    """Return the (h, w) pixels inside an outline."""
    inside = np.zeros(shape[:2], np.uint8)
    cv2.fillPoly(inside, [np.rint(outline * 16).astype(np.int32)], 1, shift=4)
    return inside.astype(bool)


def share_inside(outline: Outline, shape: tuple[int, ...]) -> float:
    """Return the share of a picture's area that lies inside an outline."""
    height, width = shape[:2]
    within = cut(outline, list(zip(AXES, (width - 0.5, height - 0.5, 0.5, 0.5), strict=True)))
    return cv2.contourArea(within.astype(np.float32)) / (height * width) if len(within) else 0.0


def cut(outline: Outline, sides: list[Side]) -> Outline:
    """Return the part of an outline that lies within all the sides (Sutherland–Hodgman)."""
    for normal, distance in sides:
        beyond = outline @ normal - distance
        following, next_beyond = np.roll(outline, -1, axis=0), np.roll(beyond, -1)
        crosses = beyond * next_beyond < 0
        along = np.divide(beyond, beyond - next_beyond, out=np.zeros_like(beyond), where=crosses)
        crossings = outline + along[:, None] * (following - outline)
        outline = np.stack([outline, crossings], axis=1)[np.column_stack([beyond <= 0, crosses])]
    return outline


def around(outline: Outline, count: int) -> tuple[Outline, Outline]:
    """Return evenly spaced points on an outline, and its outward normals there."""
    steps = np.roll(outline, -1, axis=0) - outline
    lengths = np.linalg.norm(steps, axis=1)
    ends = np.cumsum(lengths)
    places = (np.arange(count) + 0.5) * ends[-1] / count
    side = np.searchsorted(ends, places)
    directions = steps[side] / lengths[side, None]
    points = outline[side] + directions * (places - ends[side] + lengths[side])[:, None]
    normals = directions[:, ::-1] * (1, -1)
    return points, normals * np.sign(((points - points.mean(axis=0)) * normals).sum())


def fit_circle(edge: Outline) -> tuple[float, float, float]:
    """Fit a circle to most of an edge. Dark tissue dents it and labels stick out of it."""
    # Triples spread around the edge each propose a circle: x² + y² = 2ax + 2by + c.
    spans = np.linspace(0, 1, 48, endpoint=False)[:, None, None] + np.multiply.outer(
        [1 / 3, 1 / 4, 1 / 8], [0, 1, 2]
    )
    triples = edge[(spans.reshape(-1, 3) % 1 * len(edge)).astype(int)]
    systems = np.concatenate([2 * triples, np.ones((len(triples), 3, 1))], axis=2)
    circles = (np.linalg.pinv(systems) @ np.square(triples).sum(axis=2, keepdims=True))[..., 0]
    centres = circles[:, :2]
    radii = np.sqrt(np.maximum(circles[:, 2] + np.square(centres).sum(axis=1), 0))
    points = edge[:: max(1, len(edge) // 400)]
    misses = np.abs(np.linalg.norm(points - centres[:, None], axis=2) - radii[:, None])
    best = np.minimum(misses, 3).sum(axis=1).argmin()
    return float(centres[best, 0]), float(centres[best, 1]), float(radii[best])


def fit_ellipses(edge: Outline) -> Iterator[Outline]:
    """Yield the circle, then the upright ellipse, that most of the points lie on (RANSAC)."""
    rng = np.random.default_rng(0)
    origin = edge.mean(axis=0)
    x, y = (rng.permutation(edge)[:300] - origin).T
    # x² = ax + by + c − d·y², where a circle has d = 1.
    terms = np.column_stack([x, y, np.ones_like(x), -y * y])
    for unknowns, target in (3, x * x + y * y), (4, x * x):
        samples = rng.integers(len(x), size=(100 * unknowns - 150, unknowns))
        samples = samples[np.abs(np.linalg.det(terms[samples, :unknowns])) > 0.5]
        if not len(samples):  # the points lie on a line
            continue
        fits = np.linalg.solve(terms[samples, :unknowns], target[samples, None])[..., 0]
        a, b = fits.T[:2, :, None]
        d = fits[:, 3:] if unknowns == 4 else np.ones_like(a)
        slope = np.hypot(2 * x - a, 2 * d * y - b) + 1e-9
        near = np.abs(fits @ terms[:, :unknowns].T - target) / slope < 1.2
        near &= (d > MOST_STRETCH**-2) & (d < MOST_STRETCH**2)
        # A huge circle would pass for a straight side.
        near &= np.hypot(a, b) < 2 * np.ptp(edge, axis=0).max()
        best = near[near.sum(axis=1).argmax()]
        if best.sum() < 2 * SHORTEST_SIDE:
            continue
        fit = np.linalg.lstsq(terms[best, :unknowns], target[best])[0]
        stretch = fit[3] if unknowns == 4 else 1.0
        if MOST_STRETCH**-2 < stretch < MOST_STRETCH**2:
            centre = np.array([fit[0], fit[1] / stretch]) / 2
            radius = np.sqrt(max(fit[2] + centre[0] ** 2 + stretch * centre[1] ** 2, 1))
            centre += origin
            yield ellipse(centre[0], centre[1], radius, radius / np.sqrt(stretch))


def upright_sides(edge: Outline, normals: Outline, shortest: float) -> list[Side]:
    """Return the longest straight stretch that faces each way, if it is long enough."""
    votes = [_straight_stretch(edge, normals, axis) for axis in AXES]
    return [side for side, length in votes if length >= shortest]


def fit_octagon(edge: Outline, normals: Outline) -> Outline | None:
    """Fit an upright rectangle whose corners are cut off at one angle."""
    (left, top), (right, bottom) = edge.min(axis=0), edge.max(axis=0)
    box = np.array([[right, bottom], [left, bottom], [left, top], [right, top]])
    box = cut(box, upright_sides(edge, normals, 0.1 * min(right - left, bottom - top)))
    if len(box) < 4:
        return None
    corners = max(
        (
            [_straight_stretch(edge, normals, way) for way in QUADRANTS * (np.cos(a), np.sin(a))]
            for a in CORNER_ANGLES
        ),
        key=lambda votes: sum(length for _, length in votes),
    )
    enough = max(SHORTEST_SIDE, max(length for _, length in corners) / 2)
    depths = [(box @ normal).max() - distance for (normal, distance), _ in corners]
    seen = [depth for depth, (_, length) in zip(depths, corners, strict=True) if length >= enough]
    if len(seen) < 2:
        return None
    # A corner that is lost in dark tissue or under a label is cut like the others.
    sides = [
        (normal, distance if length >= enough else (box @ normal).max() - np.median(seen))
        for (normal, distance), length in corners
    ]
    return cut(box, sides)


def _straight_stretch(
    edge: Outline, normals: Outline, way: NDArray[np.float64]
) -> tuple[Side, int]:
    """Return the line facing `way` that most points lie on, and their number."""
    distances = np.sort(edge[normals @ way > 0.95] @ way)
    if not len(distances):
        return (way, 0.0), 0
    counts = np.searchsorted(distances, distances + 1.5) - np.arange(len(distances))
    first = counts.argmax()
    return (way, float(distances[first : first + counts[first]].mean())), int(counts[first])
