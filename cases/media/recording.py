"""The frame source and intensity window shared by the video, still and .mkt readers."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from common.errors import Refusal

Frame = NDArray[np.uint8]

PROBE_FRAME_RATE = Fraction(12)  # Cellvizio's; assumed for a file that states none.
TIME_SLACK = 0.001  # A time that came from a frame's number may have been rounded to milliseconds.
WINDOW_FRAMES = 16
WINDOW_PIXELS = 250_000
WINDOW_PERCENTILES = (0.5, 99.8)


class Truncated(Refusal):
    def __init__(
        self, message: str = "The file is truncated: its end is missing. Copy or export it again."
    ) -> None:
        super().__init__(message)


@dataclass(frozen=True)
class Recording:
    """Evenly spaced frames of one size.

    `read(wanted, colour)` yields, upright, the frames whose ascending numbers are wanted.
    """

    frame_count: int
    frame_rate: Fraction
    read: Callable[[Sequence[int], bool], Iterator[Frame]]
    microns_per_pixel: float | None = None

    def between(self, start: float | None, end: float | None) -> range:
        """Return the numbers of the frames from `start` up to `end`, in seconds."""
        if self.frame_count == 1:
            return range(1)
        first, slack = frame_at(start or 0, self.frame_rate), TIME_SLACK * self.frame_rate
        stop = self.frame_count if end is None else math.ceil(end * self.frame_rate - slack)
        wanted = range(first, min(stop, self.frame_count))
        if not wanted:
            duration = float(self.frame_count / self.frame_rate)
            raise Refusal(f"The trim leaves no frame of the clip, which lasts {duration:.1f} s.")
        return wanted


@dataclass(frozen=True)
class Window:
    """The range of raw intensities that is spread over 0–255, chosen once for a whole clip."""

    low: float
    high: float

    @classmethod
    def fitted(cls, samples: Iterable[NDArray[np.number]]) -> "Window":
        values = np.concatenate([_subsample(sample.ravel()) for sample in samples])
        values = values[np.isfinite(values)]
        if not values.size:
            raise Refusal("The picture holds no intensities.")
        low, high = np.percentile(values, WINDOW_PERCENTILES)
        if low == high:
            low, high = values.min(), values.max()
        return cls(float(low), float(high))

    def apply(self, raw: NDArray[np.number]) -> Frame:
        scaled = np.nan_to_num(raw.astype(np.float32), copy=False, nan=self.low)
        np.clip(scaled, self.low, self.high, out=scaled)
        scaled -= self.low
        scaled *= 255 / (self.high - self.low or 1)
        return np.rint(scaled, out=scaled).astype(np.uint8)


def frame_at(seconds: float, rate: float | Fraction) -> int:
    """Return the number of the frame that is on show at a time."""
    return max(0, math.floor(seconds * rate + TIME_SLACK * rate))


def playable_rate(*stated: Fraction) -> Fraction:
    """Return the first credible rate as MP4 can hold it, or else the probe's own."""
    credible = (rate.limit_denominator(1001) for rate in stated if 0.1 <= rate <= 1000)
    return next(credible, PROBE_FRAME_RATE)


def window_sample(frame_count: int) -> range:
    """Return the frames, spread over a clip, that its window is fitted on."""
    return range(0, frame_count, math.ceil(frame_count / WINDOW_FRAMES))


def _subsample(values: NDArray[np.number]) -> NDArray[np.number]:
    if values.size <= WINDOW_PIXELS:
        return values
    # A stride could fall on one colour channel or one column.
    return np.random.default_rng(0).choice(values, WINDOW_PIXELS)
