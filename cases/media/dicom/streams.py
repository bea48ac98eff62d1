"""File-like views of a DICOM file's parts, so that none is held in memory whole."""

import io
import zlib
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import BinaryIO

from cases.media.recording import Truncated
from common import limits
from common.errors import Refusal

Span = tuple[int, int]  # offset and length
BLOCK_BYTES = limits.MIB


class _View(io.RawIOBase):
    size = position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.position = max(0, offset + (0, self.position, self.size)[whence])
        return self.position


class Joined(_View):
    """Spans of a file, read as one."""

    def __init__(self, file: BinaryIO, spans: Sequence[Span]) -> None:
        self.file, self.spans = file, spans
        self.ends = list(accumulate(length for _, length in spans))
        self.size = self.ends[-1]

    def read(self, size: int = -1) -> bytes:
        stop = self.size if size < 0 else min(self.position + size, self.size)
        parts = []
        while self.position < stop:
            number = bisect_right(self.ends, self.position)
            (offset, length), end = self.spans[number], self.ends[number]
            self.file.seek(offset + length - (end - self.position))
            parts.append(self.file.read(min(stop, end) - self.position))
            self.position = min(stop, end)
        return b"".join(parts)


class Inflated(_View):
    """The rest of a file, inflated as it is read. A long seek backwards starts again."""

    def __init__(self, file: BinaryIO) -> None:
        self.file, self.origin = file, file.tell()
        self._restart()

    def _restart(self) -> None:
        self.file.seek(self.origin)
        self.inflater = zlib.decompressobj(-zlib.MAX_WBITS)
        self.held, self.start = bytearray(), 0

    def read(self, size: int = -1) -> bytes:
        stop = self.position + size
        check_inflated_size(stop)
        if self.position < self.start:
            self._restart()
        while self.start + len(self.held) < stop and not self.inflater.eof:
            # One block is kept behind the position, since the parser steps back.
            passed = min(max(0, self.position - BLOCK_BYTES - self.start), len(self.held))
            del self.held[:passed]
            self.start += passed
            packed = self.inflater.unconsumed_tail or self.file.read(BLOCK_BYTES)
            block = self.inflater.decompress(packed, BLOCK_BYTES)
            if not packed and not block:
                raise Truncated()
            self.held += block
        data = bytes(self.held[self.position - self.start : stop - self.start])
        self.position += len(data)
        return data


def check_inflated_size(size: int) -> None:
    if size > limits.MAX_DICOM_INFLATED_BYTES:
        raise Refusal(
            "The deflated DICOM file unpacks to over the limit of "
            f"{limits.MAX_DICOM_INFLATED_BYTES // limits.GIB} GiB. Export a shorter clip."
        )


class Rationed:
    """A file that allows only so many reads and bytes, which bounds the work of a parser."""

    def __init__(self, file: BinaryIO, reads: int) -> None:
        self.file, self.reads, self.bytes = file, reads, limits.MAX_DICOM_HEADER_BYTES
        self.seek, self.tell = file.seek, file.tell

    def read(self, size: int) -> bytes:
        self.reads -= 1
        self.bytes -= size
        if self.reads < 0 or self.bytes < 0:
            raise Refusal("The DICOM file is damaged: its header is implausibly long.")
        return self.file.read(size)
