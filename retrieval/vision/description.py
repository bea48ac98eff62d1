"""The types that hold a case's description, whichever descriptor computed it."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

UNSTABLE = -1


@dataclass(frozen=True)
class Track:
    """The probe's motion: one row for each distinct frame. A still picture has one row."""

    frame: NDArray[np.int32]  # (f,) position among the decoded frames, repeats included
    segment: NDArray[np.int32]  # (f,) stable sub-sequence, from 0, or UNSTABLE
    shift: NDArray[np.float32]  # (f, 2) how far the tissue moved since the row before: dx, dy


@dataclass(frozen=True)
class Regions:
    """The described regions of one scale, one row each, grouped by frame.

    Frames that add no new tissue are not described; `dwell` accounts for them.
    """

    descriptors: NDArray[Any]  # (n, d) uint8 for SIFT, int8 for DINOv2
    frame: NDArray[np.int32]  # (n,) a value of `Track.frame`; for a mosaic, its first frame
    segment: NDArray[np.int32]  # (n,) from 0; a clip with no stable run is one segment
    cell: NDArray[np.int32]  # (n, 2) column and row on the frame's grid
    weight: NDArray[np.float32]  # (n,) 1/τ, τ being how many described frames cover the spot
    dwell: NDArray[np.float32]  # (n,) how many distinct frames the region's frame stands for

    def __len__(self) -> int:
        return len(self.descriptors)

    def take(self, rows: NDArray[Any]) -> Self:
        return type(self)(*(getattr(self, column.name)[rows] for column in fields(self)))


@dataclass(frozen=True)
class WordPreview:
    """One of the described pictures, in grey, on which to show the visual words."""

    jpeg: bytes
    frame: int  # its regions are the rows of the first scale that have this frame
    centres: NDArray[np.float32]  # (m, 2) where they lie on it: x, y


@dataclass(frozen=True)
class Description:
    scales: tuple[Regions, ...]  # one for each radius; none is empty
    track: Track
    embedding: NDArray[np.float32]  # (e,) for a classifier; empty unless the descriptor has one
    warnings: tuple[str, ...]
    preview: WordPreview
