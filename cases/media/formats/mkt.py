"""Cellvizio .mkt recordings: a run of chunks, each a header, a payload and a trailer."""

import math
import re
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from cases.media.images import as_rgb
from cases.media.recording import (
    Frame,
    Recording,
    Truncated,
    Window,
    playable_rate,
    window_sample,
)
from common import limits
from common.errors import Refusal

MAGIC = b"\n<CSTA"
HEADER = struct.Struct(">6s2xHI2x")
TRAILER_BYTES = 16
INDEX_ENTRY_BYTES = 12
FRAME, SETTINGS = 2, 5
RIM = 1  # pixels between the disc and the edge of the frame
MAX_CHUNKS = 10 * limits.MAX_FRAMES
MAX_SETTINGS_BYTES = 16 * limits.MIB
SETTING = re.compile(rb"([^=\r\n\0]*)=?([^\r\n\0]*)")


@dataclass(frozen=True, slots=True)
class Chunk:
    kind: int
    offset: int
    length: int


def open_mkt(path: Path) -> Recording:
    with path.open("rb") as file:
        chunks = _chunks(file)
        settings = {key: value for key, value, _ in _settings(file, chunks)}
    frames = [chunk for chunk in chunks if chunk.kind == FRAME]
    if not any(chunk.kind == SETTINGS for chunk in chunks):
        raise Truncated()
    if not frames:
        raise Refusal("The .mkt file holds no frames.")
    limits.check_frame_count(len(frames))
    width, height = (int(_number(settings, key)) for key in ("width", "height"))
    if not width or not height:
        raise _damaged("it does not state its width and height")
    limits.check_picture_size(width, height, limits.MAX_VIDEO_PIXELS)
    if any(chunk.length != 2 * width * height for chunk in frames):
        raise _damaged(f"a frame is not {width} × {height} pixels")

    def read(wanted: Sequence[int], colour: bool) -> Iterator[Frame]:
        disc = _centred_disc(width, height)
        with path.open("rb") as file:

            def raw(number: int) -> NDArray[np.int16]:
                return np.frombuffer(_payload(file, frames[number]), "<i2").reshape(height, width)

            # Negative values are no light: they mark the margin, which may reach into the disc.
            sample = (raw(number)[disc] for number in window_sample(len(frames)))
            window = Window.fitted(values[values >= 0] for values in sample)
            for number in wanted:
                grey = window.apply(raw(number)) * disc
                yield as_rgb(grey) if colour else grey

    rate = Fraction(_number(settings, "framerate"))
    sizes = (_number(settings, "fovx") / width, _number(settings, "fovy") / height)
    microns = next((size for size in sizes if 0.01 <= size <= 100), None)
    return Recording(len(frames), playable_rate(rate), read, microns)


def patient_id(path: Path) -> str:
    with path.open("rb") as file:
        settings = {key: value for key, value, _ in _settings(file, _chunks(file))}
    return settings.get(b"patient_id", b"").decode("latin-1")


def blank_patient(path: Path) -> None:
    """Overwrite `patient_id`, and any other setting about the patient, with spaces in place."""
    with path.open("r+b") as file:
        for key, value, offset in list(_settings(file, _chunks(file))):
            if key.startswith(b"patient"):
                file.seek(offset)
                file.write(b" " * len(value))


def _chunks(file: BinaryIO) -> list[Chunk]:
    chunks: list[Chunk] = []
    while header := file.read(HEADER.size):
        if not header.strip(b"\0\r\n") and not file.read(4096).strip(b"\0\r\n"):
            break  # Padding after the last chunk.
        if len(header) < HEADER.size:
            raise Truncated()
        magic, kind, length = HEADER.unpack(header)
        if magic != MAGIC:
            raise _damaged(f"chunk {len(chunks) + 1} has no header")
        chunks.append(Chunk(kind, file.tell(), length))
        file.seek(length, 1)
        trailer = file.read(TRAILER_BYTES)
        if len(trailer) < TRAILER_BYTES:
            raise Truncated()
        if b"<CEND" not in trailer:
            raise _damaged(f"chunk {len(chunks)} has no trailer")
        if len(chunks) > MAX_CHUNKS:
            limits.check_frame_count(len(chunks))
    return chunks


def _settings(file: BinaryIO, chunks: list[Chunk]) -> Iterator[tuple[bytes, bytes, int]]:
    """Yield each setting's key, its value and where in the file that value lies."""
    chunks = [chunk for chunk in chunks if chunk.kind == SETTINGS]
    if sum(chunk.length for chunk in chunks) > MAX_SETTINGS_BYTES:
        raise _damaged("its settings are implausibly long")
    for chunk in chunks:
        payload = _payload(file, chunk)
        text_start = 4 + INDEX_ENTRY_BYTES * int.from_bytes(payload[:4], "little")
        if text_start > len(payload):
            raise _damaged("its index is longer than the chunk that holds it")
        for line in SETTING.finditer(payload.rstrip(b"\0"), text_start):
            if line[2]:
                yield line[1].strip().lower(), line[2], chunk.offset + line.start(2)


def _number(settings: dict[bytes, bytes], key: str) -> float:
    """Return a positive setting, or 0 for one that is missing or makes no sense."""
    try:
        # A console set to French may write a decimal comma.
        value = float(settings.get(key.encode(), b"").replace(b",", b"."))
    except ValueError:
        return 0
    return value if 0 < value < math.inf else 0


def _payload(file: BinaryIO, chunk: Chunk) -> bytes:
    file.seek(chunk.offset)
    return file.read(chunk.length)


def _centred_disc(width: int, height: int) -> NDArray[np.bool_]:
    y, x = np.ogrid[:height, :width]
    return np.hypot(x - (width - 1) / 2, y - (height - 1) / 2) <= min(width, height) / 2 - RIM


def _damaged(cause: str) -> Refusal:
    return Refusal(f"The .mkt file is damaged: {cause}.")
