"""Marks on a synthetic clip, placed from the generator's own geometry and the probe's path.

A feature that was not drawn clearly in view gets no mark. Points are complex, in tissue pixels.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from cases.marks.schema import MarkJson
from endoquiz.demo.clips import FLOW, FRAME_RATE, RADIUS, SIDE, TISSUE_SIDE, Scene, draw_scene
from endoquiz.demo.cohort import ADENOMA, HYPERPLASTIC, NORMAL, SyntheticCase
from endoquiz.demo.tissue import Field, blur

Points = NDArray[np.complex128]

CENTRE = TISSUE_SIDE * (0.5 + 0.5j)  # The probe circles it, so what lies near stays in view.
REACH = 150  # How far from the centre a mark may lie.
APART = 55  # Between two marks' anchors, so that their labels can be read.
ARROW_LENGTH = 36
MOST_DEPTH = 0.6  # Deeper tissue is too blurred to point at.


@dataclass(frozen=True)
class Gland:
    outline: Points
    axis: Points

    @property
    def centre(self) -> complex:
        return complex(self.axis.mean())

    @property
    def elongation(self) -> float:
        """The ratio of the axes of the ellipse with the same moments."""
        moments = cv2.moments(_contour(self.outline))
        spread = [[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]]
        short, long = np.linalg.eigvalsh(spread)
        return float(np.sqrt(long / short))

    @property
    def concavity(self) -> float:
        """The share of its convex hull that it leaves empty."""
        contour = _contour(self.outline)
        return 1 - cv2.contourArea(contour) / cv2.contourArea(cv2.convexHull(contour))


def marks_for(case: SyntheticCase) -> list[MarkJson]:
    """Return marks on the findings that the case's explanation names."""
    scene = draw_scene(case.tissue, np.random.default_rng(case.seed))
    marker, mucosa = _Marker(scene), scene.mucosa
    wide_vessels = blur(mucosa.vessels, 3.5)
    thin_vessels = mucosa.vessels * (wide_vessels < 0.6)
    if case.lesion == NORMAL:
        marker.outline("Round crypt", lambda gland: 1.25 - gland.elongation)
        marker.arrow("Goblet cell", blur(mucosa.goblet_cells, 2), least=0.6)
        marker.arrow("Thin capillary", thin_vessels, least=0.8)
    elif case.lesion == HYPERPLASTIC:
        marker.circle_lumen("Star-shaped lumen")
        if case.is_doubtful:
            marker.outline("Oval crypt", lambda gland: gland.elongation - 1.25)
        marker.arrow("Honeycomb kept", mucosa.vessels, least=0.9)
    elif case.lesion == ADENOMA:
        marker.outline("Oval to tubular gland", lambda gland: gland.elongation - 1.25)
        plain = mucosa.epithelium * (1 - mucosa.lumens) * (1 - mucosa.goblet_cells)
        marker.arrow("Dark epithelium", blur(plain, 6) * (1 - blur(mucosa.fluorescence, 3)), 0.65)
        marker.arrow("Dilated vessel", wide_vessels, least=0.75)
    else:
        marker.outline("Dark, irregular gland", lambda gland: gland.concavity - 0.08)
        leaks = mucosa.leaks * mucosa.epithelium * mucosa.fluorescence
        marker.arrow("Fluorescein leak", 2 * blur(leaks, 2), least=0.7)
        marker.arrow("Wide vessel", wide_vessels, least=0.8)
    return marker.marks


class _Marker:
    """Places marks one after another, each clear of those before."""

    def __init__(self, scene: Scene) -> None:
        self.marks: list[MarkJson] = []
        self._scene = scene
        self._path = np.array([complex(x, y) for x, y in scene.path])
        y, x = np.indices(scene.deep.shape)
        self._places: Points = np.asarray(x + 1j * y)
        self._free = (np.abs(self._places - CENTRE) < REACH) & (scene.deep < MOST_DEPTH)
        self._anchors: list[complex] = []

    def outline(self, label: str, merit: Callable[[Gland], float]) -> None:
        """Outline the gland of most merit, if any has more than none."""
        gland = max(self._glands(), key=merit, default=None)
        if gland and merit(gland) > 0:
            self._add("outline", label, gland.outline, gland.centre)

    def circle_lumen(self, label: str) -> None:
        """Circle the most central dark lumen. One that a leak has filled shows no shape."""
        for gland in sorted(self._glands(), key=lambda each: abs(each.centre - CENTRE)):
            radius = np.abs(gland.axis - gland.centre).max() + 8
            leaks = self._scene.mucosa.leaks[np.abs(self._places - gland.centre) < radius]
            if radius < 45 and leaks.max() < 0.15:
                self._add("circle", label, gland.centre + np.array([0, radius]), gland.centre)
                return

    def arrow(self, label: str, strength: Field, least: float) -> None:
        """Point at a spot of at least that strength, preferring what is central and in focus."""
        allowed = self._free & (strength >= least)
        if not allowed.any():
            return
        places = self._places[allowed]
        cost = 0.3 * self._scene.deep[allowed] + 0.15 * np.abs(places - CENTRE) / REACH
        # Red cells that are passing just then would hide a vessel.
        frames = np.abs(places[:, None] - self._path).argmin(axis=1)
        y, x = np.nonzero(allowed)
        passing = blur(self._scene.red_cells, 2)[y, x - FLOW * frames]
        cost += self._scene.mucosa.vessels[allowed] * passing
        best = np.argmax(strength[allowed] - cost)
        tip = complex(places[best])
        away = np.exp(1j * np.angle(tip - np.mean(self._anchors or [CENTRE])))
        self._add(
            "arrow", label, np.array([tip + ARROW_LENGTH * away, tip]), tip, int(frames[best])
        )

    def _glands(self) -> list[Gland]:
        """Return the glands that have a free centre, and that some frame shows whole."""
        mucosa, found = self._scene.mucosa, []
        for number in np.unique(mucosa.glands[self._free]):
            own = mucosa.glands == number
            body = (own & (mucosa.epithelium > 0.5)).astype(np.uint8)
            contours, _ = cv2.findContours(body, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
            if not contours:
                continue
            corners = cv2.approxPolyDP(max(contours, key=cv2.contourArea), 1.2, closed=True)
            gland = Gland(corners[:, 0] @ np.array([1, 1j]), self._places[own & (mucosa.axes > 0)])
            is_whole = len(corners) > 5 and self._reach(gland.outline).min() < RADIUS - 4
            if is_whole and self._free[round(gland.centre.imag), round(gland.centre.real)]:
                found.append(gland)
        return found

    def _reach(self, points: Points) -> NDArray[Any]:
        """Return, for each frame, how far the farthest of the points lies from its centre."""
        return np.asarray(np.abs(points[:, None] - self._path).max(axis=0))

    def _add(
        self, shape: str, label: str, points: Points, anchor: complex, frame: int | None = None
    ) -> None:
        """Draw a mark on a frame: by default, the one that shows it most centrally."""
        frame = int(self._reach(points).argmin()) if frame is None else frame
        shares = (points - self._path[frame]) / SIDE + (0.5 + 0.5j)
        listed = np.c_[shares.real, shares.imag].tolist()
        self.marks.append(
            {"shape": shape, "label": label, "time": frame / FRAME_RATE, "points": listed}
        )
        self._anchors.append(anchor)
        self._free &= np.abs(self._places - anchor) > APART


def _contour(points: Points) -> NDArray[np.float32]:
    return np.asarray(np.c_[points.real, points.imag], np.float32)
