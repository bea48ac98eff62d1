import json

import pytest
from django.urls import reverse

from cases.marks.paths import marks_of
from cases.models import Media
from common import limits
from tests.cases.marks.marking import circle, swept
from tests.retrieval.clips import straight
from tests.support.factories import make_collection


@pytest.fixture
def media(instructor):
    return make_collection(1, owner=instructor).media.get()


@pytest.fixture
def save(instructor, client_of):
    client = client_of(instructor)

    def saving(media, marks, revision=None):
        url = reverse("cases:marks_state", args=[media.pk])
        revision = revision or client.get(url).json()["revision"]
        text = marks if isinstance(marks, str) else json.dumps(marks)
        reply = client.post(url, {"marks": text, "revision": revision})
        media.refresh_from_db()
        return reply

    return saving


def test_marks_are_stored_under_a_version_with_tidy_labels(media, save):
    assert save(media, [circle(label="  Dark\x00\n crypt ") | {"path": []}]).status_code == 200
    assert media.marks == {"version": 1, "marks": [circle(label="Dark crypt")]}
    assert save(media, []).json()["marks"] == []
    assert not Media.objects.filter(marks__isnull=False).exists()


def test_a_repeated_save_succeeds_and_a_stale_one_changes_nothing(media, save):
    opened = save(media, []).json()["revision"]
    first, again = (save(media, [circle()], opened) for _ in range(2))
    assert first.json() == again.json()
    assert save(media, [circle(label="Stale")], opened).status_code == 409
    Media.objects.update(trim_start=1)
    assert save(media, [], first.json()["revision"]).status_code == 409
    assert marks_of(media) == [circle()]


def test_bad_marks_are_refused_by_name_and_lose_nothing(media, save):
    save(media, [circle()])
    outline = circle() | {"shape": "outline"}
    for marks, message in [
        ("[" * 100_000, "could not be read"),
        ({}, "must be a list"),
        ([circle()] * (limits.MAX_MARKS + 1), "at most 30 marks"),
        ([circle(), None], "Mark 2:"),
        ([circle() | {"shape": "star"}], "Mark 1, shape"),
        ([circle(label="x" * 81)], "at most 80 characters"),
        ([circle(label="\ud800")], "Mark 1, label"),
        ([circle(float("nan"))], "Mark 1, points"),
        ([circle(300)], "Mark 1, points"),
        ([circle(frame=-1)], "Mark 1, time"),
        ([circle() | {"points": [[0, 0], [0, 0]]}], "two different points"),
        ([outline], "three different points"),
        ([outline | {"points": [[n / 300, 0] for n in range(201)]}], "at most 200"),
    ]:
        reply = save(media, marks)
        assert reply.status_code == 400 and message in reply.text, message
        assert marks_of(media) == [circle()]


def test_a_mark_cannot_lie_after_the_end(instructor, save):
    media = swept(straight(6), owner=instructor)
    assert "after the end" in save(media, [circle(frame=6)]).text
    assert save(media, [circle(frame=5)]).json()["following"]
