"""One picture of all the tissue that a stable sub-sequence passes over."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np
from numpy.typing import NDArray

from cases.media.field_of_view import depth, diameter
from cases.media.images import Image, Mask, Points, blurred, resized
from retrieval.vision.description import Track
from retrieval.vision.footage import Footage
from retrieval.vision.overlap import choose_views

SPACING = 0.06  # of the field's diameter, between the frames that are blended
MOST_FRAMES = 200
MOST_PIXELS = 8_000_000  # a larger mosaic is built at a lower resolution
FLOW_DIAMETER = 160  # deformation is smooth, so it is measured on reduced pictures
LARGEST_DEFORMATION = 0.06  # of the field's diameter

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Mosaic:
    segment: int
    first_frame: int
    picture: Image  # grey, or RGB if the frames were
    field: Mask
    scale: float  # its pixels for each pixel of the clip


def build_mosaics(footage: Footage, colour: bool = False) -> Iterator[Mosaic]:
    """Yield a mosaic for each stable sub-sequence."""
    track = footage.track
    views = choose_views(track, SPACING * diameter(footage.field), MOST_FRAMES)
    if not views.registered:
        return
    frames = footage.frames(views.frame, colour)
    for segment in np.unique(views.segment):
        offsets = views.offset[views.segment == segment]
        picture, field, scale = stitch(islice(frames, len(offsets)), offsets, footage.field)
        first = track.frame[track.segment == segment][0]
        yield Mosaic(int(segment), int(first), picture, field, scale)


def frame_corner(track: Track, field: Mask, row: int) -> tuple[Points, float]:
    """Return where a stable frame's corner lies on its mosaic, deformation aside, and the scale."""
    views = choose_views(track, SPACING * diameter(field), MOST_FRAMES)
    offsets = views.offset[views.segment == track.segment[row]]
    margin = cv2.boundingRect(field.astype(np.uint8))[:2]  # which `stitch` crops
    corner = offsets.max(axis=0) - track.shift[: row + 1].sum(axis=0) - margin
    scale = _layout(offsets, field)[2]
    return corner * scale, scale


def _layout(offsets: Points, field: Mask) -> tuple[Points, Points, float]:
    """Return the frames' corners and the extent that they cover, at full size, and the scale."""
    corners = offsets.max(axis=0) - offsets
    extent = corners.max(axis=0) + field.shape[::-1]
    return corners, extent, min(1.0, float(np.sqrt(MOST_PIXELS / extent.prod())))


def stitch(frames: Iterable[Image], offsets: Points, field: Mask) -> tuple[Image, Mask, float]:
    """Blend frames whose tissue has moved by `offsets`. Returns picture, field and scale."""
    corners, extent, scale = _layout(offsets, field)
    field = resized(field.astype(np.float32), scale) > 0.99
    # A steep feather lets the frame that sees a spot most centrally prevail, which avoids ghosts.
    feather = depth(field) ** 3
    height, width = field.shape
    shape = tuple(np.ceil(extent[::-1] * scale).astype(int) + 1)
    weights, canvas = np.zeros(shape, np.float32), None
    for frame, corner in zip(frames, corners * scale, strict=True):
        tile = np.atleast_3d(resized(frame, scale)).astype(np.float32)
        if canvas is None:
            canvas = np.zeros((*shape, tile.shape[2]), np.float32)
        x, y = np.rint(corner).astype(int)
        place = np.s_[y : y + height, x : x + width]
        weight = feather
        if (shared := field & (weights[place] > 0)).any():
            flow = _deformation(canvas[place], tile, shared)
            tile, weight = np.atleast_3d(_warp(tile, flow)), _warp(feather, flow)
        weights[place] += weight
        canvas[place] += (tile - canvas[place]) * (weight / (weights[place] + 1e-9))[..., None]
    assert canvas is not None
    covered = weights >= 1
    x, y, width, height = cv2.boundingRect(covered.astype(np.uint8))
    crop = np.s_[y : y + height, x : x + width]
    picture = np.rint(canvas[crop] * covered[crop][..., None]).astype(np.uint8)
    return picture[..., 0] if picture.shape[2] == 1 else picture, covered[crop], scale


def _deformation(mosaic: Floats, tile: Floats, shared: Mask) -> Floats:
    """Return (h, w, 2) smooth flow from the mosaic to the tile, fading outside their overlap."""
    height, width = shared.shape
    scale = min(1.0, FLOW_DIAMETER / max(height, width))
    trusted = (resized(shared.astype(np.float32), scale) > 0.99).astype(np.float32)
    if min(trusted.shape) < 32:  # too small for the flow's image pyramid
        return np.zeros((height, width, 2), np.float32)
    new = resized(tile, scale).reshape(*trusted.shape, -1).mean(axis=2)
    old = resized(mosaic, scale).reshape(*trusted.shape, -1).mean(axis=2)
    # Both are blanked alike outside the overlap, so that the rim is not matched to the tissue.
    old, new = (np.where(trusted, part, 0).astype(np.uint8) for part in (old, new))
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    finder.setFinestScale(1)
    flow = finder.calc(old, new, None)  # type: ignore[call-overload]
    limit, sigma = LARGEST_DEFORMATION * max(trusted.shape), max(trusted.shape) / 40
    trusted = cv2.erode(trusted, np.ones((9, 9), np.uint8)) * (np.linalg.norm(flow, axis=2) < limit)
    smooth = blurred(flow * trusted[..., None], sigma) / (blurred(trusted, sigma) + 0.02)[..., None]
    return np.asarray(cv2.resize(smooth / scale, (width, height)), np.float32)


def _warp(image: Floats, flow: Floats) -> Floats:
    method = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
    return np.asarray(cv2.remap(image, flow, None, method))
