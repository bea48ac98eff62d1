"""One picture of a whole clip, in which text shows though it is in only a few frames."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from cases.media.decoding import colour_frames, open_recording
from cases.media.images import Image, resized, to_jpeg
from cases.media.masks import MaskJson, visible

SIDE = 640
STILL_SIDE = 1600
OPENING_FRAMES = 240


class Survey:
    """Focus stacking: each spot comes from the frame that has the sharpest edges there.

    Letters, light or dark, have sharper edges than tissue.
    """

    def __init__(self, first: Image, side: int = SIDE) -> None:
        self._scale = min(1, side / max(first.shape))
        self.picture, self._sharpness = self._measured(first)

    def add(self, frame: Image) -> None:
        picture, sharpness = self._measured(frame)
        cv2.copyTo(picture, (sharpness > self._sharpness).view(np.uint8), self.picture)
        np.maximum(self._sharpness, sharpness, out=self._sharpness)

    def jpeg(self) -> bytes:
        return to_jpeg(np.ascontiguousarray(self.picture[..., ::-1]))

    def _measured(self, frame: Image) -> tuple[Image, NDArray[np.uint8]]:
        picture = resized(frame, self._scale)
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        edges = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        return picture, np.asarray(cv2.blur(edges, (9, 9)), np.uint8)


def survey_jpeg(clip: Path) -> bytes:
    return _of(colour_frames(clip)).jpeg()


def unmasked_jpeg(
    original: Path, start: float | None, end: float | None, mask: MaskJson | None, stored: Path
) -> bytes:
    """Return a picture to draw a mask on. Only the opening is decoded, so as to be quick.

    Where `mask` hides nothing, the `stored` survey stands in, as it has all the frames.
    """
    recording = open_recording(original)
    frames = recording.read(recording.between(start, end)[:OPENING_FRAMES], True)
    survey = _of(frames, STILL_SIDE if recording.frame_count == 1 else SIDE)
    if stored.is_file():
        whole = cv2.imdecode(np.fromfile(stored, np.uint8), cv2.IMREAD_COLOR_RGB)
        assert whole is not None
        shape = survey.picture.shape
        shown = visible(mask, shape) if mask else np.ones(shape[:2], bool)
        survey.picture[shown] = cv2.resize(whole, shape[1::-1])[shown]
    return survey.jpeg()


def _of(frames: Iterable[Image], side: int = SIDE) -> Survey:
    rest = iter(frames)
    survey = Survey(next(rest), side)
    for frame in rest:
        survey.add(frame)
    return survey
