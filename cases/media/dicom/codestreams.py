"""Rewriting JPEG, JPEG-LS and JPEG 2000 frames without comments, EXIF or thumbnails.

The same walk finds a frame's true size, which is checked before it is decoded.
"""

import re
import struct
from dataclasses import dataclass

from cases.media.dicom.parsing import damaged

JPEG_START, J2K_START, JP2_START = b"\xff\xd8\xff", b"\xff\x4f\xff\x51", b"\0\0\0\x0cjP  "
STARTS = (JPEG_START, J2K_START, JP2_START)

START_OF_SCAN, END_OF_IMAGE = 0xDA, 0xD9
LOSSLESS, JPEG_LS = 0xC3, 0xF7
FRAME_HEADERS = (0xC0, 0xC1, 0xC2, LOSSLESS, 0xC9, 0xCA, JPEG_LS)
CODING_TABLES = (0xC4, 0xCC, 0xDB, 0xDD, 0xF8)
JFIF, HP_TRANSFORM, ADOBE = 0xE0, 0xE8, 0xEE
BARE_JFIF = b"JFIF\0\1\1\0\0\1\0\1\0\0"
MARKER = re.compile(rb"\xff[\xc0-\xcf\xd8-\xfe]")  # other than the restarts within a scan

CODING_STYLE, TILE_PART, START_OF_DATA, COMMENT = 0x52, 0x90, 0x93, 0x64
# Capabilities, size, coding style, lengths, quantisation, regions, order and packet headers.
J2K_CODING = (0x50, 0x51, 0x52, 0x53, 0x55, *range(0x57, 0x5A), *range(0x5C, 0x62), 0x63, TILE_PART)
CUT_OFF = "a compressed frame is incomplete"


@dataclass(frozen=True)
class Codestream:
    data: bytes
    shape: tuple[int, int, int]  # height, width and samples
    process: int = 0  # JPEG's frame marker
    is_ycbcr: bool | None = None  # where the stream itself tells


def bare_jpeg(data: bytes) -> Codestream:
    if not data.startswith(JPEG_START):
        raise damaged("a frame is not the JPEG that it should be")
    parts, position = [data[:2]], 2
    frame, process, is_ycbcr = b"", 0, None
    while found := MARKER.search(data, position):
        marker, start = found[0][1], found.end()
        if marker == END_OF_IMAGE:
            break
        position = start + max(2, int.from_bytes(data[start : start + 2]))
        body, scan = data[start + 2 : position], b""
        if marker in FRAME_HEADERS and not frame:
            frame, process = body, marker
        elif marker == START_OF_SCAN and (end := MARKER.search(data, position)):
            scan, position = data[position : end.start()], end.start()
        elif marker == JFIF and body.startswith(b"JFIF\0"):
            body, is_ycbcr = BARE_JFIF, True if is_ycbcr is None else is_ycbcr
        elif marker == ADOBE and body.startswith(b"Adobe") and len(body) >= 12:
            body, is_ycbcr = body[:12], body[11] != 0
        elif marker == HP_TRANSFORM and body.startswith(b"mrfx"):
            body = body[:5]
        elif marker not in CODING_TABLES:
            continue
        parts += [found[0], (len(body) + 2).to_bytes(2), body, scan]
    if not found or not frame:
        raise damaged(CUT_OFF)
    if frame[6::3].upper() == b"RGB":  # the components' names
        is_ycbcr = False
    elif len(set(frame[7::3])) > 1:  # only chroma is ever subsampled
        is_ycbcr = True
    shape = struct.unpack_from(">HHB", frame, 1)
    return Codestream(b"".join([*parts, found[0]]), shape, process, is_ycbcr)


def bare_jpeg_2000(data: bytes) -> Codestream:
    """Comments are blanked in place, since other segments state the lengths around them."""
    stream = bytearray(_without_boxes(data))
    if not stream.startswith(J2K_START):
        raise damaged("a frame is not the JPEG 2000 that it should be")
    right, bottom, left, top, samples = struct.unpack_from(">4I16xH", stream, 8)
    position, tile_end, is_ycbcr = 2, 2, None
    while (head := stream[position : position + 4])[:2] != b"\xff\xd9":
        if len(head) < 4 or head[0] != 0xFF:
            raise damaged(CUT_OFF)
        if head[1] == START_OF_DATA:
            if tile_end <= position:
                raise damaged(CUT_OFF)
            position = tile_end
            continue
        end = position + 2 + max(2, int.from_bytes(head[2:]))
        if head[1] == TILE_PART:
            length = int.from_bytes(stream[position + 6 : position + 10])
            tile_end = position + length if length else stream.find(b"\xff\xd9", end)
        if head[1] == CODING_STYLE:
            is_ycbcr = stream[position + 8] != 0
        if head[1] not in J2K_CODING:
            stream[position + 1] = COMMENT
            stream[position + 4 : end] = bytes(end - position - 4)
        position = end
    shape = bottom - top, right - left, samples
    return Codestream(bytes(stream[: position + 2]), shape, is_ycbcr=is_ycbcr)


def _without_boxes(data: bytes) -> bytes:
    """Take the codestream out of a JP2 file, which some writers embed against the standard."""
    position = 0
    while data.startswith(JP2_START) and position + 8 < len(data):
        length, name = struct.unpack_from(">I4s", data, position)
        if name == b"jp2c":
            return data[position + (16 if length == 1 else 8) :]
        position += max(8, length)
    return data
