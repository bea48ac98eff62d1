"""Image types and small image operations."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
Mask = NDArray[np.bool_]
Points = NDArray[np.float32]  # (n, 2) x and y in pixels


def resized(image: NDArray[Any], scale: float) -> NDArray[Any]:
    height, width = image.shape[:2]
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)


def blurred(image: NDArray[Any], sigma: float) -> NDArray[Any]:
    return cv2.GaussianBlur(image, (0, 0), sigma)


def as_rgb(grey: Image) -> Image:
    return np.asarray(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB), np.uint8)


def to_jpeg(image: Image) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 88])[1].tobytes()


def peak_offset(before: Any, top: Any, after: Any) -> Any:
    """Return the offset from the middle score to the peak of a parabola through three scores."""
    return 0.5 * (after - before) / np.maximum(2 * top - before - after, 1e-9)
