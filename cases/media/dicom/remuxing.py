"""Copying a video's coded pictures into a new container, with nothing else and with no loss.

Left behind are sound, subtitles, titles, dates, and the user data inside the stream itself.
"""

import re
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av

from cases.media.formats import videos
from common.errors import Refusal

START_CODE = b"\0\0\1"
# By codec: how a unit's first byte gives its type, and the types that pictures are decoded from.
MPEG_UNITS = (0, 0xFF, {*range(0xB0), 0xB3, 0xB5, 0xB7, 0xB8})
UNITS = {
    "mpeg1video": MPEG_UNITS,
    "mpeg2video": MPEG_UNITS,
    "h264": (0, 0x1F, {*range(1, 6), *range(7, 12)}),
    "hevc": (1, 0x3F, {*range(10), *range(16, 22), *range(32, 38)}),
}
H264_SEI, RECOVERY_POINT = 6, 6
HVCC_ARRAYS = 22  # where the parameter sets begin in an MP4's HEVC configuration


def remux(source: videos.Source, target: Path) -> None:
    with videos.opened(source) as stream:
        codec, setup = stream.codec_context.name, stream.codec_context.extradata or b""
        if codec not in UNITS:
            raise Refusal(
                f"The DICOM file's video codec ({codec}) is not supported. Export it as H.264."
            )
        # MP4 puts a length before each unit, and other containers a start code.
        prefix = 0
        if codec in ("h264", "hevc") and setup.startswith(b"\1"):
            prefix = 1 + (setup[4 if codec == "h264" else 21] & 3)
        kind, options = "mp4" if prefix else "mpegts", {"fflags": "+bitexact"}
        with av.open(str(target), "w", format=kind, container_options=options) as container:
            copy = container.add_stream_from_template(stream)
            copy.codec_context.bit_rate = 0  # The muxer then measures it.
            copy.codec_context.extradata = _bare_setup(codec, setup, prefix)
            for packet, dts, pts in _retimed(stream):
                if data := _bare_units(codec, bytes(packet), prefix):
                    bare = av.Packet(data)
                    bare.stream, bare.time_base = copy, packet.time_base
                    bare.dts, bare.pts, bare.duration = dts, pts, packet.duration
                    bare.is_keyframe = packet.is_keyframe
                    container.mux(bare)


def _retimed(stream: av.VideoStream) -> "Iterator[tuple[av.Packet[av.VideoStream], int, int]]":
    """Yield packets with times that rise from the clip's start, since a clock may tell the date."""
    rate, time_base = stream.guessed_rate or 25, stream.time_base or Fraction(1, 90_000)
    step = max(1, round(1 / (rate * time_base)))
    shift, latest = -(stream.start_time or 0), None
    for packet in videos.packets(stream):
        if not packet.size:
            continue
        following = 0 if latest is None else latest + step
        dts = following if packet.dts is None else packet.dts + shift
        if latest is not None and dts <= latest:
            shift, dts = shift + following - dts, following
        yield packet, dts, dts if packet.pts is None else max(dts, packet.pts + shift)
        latest = dts


def _bare_units(codec: str, data: bytes, prefix: int) -> bytes:
    kept = []
    for unit in _units(data, prefix):
        shift, mask, types = UNITS[codec]
        kind = unit[0] >> shift & mask
        if codec == "h264" and kind == H264_SEI:
            unit = _recovery_point(unit)
        elif kind not in types:
            continue
        if unit:
            kept += [len(unit).to_bytes(prefix) if prefix else START_CODE, unit]
    # H.264 and HEVC begin an access unit with a longer start code.
    return b"".join([b"\0", *kept] if kept and not prefix and codec in ("h264", "hevc") else kept)


def _units(data: bytes, prefix: int) -> Iterator[bytes]:
    if not prefix:
        yield from filter(None, data.split(START_CODE)[1:])
        return
    position = 0
    while position + prefix < len(data):
        start = position + prefix
        position = start + int.from_bytes(data[position:start])
        if position > len(data):
            raise Refusal(videos.DAMAGED)
        if position > start:
            yield data[start:position]


def _recovery_point(sei: bytes) -> bytes:
    """Keep only the message that lets a stream begin without an IDR picture, if there is one."""
    messages, position = sei.replace(b"\0\0\3", b"\0\0"), 1
    head = re.compile(rb"(\xff*[^\xff])(\xff*[^\xff])")
    while found := head.match(messages, position):
        position = found.end() + sum(found[2])
        if sum(found[1]) == RECOVERY_POINT and sum(found[2]) <= 5:
            message = messages[found.start() : position] + b"\x80"
            return sei[:1] + re.sub(rb"\x00\x00(?=[\x00-\x03])", b"\0\0\3", message)
    return b""


def _bare_setup(codec: str, setup: bytes, prefix: int) -> bytes:
    if not prefix:
        return _bare_units(codec, setup, 0)
    if codec == "h264":  # which has room for parameter sets only
        return setup
    arrays, position = [], HVCC_ARRAYS + 1
    for _ in range(setup[HVCC_ARRAYS]):
        start, position = position, position + 3
        for _ in range(int.from_bytes(setup[start + 1 : position])):
            position += 2 + int.from_bytes(setup[position : position + 2])
        if setup[start] & 0x3F in UNITS[codec][2]:
            arrays.append(setup[start:position])
    return b"".join([setup[:HVCC_ARRAYS], bytes([len(arrays)]), *arrays])
