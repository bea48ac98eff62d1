"""The dense detector: disks of one radius on a regular grid inside the field of view."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cases.media.field_of_view import depth
from cases.media.images import Mask, Points

MOST_DISKS = 20_000  # a picture that would hold more gets a wider step


@dataclass(frozen=True)
class Grid:
    centres: Points
    cells: NDArray[np.int32]  # (n, 2) column and row
    reach: Mask  # (h, w) where the centre of a disk may lie


def disk_grid(field: Mask, radius: float, step: float) -> Grid:
    """Lay out the disks. A field too small for any whole disk gets one, at its middle."""
    room = depth(field)
    reach = room >= min(radius, room.max())
    rows, columns = np.flatnonzero(reach.any(axis=1)), np.flatnonzero(reach.any(axis=0))
    step = max(step, np.sqrt(np.count_nonzero(reach) / MOST_DISKS))
    xs, ys = _centred(columns[0], columns[-1], step), _centred(rows[0], rows[-1], step)
    row, column = np.nonzero(reach[np.ix_(np.rint(ys).astype(int), np.rint(xs).astype(int))])
    if not len(row):
        y, x = np.unravel_index(room.argmax(), room.shape)
        return Grid(np.array([[x, y]], np.float32), np.zeros((1, 2), np.int32), reach)
    centres = np.column_stack([xs[column], ys[row]]).astype(np.float32)
    return Grid(centres, np.column_stack([column, row]).astype(np.int32), reach)


def _centred(first: int, last: int, step: float) -> NDArray[np.float64]:
    steps = (last - first) // step
    return (first + last) / 2 + step * (np.arange(steps + 1) - steps / 2)
