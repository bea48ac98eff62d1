"""From a DICOM image's stored values to what a screen shows: windows, tables and colour."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydicom import Dataset

from cases.media.dicom.parsing import damaged
from cases.media.dicom.samples import GREY, PALETTE, Samples
from cases.media.dicom.tags import COLOURS, functional_group, number
from cases.media.formats.colour import as_frame
from cases.media.images import as_rgb
from cases.media.recording import Frame, Window, window_sample

Values = NDArray[Any]
MAX_ENTRIES = 2**16
DISCRETE, LINEAR, INDIRECT = 0, 1, 2
# BT.601, from Y, Cb and Cr to red, green and blue.
TO_RGB = np.array([[1, 1, 1], [0, -0.344136, 1.772], [1.402, -0.714136, 0]], np.float32)


def rendered(samples: Samples, wanted: Sequence[int], colour: bool) -> Iterator[Frame]:
    header = samples.image.header
    if samples.photometric in GREY:
        for grey in _greys(samples, wanted):
            yield as_rgb(grey) if colour else grey
        return
    profile = header.get("ICCProfile") or header.get("OpticalPathSequence", [header])[0].get(
        "ICCProfile"
    )
    palette = _palette(header, samples.is_signed) if samples.photometric == PALETTE else None
    for values, is_ycbcr in samples.read(wanted):
        pixels = palette(values[..., 0]) if palette else _rgb(samples, values, is_ycbcr)
        yield as_frame(Image.fromarray(pixels), profile, colour)


def _rgb(samples: Samples, values: Values, is_ycbcr: bool) -> Frame:
    if is_ycbcr:
        half = 2 ** (samples.bits - 1)
        values = values.astype(np.float32) - np.array([0, half, half], np.float32)
        if samples.photometric == "YBR_PARTIAL_422":
            values[..., 0] -= half / 8
            values *= np.array([255 / 219, 255 / 224, 255 / 224], np.float32)
        values = values @ TO_RGB
    elif values.dtype == np.uint8 and samples.bits == 8:
        return values
    return Window(0, 2**samples.bits - 1).apply(values)


def _greys(samples: Samples, wanted: Sequence[int]) -> Iterator[Frame]:
    header = samples.image.header
    window = _stated_window(samples) or _whole_range(samples).apply
    # Radiographs state both, and are inverted once.
    is_negative = (
        samples.photometric == "MONOCHROME1" or header.get("PresentationLUTShape") == "INVERSE"
    )
    presentation = None
    if tables := header.get("PresentationLUTSequence"):
        levels = _levels(_entries(tables[0], "LUTDescriptor", "LUTData"), tables[0].LUTDescriptor)
        presentation = levels[np.linspace(0, len(levels) - 1, 256).round().astype(int)]
    for values in _modality_values(samples, wanted):
        grey = window(values)
        yield presentation[grey] if presentation is not None else ~grey if is_negative else grey


def _modality_values(samples: Samples, wanted: Sequence[int]) -> Iterator[Values]:
    for frame, (values, _) in zip(wanted, samples.read(wanted), strict=True):
        yield _rescaled(samples, values[..., 0], frame)


def _rescaled(samples: Samples, values: Values, frame: int) -> Values:
    stated = functional_group(samples.image.header, "PixelValueTransformationSequence", frame)
    if tables := stated.get("ModalityLUTSequence"):
        entries = _entries(tables[0], "LUTDescriptor", "LUTData")
        return _looked_up(entries, tables[0].LUTDescriptor, samples.is_signed, values)
    slope, intercept = number(stated, "RescaleSlope") or 1, number(stated, "RescaleIntercept")
    return values if (slope, intercept) == (1, 0) else values * slope + intercept


def _stated_window(samples: Samples) -> Callable[[Values], Frame] | None:
    """Return the file's first window. Where each frame has its own, one that spans them all."""
    header, count = samples.image.header, samples.image.frame_count
    frames = range(count if "PerFrameFunctionalGroupsSequence" in header else 1)
    stated = [functional_group(header, "FrameVOILUTSequence", frame) for frame in frames]
    if (tables := stated[0].get("VOILUTSequence")) and "LUTData" in tables[0]:
        descriptor = tables[0].LUTDescriptor
        levels = _levels(_entries(tables[0], "LUTDescriptor", "LUTData"), descriptor)
        is_signed = samples.is_signed or _rescaled(samples, np.zeros(1), 0)[0] < 0
        return lambda values: _looked_up(levels, descriptor, is_signed, values)
    windows = [
        (number(item, "WindowCenter"), number(item, "WindowWidth"))
        for item in stated
        if "WindowCenter" in item and number(item, "WindowWidth") > 0
    ]
    if not windows:
        return None
    low = min(centre - width / 2 for centre, width in windows)
    high = max(centre + width / 2 for centre, width in windows)
    function = stated[0].get("VOILUTFunction")
    if function == "SIGMOID":
        centre, width = (low + high) / 2, high - low
        return lambda values: Window(-1, 1).apply(np.tanh(2 * (values - centre) / width))
    if function == "LINEAR_EXACT" or high - low < 1:
        return Window(low, high).apply
    return Window(low, max(high - 1, low + 0.5)).apply


