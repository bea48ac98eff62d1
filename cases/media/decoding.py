"""Frames from any video, still, DICOM or .mkt file. Content decides the format, never the name."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from cases.media.dicom import sniffing
from cases.media.formats import containers, mkt, stills, tiffs, videos
from cases.media.recording import Frame, Recording
from common.errors import Refusal
from common.files import write_atomically

# Raise this when some file would give other frames. Nothing stored is outdated by that: a case's
# description is made again only once its playable copy has been, so that the two agree.
VERSION = 2
VERSION_FILE = "decoder-version"

DICOM_SUFFIXES = frozenset({".dcm", ".dicom"})
SUFFIXES = DICOM_SUFFIXES | (
    {".mp4", ".m4v", ".mov", ".avi", ".mpg", ".mpeg", ".ts", ".wmv", ".mkv", ".webm", ".mkt"}
    | {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp"}
)


def read_head(path: Path) -> bytes:
    """Return as much of a file's start as tells its format."""
    with path.open("rb") as file:
        return file.read(sniffing.HEAD_BYTES)


def is_medium(path: Path) -> bool:
    """Whether a file's content claims to be a picture or clip. Quick, and decodes nothing.

    A DICOMDIR or a DICOM report is none. A damaged medium is one, so that it is refused by name.
    """
    head = read_head(path)
    if sniffing.data_start(head) is not None:
        from cases.media.dicom.parsing import claims_picture  # late: pydicom is slow to load

        return claims_picture(path)
    if head.startswith(b"BM"):  # as a text may
        return head[15:18] == bytes(3)
    return head.startswith((*tiffs.MAGIC, mkt.MAGIC, *stills.MAGIC)) or containers.is_container(
        head
    )


def open_recording(path: Path) -> Recording:
    head = read_head(path)
    if not head:
        raise Refusal("The file is empty.")
    if sniffing.data_start(head) is not None:  # first, since its preamble may be a TIFF header
        from cases.media.dicom.reading import open_dicom  # late: pydicom is slow to load

        return open_dicom(path)
    if head.startswith(tiffs.MAGIC):
        return tiffs.open_tiff(path)
    if head.startswith(mkt.MAGIC):
        return mkt.open_mkt(path)
    if head.startswith(stills.MAGIC):
        return stills.open_still(path)
    return videos.open_video(lambda: path.open("rb"))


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


def stated_frame_count(path: Path) -> int:
    """Return the number of frames that trims count in, without decoding them all."""
    return open_recording(path).frame_count


def count_frames(path: Path) -> int:
    """Count the frames by decoding them all, so that any damage is refused."""
    return sum(1 for _ in grey_frames(path))


def _frames(
    path: Path, start: float | None, end: float | None, only: Sequence[int] | None, colour: bool
) -> Iterator[Frame]:
    recording = open_recording(path)
    trimmed = recording.between(start, end)
    yield from recording.read(trimmed if only is None else [trimmed[n] for n in only], colour)
