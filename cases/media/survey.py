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
FAINTEST = 0.2  # the weight of a spot that is no sharper than most


class Survey:
    """Focus stacking: each spot comes from the frame that has the sharpest edges there.

    Letters, light or dark, have sharper edges than tissue. Spots of ordinary sharpness are faded
    into the mean frame, so that letters stand out.
    """

    def __init__(self, first: Image, side: int = SIDE) -> None:
        self._scale = min(1, side / max(first.shape))
        self._stack, self._sharpness = self._measured(first)
        self._sum, self._count = self._stack.astype(np.float32), 1

    def add(self, frame: Image) -> None:
        picture, sharpness = self._measured(frame)
        cv2.copyTo(picture, (sharpness > self._sharpness).view(np.uint8), self._stack)
        cv2.accumulate(picture, self._sum)
        self._count += 1
        np.maximum(self._sharpness, sharpness, out=self._sharpness)

    def picture(self) -> Image:
        """Return the survey in OpenCV's order of colours, BGR."""
        textured = self._sharpness[self._sharpness > 1]
        usual = np.median(textured) if textured.size else 1
        weight = np.clip(self._sharpness / usual - 1.2, FAINTEST, 1)[..., None]
        blend = weight * self._stack + (1 - weight) * self._sum / self._count
        return np.asarray(np.rint(blend[..., ::-1]), np.uint8, order="C")

    def jpeg(self) -> bytes:
        return to_jpeg(self.picture())

    def _measured(self, frame: Image) -> tuple[Image, NDArray[np.uint8]]:
        picture = resized(frame, self._scale)
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        edges = cv2.absdiff(grey, cv2.blur(grey, (5, 5)))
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
    picture = _of(frames, STILL_SIDE if recording.frame_count == 1 else SIDE).picture()
    if stored.is_file():
        whole = cv2.imdecode(np.fromfile(stored, np.uint8), cv2.IMREAD_COLOR)
        assert whole is not None
        shape = picture.shape
        shown = visible(mask, shape) if mask else np.ones(shape[:2], bool)
        picture[shown] = cv2.resize(whole, shape[1::-1])[shown]
    return to_jpeg(picture)


def _of(frames: Iterable[Image], side: int = SIDE) -> Survey:
    rest = iter(frames)
    survey = Survey(next(rest), side)
    for frame in rest:
        survey.add(frame)
    return survey
