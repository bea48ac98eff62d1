"""Frames from any video, still or .mkt file. The content decides the format, never the name."""

from collections.abc import Iterator
from pathlib import Path

from cases.core import mkt, stills, videos
from cases.core.recording import Frame, Recording
from jobs.core.refusal import Refusal

SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".avi", ".mpg", ".mpeg", ".ts", ".wmv", ".mkv", ".webm", ".mkt"}
    | {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp"}
)


def open_recording(path: Path) -> Recording:
    with path.open("rb") as file:
        head = file.read(16)
    if not head:
        raise Refusal("The file is empty.")
    if head.startswith(mkt.MAGIC):
        return mkt.open_mkt(path)
    if head.startswith(stills.MAGIC):
        return stills.open_still(path)
    return videos.open_video(path)


def grey_frames(
    path: Path, start: float | None = None, end: float | None = None
) -> Iterator[Frame]:
    """Yield (height, width) frames, one at a time, from `start` to `end` seconds."""
    recording = open_recording(path)
    yield from recording.read(recording.between(start, end), False)


def colour_frames(
    path: Path, start: float | None = None, end: float | None = None
) -> Iterator[Frame]:
    """Like `grey_frames`, as (height, width, 3) RGB."""
    recording = open_recording(path)
    yield from recording.read(recording.between(start, end), True)
