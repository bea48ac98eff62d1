"""Detecting truncated video files. FFmpeg plays what is there and mostly says nothing.

Every container is a run of blocks that state their own length, so a block that runs past the end
of the file shows the cut.
"""

import os
import struct
from collections.abc import Callable
from typing import BinaryIO

HEAD_BYTES = 24
MAX_BLOCKS = 200_000
MP4_BOXES = (b"ftyp", b"moov", b"mdat", b"moof", b"free", b"skip", b"wide", b"mfra", b"sidx")
ASF_HEADER = bytes.fromhex("3026b2758e66cf11a6d900aa0062ce6c")
ASF_DATA = bytes.fromhex("3626b2758e66cf11a6d900aa0062ce6c")
EBML = b"\x1a\x45\xdf\xa3"
MPEG_PACK = b"\0\0\1\xba"
MPEG_SEQUENCE = b"\0\0\1\xb3"
MPEG_TAIL_BYTES = 2**17

# Takes a block's first bytes; gives its whole length, or 0 for what is not a block.
Measure = Callable[[bytes], int]


def is_container(head: bytes) -> bool:
    """Whether a file begins as a video does."""
    return (
        head[4:8] in MP4_BOXES
        or head.startswith((ASF_HEADER, EBML, MPEG_PACK, MPEG_SEQUENCE))
        or (head.startswith(b"RIFF") and head[8:12] == b"AVI ")
        or b"GGGG" in (head[:752:188], head[4:772:192])  # the sync bytes of MPEG-TS and M2TS
    )


def is_truncated(file: BinaryIO) -> bool:
    size = file.seek(0, os.SEEK_END)
    head = _read_at(file, 0, 200)
    if head[4:8] in MP4_BOXES:
        return _overruns(file, 0, size, _mp4_box)
    if head.startswith(b"RIFF"):
        return _overruns(file, 0, size, _riff_chunk)
    if head.startswith(ASF_HEADER):
        return _overruns(file, 0, size, _asf_object)
    if head.startswith(EBML):
        return _overruns(file, 0, size, _ebml_element)
    if head.startswith(MPEG_PACK):
        tail_start = max(0, size - MPEG_TAIL_BYTES)
        last_pack = _read_at(file, tail_start, MPEG_TAIL_BYTES).rfind(MPEG_PACK)
        return last_pack >= 0 and _overruns(file, tail_start + last_pack, size, _mpeg_packet)
    return head[:1] == head[188:189] == b"G" and size % 188 != 0


def _overruns(file: BinaryIO, position: int, size: int, measure: Measure) -> bool:
    for _ in range(MAX_BLOCKS):
        if position >= size:
            break
        length = measure(_read_at(file, position, HEAD_BYTES).ljust(HEAD_BYTES, b"\0"))
        if not length:
            break
        position += length
    return position > size


def _read_at(file: BinaryIO, position: int, count: int) -> bytes:
    file.seek(position)
    return file.read(count)


def _mp4_box(head: bytes) -> int:
    length, name, long_length = struct.unpack_from(">I4sQ", head)
    return int(long_length if length == 1 else length) if name in MP4_BOXES else 0


def _riff_chunk(head: bytes) -> int:
    name, length = struct.unpack_from("<4sI", head)
    # A file that was written to a pipe leaves its length open.
    return int(8 + length) if name == b"RIFF" and length != 0xFFFFFFFF else 0


def _asf_object(head: bytes) -> int:
    name, length = struct.unpack_from("<16sQ", head)
    return int(length) if name in (ASF_HEADER, ASF_DATA) else 0


def _ebml_element(head: bytes) -> int:
    name_bytes = 9 - head[0].bit_length()
    length_bytes = 9 - head[name_bytes].bit_length()
    if name_bytes > 4 or length_bytes > 8:
        return 0
    unknown = (1 << 7 * length_bytes) - 1
    length = int.from_bytes(head[name_bytes : name_bytes + length_bytes]) & unknown
    # A live recording leaves lengths open: step into such an element and measure its children.
    return name_bytes + length_bytes + (0 if length == unknown else length)


def _mpeg_packet(head: bytes) -> int:
    if head.startswith(MPEG_PACK):
        is_mpeg2 = head[4] >> 6 == 1
        return 14 + (head[13] & 7) if is_mpeg2 else 12
    if head.startswith(b"\0\0\1") and head[3] > MPEG_PACK[3]:
        return 6 + int.from_bytes(head[4:6])
    return 0
