"""A DICOM image's stored values, a frame at a time."""

import struct
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
from numpy.typing import NDArray
from pydicom import uid

from cases.media.dicom import codestreams
from cases.media.dicom.codestreams import Codestream
from cases.media.dicom.parsing import JPEG, JPEG_2000, NATIVE, PIXELS, DicomImage, damaged
from cases.media.dicom.streams import Joined, Span
from cases.media.dicom.tags import number
from cases.media.recording import Truncated
from common import limits
from common.errors import Refusal

GREY = ("MONOCHROME1", "MONOCHROME2")
PALETTE = "PALETTE COLOR"
YCBCR = ("YBR_FULL", "YBR_FULL_422", "YBR_PARTIAL_422")
COLOUR = ("RGB", "YBR_ICT", "YBR_RCT", *YCBCR)
RLE_HEADER = struct.Struct("<16I")


class Samples:
    """Decodes frames to (height, width, samples) arrays, with unused bits cleared."""

    def __init__(self, image: DicomImage) -> None:
        header = image.header
        self.image, self.photometric = image, str(header.PhotometricInterpretation)
        if self.photometric not in (*GREY, PALETTE, *COLOUR):
            raise Refusal(
                f"The DICOM file's colour model ({self.photometric}) is not supported. "
                "Export it as RGB."
            )
        self.shape = int(header.Rows), int(header.Columns), 3 if self.photometric in COLOUR else 1
        if number(header, "SamplesPerPixel", self.shape[2]) != self.shape[2]:
            raise damaged("its samples do not fit its colour model")
        self.allocated = int(header.BitsAllocated)
        self.is_float = image.pixel_tag != PIXELS
        if self.allocated not in ((32, 64) if self.is_float else (1, 8, 16, 32)):
            raise Refusal(f"DICOM files with {self.allocated} bits allocated are not supported.")
        self.bits = min(int(number(header, "BitsStored")) or self.allocated, self.allocated)
        self.is_signed = number(header, "PixelRepresentation") == 1 and self.allocated > 1
        self.size = max(1, self.allocated // 8)
        self.dtype = np.dtype(f"<{'f' if self.is_float else 'ui'[self.is_signed]}{self.size}")
        self.is_halved = image.syntax in NATIVE and self.photometric.endswith("422")
        self.values = self.shape[0] * self.shape[1] * (2 if self.is_halved else self.shape[2])
        if image.syntax not in NATIVE:
            with image.opened() as file:
                self.frames = _frame_spans(image, file)
        elif self.values * self.allocated * image.frame_count > 8 * image.spans[0][1]:
            raise damaged("it holds fewer pixels than it states")

    def read(self, wanted: Iterable[int]) -> Iterator[tuple[NDArray[Any], bool]]:
        """Yield each frame's values, and whether they are still YCbCr."""
        is_ycbcr = self.photometric in YCBCR
        with self.image.opened() as file:
            for frame in wanted:
                if self.image.syntax in NATIVE:
                    yield self._native(file, frame), is_ycbcr
                elif self.image.syntax == uid.RLELossless:
                    yield self._stored_bits(self._rle(self.codestream(file, frame).data)), is_ycbcr
                else:
                    values, is_ycbcr = self._decompressed(self.codestream(file, frame))
                    yield self._stored_bits(values.reshape(self.shape)), is_ycbcr

    def codestream(self, file: BinaryIO, frame: int) -> Codestream:
        """Return a compressed frame, less any metadata inside it."""
        joined = Joined(file, self.frames[frame])
        if joined.size > 4 * self.values * self.size + 16 * limits.MIB:
            raise damaged("a frame is far longer than its size allows")
        if self.image.syntax in JPEG:
            stream = codestreams.bare_jpeg(joined.read())
        elif self.image.syntax in JPEG_2000:
            stream = codestreams.bare_jpeg_2000(joined.read())
        else:
            stream = Codestream(joined.read(), self.shape)
        if stream.shape != self.shape:
            raise damaged("a compressed frame is not of the size that the header states")
        return stream

    def _native(self, file: BinaryIO, frame: int) -> NDArray[Any]:
        image, (height, width, samples) = self.image, self.shape
        # Whole 16-bit words are read, since a frame may begin within a byte or a swapped word.
        words, skipped = divmod(frame * self.values * self.allocated, 16)
        file.seek(image.spans[0][0] + 2 * words)
        needed = -(-(skipped + self.values * self.allocated) // 8)
        if len(data := file.read(needed + needed % 2)) < needed:
            raise Truncated()
        raw: NDArray[Any] = np.frombuffer(data + bytes(len(data) % 2), np.uint8)
        if not image.syntax.is_little_endian:
            swapped = max(self.size, 2 if image.pixel_vr == b"OW" else 1)
            raw = raw.view(f"u{swapped}").byteswap().view(np.uint8)
        raw = np.unpackbits(raw, bitorder="little") if self.allocated == 1 else raw.view(self.dtype)
        raw = raw[skipped // self.allocated :][: self.values]
        if self.is_halved:  # two pixels as Y Y Cb Cr
            raw = raw.reshape(-1, 4)[:, [0, 2, 3, 1, 2, 3]]
        elif number(image.header, "PlanarConfiguration") == 1:
            raw = raw.reshape(samples, height * width).T
        low_bit = int(number(image.header, "HighBit")) + 1 - self.bits
        if 0 < low_bit <= self.allocated - self.bits and not self.is_float:
            raw = raw >> low_bit
        return self._stored_bits(raw.reshape(self.shape))

    def _stored_bits(self, values: NDArray[Any]) -> NDArray[Any]:
        """Clear the bits above those stored, where old files keep overlays, or extend the sign."""
        if self.is_float:
            return values
        unused = 8 * self.size - self.bits
        values = values.astype(self.dtype, copy=False)
        return values << unused >> unused if unused else values

    def _rle(self, data: bytes) -> NDArray[Any]:
        """Each segment holds one byte of one sample of every pixel, the highest byte first."""
        count, *offsets = RLE_HEADER.unpack_from(data)
        height, width, samples = self.shape
        if count != samples * self.size:
            raise damaged("a compressed frame is not of the size that the header states")
        planes = np.empty((height * width, samples, self.size), np.uint8)
        for index, (start, end) in enumerate(pairwise([*offsets[:count], len(data)])):
            # With room for padding, which some writers encode.
            plane = imagecodecs.packbits_decode(data[start:end], out=len(planes) + 256)
            sample, byte = divmod(index, self.size)
            planes[:, sample, -1 - byte] = np.frombuffer(plane, np.uint8, len(planes))
        return planes.view(self.dtype).reshape(self.shape)

    def _decompressed(self, stream: Codestream) -> tuple[NDArray[Any], bool]:
        is_ycbcr = self.photometric in YCBCR
        if self.image.syntax in JPEG_2000:
            # The decoder undoes the stream's own colour transform, whatever the header says.
            values = imagecodecs.jpeg2k_decode(stream.data, planar=False, numthreads=1)
            return values, is_ycbcr and not stream.is_ycbcr
        if stream.process == codestreams.JPEG_LS:
            values = imagecodecs.jpegls_decode(stream.data)
            is_planar = values.shape[:2] != self.shape[:2]
            return np.moveaxis(values, 0, 2) if is_planar else values, is_ycbcr
        if self.shape[2] == 1:
            return imagecodecs.jpeg8_decode(stream.data), False
        if stream.process == codestreams.LOSSLESS:
            values = imagecodecs.jpeg8_decode(stream.data, colorspace="RGB", outcolorspace="RGB")
            return values, is_ycbcr
        # Writers often leave the header at RGB when they compress, so the stream is believed.
        space = "YCbCr" if (is_ycbcr if stream.is_ycbcr is None else stream.is_ycbcr) else "RGB"
        return imagecodecs.jpeg8_decode(stream.data, colorspace=space, outcolorspace="RGB"), False


def _frame_spans(image: DicomImage, file: BinaryIO) -> list[list[Span]]:
    """Group the fragments by frame: by the offset table if it is right, or by how they begin."""
    spans, count = image.spans, image.frame_count
    if len(spans) == count:
        return [[span] for span in spans]
    listed = set(image.frame_offsets)
    firsts = [n for n, (offset, _) in enumerate(spans) if offset - spans[0][0] in listed]
    if len(firsts) != count:
        firsts = [0]
        for index, (offset, _) in enumerate(spans[1:], 1):
            file.seek(offset)
            if file.read(8).startswith(codestreams.STARTS):
                firsts.append(index)
    if len(firsts) < count:
        raise damaged(f"it holds {len(firsts):,} of its {count:,} frames")
    return [spans[first:stop] for first, stop in pairwise([*firsts, len(spans)])][:count]
