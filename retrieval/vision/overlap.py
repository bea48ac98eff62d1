"""Which frames of a clip to describe, and how much each of their regions counts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cases.media.images import Mask, Points
from retrieval.vision.description import UNSTABLE, Track


@dataclass(frozen=True)
class Views:
    """The frames that show new tissue, in order."""

    frame: NDArray[np.int32]  # (v,)
    segment: NDArray[np.int32]  # (v,)
    offset: Points  # (v, 2) tissue at p in the segment's own coordinates is at p + offset here
    dwell: NDArray[np.float32]  # (v,) distinct frames that lie nearest to this view
    registered: bool  # false for a clip with no stable run, whose offsets mean nothing


def choose_views(track: Track, spacing: float, most: int) -> Views:
    """Choose stable frames at least `spacing` pixels apart; further, to keep to `most`."""
    offset = np.cumsum(track.shift, axis=0)
    stable = np.flatnonzero(track.segment != UNSTABLE)
    if not len(stable):
        rows = evenly_spaced(np.arange(len(track.frame)), most)
        dwell = np.ones(len(rows), np.float32)
        return Views(track.frame[rows], np.zeros(len(rows), np.int32), offset[rows], dwell, False)
    runs = np.split(stable, np.flatnonzero(np.diff(track.segment[stable])) + 1)
    for wider in spacing * np.sqrt(2) ** np.arange(6):
        rows = np.concatenate([_spaced(run, offset, wider) for run in runs])
        if len(rows) <= most:
            break
    rows = evenly_spaced(rows, most)
    dwell = np.zeros(len(rows), np.float32)
    for run in runs:
        own = np.flatnonzero(track.segment[rows] == track.segment[run[0]])
        if len(own):
            distances = np.linalg.norm(offset[run, None] - offset[rows[own]], axis=2)
            dwell[own] = np.maximum(np.bincount(distances.argmin(axis=1), minlength=len(own)), 1)
    return Views(track.frame[rows], track.segment[rows], offset[rows], dwell, True)


def overlap_weights(views: Views, view: int, centres: Points, reach: Mask) -> NDArray[np.float32]:
    """Return (n,) 1/τ, where τ views of the sub-sequence could put a disk on the same tissue."""
    others = (views.segment == views.segment[view]) & views.registered
    others[view] = False
    spots = centres + (views.offset[others] - views.offset[view])[:, None]
    x, y = np.rint(spots).astype(int).transpose(2, 0, 1)
    height, width = reach.shape
    in_picture = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    covering = in_picture & reach[y % height, x % width]
    return np.asarray(1 / (1 + covering.sum(axis=0)), np.float32)


def _spaced(run: NDArray[np.intp], offset: Points, spacing: float) -> NDArray[np.intp]:
    """Return the run's rows whose place is new: a probe that rests or comes back adds none."""
    chosen, waiting = [], run
    while len(waiting):
        first, waiting = waiting[0], waiting[1:]
        chosen.append(first)
        waiting = waiting[np.linalg.norm(offset[waiting] - offset[first], axis=1) >= spacing]
    return np.array(chosen)


def evenly_spaced(values: NDArray[Any], most: int) -> NDArray[Any]:
    """Return at most `most` of the values, evenly spread."""
    kept = min(most, len(values))
    return values[((np.arange(kept) + 0.5) * len(values) / kept).astype(int)]
