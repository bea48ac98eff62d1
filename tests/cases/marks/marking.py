"""Marks on synthetic sweeps, whose tissue is known to lie at one place in every frame."""

import numpy as np

from cases.marks.paths import describe_marks
from cases.marks.services import set_marks
from cases.models import Media
from tests.retrieval.clips import make_clip_case, sweep
from tests.support.factories import make_collection, run_jobs

SIDE, RATE = 256, 12


def circle(x=0.5, y=0.5, frame=0, label="Crypt"):
    return {
        "shape": "circle",
        "label": label,
        "time": frame / RATE,
        "points": [[x, y], [x + 0.1, y]],
    }


def swept(places, frames=None, **fields):
    collection = make_collection(**fields)
    return make_clip_case(collection, "sweep", frames or sweep(places)).lead


def followed(media, marks=None):
    """What the viewer is told once the jobs are done."""
    if marks is not None:
        set_marks(media, marks)
    run_jobs()
    return describe_marks(Media.objects.get(pk=media.pk))


def moves(mark, size=SIDE):
    """How far the mark has moved in each frame that shows it, in pixels."""
    return {
        frame: np.multiply(move, size)
        for first, last, *move in mark["path"]
        for frame in range(first, last + 1)
    }


def worst_error(mark, places, drawn, first=0):
    """The tissue moves against the probe. `first` is the first frame that a trim leaves."""
    return max(
        np.hypot(*(move - (places[drawn] - places[first + frame])))
        for frame, move in moves(mark).items()
    )
