"""Finding the field of view: a disc, a clipped disc or an octagon, without the margin around it.

Shapes are fitted to what stands out from the margin. One is believed only if the picture has a
field stop there: a sharp step along much of it, with a plain margin beyond.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from cases.media import outlines
from cases.media.images import Image, Mask, blurred, resized
from cases.media.outlines import Outline

DARKEST_MARGIN = 32  # grey level above which corners are not a black margin
LIT = 4  # grey levels above the margin
LIT_FRAMES = 12
RIM = 3  # pixels that analysis gives up to the blurred, ringing edge of the field

WORKING_SIDE = 320  # pixels; lengths below are at that scale
SMALLEST_SIDE = 40  # a smaller picture has too few pixels to tell a field stop from its subject
THRESHOLDS = LIT, 10, 22, 45, 80  # a halo is passed by one of the higher
PLAIN = 1.5  # grey levels a pixel: the slope of a margin, with its noise and its halo
LEAST_SUPPORT, FULL_SUPPORT = 0.45, 0.9


@dataclass(frozen=True)
class FieldOfView:
    shape: tuple[int, ...]  # the picture's
    outline: Outline | None = None  # None if the picture is used whole
    circle: tuple[float, float, float] | None = None  # x, y and radius of a disc on black

    @property
    def share(self) -> float:
        """The share of the picture that is inside."""
        return 1.0 if self.outline is None else outlines.share_inside(self.outline, self.shape)

    @property
    def interior(self) -> Mask:
        """The (h, w) pixels that are analysed: those inside, less the rim."""
        if self.outline is None:
            return np.ones(self.shape, bool)
        if self.circle is None:
            return without_rim(outlines.filled(self.outline, self.shape))
        x, y, radius = self.circle
        return _distances(self.shape, x, y) <= radius - RIM


def find_clip_field(frames: Iterable[Image]) -> FieldOfView:
    """Return a clip's field of view, from its first few frames that show something."""
    brightest, lit_frames = None, 0
    for frame in frames:
        brightest = frame if brightest is None else np.maximum(brightest, frame)
        lit_frames += bool((frame[::8, ::8] > _margin_level(frame) + LIT).mean() > 0.25)
        if lit_frames == LIT_FRAMES:
            break
    assert brightest is not None, "decoding refuses a file without frames"
    return find_field(brightest)


def find_field(grey: Image) -> FieldOfView:
    """Return a picture's field of view, which is all of it if it has no field stop."""
    field = _find_stop(grey)
    top, bottom = _bar_height(grey), len(grey) - _bar_height(grey[::-1])
    if bottom - top == len(grey):
        return field
    # A banner across the picture hides part of the stop, and is no part of the field.
    if not field.circle and (between := _find_stop(grey[top:bottom]).outline) is not None:
        field = FieldOfView(grey.shape, between + np.array([0, top]))
    if field.outline is None:
        return field
    sides = [(outlines.AXES[3], 0.5 - top), (outlines.AXES[1], bottom - 0.5)]
    outline = outlines.cut(field.outline, sides)
    return replace(field, outline=outline) if len(outline) else FieldOfView(grey.shape)


def _find_stop(grey: Image) -> FieldOfView:
    whole = FieldOfView(grey.shape)
    scale = min(1, WORKING_SIDE / max(grey.shape))
    if min(grey.shape) * scale < SMALLEST_SIDE:
        return whole
    picture = _Reduced(resized(grey, scale))
    if not picture.margins:
        return whole
    factor = np.divide(grey.shape, picture.grey.shape)[::-1]
    best, to_beat, settled = whole, 0.0, False
    # Stored descriptions of discs on black rest on this very circle, so it has the preference.
    if circle := _disc_on_black(grey):
        outline = outlines.ellipse(*circle, circle[2])
        if evidence := picture.evidence((outline + 0.5) / factor - 0.5, LEAST_SUPPORT * 2 / 3):
            best, to_beat = FieldOfView(grey.shape, outline, circle), evidence.strength
            settled = evidence.support >= FULL_SUPPORT and evidence.sharp
    disc = best.outline
    for proposal in () if settled else picture.proposals():
        if (evidence := picture.evidence(proposal)) and evidence.strength > to_beat:
            outline = (proposal + 0.5) * factor - 0.5
            if disc is None or _overlap(disc, outline) < 0.96:
                best, to_beat = FieldOfView(grey.shape, outline), evidence.strength
    return best


