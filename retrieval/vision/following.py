"""Follow marks through a clip's stable sub-sequence, and find them on its mosaic.

The track's shifts say where a mark's tissue has gone. Their errors add up, and real tissue also
stretches, so each step is corrected by finding the patch that was marked near that place.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from cases.media.field_of_view import diameter
from cases.media.images import Image, Mask, Points, blurred, peak_offset, resized
from cases.media.recording import frame_at
from retrieval.vision.derived import Source
from retrieval.vision.description import UNSTABLE, Track
from retrieval.vision.footage import Footage
from retrieval.vision.mosaics import build_mosaics, frame_corner
from retrieval.vision.registration import PEDESTAL
from retrieval.vision.storage import load_track

REACH = 360  # distinct frames on either side of a mark's own: 30 s of a probe's
WORKING_DIAMETER = 140  # of the field, in the reduced pictures that are matched
FINEST, COARSEST = 1.0, 5.0  # σ of the band-pass, in reduced pixels
RIM = 3  # of the field, which is not matched, in reduced pixels
PATCH, SURROUNDINGS = 28, 60  # half the sides of squares around a mark, in reduced pixels
NEAR, FAR = 5, 12  # how far from the expected place they are sought
FAINT = 0.75  # a patch's contrast, as a share of its surroundings'
LEAST_CORRELATION = 0.6
LEAST_OVERLAP = 0.25  # of a square, inside the field in both pictures

Floats = NDArray[np.float32]
MarkJson = dict[str, Any]


@dataclass(frozen=True)
class Clip:
    source: Source
    rate: float
    frames: range  # of the original, that the trim leaves
    description: Path | None = None  # where its track is stored, if it has been analysed
    has_mosaics: bool = True


class Detail:
    """A picture reduced and band-passed, which keeps the tissue and loses the fibre pattern."""

    def __init__(self, grey: Image, field: Mask, scale: float) -> None:
        reduced = resized(grey, scale)
        self.scale = np.divide(reduced.shape, grey.shape)[::-1]
        inside = (resized(field.astype(np.uint8) * 255, scale) == 255).astype(np.float32)
        # Near the rim the filter lacks what lies beyond, so the same tissue looks different.
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * RIM + 1, 2 * RIM + 1))
        self.inside = cv2.erode(inside, disc, borderValue=(0,)) > 0
        logarithm = np.log(reduced + np.float32(PEDESTAL)) * inside
        fine, coarse = (
            blurred(logarithm, sigma) / np.maximum(blurred(inside, sigma), 1e-6)
            for sigma in (FINEST, COARSEST)
        )
        self.values = ((fine - coarse) * inside).astype(np.float16)

    def around(self, place: Points, half: int) -> tuple[Floats, Floats]:
        """Return the square around a place in the full picture, and where it is in the field."""
        x, y = (place + 0.5) * self.scale - 0.5 - half
        move, size = np.array([[1, 0, -x], [0, 1, -y]]), (2 * half + 1, 2 * half + 1)
        values, inside = (
            np.asarray(cv2.warpAffine(plane.astype(np.float32), move, size), np.float32)
            for plane in (self.values, self.inside)
        )
        return values, (inside > 0.99).astype(np.float32)

    def find(self, patch: tuple[Floats, Floats], near: Points, search: int) -> Points | None:
        """Return where a patch lies, or None if nothing near that place is like it."""
        template, valid = patch
        window, inside = self.around(near, len(template) // 2 + search)
        if min(inside.sum(), valid.sum()) < LEAST_OVERLAP * valid.size:
            return None

        def total(of_window: Floats, of_template: Floats) -> Floats:
            sums = cv2.matchTemplate(of_window * inside, of_template * valid, cv2.TM_CCORR)
            return np.asarray(sums, np.float32)

        # Correlation over what both pictures see, so that the field's rim attracts nothing.
        energy = total(window**2, valid) * total(inside, template**2)
        scores = total(window, template) / np.sqrt(np.maximum(energy, 1e-9))
        _, best, _, (x, y) = cv2.minMaxLoc(scores)
        is_peak = 0 < x < 2 * search and 0 < y < 2 * search and best >= LEAST_CORRELATION
        if not is_peak or total(inside, valid)[y, x] < LEAST_OVERLAP * valid.size:
            return None
        row, column = scores[y, x - 1 : x + 2], scores[y - 1 : y + 2, x]
        peak = np.array([x + peak_offset(*row), y + peak_offset(*column)])
        return np.asarray(near + (peak - search) / self.scale)


def _contrast(values: Floats, inside: Floats) -> float:
    return float(np.sqrt((values**2 * inside).sum() / max(inside.sum(), 1)))


class Stretch:
    """Some consecutive frames of a clip, with their track."""

    def __init__(self, footage: Footage, frames: range, description: Path | None = None) -> None:
        self.footage, self.frames = footage, frames
        if description:
            footage.track = load_track(description)
        self.track: Track = footage.track
        self.field = footage.field
        self.size = np.array(self.field.shape[::-1])
        self.scale = min(1.0, WORKING_DIAMETER / diameter(self.field))
        self.details: dict[int, Detail] = {}

    def row_of(self, frame: int) -> int:
        """Return the track's row for a frame of the original, which may be a repeat."""
        return int(np.searchsorted(self.track.frame, frame - self.frames.start, "right")) - 1

    def frames_of(self, row: int) -> range:
        starts = self.track.frame[row : row + 2] + self.frames.start
        return range(starts[0], starts[1] if len(starts) == 2 else self.frames.stop)

    def rows_around(self, row: int) -> range:
        """Return the rows within reach in the same stable sub-sequence, or only the row itself."""
        if self.track.segment[row] == UNSTABLE:
            return range(row, row + 1)
        first, last = np.flatnonzero(self.track.segment == self.track.segment[row])[[0, -1]]
        return range(max(first, row - REACH), min(last, row + REACH) + 1)

    def load(self, rows: Iterable[int]) -> None:
        """Decode these rows' frames in one pass, and forget all others."""
        wanted = sorted(set(rows))
        pictures = self.footage.frames(self.track.frame[wanted])
        details = (Detail(picture, self.field, self.scale) for picture in pictures)
        self.details = dict(zip(wanted, details, strict=True))

    def sees(self, place: Points) -> bool:
        x, y = np.rint(place).astype(int)
        return bool(0 <= x < self.size[0] and 0 <= y < self.size[1] and self.field[y, x])

    def follow(self, start: int, anchor: Points) -> dict[int, Points]:
        """Return by row where the tissue is that lies at `anchor` in row `start`, if in view."""
        rows, places = self.rows_around(start), {start: anchor}
        marked, surroundings = (
            self.details[start].around(anchor, n) for n in (PATCH, SURROUNDINGS)
        )
        if _contrast(*marked) < FAINT * _contrast(*surroundings):
            marked = surroundings  # a match of the patch itself would mostly be one of noise
        for step, stop in ((1, rows.stop), (-1, rows.start - 1)):
            place = anchor
            for row in range(start + step, stop, step):
                expected = place + step * self.track.shift[max(row, row - step)]
                detail = self.details[row]
                found = detail.find(marked, expected, NEAR)
                if found is None:  # it is out of view, or the shifts have drifted
                    found = detail.find(surroundings, expected, FAR)
                # The shifts drift while it is out of view, so it returns only when recognised.
                is_trusted = found is not None or row - step in places
                if found is None:  # its look has changed, so go by the frame before
                    before = self.details[row - step].around(place, PATCH)
                    found = detail.find(before, expected, NEAR)
                place = expected if found is None else found
                if is_trusted and self.sees(place):
                    places[row] = place
        return places


