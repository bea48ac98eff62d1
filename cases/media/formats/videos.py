"""Decoding video files with FFmpeg."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from fractions import Fraction
from itertools import pairwise
from statistics import median_low
from typing import Any, BinaryIO, cast

import av
import cv2
import numpy as np
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter
from numpy.typing import NDArray

from cases.media.formats import containers
from cases.media.images import as_rgb
from cases.media.recording import (
    PROBE_FRAME_RATE,
    Frame,
    Recording,
    Truncated,
    Window,
    playable_rate,
    window_sample,
)
from common import limits
from common.errors import Refusal

# Without these a playlist named .mp4 makes FFmpeg read other files on the server.
OPEN_OPTIONS = {
    "format_whitelist": "mov,avi,mpeg,mpegvideo,mpegts,asf,matroska",
    "protocol_whitelist": "none",
}
# FFmpeg decodes a frame before its size can be checked, and a later frame may be larger.
DECODER_OPTIONS = {"max_pixels": str(limits.MAX_STILL_PIXELS)}
FORMATS = "MP4, MOV, AVI, MPEG, WMV, MKV, WebM, PNG, JPEG, TIFF, BMP, DICOM or Cellvizio .mkt"
DAMAGED = "The video is damaged and cannot be decoded. Copy or export it again."
LUMA_BLACK, LUMA_GAIN, NEUTRAL_CHROMA = 16, 255 / 219, 128
PROGRESSIVE = 1  # FFmpeg's field order
UNSTATED_MATRIX = 2
HD_LINES = 720
# FFmpeg's quick way to RGB comes out up to three levels too dark.
ACCURATE = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
# A step between frames is a break in the recording if it is longer than both of these.
BREAK_SECONDS, BREAK_USUAL_STEPS = 1, 10
PLAYLIST_MARKS = (b"#EXTM3U", b"ffconcat", b"[playlist]", b"<MPD", b"<ASX", b"<asx")

Source = Callable[[], AbstractContextManager[BinaryIO]]  # opens the video's bytes


def open_video(source: Source) -> Recording:
    with opened(source) as stream:
        count, rate = _frame_count_and_rate(stream)
        layout = stream.codec_context.format
        is_deep_grey = layout is not None and layout.name.startswith("gray1")

    def read(wanted: Sequence[int], colour: bool) -> Iterator[Frame]:
        if not is_deep_grey:
            yield from _pixels(source, wanted, "rgb24" if colour else "gray")
            return
        window = Window.fitted(_pixels(source, window_sample(count), "gray16le"))
        for grey in map(window.apply, _pixels(source, wanted, "gray16le")):
            yield as_rgb(grey) if colour else grey

    return Recording(count, rate, read)


@contextmanager
def opened(source: Source) -> Iterator[av.VideoStream]:
    with source() as file:
        if containers.is_truncated(file):
            raise Truncated()
        file.seek(0)
        head = file.read(512)
        file.seek(0)
        try:
            container = av.open(
                file,
                "r",
                options=DECODER_OPTIONS,
                container_options=OPEN_OPTIONS,
                metadata_errors="ignore",
            )
        except (av.FFmpegError, OSError) as error:
            raise _unreadable(head) from error
        with container:
            try:
                yield _main_stream(container)
            except av.FFmpegError as error:
                raise Refusal(DAMAGED) from error


def _unreadable(head: bytes) -> Refusal:
    if any(mark in head for mark in PLAYLIST_MARKS):
        return Refusal("The file is a playlist, not a video. Use the video that it points to.")
    if head[4:8] == b"ftyp":
        return Refusal(
            "The file is a truncated or damaged MP4, or a HEIC picture. Copy or export it again."
        )
    return Refusal(f"The file is damaged, or is not a video or picture. Use {FORMATS}.")


def _main_stream(container: av.container.InputContainer) -> av.VideoStream:
    cover = av.stream.Disposition.attached_pic
    streams = [stream for stream in container.streams.video if not stream.disposition & cover]
    if not streams:
        raise Refusal("The file holds no video.")
    stream = streams[0]
    if stream.codec_context is None:
        raise Refusal("The video's codec is not supported. Export it as H.264 in MP4.")
    if not stream.width:
        raise Refusal("The video is damaged, or its picture is far over the size limit.")
    limits.check_picture_size(stream.width, stream.height, limits.MAX_VIDEO_PIXELS)
    stream.codec_context.thread_count = 1  # Work fans out by case.
    return stream


def packets(stream: av.VideoStream) -> "Iterator[av.Packet[av.VideoStream]]":
    return cast(av.container.InputContainer, stream.container).demux(stream)


def _frame_count_and_rate(stream: av.VideoStream) -> tuple[int, Fraction]:
    """Count the frames and find their mean rate. Headers misstate both."""
    pictures: Iterable[av.VideoFrame | av.Packet[av.VideoStream]]
    if stream.name == "h264" and stream.codec_context.field_order != PROGRESSIVE:
        pictures = _decoded(stream)  # any packet may hold one field, which only decoding shows
    else:
        pictures = (packet for packet in packets(stream) if packet.size and not packet.is_discard)
    stamps = []
    for picture in pictures:
        stamps.append((picture.dts, picture.dts if picture.pts is None else picture.pts))
        limits.check_frame_count(len(stamps))
    if not stamps:
        raise Refusal("The video holds no frames.")
    rate = stream.guessed_rate or PROBE_FRAME_RATE
    if stream.time_base and any(steps := _steps(stamps, stream.time_base)):
        seconds = sum(steps) * stream.time_base
        if abs(seconds * rate - len(steps)) > 2 + 0.02 * len(stamps):
            rate = len(steps) / seconds
    return len(stamps), playable_rate(rate)


def _steps(stamps: Sequence[tuple[int | None, int | None]], time_base: Fraction) -> list[int]:
    """Return the steps from frame to frame, given their decoding and presentation times.

    Steps over a break are left out: where files were joined the clock restarts, and where the
    recording was paused it jumps.
    """
    runs: list[list[int]] = [[]]
    latest = None
    for decoded, shown in stamps:
        if shown is None:
            return []
        if decoded is not None:
            if latest is not None and decoded < latest:
                runs.append([])
            latest = decoded
        runs[-1].append(shown)
    steps = [after - before for run in runs for before, after in pairwise(sorted(run))]
    longest = max(int(BREAK_SECONDS / time_base), BREAK_USUAL_STEPS * median_low(steps or [0]))
    return [step for step in steps if step <= longest]


def _pixels(source: Source, wanted: Sequence[int], layout: str) -> Iterator[NDArray[Any]]:
    """Yield upright frames with square pixels, all of the size that the stream starts with."""
    reformatter = VideoReformatter()
    with opened(source) as stream:
        width, height = _square_size(stream)
        chosen = set(wanted)
        for number, frame in enumerate(_decoded(stream)):
            if number == 0:
                turns = round(frame.rotation / 90)
            if number in chosen:
                pixels = _converted(frame, width, height, layout, reformatter)
                yield np.ascontiguousarray(np.rot90(pixels, turns))
                chosen.remove(number)
            if not chosen:
                return


def _converted(
    frame: av.VideoFrame, width: int, height: int, layout: str, reformatter: VideoReformatter
) -> NDArray[Any]:
    is_usual = (
        frame.format.name == "yuv420p"
        and frame.color_range != ColorRange.JPEG
        and (width, height) == (frame.width, frame.height)
    )
    # FFmpeg gives these same pixels, but takes longer over them than over decoding the frame.
    if is_usual and layout == "gray":
        return _stretched_luma(frame)
    if is_usual and layout == "rgb24" and _is_colourless(frame):
        return as_rgb(_stretched_luma(frame))
    if layout == "rgb24":
        # FFmpeg would take BT.601 at any size. Browsers take BT.709 for HD.
        is_hd = frame.colorspace == UNSTATED_MATRIX and frame.height >= HD_LINES
        matrix = Colorspace.ITU709 if is_hd else None
        return reformatter.reformat(
            frame, width, height, layout, matrix, interpolation=ACCURATE, threads=1
        ).to_ndarray()
    return reformatter.reformat(frame, width, height, layout, threads=1).to_ndarray()


def _stretched_luma(frame: av.VideoFrame) -> Frame:
    luma = _samples(frame.planes[0])
    return np.asarray(cv2.addWeighted(luma, LUMA_GAIN, luma, 0, -LUMA_BLACK * LUMA_GAIN), np.uint8)


def _is_colourless(frame: av.VideoFrame) -> bool:
    return all((_samples(plane) == NEUTRAL_CHROMA).all() for plane in frame.planes[1:])


def _samples(plane: VideoPlane) -> Frame:
    """Return a view of a plane of 8-bit samples, without the padding of its rows."""
    padded: Frame = np.frombuffer(plane, np.uint8)  # type: ignore[call-overload]
    return padded.reshape(plane.height, -1)[:, : plane.width]


def _decoded(stream: av.VideoStream) -> Iterator[av.VideoFrame]:
    options = dict(DECODER_OPTIONS)
    if stream.name in ("mpeg1video", "mpeg2video"):
        # Their files can end between two packets, and their decoder then hides the half frame.
        options["err_detect"] = "explode"
    stream.codec_context.options = options
    remaining = packets(stream)
    started = False
    for packet in remaining:
        try:
            frames = packet.decode()
            damaged = any(frame.is_corrupt for frame in frames)
        except av.InvalidDataError:
            damaged = True
        # A capture may begin between key frames; what comes before the first is passed over.
        if not damaged:
            started = started or bool(frames)
            yield from frames
        elif started:
            raise Refusal(DAMAGED) if any(later.size for later in remaining) else Truncated()
    if not started:
        raise Refusal(DAMAGED)


def _square_size(stream: av.VideoStream) -> tuple[int, int]:
    """Return the size in square pixels. Those of frame grabbers and DVDs would squash the disc."""
    aspect = stream.sample_aspect_ratio or 1
    return round(stream.width * aspect) if 0.5 <= aspect <= 2 else stream.width, stream.height
