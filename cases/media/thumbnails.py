"""A small picture of a file that is not yet imported."""

from pathlib import Path

import cv2

from cases.media.decoding import open_recording
from cases.media.images import resized, to_jpeg
from common.errors import Refusal
from common.files import write_atomically

SIDE = 256
LATEST_FRAME = 24  # past a fade-in, yet quick to reach


def make_thumbnail(original: Path, target: Path) -> None:
    recording = open_recording(original)
    frame = next(recording.read([min(recording.frame_count // 2, LATEST_FRAME)], True), None)
    if frame is None:
        raise Refusal("The file holds no picture.")
    small = resized(frame, min(1, SIDE / max(frame.shape[:2])))
    write_atomically(target, to_jpeg(cv2.cvtColor(small, cv2.COLOR_RGB2BGR).astype("uint8")))
