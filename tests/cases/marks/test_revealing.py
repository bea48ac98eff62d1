"""Marks give the answer away, so they come only with the diagnosis."""

import json

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from cases.marks.services import set_marks
from cases.models import Media
from quiz.case_files import describe_answered
from tests.cases.marks.marking import circle
from tests.support.practice import Player, add_files, ready_collection


def test_no_route_tells_of_marks_before_the_answer(trainee, client_of):
    collection = ready_collection(8)
    for media in collection.media.filter(case__label__positive=True):
        set_marks(media, [circle(label="SECRET")])
    player = Player(client_of(trainee), collection)
    quiz, shapes = player.start(), set()
    while question := player.next(quiz):
        item, case = question["item"], player.case_of(question)
        shapes.add(json.dumps(question | {"position": 0}).replace(item, "ID"))
        for url in (
            f"/quizzes/{quiz['id']}/",
            f"/api/v1/quizzes/{quiz['id']}/",
            f"/items/{item}/",
            f"/items/{item}/feedback/",
            reverse("quiz:atlas_case", args=[case.pk]),
            reverse("cases:marks", args=[case.lead.pk]),
            reverse("cases:marks_state", args=[case.lead.pk]),
        ):
            assert "SECRET" not in player.client.get(url).text, url
        labels = [mark["label"] for mark in player.answer(question)["annotations"]]
        assert labels == ["SECRET"] * case.label.positive
    assert len(shapes) == 1 and "annotations" not in shapes.pop()


def test_the_answer_brings_the_marks_of_every_published_file(trainee, client_of):
    player = Player(client_of(trainee), ready_collection(8))
    question = player.next(player.start())
    for name, media in add_files(player.case_of(question)).items():
        set_marks(media, [circle(label=f"on-{name}")])
    reply = player.answer(question)
    names = ["on-first", "on-second", "on-context", "on-feedback"]
    assert [(mark["file"], mark["label"]) for mark in reply["annotations"]] == [
        *enumerate(names, 1)
    ]
    assert [file["annotations"][0]["label"] for file in reply["media"]] == names
    page = player.client.get(f"/items/{question['item']}/feedback/").text
    assert all(name in page for name in names) and "on-draft" not in page


def test_serving_marks_takes_no_query(db):
    set_marks(ready_collection(8).media.first(), [circle()])
    files = list(Media.objects.select_related("case").filter(marks__isnull=False))
    with CaptureQueriesContext(connection) as queries:
        assert describe_answered(files, "/")[0]["annotations"]
    assert not queries
