"""Reading PNG, JPEG, BMP and TIFF. A TIFF with several pages of one size is read as a clip."""

import re
import struct
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFile, ImageOps, ImageSequence, TiffImagePlugin

from cases.media.recording import (
    PROBE_FRAME_RATE,
    Frame,
    Recording,
    Truncated,
    Window,
    window_sample,
)
from common import limits
from common.errors import Refusal

MAGIC = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"II+\0", b"MM\0+", b"BM")
FORMATS = ("PNG", "JPEG", "TIFF", "BMP")
DEEP_GREY_MODES = ("I", "I;16", "I;16B", "I;16L", "F")

# Pillow warns of odd tags and large pictures. What matters of that is refused here, with a cause.
warnings.filterwarnings("ignore", module="PIL")


def open_still(path: Path) -> Recording:
    with _opened(path) as image:
        limits.check_picture_size(*image.size, limits.MAX_STILL_PIXELS)
        rate, pages = PROBE_FRAME_RATE, [0]
        if isinstance(image, TiffImagePlugin.TiffImageFile):
            rate, pages = _stated_rate(image), _full_size_pages(image, path.stat().st_size)

    def read(wanted: Sequence[int], colour: bool) -> Iterator[Frame]:
        with _opened(path) as image:
            window = None
            if image.mode in DEEP_GREY_MODES or _is_deep_colour(image):
                sample = window_sample(len(pages))
                window = Window.fitted(_raw(image, path, pages[number]) for number in sample)
            for number in wanted:
                if window:
                    picture = Image.fromarray(window.apply(_raw(image, path, pages[number])))
                else:
                    image.seek(pages[number])
                    picture = _on_black(ImageOps.exif_transpose(image))
                yield np.array(picture.convert("RGB" if colour else "L"))

    return Recording(len(pages), rate, read)


@contextmanager
def _opened(path: Path) -> Iterator[ImageFile.ImageFile]:
    with path.open("rb") as file:
        try:
            yield Image.open(file, formats=FORMATS)
        except Image.DecompressionBombError as error:
            raise Refusal(
                f"The picture is over the limit of {limits.MAX_STILL_PIXELS / 1e6:g} megapixels. "
                "Crop or reduce it."
            ) from error
        except (OSError, SyntaxError, ValueError, TypeError, EOFError, struct.error) as error:
            if "truncated" in str(error).lower():
                raise Truncated() from error
            raise Refusal(
                "The picture is truncated, damaged or of an unusual kind. Export it again as PNG."
            ) from error


def _full_size_pages(image: TiffImagePlugin.TiffImageFile, file_size: int) -> list[int]:
    """Return the page numbers, less thumbnails and pyramid levels."""
    shape, pages = (image.size, image.mode), []
    for number, page in enumerate(ImageSequence.Iterator(image)):
        limits.check_frame_count(number + 1)
        tags = image.tag_v2
        starts = tags.get(TiffImagePlugin.STRIPOFFSETS) or tags.get(TiffImagePlugin.TILEOFFSETS)
        lengths = tags.get(TiffImagePlugin.STRIPBYTECOUNTS) or tags.get(
            TiffImagePlugin.TILEBYTECOUNTS
        )
        if starts and lengths and starts[-1] + lengths[-1] > file_size:
            raise Truncated()
        if (page.size, page.mode) == shape:
            pages.append(number)
    if image.tag_v2.next:  # Pillow stops quietly at a directory that is cut off.
        raise Truncated()
    if len(pages) > 1:
        limits.check_picture_size(*shape[0], limits.MAX_VIDEO_PIXELS)
    return pages


def _stated_rate(image: TiffImagePlugin.TiffImageFile) -> Fraction:
    """Return the frame rate that ImageJ notes in a stack's description, or else the probe's."""
    description = str(image.tag_v2.get(TiffImagePlugin.IMAGEDESCRIPTION, ""))
    stated = re.search(r"^fps=([1-9]\d{0,2}(\.\d{1,2})?)", description, re.MULTILINE)
    return Fraction(stated[1]) if stated else PROBE_FRAME_RATE


def _is_deep_colour(image: ImageFile.ImageFile) -> bool:
    return any(";16" in str(tile.args) for tile in image.tile) and image.format != "BMP"


def _raw(image: Image.Image, path: Path, page: int) -> NDArray[np.number]:
    if image.mode in DEEP_GREY_MODES:
        image.seek(page)
        return np.asarray(ImageOps.exif_transpose(image))
    # Pillow keeps only the high byte of 16-bit colour, which turns 12-bit data nearly black.
    _, found = cv2.imdecodemulti(
        np.memmap(path, mode="r"), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH, range=(page, page + 1)
    )
    if not found:
        raise ValueError("OpenCV read no page")
    return found[0][..., ::-1]


def _on_black(picture: Image.Image) -> Image.Image:
    """Flatten onto black, as around a probe's disc: transparent pixels may hide any colour."""
    if not picture.has_transparency_data:
        return picture
    return Image.alpha_composite(Image.new("RGBA", picture.size, "black"), picture.convert("RGBA"))
