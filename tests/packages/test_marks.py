import numpy as np
import pytest

from cases.editing.converting import request_trim
from cases.marks.paths import marks_of
from cases.marks.services import set_marks
from cases.models import Media
from common.errors import Refusal
from endoquiz.packages.importing import import_package
from tests.cases.marks.marking import RATE, SIDE, circle, followed, moves, swept
from tests.packages.packaging import altered, packaged
from tests.retrieval.clips import straight
from tests.support.factories import add_picture, run_jobs

pytestmark = pytest.mark.django_db

OUTLINE = {"shape": "outline", "label": "Gland é", "points": [[0.1, 0.2], [0.5, 0.2], [0.3, 0.7]]}


def test_a_package_imported_elsewhere_gives_the_same_annotations(saved):
    clip = swept(straight(16, speed=8))
    slide = add_picture(clip.case, 5, shown="feedback")
    set_marks(slide, [OUTLINE])
    set_marks(clip, [circle(frame=9), circle(0.7, frame=1, label="Cut off") | {"shape": "arrow"}])
    request_trim(clip, 4 / RATE, None)
    sent = followed(clip)

    copy = import_package(saved(packaged(clip.collection)), "copy").collection
    run_jobs()
    their_clip, their_slide = Media.objects.filter(collection=copy)
    assert marks_of(their_slide) == marks_of(slide)
    assert len(sent) == 2
    for mine, theirs in zip(sent, followed(their_clip), strict=True):
        assert all(mine[key] == theirs[key] for key in ("shape", "label", "frame"))
        assert list(moves(mine)) == list(moves(theirs)) == list(range(12))
        apart = np.subtract(mine["points"], theirs["points"]) * SIDE
        for frame, move in moves(mine).items():
            assert np.abs(apart + move - moves(theirs)[frame]).max() < 1.5


def test_a_package_with_a_bad_mark_is_refused(package, saved):
    bad = altered(package, {"cases.0.media.0.annotations": [OUTLINE | {"shape": "arrow"}]})
    with pytest.raises(Refusal, match="two different points"):
        import_package(saved(bad), "copy")
