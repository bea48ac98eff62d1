"""Registration: measuring the shift of the tissue between two frames.

Plain correlation locks onto the fibre pattern, which never moves. That pattern is fine-grained,
so a reduced, band-passed picture keeps the tissue and loses it.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from cases.media.field_of_view import diameter
from cases.media.images import Image, Mask, blurred, peak_offset

REDUCTION = 4  # enough to lose the fibres, unless the field would leave this range of diameters
SMALLEST, LARGEST = 60, 180
FINEST, COARSEST = 1.0, 5.0  # σ of the band-pass, in reduced pixels
PEDESTAL = 10  # grey levels added before the logarithm, so that noise in the dark stays small


@dataclass(frozen=True)
class Texture:
    detail: NDArray[np.float32]
    contrast: float  # roughly in grey levels


class Registrar:
    def __init__(self, field: Mask) -> None:
        x, y, width, height = cv2.boundingRect(field.astype(np.uint8))
        factor = np.clip(REDUCTION, diameter(field) / LARGEST, diameter(field) / SMALLEST)
        self.factor = max(1, min(round(factor), width, height))
        columns, rows = width // self.factor, height // self.factor
        self.box = np.s_[y : y + rows * self.factor, x : x + columns * self.factor]
        self.size = columns, rows
        self.corner = np.array([columns // 4, rows // 4])
        self.middle = np.s_[rows // 4 : rows - rows // 4, columns // 4 : columns - columns // 4]
        self.inside = (self._reduce(field.astype(np.uint8) * 255) == 255).astype(np.float32)
        self.coverage = {
            sigma: np.maximum(blurred(self.inside, sigma), 1e-6) for sigma in (FINEST, COARSEST)
        }

    def _reduce(self, grey: Image) -> Image:
        return np.asarray(cv2.resize(grey[self.box], self.size, interpolation=cv2.INTER_AREA))

    def texture(self, grey: Image) -> Texture:
        reduced = self._reduce(grey)
        # The logarithm keeps one bright vessel from outweighing everything else.
        logarithm = np.log(reduced + np.float32(PEDESTAL)) * self.inside
        fine, coarse = (blurred(logarithm, sigma) / cover for sigma, cover in self.coverage.items())
        detail = (fine - coarse) * self.inside
        brightness = reduced[self.middle].mean() + PEDESTAL
        return Texture(detail, float(detail[self.middle].std() * brightness))

    def register(self, before: Texture, after: Texture) -> tuple[float, float, float]:
        """Return dx and dy in full-size pixels, and the correlation there: 0 if none was found."""
        scores = cv2.matchTemplate(after.detail, before.detail[self.middle], cv2.TM_CCOEFF_NORMED)
        _, best, _, (x, y) = cv2.minMaxLoc(scores)
        # A maximum on the border only says that the true one is out of range.
        if not (0 < x < scores.shape[1] - 1 and 0 < y < scores.shape[0] - 1):
            return 0.0, 0.0, 0.0
        row, column = scores[y, x - 1 : x + 2], scores[y - 1 : y + 2, x]
        peak = x + peak_offset(*row), y + peak_offset(*column)
        dx, dy = (peak - self.corner) * self.factor
        return dx, dy, best
