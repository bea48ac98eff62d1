"""Video files, through FFmpeg."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from cases.core import containers, limits
from cases.core.recording import (
    PROBE_FRAME_RATE,
    Frame,
    Recording,
    Truncated,
    Window,
    as_rgb,
    window_sample,
)
from jobs.core.refusal import Refusal

# Without these a playlist named .mp4 makes FFmpeg read other files on the server.
OPEN_OPTIONS = {
    "format_whitelist": "mov,avi,mpeg,mpegvideo,mpegts,asf,matroska",
    "protocol_whitelist": "none",
}
FORMATS = "MP4, MOV, AVI, MPEG, WMV, MKV, WebM, PNG, JPEG, TIFF, BMP or Cellvizio .mkt"
PLAYLIST_MARKS = (b"#EXTM3U", b"ffconcat", b"[playlist]", b"<MPD", b"<ASX", b"<asx")
MAX_FRAME_RATE = 1000


def open_video(path: Path) -> Recording:
    with _opened(path) as stream:
        count, rate = _survey(stream)
        layout = stream.codec_context.format
        is_deep_grey = layout is not None and layout.name.startswith("gray1")

    def read(wanted: range, colour: bool) -> Iterator[Frame]:
        if not is_deep_grey:
            yield from _pixels(path, wanted, "rgb24" if colour else "gray")
            return
        window = Window.fitted(_pixels(path, window_sample(count), "gray16le"))
        for grey in map(window.apply, _pixels(path, wanted, "gray16le")):
            yield as_rgb(grey) if colour else grey

    return Recording(count, rate, read)


@contextmanager
def _opened(path: Path) -> Iterator[av.VideoStream]:
    with path.open("rb") as file:
        if containers.is_truncated(file):
            raise Truncated()
        file.seek(0)
        head = file.read(512)
        file.seek(0)
        try:
            container = av.open(file, "r", container_options=OPEN_OPTIONS)
        except (av.FFmpegError, OSError) as error:
            raise _unreadable(head) from error
        with container:
            try:
                yield _main_stream(container)
            except av.FFmpegError as error:
                raise Refusal("The video is damaged and cannot be decoded.") from error


def _unreadable(head: bytes) -> Refusal:
    if any(mark in head for mark in PLAYLIST_MARKS):
        return Refusal("The file is a playlist, not a video. Use the video that it points to.")
    if head[128:132] == b"DICM":
        return Refusal("DICOM files are not read. Export the clip as MP4 or the picture as PNG.")
    return Refusal(f"The file is damaged, or is not a video or picture. Use {FORMATS}.")


def _main_stream(container: av.container.InputContainer) -> av.VideoStream:
    cover = av.stream.Disposition.attached_pic
    streams = [stream for stream in container.streams.video if not stream.disposition & cover]
    if not streams:
        raise Refusal("The file holds no video.")
    stream = streams[0]
    if stream.codec_context is None:
        raise Refusal("The video's codec is not supported. Export it as H.264 in MP4.")
    limits.check_picture_size(stream.width, stream.height, limits.MAX_VIDEO_PIXELS)
    return stream


def _survey(stream: av.VideoStream) -> tuple[int, Fraction]:
    """Count the frames and find their mean rate, without decoding. Headers misstate both."""
    count, times = 0, []
    for packet in stream.container.demux(stream):  # type: ignore[union-attr]
        if packet.size and not packet.is_discard:
            count += 1
            limits.check_frame_count(count)
            time = packet.dts if packet.pts is None else packet.pts
            if time is not None:
                times.append(time)
    if not count:
        raise Refusal("The video holds no frames.")
    stated = stream.guessed_rate or PROBE_FRAME_RATE
    rate = stated
    if len(times) == count and stream.time_base and (span := max(times) - min(times)):
        measured = (count - 1) / (span * stream.time_base)
        if abs(measured / stated - 1) > 0.05:
            rate = measured
    rate = Fraction(rate).limit_denominator(1001)
    return count, rate if 0 < rate <= MAX_FRAME_RATE else PROBE_FRAME_RATE


def _pixels(path: Path, wanted: range, layout: str) -> Iterator[NDArray[Any]]:
    """Upright frames with square pixels, all of the size that the stream starts with."""
    reformatter = VideoReformatter()
    with _opened(path) as stream:
        width, height = _square_size(stream)
        turns = None
        for frame in islice(_decoded(stream), wanted.start, wanted.stop, wanted.step):
            if turns is None:
                turns = round(frame.rotation / 90)
            pixels = reformatter.reformat(frame, width, height, layout).to_ndarray()
            yield np.ascontiguousarray(np.rot90(pixels, turns) if turns else pixels)


def _decoded(stream: av.VideoStream) -> Iterator[av.VideoFrame]:
    frame = None
    for frame in stream.container.decode(stream):  # type: ignore[union-attr]
        yield frame
    if frame is None:
        raise Refusal("The video holds no frames.")
    if frame.is_corrupt:
        raise Truncated()


def _square_size(stream: av.VideoStream) -> tuple[int, int]:
    """Frame grabbers and DVDs store pixels that are not square, which would squash the disc."""
    aspect = stream.sample_aspect_ratio or 1
    return round(stream.width * aspect) if 0.5 <= aspect <= 2 else stream.width, stream.height
