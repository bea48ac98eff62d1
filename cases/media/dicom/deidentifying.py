"""Writing a DICOM file anew from its pixels and the attributes that describe them."""

import struct
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset
from pydicom.filebase import DicomBytesIO
from pydicom.filewriter import write_dataset, write_file_meta_info

from cases.media.dicom import parsing, sniffing
from cases.media.dicom.parsing import END_OF_ITEMS, ITEM, UNDEFINED_LENGTH, DicomImage
from cases.media.dicom.reading import video_stream
from cases.media.dicom.remuxing import remux
from cases.media.dicom.samples import Samples
from cases.media.dicom.streams import BLOCK_BYTES
from common import limits
from common.errors import Refusal
from common.files import scratch_folder

NIL_UID = uid.UID("2.25.0")  # The format needs an instance's UID. This one tells nothing.
PIXEL_VRS = {parsing.FLOAT_PIXELS: b"OF", parsing.DOUBLE_PIXELS: b"OD"}


def deidentify(source: Path, target: Path) -> None:
    """Write the copy. It depends on nothing but the pixels and their description."""
    image = parsing.read_image(source)
    with parsing.refusing_damage(), target.open("wb") as file:
        header, syntax = Dataset(dict(image.header.items())), image.syntax
        header.SOPClassUID, header.SOPInstanceUID = uid.SecondaryCaptureImageStorage, NIL_UID
        if syntax in parsing.VIDEO:
            pixels = _video(image, target.parent)
        elif syntax in parsing.NATIVE:
            samples = Samples(image)
            header.update(_plain_layout(samples))
            pixels = _uncompressed(samples)
            syntax = syntax if syntax.is_deflated else uid.ExplicitVRLittleEndian
        else:
            pixels = _compressed(Samples(image))
        file.write(bytes(sniffing.PREAMBLE_BYTES) + sniffing.PREFIX + _meta_information(syntax))
        blocks = chain([_encoded(header)], pixels)
        file.writelines(_deflated(blocks) if syntax.is_deflated else blocks)


def _meta_information(syntax: uid.UID) -> bytes:
    meta = FileMetaDataset()
    meta.FileMetaInformationGroupLength, meta.FileMetaInformationVersion = 0, b"\0\1"
    meta.MediaStorageSOPClassUID = uid.SecondaryCaptureImageStorage
    meta.MediaStorageSOPInstanceUID = meta.ImplementationClassUID = NIL_UID
    meta.TransferSyntaxUID = syntax
    buffer = DicomBytesIO()
    # Held to the standard, pydicom would add its version, and an upgrade would change checksums.
    write_file_meta_info(buffer, meta, enforce_standard=False)
    return buffer.getvalue()


def _encoded(header: Dataset) -> bytes:
    buffer = DicomBytesIO()
    buffer.is_implicit_VR, buffer.is_little_endian = False, True
    write_dataset(buffer, header)
    return buffer.getvalue()


def _pixel_element(tag: int, vr: bytes, length: int) -> bytes:
    return struct.pack("<HH2s2xI", tag >> 16, tag & 0xFFFF, vr, length)


def _plain_layout(samples: Samples) -> Dataset:
    """Describe the frames as `Samples` yields them."""
    layout = Dataset()
    layout.BitsAllocated = 8 * samples.size
    if not samples.is_float:
        layout.BitsStored, layout.HighBit = samples.bits, samples.bits - 1
        layout.PixelRepresentation = int(samples.is_signed)
    if samples.shape[2] > 1:
        layout.PlanarConfiguration = 0
    return layout


def _uncompressed(samples: Samples) -> Iterator[bytes]:
    """Yield the frames' own bits: not overlays in the unused ones, nor what follows the last."""
    image = samples.image
    length = samples.values * samples.size * image.frame_count
    if length >= UNDEFINED_LENGTH - 1:
        raise Refusal(f"The pixels are over the limit of {UNDEFINED_LENGTH / limits.GIB:.0f} GiB.")
    vr = PIXEL_VRS.get(image.pixel_tag, b"OW")
    yield _pixel_element(image.pixel_tag, vr, length + length % 2)
    for values, _ in samples.read(range(image.frame_count)):
        yield (values.reshape(-1, 6)[:, [0, 3, 1, 2]] if samples.is_halved else values).tobytes()
    yield bytes(length % 2)


def _compressed(samples: Samples) -> Iterator[bytes]:
    with samples.image.opened() as file:
        streams = (samples.codestream(file, n).data for n in range(samples.image.frame_count))
        yield from _encapsulated((len(data), [data]) for data in streams)


def _video(image: DicomImage, folder: Path) -> Iterator[bytes]:
    with scratch_folder(folder) as scratch:
        video = scratch / "video"
        remux(partial(video_stream, image), video)
        if (length := video.stat().st_size) >= UNDEFINED_LENGTH - 1:
            raise Refusal("The video is too long to be stored as DICOM. Export a shorter clip.")
        with video.open("rb") as file:
            yield from _encapsulated([(length, iter(partial(file.read, BLOCK_BYTES), b""))])


def _encapsulated(fragments: Iterable[tuple[int, Iterable[bytes]]]) -> Iterator[bytes]:
    """Yield a pixel element, given each fragment's length and blocks."""
    yield _pixel_element(parsing.PIXELS, b"OB", UNDEFINED_LENGTH) + ITEM + bytes(4)
    for length, blocks in fragments:
        yield ITEM + struct.pack("<I", length + length % 2)
        yield from blocks
        yield bytes(length % 2)
    yield END_OF_ITEMS + bytes(4)


def _deflated(blocks: Iterable[bytes]) -> Iterator[bytes]:
    deflater = zlib.compressobj(wbits=-zlib.MAX_WBITS)
    yield from map(deflater.compress, blocks)
    yield deflater.flush()
