"""Reading TIFF. Several pages of one size are a clip, unless they are a picture's channels."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TIFF, TiffFile, TiffPage

from cases.media.formats.colour import as_frame
from cases.media.formats.hyperstacks import Hyperstack, read_hyperstack
from cases.media.formats.stills import UNREADABLE
from cases.media.recording import Frame, Recording, Truncated, Window, window_sample
from common import limits
from common.errors import Refusal

MAGIC = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
GREY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
MOST_CHANNELS = 16
# By the Orientation tag: whether to swap rows and columns, then the steps along each.
UPRIGHT = {2: (0, 1, -1), 3: (0, -1, -1), 4: (0, -1, 1), 5: (1, 1, 1), 6: (1, 1, -1)}
UPRIGHT |= {7: (1, -1, -1), 8: (1, -1, 1)}

# tifffile logs odd tags, with their values. What matters of that is refused here, with a cause.
logging.getLogger("tifffile").disabled = True

Plane = tuple[int, int]  # a page's number, and how many planes past that page's own it lies


def open_tiff(path: Path) -> Recording:
    with _opened(path) as tiff:
        planes = _planes(tiff)
        stack = read_hyperstack(tiff, len(planes))
        count, channels = stack.planes.shape
        first = _page(tiff, planes[0][0])
        limits.check_frame_count(count)
        most = limits.MAX_STILL_PIXELS if count == 1 else limits.MAX_VIDEO_PIXELS
        limits.check_picture_size(first.imagewidth, first.imagelength, most)
        if channels * first.samplesperpixel > MOST_CHANNELS:
            raise Refusal(f"The picture has over {MOST_CHANNELS} channels. Export it as RGB.")
        # A tile is decoded whole, whatever the size of the picture.
        if first.imagedepth > 1 or np.prod(first.chunks, dtype=float) > 4 * limits.MAX_STILL_PIXELS:
            raise Refusal(UNREADABLE)

    def read(wanted: Sequence[int], colour: bool) -> Iterator[Frame]:
        with _opened(path) as tiff:
            page = _page(tiff, planes[0][0])
            if _holds_plain_samples(page):
                pictures = _from_samples(tiff, planes, stack, wanted)
            else:
                pictures = _from_pillow(path, [planes[stack.planes[n, 0]][0] for n in wanted])
            for picture in pictures:
                yield as_frame(picture, page.iccprofile, colour)

    return Recording(count, stack.rate, read)


@contextmanager
def _opened(path: Path) -> Iterator[TiffFile]:
    with path.open("rb") as file:
        try:
            # Without these flags, some makers' pages come without their own tags.
            yield TiffFile(file, is_lsm=False, is_ndpi=False, is_scanimage=False)
        except Refusal:
            raise
        except Exception as error:  # tifffile and its codecs raise every kind on a damaged file
            raise Refusal(UNREADABLE) from error


def _page(tiff: TiffFile, number: int) -> TiffPage:
    return cast(TiffPage, tiff.pages[number])


def _planes(tiff: TiffFile) -> list[Plane]:
    """Return the planes of the picture or clip, less thumbnails and pyramid levels."""
    file, kinds, full_size = tiff.filehandle, [], []
    for number in range(len(tiff.pages)):
        limits.check_frame_count(number // MOST_CHANNELS)
        page = _page(tiff, number)
        ends = map(sum, zip(page.dataoffsets, page.databytecounts, strict=False))
        if max(ends, default=file.size + 1) > file.size:
            raise Truncated()
        kinds.append((page.shaped, page.dtype, page.photometric))
        if not page.is_reduced:
            full_size.append(kinds[-1])
    # tifffile stops quietly at a directory that is cut off. The last one must point to no other.
    file.seek(tiff.pages.next_page_offset or 0)
    if not kinds or file.read(tiff.tiff.offsetsize) != bytes(tiff.tiff.offsetsize):
        raise Truncated()
    # A stack in ImageJ's format may have one directory, with all its planes in a row.
    stated = (tiff.imagej_metadata or {}).get("images")
    if len(kinds) == 1 and isinstance(stated, int) and stated > 1 and page.is_final:
        room = (file.size - page.dataoffsets[0]) // page.nbytes
        if room >= stated:
            limits.check_frame_count(stated // MOST_CHANNELS)
            return [(0, later) for later in range(stated)]
        if room > 1:
            raise Truncated()
    return [(number, 0) for number, kind in enumerate(kinds) if kind == (full_size or kinds)[0]]


def _holds_plain_samples(page: TiffPage) -> bool:
    """Whether the samples are grey levels, RGB or a palette's indices, in a codec of tifffile's."""
    return (
        page.photometric in (*GREY, PHOTOMETRIC.RGB, PHOTOMETRIC.PALETTE)
        and page.bitspersample != 1
        and page.compression != COMPRESSION.OJPEG
        and page.compression in TIFF.DECOMPRESSORS
    )


def _from_pillow(path: Path, pages: Sequence[int]) -> Iterator[Image.Image]:
    """Yield pages in CMYK, YCbCr, Lab or black and white, which tifffile does not interpret."""
    with path.open("rb") as file:
        image = Image.open(file, formats=["TIFF"])
        for number in pages:
            image.seek(number)
            if image.mode.startswith(("I", "F")):
                raise Refusal(UNREADABLE)
            yield ImageOps.exif_transpose(image)


def _from_samples(
    tiff: TiffFile, planes: Sequence[Plane], stack: Hyperstack, wanted: Sequence[int]
) -> Iterator[Image.Image]:
    page = _page(tiff, planes[0][0])
    is_rgb, is_merged = page.photometric == PHOTOMETRIC.RGB, stack.planes.shape[1] > 1
    has_alpha = page.extrasamples[:1] in [(EXTRASAMPLE.ASSOCALPHA,), (EXTRASAMPLE.UNASSALPHA,)]
    # A channel is shown through its own table, whatever the page says.
    is_negative = page.photometric == PHOTOMETRIC.MINISWHITE and not is_merged
    is_indexed = page.photometric == PHOTOMETRIC.PALETTE and not is_merged
    # Extra samples of a grey picture are channels, unless they are called alpha.
    shown = 3 if is_rgb else 1 if has_alpha else page.samplesperpixel
    kind = cast(np.dtype[Any], page.dtype)
    top = 2 ** int(np.max(page.bitspersample)) - 1 if kind.kind == "u" else 1

    def samples(frame: int) -> NDArray[Any]:
        return np.dstack([_samples(tiff, planes[number]) for number in stack.planes[frame]])

    def intensities(raw: NDArray[Any]) -> NDArray[Any]:
        raw = raw[..., np.arange(raw.shape[2]) % page.samplesperpixel < shown]
        return -raw.astype(np.float32) if is_negative else raw

    window = Window(-top, 0) if is_negative else Window(0, top)
    if (kind.kind != "u" or top > 255) and not (is_indexed or stack.windows):
        window = Window.fitted(intensities(samples(n)) for n in window_sample(len(stack.planes)))
    for frame in wanted:
        raw = samples(frame)
        if is_indexed:
            pixels = _palette(_page(tiff, planes[stack.planes[frame, 0]][0]))[raw[..., 0]]
        else:
            levels = np.moveaxis(intensities(raw), 2, 0)
            windows = stack.windows if len(stack.windows) == len(levels) else [window] * len(levels)
            pixels = np.dstack([w.apply(level) for w, level in zip(windows, levels, strict=True)])
            if pixels.shape[2] > 1 and not is_rgb:
                pixels = stack.merge(pixels)
        picture = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels[..., :3])
        # Associated alpha is already multiplied in, which is the picture on black.
        if page.extrasamples[:1] == (EXTRASAMPLE.UNASSALPHA,):
            picture.putalpha(Image.fromarray(Window(0, top).apply(raw[..., shown])))
        yield picture


def _samples(tiff: TiffFile, plane: Plane) -> NDArray[Any]:
    """Return upright (height, width, samples) values, from either planar configuration."""
    page, later = _page(tiff, plane[0]), plane[1]
    if later:
        tiff.filehandle.seek(page.dataoffsets[0] + later * page.nbytes)
        raw = tiff.filehandle.read_array(tiff.byteorder + np.dtype(page.dtype).char, page.size)
    else:
        raw = page.asarray(maxworkers=1)  # work fans out by case
    raw = np.dstack(list(raw.reshape(page.shaped)[:, 0]))
    swap, rows, columns = UPRIGHT.get(page.tags.valueof("Orientation"), (0, 1, 1))
    return (raw.swapaxes(0, 1) if swap else raw)[::rows, ::columns]


def _palette(page: TiffPage) -> NDArray[np.uint8]:
    """Return (entries, 3) colours. They should have 16 bits, but some writers give 8."""
    table = np.transpose(cast(NDArray[np.uint16], page.colormap))
    return (table >> 8 if table.max() > 255 else table).astype(np.uint8)
