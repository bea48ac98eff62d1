"""The copy of a file that browsers are sent, which holds only pixels."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Literal

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from PIL import Image

from cases.media.decoding import grey_frames, note_decoder, open_recording
from cases.media.field_of_view import find_clip_field
from cases.media.formats.videos import HD_LINES, LUMA_BLACK, LUMA_GAIN, NEUTRAL_CHROMA
from cases.media.images import as_rgb
from cases.media.masks import MaskJson, masked, named, resolve
from cases.media.recording import Frame
from cases.media.survey import Survey
from common.errors import Refusal
from common.files import atomic_write, write_atomically

CLIP, STILL, POSTER, SURVEY = "playable.mp4", "playable.jpg", "poster.jpg", "survey.jpg"
POSTER_SIDE = 384
KEY_FRAME_INTERVAL = 12  # A step backwards decodes from the key frame before.
MAX_BITS_PER_PIXEL = 1


@dataclass(frozen=True)
class MediaFacts:
    """The playable copy's properties. `playable` and `poster` name files in the case's folder."""

    kind: Literal["video", "image"]
    width: int
    height: int
    frames: int
    frame_rate: float
    duration: float
    microns_per_pixel: float | None
    playable: str
    poster: str
    mask: MaskJson | None
    field: float  # the share of the picture inside the field of view


def make_playable(
    original: Path,
    folder: Path,
    start: float | None = None,
    end: float | None = None,
    mask: MaskJson | str | None = None,
) -> MediaFacts:
    """Write a playable copy and a poster into `folder`, from `start` to `end` seconds.

    The mask "field" blacks out all but the field of view. The files are named after their mask,
    so that a copy under one mask is never taken for that under another.
    """
    recording = open_recording(original)
    wanted = recording.between(start, end)
    frames = recording.read(wanted, True)
    first = next(frames, None)
    if first is None:
        raise Refusal("The trim leaves no frame of the clip.")
    height, width = first.shape[:2]
    count, rate = 1, 0.0
    is_still = recording.frame_count == 1

    def grey() -> Iterable[Frame]:
        if is_still:  # spares decoding it twice
            return [np.asarray(cv2.cvtColor(first, cv2.COLOR_RGB2GRAY), np.uint8)]
        return recording.read(wanted, False)

    mask, field = resolve(mask, first.shape, grey)
    frames = masked(chain([first], frames), mask)
    poster = next(frames)
    playable = named(STILL if is_still else CLIP, mask)
    if is_still:
        _write_jpeg(Image.fromarray(poster), folder / playable, quality=95)
    else:
        rate = float(recording.frame_rate)
        survey = Survey(poster) if mask else None  # a file with a mask is going to be checked
        with atomic_write(folder / playable) as draft:
            encoded = encode_clip(chain([poster], frames), draft, recording.frame_rate)
            for count, frame in enumerate(encoded, 1):
                if count <= len(wanted) // 2 + 1:
                    poster = frame
                if survey:
                    survey.add(frame)
        if survey:
            write_atomically(folder / named(SURVEY, mask), survey.jpeg())
        else:
            (folder / SURVEY).unlink(missing_ok=True)  # of another trim
    thumbnail = Image.fromarray(poster)
    thumbnail.thumbnail((POSTER_SIDE, POSTER_SIDE))
    _write_jpeg(thumbnail, folder / named(POSTER, mask), quality=85)
    note_decoder(folder)
    return MediaFacts(
        kind="image" if is_still else "video",
        width=width,
        height=height,
        frames=count,
        frame_rate=rate,
        duration=count / rate if rate else 0.0,
        microns_per_pixel=recording.microns_per_pixel,
        playable=playable,
        poster=named(POSTER, mask),
        mask=mask,
        field=round(field.share, 4),
    )


def remake_playable(
    original: Path,
    folder: Path,
    start: float | None,
    end: float | None,
    former_rate: float,
    mask: MaskJson | str | None = None,
) -> tuple[MediaFacts, float]:
    """Like `make_playable`, for times that were read off a copy at `former_rate` frames a second.

    An older decoder may have misread the rate. Also returns the factor on those times that keeps
    them on their frames.
    """
    pace = former_rate / float(open_recording(original).frame_rate) or 1
    return make_playable(original, folder, start and start * pace, end and end * pace, mask), pace


def field_share(original: Path, start: float | None, end: float | None) -> float:
    """Return `MediaFacts.field` without making a copy."""
    return round(find_clip_field(grey_frames(original, start, end)).share, 4)


def encode_clip(frames: Iterable[Frame], target: Path, rate: Fraction) -> Iterator[Frame]:
    """Write RGB frames as H.264 that every browser plays, yielding each once it is taken in."""
    options = {"movflags": "+faststart", "fflags": "+bitexact"}
    reformatter = VideoReformatter()
    with av.open(str(target), "w", format="mp4", container_options=options) as container:
        stream = container.add_stream("libx264", rate=rate)
        for number, pixels in enumerate(frames):
            frame = _to_yuv(_pad_to_even(pixels), reformatter)
            if number == 0:
                _configure(stream, frame.width, frame.height, rate)
            frame.pts, frame.time_base = number, 1 / rate
            container.mux(stream.encode(frame))
            yield pixels
        container.mux(stream.encode())


def _to_yuv(pixels: Frame, reformatter: VideoReformatter) -> av.VideoFrame:
    """Convert RGB to BT.709 in 4:2:0. Grey, as endomicroscopy is, needs only its range narrowed."""
    grey = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)
    if cv2.norm(as_rgb(grey), pixels, cv2.NORM_INF):
        return reformatter.reformat(
            av.VideoFrame.from_ndarray(pixels, format="rgb24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
    height, width = grey.shape
    planes = np.full((height * 3 // 2, width), NEUTRAL_CHROMA, np.uint8)
    cv2.convertScaleAbs(grey, planes[:height], 1 / LUMA_GAIN, LUMA_BLACK)
    return av.VideoFrame.from_numpy_buffer(planes, format="yuv420p")


def _configure(stream: av.VideoStream, width: int, height: int, rate: Fraction) -> None:
    stream.width, stream.height, stream.pix_fmt = width, height, "yuv420p"
    if height < HD_LINES:  # threads then cost more than they gain, as work fans out by case
        stream.codec_context.thread_count = 1
    # Speckle does not compress: without a ceiling a copy can be many times its original.
    ceiling = min(max(int(MAX_BITS_PER_PIXEL * width * height * rate), 500_000), 40_000_000)
    stream.codec_context.options = {
        "preset": "superfast",
        # These searches take time and gain nothing here. Without sub-pixel motion, a pan suffers.
        "x264-params": "scenecut=0:weightp=0:partitions=i8x8",
        "crf": "21",
        "maxrate": str(ceiling),
        "bufsize": str(ceiling),
        "g": str(KEY_FRAME_INTERVAL),
        "bf": "0",
        "colorspace": "bt709",
        "color_primaries": "bt709",
        "color_trc": "iec61966-2-1",
        "color_range": "tv",
    }


def _pad_to_even(pixels: Frame) -> Frame:
    """Pad to even sides, which H.264 in 4:2:0 needs. Repeating an edge keeps the scale exact."""
    height, width = pixels.shape[:2]
    if height % 2 or width % 2:
        return np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), mode="edge")
    return pixels


def _write_jpeg(picture: Image.Image, target: Path, quality: int) -> None:
    with atomic_write(target) as draft:
        picture.save(draft, "JPEG", quality=quality, subsampling=0)
