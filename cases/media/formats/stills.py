"""Reading PNG, JPEG and BMP."""

import struct
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFile, ImageOps

from cases.media.formats.colour import as_frame
from cases.media.recording import PROBE_FRAME_RATE, Frame, Recording, Truncated, Window
from common import limits
from common.errors import Refusal

MAGIC = (b"\x89PNG", b"\xff\xd8\xff", b"BM")
FORMATS = ("PNG", "JPEG", "BMP")
UNREADABLE = "The picture is truncated, damaged or of an unusual kind. Export it again as PNG."

# Pillow warns of odd tags and large pictures. What matters of that is refused here, with a cause.
warnings.filterwarnings("ignore", module="PIL")


def open_still(path: Path) -> Recording:
    with _opened(path) as image:
        limits.check_picture_size(*image.size, limits.MAX_STILL_PIXELS)

    def read(wanted: Sequence[int], colour: bool) -> Iterator[Frame]:
        for _ in wanted:
            with _opened(path) as image:
                if (raw := _deep_pixels(image, path)) is None:
                    picture = ImageOps.exif_transpose(image)
                else:
                    picture = Image.fromarray(Window.fitted([raw]).apply(raw))
                frame = as_frame(picture, image.info.get("icc_profile"), colour)
            yield frame

    return Recording(1, PROBE_FRAME_RATE, read)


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
            raise Refusal(UNREADABLE) from error


def _deep_pixels(image: ImageFile.ImageFile, path: Path) -> NDArray[np.number] | None:
    """Return the upright pixels of a 16-bit PNG, or None for any other picture."""
    if image.format != "PNG" or not any(";16" in str(tile.args) for tile in image.tile):
        return None
    if image.mode == "I;16":
        return np.asarray(ImageOps.exif_transpose(image))
    # Pillow keeps only the high byte of 16-bit colour, which turns 12-bit data nearly black.
    found = cv2.imdecode(np.memmap(path, mode="r"), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    if found is None:
        raise ValueError("OpenCV read no picture")
    return found[..., ::-1]