class Follower:
    def __init__(self, clip: Clip) -> None:
        self.clip = clip
        self.trimmed = Stretch(clip.source.footage(), clip.frames, clip.description)

    def follow(self, marks: list[MarkJson]) -> Iterator[dict[str, Any]]:
        drawn = [frame_at(mark["time"], self.clip.rate) for mark in marks]
        stretches = [self._stretch_with(frame) for frame in drawn]
        self.trimmed.load(
            row
            for frame in drawn
            if frame in self.clip.frames
            for row in self.trimmed.rows_around(self.trimmed.row_of(frame))
        )
        for mark, frame, stretch in zip(marks, drawn, stretches, strict=True):
            if stretch is None:
                yield {"path": [], "mosaic": None}
                continue
            start = stretch.row_of(frame)
            if stretch is not self.trimmed:
                stretch.load(stretch.rows_around(start))
            yield self._follow(stretch, start, anchor_of(mark) * stretch.size - 0.5)

    def _stretch_with(self, frame: int) -> Stretch | None:
        """Return the trimmed clip, extended to a frame that the trim cut off unless that is far."""
        kept, source, rate = self.clip.frames, self.clip.source, self.clip.rate
        if frame in kept:
            return self.trimmed
        first, stop = min(frame, kept.start), max(frame + 1, kept.stop)
        if stop - first - len(kept) > REACH or (frame >= kept.stop and source.end is None):
            return None
        footage = Footage(source.original, first / rate, stop / rate, source.mask)
        return Stretch(footage, range(first, stop))

    def _follow(self, stretch: Stretch, start: int, anchor: Points) -> dict[str, Any]:
        kept = self.clip.frames
        path: list[list[float]] = []
        shown = []
        for row, place in sorted(stretch.follow(start, anchor).items()):
            frames = stretch.frames_of(row)
            first, last = max(frames.start, kept.start), min(frames.stop, kept.stop) - 1
            if first <= last:
                move = ((place - anchor) / stretch.size).round(4) + 0.0
                path.append([int(first - kept.start), int(last - kept.start), *move.tolist()])
                shown.append((first, stretch.details[row], place))
        if not (shown and self.clip.has_mosaics):
            return {"path": path, "mosaic": None}
        # A mosaic takes each spot from the frame that sees it most centrally.
        centre = np.argwhere(stretch.field).mean(axis=0)[::-1]
        frame, detail, place = min(shown, key=lambda each: float(np.hypot(*(each[2] - centre))))
        return {"path": path, "mosaic": self._on_mosaic(frame, detail, place, anchor)}

    def _on_mosaic(
        self, frame: int, detail: Detail, place: Points, anchor: Points
    ) -> dict[str, Any] | None:
        """Return the mosaic's first frame, and what takes a mark's points to its pixels."""
        stretch = self.trimmed
        track, row = stretch.track, stretch.row_of(frame)
        first = int(track.frame[track.segment == track.segment[row]][0])
        if track.segment[row] == UNSTABLE or (picture := self._mosaics.get(first)) is None:
            return None
        corner, scale = frame_corner(track, stretch.field, row)
        expected = corner + place * scale
        covered = cv2.erode((picture > 2).astype(np.uint8), np.ones((5, 5), np.uint8)) > 0
        mosaic = Detail(picture, covered, stretch.scale / scale)
        found = mosaic.find(detail.around(place, PATCH), expected, FAR)
        origin = (expected if found is None else found) + 0.5 - (anchor + 0.5) * scale
        box = np.concatenate([origin, stretch.size * scale]).round(1)
        return {"first_frame": first, "box": box.tolist()}

    @cached_property
    def _mosaics(self) -> dict[int, Image]:
        """By first frame: those that are stored, or else those that will be."""
        folder = self.clip.source.original.parent
        stored = {
            each.first_frame: np.asarray(
                cv2.imdecode(np.fromfile(folder / each.file, np.uint8), cv2.IMREAD_GRAYSCALE)
            )
            for each in self.clip.source.mosaics()
        }
        return stored or {m.first_frame: m.picture for m in build_mosaics(self.trimmed.footage)}


def anchor_of(mark: MarkJson) -> Points:
    """Return the point whose tissue a mark follows: an arrow's tip, or else its middle."""
    points = np.array(mark["points"], float)
    if mark["shape"] == "outline":
        return np.asarray((points.min(axis=0) + points.max(axis=0)) / 2)
    return np.asarray(points[1 if mark["shape"] == "arrow" else 0])


def follow_marks(clip: Clip, marks: list[MarkJson]) -> list[dict[str, Any]]:
    """Return each mark's `path` through the trimmed clip, and its place on a `mosaic` or None.

    A row of a path is [first frame, last frame, dx, dy], in shares of the picture. A mosaic's `box`
    is [x, y, width, height] of the frame that the mark was drawn on, in the mosaic's pixels.
    """
    return list(Follower(clip).follow(marks))