def _whole_range(samples: Samples) -> Window:
    """Show up to 8 bits as they are, and more from the lowest value to the highest."""
    if samples.bits <= 8 and not samples.is_signed:
        found = [_rescaled(samples, np.arange(2**samples.bits), 0)]
    else:
        frames = _modality_values(samples, window_sample(samples.image.frame_count))
        finite = (values[np.isfinite(values)] for values in frames)
        found = [np.array([values.min(), values.max()]) for values in finite if values.size]
    return Window(float(np.min(found or 0)), float(np.max(found or 0)))


def _palette(header: Dataset, is_signed: bool) -> Callable[[Values], Frame]:
    channels = []
    for name in (f"{colour}PaletteColorLookupTable" for colour in COLOURS):
        if f"{name}Descriptor" not in header:
            raise damaged("its palette is missing")
        descriptor = header[f"{name}Descriptor"].value
        if f"{name}Data" in header:
            entries = _entries(header, f"{name}Descriptor", f"{name}Data")
        else:
            data = header[f"Segmented{name}Data"].value
            entries = _expanded(np.frombuffer(data, "u1" if descriptor[2] == 8 else "<u2"))
        channels.append(entries)
    table = np.transpose(channels)
    # Entries should have the bits stated, but writers put 8 in 16 and 16 in 8.
    colours = (table >> 8 if table.max() > 255 else table).astype(np.uint8)
    return lambda values: _looked_up(colours, descriptor, is_signed, values)


def _entries(item: Dataset, descriptor: str, data: str) -> Values:
    count, raw = item[descriptor].value[0] or MAX_ENTRIES, item[data].value
    return np.frombuffer(raw, "<u2" if len(raw) >= 2 * count else "u1", count)


def _levels(entries: Values, descriptor: Sequence[int]) -> Frame:
    bits = max(min(descriptor[2], 16), int(entries.max()).bit_length())
    return Window(0, 2**bits - 1).apply(entries)


def _looked_up(table: Values, descriptor: Sequence[int], is_signed: bool, values: Values) -> Values:
    first = descriptor[1] - (2**16 if is_signed and descriptor[1] >= 2**15 else 0)
    return table.take(values.astype(np.int64) - first, axis=0, mode="clip")


def _expanded(words: Values) -> Values:
    """Expand a segmented table. pydicom's way sets no bound on what a few bytes may ask for."""
    entries: list[int] = []
    per_offset = 4 // words.itemsize

    def expand(position: int, segments: int, may_jump: bool) -> None:
        for _ in range(segments):
            if position + 2 >= len(words):
                return
            kind, length = words[position : position + 2].tolist()
            position += 2
            if kind == DISCRETE and length:
                entries.extend(words[position : position + length].tolist())
                position += length
            elif kind == LINEAR and length and entries:
                line = np.linspace(entries[-1], int(words[position]), length + 1)
                entries.extend(line[1:].round().astype(int).tolist())
                position += 1
            elif kind == INDIRECT and may_jump:
                offset = int.from_bytes(words[position : position + per_offset].tobytes(), "little")
                expand(offset // words.itemsize, length, may_jump=False)
                position += per_offset
            else:
                raise damaged("its palette cannot be read")
            if len(entries) > MAX_ENTRIES:
                raise damaged("its palette is implausibly long")

    expand(0, len(words), may_jump=True)
    return np.array(entries)
