"""Mosaics follow the rebuild: quizzes do not wait for them, and pages say that they are to come."""

import pytest
from django.core.management import call_command
from django.db import transaction
from django.urls import reverse

from cases.marks.services import set_marks
from cases.rebuilds import request_rebuild
from common.errors import Refusal
from jobs.models import Job, State
from jobs.running import run_next
from quiz.banks import current_bank
from retrieval import mosaic_cache
from retrieval.description_cache import source_of
from retrieval.vision.derived import store_mosaics
from tests.retrieval.clips import make_clip_case, straight, sweep
from tests.support.factories import make_collection, rebuild, run_jobs

pytestmark = pytest.mark.django_db

NOTICE = "still being made"


@pytest.fixture
def clip():
    return make_clip_case(make_collection(4), "clip", sweep(straight(8)))


def rebuild_only(collection):
    request_rebuild(collection)
    while run_next(Job.objects.exclude(kind__in=["mosaics", "mosaic"])):
        pass


def test_a_clip_can_be_asked_before_its_mosaics_are_made(clip, client, trainee):
    client.force_login(trainee)
    page = reverse("quiz:atlas_case", args=[clip.pk])
    rebuild_only(clip.collection)
    assert clip.pk in current_bank(clip.collection_id).case_ids
    assert not source_of(clip.lead).mosaics()
    assert NOTICE in client.get(page).text
    still = clip.collection.cases.exclude(pk=clip.pk).first()
    assert NOTICE not in client.get(reverse("quiz:atlas_case", args=[still.pk])).text
    home = client.get("/", follow=True).text
    assert "Start a quiz" in home
    assert "being updated" not in home

    run_jobs()
    text = client.get(page).text
    assert "Open mosaic 1" in text
    assert NOTICE not in text
    rebuild(clip.collection)
    assert Job.objects.filter(kind="mosaics").count() == 1


def test_mosaics_hold_up_no_rebuild(clip):
    rebuild_only(clip.collection)
    assert run_next(Job.objects.filter(kind="mosaics"))  # it now holds its lock
    rebuild_only(clip.collection)
    assert not Job.objects.unfinished().filter(kind="rebuild")


def test_a_later_clip_can_be_asked_before_earlier_mosaics_are_made(clip):
    rebuild_only(clip.collection)
    assert run_next(Job.objects.filter(kind="mosaics"))  # its steps are now first in the queue
    later = make_clip_case(clip.collection, "later", sweep(straight(6)))
    request_rebuild(clip.collection)
    while later.pk not in current_bank(clip.collection_id).case_ids:
        assert run_next()
    assert Job.objects.get(kind="mosaic").state == State.QUEUED


def test_following_marks_keeps_the_mosaics_that_it_needs(clip):
    rebuild_only(clip.collection)
    with transaction.atomic():
        set_marks(clip.lead, [{"shape": "arrow", "label": "", "points": [[0.2, 0.2], [0.5, 0.5]]}])
    assert run_next(Job.objects.filter(kind="follow_marks"))
    assert source_of(clip.lead).mosaics()


def test_a_command_leaves_no_mosaic_to_be_made(clip):
    call_command("rebuild", clip.collection.name)
    assert source_of(clip.lead).mosaics()


def test_a_failure_costs_only_the_mosaics_until_the_next_rebuild(clip, monkeypatch):
    def crash(*_):
        raise Refusal("The file crashed the decoder.")

    with monkeypatch.context() as patch:
        patch.setattr(mosaic_cache, "isolated", crash)
        request_rebuild(clip.collection)
        run_jobs(allow_failure=True)
    assert Job.objects.get(state=State.FAILED).title == "Mosaics of clip"
    assert clip.pk in current_bank(clip.collection_id).case_ids
    assert not mosaic_cache.awaits_mosaics(clip)
    request_rebuild(clip.collection)
    run_jobs(allow_failure=True)
    assert source_of(clip.lead).mosaics()


@pytest.mark.parametrize(
    "change",
    [{"trim_start": 0.2}, {"mask": {"version": 1, "field": None, "boxes": [[0, 0, 1, 0.2]]}}],
)
def test_mosaics_that_were_outdated_while_being_made_are_removed(clip, monkeypatch, change):
    def change_meanwhile(function, *arguments):
        clip.media.update(**change)
        function(*arguments)
        assert list(clip.lead.folder.glob("mosaic-*.jpg"))

    rebuild_only(clip.collection)
    monkeypatch.setattr(mosaic_cache, "isolated", change_meanwhile)
    run_jobs()
    assert not list(clip.lead.folder.glob("mosaic-*"))


def test_mosaics_are_the_same_without_the_stored_track(clip):
    rebuild(clip.collection)
    source, folder = source_of(clip.lead), clip.lead.folder
    (mosaic,) = source.mosaics()
    first = (folder / mosaic.file).read_bytes()
    (folder / mosaic.file).unlink()
    store_mosaics(source, folder / "replaced.npz")
    assert (folder / mosaic.file).read_bytes() == first
