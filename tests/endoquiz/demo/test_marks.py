"""The demo's marks, checked against the frames' pixels and not against the generator's geometry."""

import re
from functools import cache

import cv2
import numpy as np
import pytest

from cases.marks.schema import checked_marks
from endoquiz.demo import clips, cohort
from endoquiz.demo.marks import marks_for

CASES = cohort.demo_cases()
CLEAR = [
    sorted((case for case in CASES if case.lesion == lesion), key=lambda case: -case.clarity)[at]
    for lesion in cohort.LESIONS
    for at in (1, 6)
]
DOUBTFUL = [case for case in CASES if case.lesion == cohort.HYPERPLASTIC and case.is_doubtful][:3]
Y, X = np.indices((clips.SIDE, clips.SIDE))
IN_VIEW = np.hypot(X - 191.5, Y - 191.5) < clips.RADIUS - 2


@cache
def drawn(case):
    frames = list(clips.sweep(case.tissue, np.random.default_rng(case.seed)))
    return [
        (mark, frames[round(mark["time"] * clips.FRAME_RATE)], np.array(mark["points"]))
        for mark in checked_marks(marks_for(case))
    ]


def ring(frame, centre, inner, outer):
    distance = np.hypot(X - centre[0], Y - centre[1])
    return frame[(inner <= distance) & (distance <= outer) & IN_VIEW]


def is_gland(frame, points):
    """Dark just inside, and brighter just outside, nearly all the way round."""
    body = cv2.fillPoly(np.zeros_like(frame), [points.round().astype(np.int32)], 1)
    depth = cv2.distanceTransform(body, cv2.DIST_L2, 5)
    depth -= cv2.distanceTransform(1 - body, cv2.DIST_L2, 5)
    x, y = points.mean(axis=0)
    octant = np.floor(np.arctan2(Y - y, X - x) * 4 / np.pi)
    inside, outside = (abs(depth - at) < 2 for at in (4, -4))
    return all(
        frame[inside & side].mean() < 0.8 * frame[outside & side].mean()
        for side in (IN_VIEW & (octant == number) for number in range(-4, 4))
    )


def elongation(points):
    filled = cv2.fillPoly(np.zeros(X.shape, np.uint8), [points.round().astype(np.int32)], 1)
    short, long = np.linalg.eigvalsh(np.cov(np.nonzero(filled)))
    return np.sqrt(long / short)


def is_concave(frame, points):
    contour = points.astype(np.float32)
    return cv2.contourArea(contour) < 0.95 * cv2.contourArea(cv2.convexHull(contour))


def is_vessel(frame, points):
    """Between its dark red cells, it is among the brightest things nearby."""
    plasma = np.percentile(ring(frame, points[1], 0, 4), 85)
    return plasma > np.percentile(ring(frame, points[1], 0, 45), 85)


def is_star(frame, points):
    """A dark shape lies at the centre, stays within the circle, and has arms."""
    centre, radius = points[0], np.hypot(*(points[1] - points[0]))
    rim = np.median(ring(frame, centre, radius - 3, radius))
    inside = np.hypot(X - centre[0], Y - centre[1]) < radius
    dark = (cv2.GaussianBlur(frame, (0, 0), 1) < 0.7 * rim) & inside
    contours, _ = cv2.findContours(dark.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    around = [each for each in contours if cv2.pointPolygonTest(each, centre.tolist(), False) > 0]
    return bool(around) and is_concave(frame, around[0][:, 0])


def contrast(frame, tip, inner, outer):
    return ring(frame, tip, 0, 2).mean() / np.percentile(ring(frame, tip, inner, outer), 40)


SHOWS = {
    "Round crypt": lambda f, p: is_gland(f, p) and elongation(p) < 1.2,
    "Oval crypt": lambda f, p: is_gland(f, p) and elongation(p) > 1.2,
    "Oval to tubular gland": lambda f, p: is_gland(f, p) and elongation(p) > 1.2,
    "Dark, irregular gland": lambda f, p: is_gland(f, p) and is_concave(f, p),
    "Goblet cell": lambda f, p: contrast(f, p[1], 8, 11) < 0.7,
    "Fluorescein leak": lambda f, p: contrast(f, p[1], 14, 24) > 1.5,
    "Dark epithelium": lambda f, p: ring(f, p[1], 0, 8).max() < 0.6 * np.percentile(f[IN_VIEW], 90),
    "Star-shaped lumen": is_star,
    "Thin capillary": is_vessel,
    "Honeycomb kept": is_vessel,
    "Dilated vessel": is_vessel,
    "Wide vessel": is_vessel,
}


def wrong_labels(case, shift=(0, 0)):
    return [
        mark["label"]
        for mark, frame, points in drawn(case)
        if not SHOWS[mark["label"]](frame, points * clips.SIDE - 0.5 + shift)
    ]


@pytest.mark.parametrize("case", CLEAR + DOUBTFUL, ids=lambda case: case.name)
def test_each_mark_lies_on_what_its_label_says_and_the_explanation_names(case):
    assert drawn(case)
    assert wrong_labels(case) == []
    for mark, _, _ in drawn(case):
        stems = [word[:7] for word in re.findall(r"[\w-]+", mark["label"].lower())]
        assert all(stem in case.explanation.lower() for stem in stems)


def test_every_label_is_checked_and_misplaced_marks_would_fail():
    labels = [mark["label"] for case in CLEAR + DOUBTFUL for mark, _, _ in drawn(case)]
    assert set(labels) == set(SHOWS)
    failing = [label for case in CLEAR + DOUBTFUL for label in wrong_labels(case, (-14, 11))]
    assert set(failing) == set(SHOWS)
    assert len(failing) > 0.7 * len(labels)
