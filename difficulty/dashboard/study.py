"""The dashboard's data for one collection and one panel of readers."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from common.arrays import Floats, Integers
from common.confusion import Confusion
from difficulty.prediction.correlation import centre_classes
from difficulty.prediction.names import PANELS
from retrieval.classes import StoredClass, has_split, named_confusion

BINS = 10
EDGES = np.linspace(0, 1, BINS + 1)


class StudyCase(NamedTuple):
    name: str
    id: int
    patient: str
    label: int
    alpha: float
    beta: float | None
    predicted: float
    difficulty: float
    panels: dict[str, dict[str, float]]


class Point(NamedTuple):
    """A case's ratings and predictions for one panel of readers."""

    case: StudyCase
    readers: int
    wrong: int
    predicted: float
    paper: float

    @property
    def observed(self) -> float:
        return self.wrong / self.readers


class ImpliedPoint(NamedTuple):
    """What trainees' answers say of a case. See ImpliedDifficulty."""

    case: StudyCase
    answers: int
    wrong: int
    implied: float
    within_class: float


@dataclass(frozen=True)
class Study:
    report: dict[str, Any]
    panel_name: str
    cases: list[StudyCase]  # in name order
    labels: dict[int, str]  # today's classes by id, which the cases have
    classes: list[StoredClass]  # those that the report numbers
    synthetic: bool
    answer_check: dict[str, Any] | None
    implied: list[ImpliedPoint]
    outdated: bool = False  # newer levels are in use

    @property
    def has_split(self) -> bool:
        return has_split(self.classes)

    @property
    def confusion(self) -> Confusion | None:
        return named_confusion(self.classes, self.panel["confusion"])

    @property
    def panel(self) -> dict[str, Any]:
        return dict(self.report["difficulty"][self.panel_name])

    @property
    def has_earlier_predictor(self) -> bool:
        """Whether release 1 wrote the report. Its terms meant something else."""
        return all(term["name"] != "looks" for term in self.panel["terms"])

    @property
    def rated_panels(self) -> dict[str, dict[str, Any]]:
        """The panels with ratings, in the order of PANELS, which stored JSON need not keep."""
        panels = self.report["difficulty"]
        return {name: panels[name] for name in PANELS if panels[name]["cases"]}

    @property
    def readers(self) -> list[dict[str, Any]]:
        return [r for r in self.report["readers"] if self.panel_name in ("all", r["expertise"])]

    def points(self, panel_name: str = "") -> list[Point]:
        name = panel_name or self.panel_name
        return [
            Point(case, int(own["readers"]), int(own["wrong"]), own["predicted"], own["paper"])
            for case in self.cases
            if (own := case.panels.get(name))
        ]

    def predicted_within_class(self) -> Floats:
        """Return how far the prediction of each `implied` case lies above its class's mean."""
        cases = [point.case for point in self.implied]
        classes = np.unique([case.label for case in cases], return_inverse=True)[1]
        return centre_classes(np.array([case.predicted for case in cases]), classes)

    def error_histograms(self) -> dict[str, Integers]:
        """Return histograms of reader error by expertise, or of all if none is stated."""
        names = [name for name in self.rated_panels if name != "all"] or ["all"]
        return {name: histogram([point.observed for point in self.points(name)]) for name in names}

    def difficulty_histograms(self) -> dict[int, Integers]:
        return {
            label: histogram([case.difficulty for case in self.cases if case.label == label])
            for label in self.labels
        }

    def joint_histogram(self) -> Integers:
        """Count the cases in each (predicted, observed) bin."""
        counts = np.zeros((BINS, BINS), int)
        points = self.points()
        cells = _bins([p.predicted for p in points]), _bins([p.observed for p in points])
        np.add.at(counts, cells, 1)
        return counts


def histogram(shares: list[float]) -> Integers:
    return np.bincount(_bins(shares), minlength=BINS)


def _bins(shares: list[float] | Floats) -> Integers:
    """Return each share's bin. One on an edge, such as 3 of 10, goes above it despite rounding."""
    return np.minimum(np.asarray(shares) * BINS + 1e-9, BINS - 1).astype(int)