def without_rim(inside: Mask) -> Mask:
    """Shrink a region by `RIM`, except at the picture's edges or if nothing would be left."""
    kernel = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * RIM + 1, 2 * RIM + 1))
    shrunk = cv2.erode(inside.astype(np.uint8), kernel).astype(bool)
    return shrunk if shrunk.any() else inside


def depth(field: Mask) -> NDArray[np.float32]:
    """Return the (h, w) distances to the nearest pixel outside the field or the picture."""
    padded = np.pad(field, 1).astype(np.uint8)
    distance = cv2.distanceTransform(padded, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return np.asarray(distance[1:-1, 1:-1], np.float32)


def diameter(field: Mask) -> float:
    """Return the diameter of a disc with the field's area."""
    return float(2 * np.sqrt(np.count_nonzero(field) / np.pi))


@dataclass(frozen=True)
class _Evidence:
    support: float  # the share of the outline, within the picture, that lies on a step
    strength: float  # ranks outlines: it grows with support and with the height of the step
    sharp: bool  # whether that step is the main one, and not the outer edge of a halo


class _Reduced:
    """A picture at the working scale, on which outlines are proposed and judged."""

    def __init__(self, grey: Image) -> None:
        # Closing fills the dark cladding between a bundle's fibres, and moves no convex edge.
        closed = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
        self.grey = cv2.medianBlur(closed, 3).astype(np.float32)
        self.plain = np.hypot(*np.gradient(blurred(grey.astype(np.float32), 1))) < PLAIN
        # A banner may cover two corners, so each plain corner's level is tried as the margin's.
        levels = sorted(
            float(np.median(corner))
            for corner, plain in zip(_corners(self.grey, 24), _corners(self.plain, 24), strict=True)
            if plain.mean() > 0.6
        )
        self.margins = [
            level for n, level in enumerate(levels) if not n or level > levels[n - 1] + LIT
        ][:2]
        if not self.margins and (level := _margin_level(grey)) <= DARKEST_MARGIN:
            self.margins = [level]  # black, with text in every corner

    def proposals(self) -> Iterator[Outline]:
        height, width = self.grey.shape
        for edge, normals in self._edges():
            if (octagon := outlines.fit_octagon(edge, normals)) is not None:
                yield octagon
            free = ((edge > 0) & (edge < (width - 1, height - 1))).all(axis=1)
            sides = outlines.upright_sides(edge[free], normals[free], 0.35 * np.ptp(edge, 0).min())
            for normal, distance in sides:
                free &= np.abs(edge @ normal - distance) > 1.5
            if free.sum() >= 4 * outlines.SHORTEST_SIDE:
                for ellipse in outlines.fit_ellipses(edge[free]):
                    yield ellipse
                    if sides:
                        yield outlines.cut(ellipse, sides)

    def _edges(self) -> Iterator[tuple[Outline, Outline]]:
        """Yield the edge of what stands out from the margin, with its outward normals."""
        for margin in self.margins:
            for threshold in THRESHOLDS:
                contours = _contours(np.abs(self.grey - margin) > threshold)[1]
                areas = np.array([cv2.contourArea(contour) for contour in contours])
                if not 0.05 < areas.sum() / self.grey.size < 0.98:
                    continue
                # Dark tissue may cut the field into pieces.
                pieces = [contours[n][:, 0] for n in np.flatnonzero(areas > areas.max() / 5)]
                along = np.concatenate([np.roll(p, 3, 0) - np.roll(p, -3, 0) for p in pieces])
                lengths = np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1)
                yield np.concatenate(pieces).astype(np.float64), along[:, ::-1] * (1, -1) / lengths

    def evidence(self, outline: Outline, least_support: float = LEAST_SUPPORT) -> _Evidence | None:
        """Measure the field stop along an outline. Returns None if there is none."""
        height, width = self.grey.shape
        if len(outline) < 3 or not 0.1 < outlines.share_inside(outline, (height, width)) < 0.985:
            return None
        points, normals = outlines.around(outline, 360)
        beyond = points + 2 * normals
        seen = ((beyond >= 0) & (beyond <= (width - 1, height - 1))).all(axis=1)
        if seen.mean() < 0.12:
            return None
        points, normals = points[seen], normals[seen]
        places = (points + np.multiply.outer([-7, -2, 2, 5], normals)).astype(np.float32)
        deep, inner, outer, far = cv2.remap(
            self.grey, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        step = np.abs(inner - outer)
        on_step = (step > LIT) & (np.abs(outer - far) < 0.3 * step)
        if on_step.mean() < least_support:
            return None
        margin = np.median(outer[on_step])
        tolerance = LIT + 0.2 * np.median(step[on_step])
        spills = np.abs(outer - margin) > tolerance
        on_step &= ~spills
        # A rectangle is a crop or a letterbox, and one arc may be the surface of the tissue.
        slanted = on_step & (np.abs(normals).min(axis=1) > 0.3)
        quadrants = (np.bincount((normals[slanted] > 0) @ (1, 2), minlength=4) >= 4).sum()
        inside = outlines.filled(outline, (height, width))
        # The more of the inside looks like margin, the more quadrants must show the stop.
        empty = (np.abs(self.grey[inside] - margin) <= tolerance).mean()
        if (
            on_step.mean() < least_support
            or spills.mean() > 0.25
            or quadrants < 2 + int(empty > 0.15) + int(empty > 0.45)
            or self.plain[~inside].mean() < 0.35
        ):
            return None
        # A round cell on a pale slide is the subject. A margin that is not black must be flat.
        outside = self.grey[~inside]
        is_black = min(self.margins) <= DARKEST_MARGIN and margin < np.median(inner[on_step]) * 0.7
        if not is_black and (on_step.mean() < 0.6 or (np.abs(outside - margin) <= 2).mean() < 0.6):
            return None
        strength = float((on_step * step**0.25).mean() - spills.mean())
        sharp = bool(np.median(step) > np.median(np.abs(deep - inner)))
        return _Evidence(float(on_step.mean()), strength, sharp)


def _bar_height(grey: Image) -> int:
    """Return the height of a plain bar along the top, or 0 if there is none."""
    rows = grey[: len(grey) // 5, :: max(1, grey.shape[1] // 200)].astype(np.int16)
    if len(rows) < 8:
        return 0
    alike = (np.abs(rows - np.median(rows[1])) <= 2 * LIT).mean(axis=1)
    # From the last plain row, as a line of text may take up much of a row.
    ends = np.flatnonzero((alike[:-3] > 0.9) & (alike[:-3] - alike[3:] > 0.35))
    return int(ends[-1]) + 1 if len(ends) and ends[-1] > 2 else 0


def _disc_on_black(grey: Image) -> tuple[float, float, float] | None:
    """Fit a circle at full size, to the outline of whatever is brighter than black corners."""
    margin = _margin_level(grey)
    if margin > DARKEST_MARGIN:
        return None
    # The median wipes out compression noise, and the strokes that could join a label to the disc.
    lit, contours = _contours(cv2.medianBlur(grey, 5) > margin + LIT)
    if not contours:
        return None
    contour = max(contours, key=cv2.contourArea)
    x, y, radius = outlines.fit_circle(contour[:, 0].astype(np.float64))
    disc = _distances(grey.shape, x, y) <= radius
    is_disc = (
        0.1 < disc.mean() < 0.97
        and lit[~disc].mean() < 0.25
        and cv2.contourArea(cv2.convexHull(contour)) > 0.8 * disc.sum()
    )
    return (x, y, radius) if is_disc else None


def _contours(lit: Mask) -> tuple[NDArray[Any], list[NDArray[Any]]]:
    """Return a region without its thin strokes, and the outer contours of that."""
    opened = cv2.morphologyEx(lit.astype(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    return opened, list(cv2.findContours(opened, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0])


def _overlap(first: Outline, second: Outline) -> float:
    """Return the intersection over the union of two convex outlines."""
    hulls = [cv2.convexHull(outline.astype(np.float32)) for outline in (first, second)]
    shared = cv2.intersectConvexConvex(hulls[0], hulls[1])[0]
    return shared / (sum(map(cv2.contourArea, hulls)) - shared)


def _distances(shape: tuple[int, ...], x: float, y: float) -> NDArray[np.float64]:
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    return np.asarray(np.hypot(columns - x, rows - y))


def _corners(picture: NDArray[Any], parts: int) -> list[NDArray[Any]]:
    rows, columns = (max(1, side // parts) for side in picture.shape)
    ends = picture[:rows], picture[-rows:]
    return [corner for end in ends for corner in (end[:, :columns], end[:, -columns:])]


def _margin_level(grey: Image) -> float:
    return float(np.median(_corners(grey, 16)))
