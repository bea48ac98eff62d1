"""Reading DICOM stills, multi-frame images and video, at their rate and in square pixels."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import BinaryIO, cast

import cv2
import numpy as np
from pydicom import Dataset

from cases.media.dicom.parsing import VIDEO, DicomImage, read_image, refusing_damage
from cases.media.dicom.rendering import rendered
from cases.media.dicom.samples import Samples
from cases.media.dicom.streams import Joined
from cases.media.dicom.tags import functional_group, number, numbers
from cases.media.formats import videos
from cases.media.recording import Frame, Recording, playable_rate
from common import limits

CENTIMETRES = 3  # in an ultrasound region
MOST_STRETCH = 8


def open_dicom(path: Path) -> Recording:
    image = read_image(path)
    header = image.header
    read_frames: Callable[[Sequence[int], bool], Iterator[Frame]]
    with refusing_damage():
        if image.syntax in VIDEO:
            video = videos.open_video(partial(video_stream, image))
            count, rate, read_frames = video.frame_count, video.frame_rate, video.read
        else:
            count, rate = image.frame_count, _frame_rate(header)
            read_frames = partial(rendered, Samples(image))
        stored = int(number(header, "Rows")), int(number(header, "Columns"))
        shown, microns = _in_square_pixels(header, stored, image.syntax in VIDEO)
    if shown != stored:
        most = limits.MAX_STILL_PIXELS if count == 1 else limits.MAX_VIDEO_PIXELS
        limits.check_picture_size(shown[1], shown[0], most)

    def read(wanted: Sequence[int], colour: bool) -> Iterator[Frame]:
        with refusing_damage():
            for frame in read_frames(wanted, colour):
                # A video of another size has been made square by its own stream's ratio.
                if shown != stored == frame.shape[:2]:
                    frame = cast(Frame, cv2.resize(frame, shown[::-1], None, 0, 0, cv2.INTER_CUBIC))
                yield np.require(frame, requirements=["C", "W"])

    return Recording(count, rate, read, microns)


@contextmanager
def video_stream(image: DicomImage) -> Iterator[BinaryIO]:
    with image.opened() as file:
        yield cast(BinaryIO, Joined(file, image.spans))


def _frame_rate(header: Dataset) -> Fraction:
    """Return the rate of recording, or else the one recommended for display."""
    steps = numbers(header, "FrameTimeVector")[1:]  # the first is 0
    milliseconds = number(header, "FrameTime"), fmean(steps or [0])
    rates = [1000 / time for time in milliseconds if time > 0]
    rates += [number(header, "CineRate"), number(header, "RecommendedDisplayFrameRate")]
    return playable_rate(*(Fraction(f"{rate:.5g}") for rate in rates if rate < float("inf")))


def _in_square_pixels(
    header: Dataset, stored: tuple[int, int], is_video: bool
) -> tuple[tuple[int, int], float | None]:
    """Return the height and width in square pixels, and their size in µm.

    The coarser axis is stretched. A video keeps its height, as when its stream states the ratio.
    """
    spacing = next(filter(_is_pair, _spacings(header)), None)
    aspect = spacing or numbers(header, "PixelAspectRatio")
    if not _is_pair(aspect) or max(aspect) > MOST_STRETCH * min(aspect):
        return stored, None
    side = aspect[0] if is_video else min(aspect)
    height, width = (round(n * step / side) for n, step in zip(stored, aspect, strict=True))
    microns = round(1000 * side, 6) if spacing else 0
    is_credible = limits.SMALLEST_PIXEL <= microns <= limits.LARGEST_PIXEL
    return (height, width), microns if is_credible else None


def _is_pair(values: list[float]) -> bool:
    return len(values) == 2 and min(values) > 0


def _spacings(header: Dataset) -> Iterator[list[float]]:
    """Yield the stated distances between rows and between columns in mm, the most trusted first."""
    yield numbers(functional_group(header, "PixelMeasuresSequence"), "PixelSpacing")
    regions = {
        tuple(10 * abs(number(region, f"PhysicalDelta{axis}")) for axis in "YX")
        for region in header.get("SequenceOfUltrasoundRegions", [])
        if all(number(region, f"PhysicalUnits{axis}Direction") == CENTIMETRES for axis in "XY")
    }
    if len(regions) == 1:  # Side by side at two depths, no one scale holds.
        yield list(regions.pop())
    yield numbers(
        functional_group(header, "FramePixelDataPropertiesSequence"), "ImagerPixelSpacing"
    )
    yield numbers(header, "NominalScannedPixelSpacing")
