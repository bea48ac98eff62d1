import cv2
import numpy as np
import pytest

from cases.editing.converting import request_masking, request_trim
from cases.marks.paths import describe_marks, marks_on_mosaic
from cases.marks.services import set_marks
from cases.models import Media
from jobs.models import Job
from retrieval.description_cache import source_of
from tests.cases.marks.marking import RATE, SIDE, circle, followed, moves, swept, worst_error
from tests.retrieval.clips import straight, sweep, tissue
from tests.support.factories import rebuild, run_jobs
from tests.support.sweeps import probe_frames, wander

pytestmark = pytest.mark.django_db


def test_a_mark_stays_on_its_tissue_through_a_long_sweep_that_leaves_it_and_returns():
    places = wander((400, 700), SIDE, 150, 9, np.random.default_rng(3))
    (mark,) = followed(swept(places), [circle(0.6, 0.45, frame=40)])
    assert worst_error(mark, places, 40) < 3
    from_centre = np.hypot(*(np.multiply((0.1, -0.05), SIDE) + places[40] - places).T)
    shown = np.isin(np.arange(150), list(moves(mark)))
    assert shown[from_centre < 110].all() and not shown[from_centre > 127].any()
    assert np.count_nonzero(np.diff(shown)) >= 2


def test_errors_in_the_shifts_do_not_add_up():
    places = straight(40, speed=2)
    media = swept(places)
    rebuild(media.collection)
    (path,) = media.folder.glob("description-*.npz")
    arrays = dict(np.load(path))
    np.savez(path, **arrays | {"track_shift": arrays["track_shift"] + np.float32(0.5)})
    (mark,) = followed(media, [circle(0.7)])
    assert len(moves(mark)) == 40
    assert worst_error(mark, places, 0) < 3


def test_repeated_frames_share_a_place_and_a_mark_ends_with_its_sub_sequence():
    places = straight(8, speed=8)
    twice = [frame for frame in sweep(places) for _ in range(2)]
    jolt = sweep(places[:1], seed=1)
    media = swept(None, twice + jolt + sweep(places, seed=2))
    steady, jolted, later = followed(media, [circle(frame=n) for n in (5, 16, 20)])
    assert list(moves(steady)) == list(range(16)) and steady["frame"] == 5
    assert worst_error(steady, places.repeat(2, axis=0), 5) < 3
    assert jolted["path"] == [[16, 16, 0, 0]]
    assert list(moves(later)) == list(range(17, 25))


def test_a_mark_shows_on_its_own_frame_until_it_is_followed_and_a_new_label_keeps_its_path():
    media = swept(straight(8))
    media.shown = "feedback"  # so it is never analysed
    media.save()
    set_marks(media, [circle(frame=3)])
    assert describe_marks(media)[0]["path"] == [[3, 3, 0, 0]]
    (mark,) = followed(media)
    assert len(mark["path"]) == 8
    set_marks(media, [circle(frame=3, label="Vessel")])
    assert not Job.objects.unfinished().exists()
    assert describe_marks(media) == [mark | {"label": "Vessel"}]


def test_marks_survive_a_trim_even_of_the_frame_they_were_drawn_on():
    places = straight(24, speed=10)
    media = swept(places)
    marks = [circle(frame=10), circle(frame=2), circle(frame=21), circle(0.15, frame=0)]
    before = followed(media, marks)
    request_trim(media, 6 / RATE, 18 / RATE)
    inside, earlier, later = followed(media)  # the last one's tissue has gone by then
    assert [mark["frame"] for mark in (inside, earlier, later)] == [4, 0, 11]
    for mark, drawn in [(inside, 10), (earlier, 2), (later, 21)]:
        assert len(mark["path"]) > 5 and worst_error(mark, places, drawn, first=6) < 3
    request_trim(media, None, None)
    assert followed(media) == before


def test_a_mark_is_hidden_while_its_tissue_is_under_a_new_mask():
    places = straight(12, speed=10)
    media = swept(places)
    assert len(followed(media, [circle(0.7)])[0]["path"]) == 12
    media.pending_mask = {"version": 1, "field": None, "boxes": [[0, 0, 0.35, 1]]}
    media.save()
    request_masking(media.collection)
    (mark,) = followed(media)
    assert 6 <= len(mark["path"]) <= 9 and worst_error(mark, places, 0) < 3


@pytest.mark.parametrize("is_described", [True, False])
def test_a_mark_lies_on_the_same_tissue_in_the_mosaic(is_described):
    ground, places = tissue().clip(0, 170), straight(20)
    cv2.circle(ground, (330, 180), 5, 255, -1)
    media = swept(None, list(probe_frames(ground, places)))
    if is_described:
        rebuild(media.collection)
    followed(media, [circle(*(((330, 180) - places[9]) / SIDE + 0.5), frame=9)])
    rebuild(media.collection)
    (mosaic,) = source_of(media).mosaics()
    (mark,) = marks_on_mosaic(Media.objects.get(pk=media.pk), mosaic.first_frame)
    picture = cv2.imread(str(media.folder / mosaic.file), cv2.IMREAD_GRAYSCALE)
    spot = np.add(cv2.minMaxLoc(cv2.GaussianBlur(picture, (0, 0), 3))[3], 0.5)
    assert np.hypot(*(spot - mark["points"][0])) < 3
    assert mark["points"][1][0] - mark["points"][0][0] == pytest.approx(0.1 * SIDE)


def test_a_file_removed_before_its_marks_are_followed_fails_no_job():
    media = swept(straight(6))
    set_marks(media, [circle()])
    media.delete()
    run_jobs()
    assert Job.objects.get(kind="follow_marks").state == "done"
