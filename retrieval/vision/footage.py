"""A case's pixels. A clip is streamed on each pass, so that memory does not grow with it."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cases.media.decoding import colour_frames, grey_frames
from cases.media.images import Image, Mask
from cases.media.masks import MaskJson, analysed, masked, resolve
from retrieval.vision.description import Track
from retrieval.vision.tracking import follow, still_track


class Footage:
    """The part of a file from `start` to `end` seconds, masked, with its field and its motion."""

    def __init__(
        self,
        path: Path,
        start: float | None = None,
        end: float | None = None,
        mask: MaskJson | None = None,
    ) -> None:
        self._source = path, start, end
        self._mask = mask
        opening = list(islice(grey_frames(*self._source), 2))
        self._shape = opening[0].shape
        self._only_frame = opening if len(opening) == 1 else None

    @property
    def is_still(self) -> bool:
        return self._only_frame is not None

    @cached_property
    def field(self) -> Mask:
        """The pixels that are analysed: inside the field of view, and not masked."""
        return analysed(*resolve(self._mask, self._shape, self._unmasked))

    @cached_property
    def track(self) -> Track:
        return (
            still_track()
            if self.is_still
            else follow(masked(self._unmasked(), self._mask), self.field)
        )

    def frames(self, numbers: NDArray[np.int32], colour: bool = False) -> Iterator[Image]:
        """Yield the frames at these ascending positions."""
        if self._only_frame and not colour:
            return masked(self._only_frame, self._mask)
        decode = colour_frames if colour else grey_frames
        return masked(decode(*self._source, only=numbers.tolist()), self._mask)

    def _unmasked(self) -> Iterator[Image]:
        return iter(self._only_frame or grey_frames(*self._source))
