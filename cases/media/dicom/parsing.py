"""Parsing a DICOM file with bounded work: its header, and where its pixels lie."""

import io
import logging
import struct
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, cast

from pydicom import Dataset, uid
from pydicom.filereader import read_dataset
from pydicom.tag import Tag

from cases.media.dicom import sniffing
from cases.media.dicom.streams import Inflated, Rationed, Span, check_inflated_size
from cases.media.dicom.tags import ALLOWED, allowed_part, number, tags_of
from cases.media.recording import Truncated
from common import limits
from common.errors import Refusal

# pydicom logs and warns of odd attributes with their values, which may be a patient's name.
logging.getLogger("pydicom").setLevel(logging.CRITICAL + 1)
warnings.filterwarnings("ignore", module="pydicom")

NATIVE = tuple(uid.UncompressedTransferSyntaxes)
JPEG = (*uid.JPEGTransferSyntaxes, *uid.JPEGLSTransferSyntaxes)
JPEG_2000 = (
    *(uid.JPEG2000Lossless, uid.JPEG2000),
    *(uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K),
)
VIDEO = tuple(uid.MPEGTransferSyntaxes)
# Newer than pydicom's dictionary.
SYNTAX_NAMES = {f"1.2.840.10008.1.2.4.{last}": "JPEG XL" for last in (110, 111, 112)}
SYNTAX_NAMES["1.2.840.10008.1.2.8.1"] = "Deflated Image Frame Compression"

AFTER_META = 0x00030000
FLOAT_PIXELS, DOUBLE_PIXELS, PIXELS = 0x7FE00008, 0x7FE00009, 0x7FE00010
ITEM, END_OF_ITEMS, UNDEFINED_LENGTH = b"\xfe\xff\x00\xe0", b"\xfe\xff\xdd\xe0", 0xFFFFFFFF
# The parser reads about twice for an element. The first groups are short; an enhanced file then
# has dozens of elements for each frame.
FIRST_GROUPS_READS, HEADER_READS = 200_000, 100 * limits.MAX_FRAMES
MAX_FRAGMENTS = 1_000_000
REQUIRED = {"Rows": "height", "Columns": "width", "BitsAllocated": "bit depth"}
REQUIRED["PhotometricInterpretation"] = "colour model"


def damaged(cause: str) -> Refusal:
    return Refusal(f"The DICOM file is damaged: {cause}. Export it again.")


@dataclass(frozen=True)
class DicomImage:
    """A file's allowed attributes, and the place of its pixels in what `opened` yields."""

    path: Path
    header: Dataset
    syntax: uid.UID
    pixel_tag: int
    pixel_vr: bytes
    spans: list[Span]  # of the uncompressed pixels, or of each fragment
    frame_offsets: tuple[int, ...]  # the basic offset table, which may be empty

    @property
    def frame_count(self) -> int:
        return int(number(self.header, "NumberOfFrames")) or 1

    @contextmanager
    def opened(self) -> Iterator[BinaryIO]:
        with _opened(self.path) as (file, _, _):
            yield file


@contextmanager
def refusing_damage() -> Iterator[None]:
    """Turn the errors of pydicom and the codecs into a refusal. Their text may quote the file."""
    try:
        yield
    except Refusal:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno:  # the disk's fault, such as a full one
            raise
        raise damaged("it cannot be decoded") from None


def read_first_groups(path: Path, keywords: Iterable[str]) -> Dataset:
    """Return a few attributes from the start of the header, reading no further than the last."""
    tags = tags_of(keywords)
    with refusing_damage(), _opened(path) as (file, _, syntax):
        return _read(file, syntax, FIRST_GROUPS_READS, max(tags) + 1, tags)


def claims_picture(path: Path) -> bool:
    """Whether the header is that of an image. One that cannot be read may be."""
    try:
        with refusing_damage():
            found = read_first_groups(path, ["SOPClassUID", "Rows"])
            return "Rows" in found or "Image" in _standard_name(found.get("SOPClassUID"))
    except Refusal:
        return True


def read_image(path: Path) -> DicomImage:
    """Parse a file, and refuse one that is unsupported or over a limit. Nothing is decoded."""
    with refusing_damage(), _opened(path) as (file, meta, syntax):
        if syntax not in (*NATIVE, *JPEG, *JPEG_2000, *VIDEO, uid.RLELossless):
            name = SYNTAX_NAMES.get(syntax) or _standard_name(syntax) or "a maker's own"
            raise Refusal(
                f"The DICOM file's transfer syntax ({name}) is not supported. "
                "Export it uncompressed, or as JPEG or H.264."
            )
        tags = tags_of([*ALLOWED, "SOPClassUID"])
        source = _read(file, syntax, HEADER_READS, FLOAT_PIXELS, tags)
        tag, vr, length = _element_head(file, syntax)
        if tag not in (FLOAT_PIXELS, DOUBLE_PIXELS, PIXELS) or not length:
            raise _no_picture(source, meta)
        header = allowed_part(source, syntax.is_little_endian)
        if (length == UNDEFINED_LENGTH) == (syntax in NATIVE):
            raise damaged("its pixels are not encoded as it states")
        if syntax in NATIVE:
            spans, offsets = [(file.tell(), length)], ()
            if syntax.is_deflated:
                check_inflated_size(sum(spans[0]))
            elif sum(spans[0]) > file.seek(0, io.SEEK_END):
                raise Truncated()
            image = DicomImage(path, header, syntax, tag, vr, spans, offsets)
        else:
            image = DicomImage(path, header, syntax, tag, vr, *_fragments(file))
        if syntax not in VIDEO:  # whose stream states its own size
            _check_layout(image)
        return image


