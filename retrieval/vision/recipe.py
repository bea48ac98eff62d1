"""The few parameters that a description depends on. Changing any other decodes nothing."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from cases.parameters import Parameters
from retrieval.vision.dinov2 import DEFAULT_MODEL


@dataclass(frozen=True)
class Recipe:
    descriptor: str
    mosaics: bool
    radii: tuple[float, ...] = ()  # SIFT: in the case's own pixels, like `step`
    step: float = 0
    model: str = ""  # DINOv2: a name or a folder

    @classmethod
    def of(cls, parameters: Parameters, zoom: float = 1, model: str = DEFAULT_MODEL) -> Self:
        if parameters.descriptor == "dinov2":
            return cls("dinov2", parameters.mosaics, model=model)
        radii = tuple(round(radius * float(zoom), 1) for radius in parameters.radii)
        return cls("sift", parameters.mosaics, radii, round(parameters.step * float(zoom), 1))


def usual_pixel_size(sizes: Iterable[float | None]) -> float | None:
    """Return the commonest size, to which radius and step refer. One more case rarely moves it."""
    counts = Counter(size for size in sizes if size)
    return min(counts, key=lambda size: (-counts[size], size), default=None)


def zoom(pixel_size: float | None, usual: float | None) -> float:
    """Return the factor on radius and step that keeps them fixed in µm."""
    return usual / pixel_size if usual and pixel_size else 1.0
