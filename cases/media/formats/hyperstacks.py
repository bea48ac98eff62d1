"""What ImageJ and OME-TIFF say of a TIFF's planes: which are channels, and their pace in time."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from defusedxml import ElementTree
from numpy.typing import NDArray
from tifffile import TiffFile

from cases.media.recording import PROBE_FRAME_RATE, Window, playable_rate
from common.errors import Refusal

# Red, green, blue, grey, cyan, magenta and yellow, as ImageJ colours channels.
COLOURS = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 1], [0, 1, 1], [1, 0, 1], [1, 1, 0]])
MOST_GREY_CHANNELS = 4
SECONDS_IN = {
    **dict.fromkeys(["us", "µs", "μs", "\\u00b5s", "usec", "microsecond"], 1e-6),
    **dict.fromkeys(["ms", "msec", "millisecond"], 1e-3),
    **dict.fromkeys(["s", "sec", "second"], 1),
    **dict.fromkeys(["m", "min", "minute"], 60),
}


@dataclass(frozen=True)
class Hyperstack:
    """How planes make up frames. The colours and display ranges are the channels', if stated."""

    planes: NDArray[np.int64]  # (frames, channels) plane numbers
    rate: Fraction = PROBE_FRAME_RATE
    lookups: Sequence[NDArray[np.uint8]] = ()  # each (256, 3)
    windows: Sequence[Window] = ()

    def merge(self, channels: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """Add up (height, width, channels) intensities, each in its colour, to RGB."""
        total = np.zeros((*channels.shape[:2], 3), np.uint32)
        for number in range(channels.shape[2]):
            stated = number < len(self.lookups)
            lookup = self.lookups[number] if stated else _ramp(COLOURS[number % len(COLOURS)])
            total += lookup[channels[..., number]]
        return total.clip(max=255).astype(np.uint8)


def read_hyperstack(tiff: TiffFile, count: int) -> Hyperstack:
    """Arrange `count` planes. Without a description that fits them, each is a frame."""
    with suppress(ValueError, TypeError, LookupError, SyntaxError):
        if tiff.imagej_metadata:
            return _imagej(tiff.imagej_metadata, count)
        if tiff.ome_metadata:
            return _ome(tiff.ome_metadata, count)
    return Hyperstack(_arranged({}, count))


def _imagej(notes: Mapping[str, Any], count: int) -> Hyperstack:
    channels = int(notes.get("channels", 1))
    sizes = {"T": int(notes.get("frames", 1)), "Z": int(notes.get("slices", 1)), "C": channels}
    if channels == count > MOST_GREY_CHANNELS and notes.get("mode") not in ("composite", "color"):
        sizes = {}  # tifffile calls the first axis channels unless it is told otherwise
    if fps := float(notes.get("fps", 0)):
        rate = playable_rate(Fraction(fps) if math.isfinite(fps) else Fraction(0))
    else:
        rate = _rate(notes.get("finterval", 0), notes.get("tunit", "s"))
    lookups = [table.T for table in notes.get("LUTs", ()) if np.shape(table) == (3, 256)]
    ranges = np.reshape(notes.get("Ranges", ()), (-1, 2))
    usable = len(ranges) == channels > 1 and all(low < high < math.inf for low, high in ranges)
    windows = [Window(float(low), float(high)) for low, high in ranges] if usable else []
    return Hyperstack(_arranged(sizes, count), rate, lookups, windows)


def _ome(xml: str, count: int) -> Hyperstack:
    pixels = ElementTree.fromstring(xml).findall("{*}Image/{*}Pixels")[0]
    channels = pixels.findall("{*}Channel")
    sizes = {axis: int(pixels.get(f"Size{axis}")) for axis in pixels.get("DimensionOrder")[:1:-1]}
    sizes["C"] = len(channels) or sizes["C"]  # SizeC counts the three samples of an RGB plane
    colours = [int(channel.get("Color", -1)) for channel in channels]  # RGBA; white if unstated
    lookups = [_ramp([(rgba >> shift & 255) / 255 for shift in (24, 16, 8)]) for rgba in colours]
    rate = _rate(pixels.get("TimeIncrement", 0), pixels.get("TimeIncrementUnit", "s"))
    return Hyperstack(_arranged(sizes, count), rate, lookups if len(set(colours)) > 1 else ())


def _arranged(sizes: Mapping[str, int], count: int) -> NDArray[np.int64]:
    """Return (frames, channels) plane numbers, given the axes from the slowest to the fastest."""
    numbers = np.arange(count)
    if not sizes or math.prod(sizes.values()) != count:
        return numbers[:, np.newaxis]
    if sizes["Z"] > 1 and sizes["T"] > 1:
        raise Refusal(
            "The stack has several depths at each point in time, so it is not one clip. "
            "Export one depth or a projection."
        )
    by_axis = numbers.reshape(*sizes.values())
    return np.moveaxis(by_axis, list(sizes).index("C"), -1).reshape(-1, sizes["C"])


def _rate(interval: Any, unit: Any) -> Fraction:
    name = str(unit).lower()
    seconds = float(interval) * SECONDS_IN.get(name, SECONDS_IN.get(name.removesuffix("s"), 0))
    return playable_rate(1 / Fraction(str(seconds)) if 0 < seconds < math.inf else Fraction(0))


def _ramp(colour: Any) -> NDArray[np.uint8]:
    return np.rint(np.outer(np.arange(256), colour)).astype(np.uint8)