@contextmanager
def _opened(path: Path) -> Iterator[tuple[BinaryIO, Dataset, uid.UID]]:
    """Yield the file at the start of its data set, its meta information and transfer syntax."""
    with path.open("rb") as file:
        file.seek(sniffing.data_start(file.read(sniffing.HEAD_BYTES)) or 0)
        meta = _read(file, uid.ExplicitVRLittleEndian, FIRST_GROUPS_READS, AFTER_META)
        if file.tell() + 8 > path.stat().st_size:
            raise Truncated("The DICOM file is truncated before its data. Copy or export it again.")
        syntax = uid.UID(str(meta.get("TransferSyntaxUID") or _guessed_syntax(file)))
        is_deflated = syntax == uid.DeflatedExplicitVRLittleEndian
        yield cast(BinaryIO, Inflated(file)) if is_deflated else file, meta, syntax


def _guessed_syntax(file: io.BufferedReader) -> uid.UID:
    """Tell the byte order by the first group's number. pydicom finds out if VRs are explicit."""
    group = file.read(2)
    file.seek(-len(group), io.SEEK_CUR)
    return uid.ExplicitVRBigEndian if group == b"\0\x08" else uid.ImplicitVRLittleEndian


def _read(
    file: BinaryIO, syntax: uid.UID, reads: int, stop: int, tags: Iterable[int] = ()
) -> Dataset:
    """Read the elements before the tag `stop`, skipping all but `tags` if any are given."""
    try:
        return read_dataset(
            cast(BinaryIO, Rationed(file, reads)),
            is_implicit_VR=syntax == uid.ImplicitVRLittleEndian,
            is_little_endian=syntax != uid.ExplicitVRBigEndian,
            stop_when=lambda tag, vr, length: tag >= stop,
            specific_tags=[Tag(tag) for tag in tags] or None,
        )
    except (OSError, EOFError, struct.error):
        if not file.read(1):
            raise Truncated() from None
        raise


def _element_head(file: BinaryIO, syntax: uid.UID) -> tuple[int, bytes, int]:
    """Read an element's tag, VR and length. Files misstate whether their VRs are explicit."""
    order = "<" if syntax.is_little_endian else ">"
    head = file.read(8).ljust(8, b"\0")
    group, element, length = struct.unpack(order + "HHI", head)
    vr = head[4:6] if head[4:] in (b"OB\0\0", b"OW\0\0", b"OF\0\0", b"OD\0\0", b"UN\0\0") else b""
    if vr:
        (length,) = struct.unpack(order + "I", _exactly(file, 4))
    return group << 16 | element, vr, length


def _exactly(file: BinaryIO, count: int) -> bytes:
    if len(data := file.read(count)) < count:
        raise Truncated()
    return data


def _fragments(file: BinaryIO) -> tuple[list[Span], tuple[int, ...]]:
    spans: list[Span] = []
    while (tag := _exactly(file, 4)) != END_OF_ITEMS:
        if tag != ITEM or len(spans) > MAX_FRAGMENTS:
            raise damaged("its compressed pixels are not a run of fragments")
        length = int.from_bytes(_exactly(file, 4), "little")
        spans.append((file.tell(), length))
        file.seek(length, io.SEEK_CUR)
    if len(spans) < 2:
        raise damaged("its pixel data is empty")
    (offset, length), *fragments = spans
    limits.check_frame_count(length // 4)
    file.seek(offset)
    return fragments, struct.unpack(f"<{length // 4}I", file.read(length // 4 * 4))


def _standard_name(value: object) -> str:
    """Return a UID's name in the standard. Any other UID may identify a site, and is not shown."""
    found = uid.UID(str(value or ""))
    return found.name if found.keyword else ""


def _no_picture(source: Dataset, meta: Dataset) -> Refusal:
    # The meta information comes first: a UID that is cut off may be another one.
    kind = _standard_name(meta.get("MediaStorageSOPClassUID") or source.get("SOPClassUID"))
    if kind == uid.MediaStorageDirectoryStorage.name:
        return Refusal("The file is a DICOMDIR, the index of a disc. Use the files that it lists.")
    if kind and "Image" not in kind:
        kind = kind.replace(" SR ", " Structured Report ").replace(" Storage", "")
        return Refusal(f"The file is a DICOM {kind}, not a picture or clip.")
    return Refusal(
        "The DICOM file holds no pixel data: it is truncated, or only a header. Export it again."
    )


def _check_layout(image: DicomImage) -> None:
    header = image.header
    for keyword, what in REQUIRED.items():
        if not header.get(keyword):
            raise damaged(f"it does not state its picture's {what}")
    width, height, count = int(header.Columns), int(header.Rows), image.frame_count
    if count < 0:
        raise damaged("its number of frames is negative")
    whole = number(header, "TotalPixelMatrixColumns"), number(header, "TotalPixelMatrixRows")
    if count > 1 and (whole[0] > width or whole[1] > height):
        raise Refusal("The file is a tiled DICOM whole-slide image. Export a region of it as PNG.")
    limits.check_frame_count(count)
    most = limits.MAX_STILL_PIXELS if count == 1 else limits.MAX_VIDEO_PIXELS
    limits.check_picture_size(width, height, most)
