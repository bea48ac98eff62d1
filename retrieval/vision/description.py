"""The types that hold a case's description, whichever descriptor computed it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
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


def joined(descriptions: Sequence[Description]) -> Description:
    """Join the descriptions of a case's files, numbering on their frames and sub-sequences.

    The track and the preview are the first file's.
    """
    first, *others = descriptions
    if not others:
        return first
    by_scale = zip(*(description.scales for description in descriptions), strict=True)
    segments = [len(np.unique(description.scales[0].segment)) for description in descriptions]
    embeddings = np.array([description.embedding for description in descriptions])
    return replace(
        first,
        scales=tuple(_joined_regions(parts) for parts in by_scale),
        embedding=(np.divide(segments, sum(segments)) @ embeddings).astype(np.float32),
        warnings=tuple(dict.fromkeys(text for each in descriptions for text in each.warnings)),
    )


def _joined_regions(parts: Sequence[Regions]) -> Regions:
    shifted = [parts[0]]
    for part in parts[1:]:
        frame, segment = shifted[-1].frame.max() + 1, shifted[-1].segment.max() + 1
        shifted.append(replace(part, frame=part.frame + frame, segment=part.segment + segment))
    return Regions(
        *(np.concatenate([getattr(part, f.name) for part in shifted]) for f in fields(Regions))
    )
