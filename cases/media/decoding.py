"""Frames from any video, still or .mkt file. The content decides the format, never the name."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from cases.media import mkt, stills, tiffs, videos
from cases.media.recording import Frame, Recording
from common.errors import Refusal
from common.files import write_atomically

# Raise this when some file would give other frames. Nothing stored is outdated by that: a case's
# description is made again only once its playable copy has been, so that the two agree.
VERSION = 2
VERSION_FILE = "decoder-version"

SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".avi", ".mpg", ".mpeg", ".ts", ".wmv", ".mkv", ".webm", ".mkt"}
    | {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp"}
)


def open_recording(path: Path) -> Recording:
    with path.open("rb") as file:
        head = file.read(132)
    if not head:
        raise Refusal("The file is empty.")
    if head[128:] == b"DICM":  # first, since the 128 bytes before it may be a TIFF header
        raise Refusal("DICOM files are not read. Export the clip as MP4 or the picture as PNG.")
    if head.startswith(tiffs.MAGIC):
        return tiffs.open_tiff(path)
    if head.startswith(mkt.MAGIC):
        return mkt.open_mkt(path)
    if head.startswith(stills.MAGIC):
        return stills.open_still(path)
    return videos.open_video(path)


def note_decoder(folder: Path) -> None:
    """Record that today's decoder made the playable copy in a case's folder."""
    write_atomically(folder / VERSION_FILE, str(VERSION).encode())


def noted_decoder(folder: Path) -> str | None:
    """Return the version that made the playable copy. Release 1 recorded none."""
    try:
        return (folder / VERSION_FILE).read_text("latin-1")
    except FileNotFoundError:
        return None


def grey_frames(
    path: Path,
    start: float | None = None,
    end: float | None = None,
    only: Sequence[int] | None = None,
) -> Iterator[Frame]:
    """Yield (height, width) frames, one at a time, from `start` to `end` seconds.

    `only` picks ascending positions among those frames, and spares converting the rest.
    """
    return _frames(path, start, end, only, colour=False)


def colour_frames(
    path: Path,
    start: float | None = None,
    end: float | None = None,
    only: Sequence[int] | None = None,
) -> Iterator[Frame]:
    """Yield (height, width, 3) RGB frames, chosen as in `grey_frames`."""
    return _frames(path, start, end, only, colour=True)


def count_frames(path: Path) -> int:
    """Count the frames by decoding them all, so that any damage is refused."""
    return sum(1 for _ in grey_frames(path))


def _frames(
    path: Path, start: float | None, end: float | None, only: Sequence[int] | None, colour: bool
) -> Iterator[Frame]:
    recording = open_recording(path)
    trimmed = recording.between(start, end)
    yield from recording.read(trimmed if only is None else [trimmed[n] for n in only], colour)
