import re

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from cases.rebuilds import request_rebuild
from quiz.lessons.services import first_lesson
from quiz.models import Item, Lesson
from quiz.taking.offers import COVERS
from tests.support.factories import make_collection, run_jobs
from tests.support.practice import Player, ready_collection


def test_an_empty_site_says_what_to_do(trainee, instructor, client_of):
    assert "once your instructor has added them" in client_of(trainee).get("/").text
    assert "Make a collection" in client_of(instructor).get("/").text


def test_a_collection_shows_its_preparation_and_then_opens(trainee, client_of):
    collection, client = make_collection(6), client_of(trainee)
    assert "nothing to practise here yet" in client.get("/").text
    request_rebuild(collection)
    page = client.get("/").text
    assert "Being prepared" in page
    assert "Start a quiz" not in page
    refused = client.post(f"/collections/{collection.pk}/quizzes/", follow=True)
    assert "no cases ready for practice" in refused.text
    run_jobs()
    page = client.get("/").text
    assert "Start a quiz" in page
    assert "hx-trigger" not in page


def test_a_newcomer_has_one_primary_button(trainee, client_of):
    def primary():
        return re.findall(r'class="button primary"[^>]*>([^<]+)', client_of(trainee).get("/").text)

    collection = ready_collection(12)
    assert primary() == ["Start the first lesson"]
    Lesson.objects.filter(pk=first_lesson(collection).pk).update(published=False)
    assert primary() == ["Start a quiz"]


def test_a_tampered_form_is_refused(player):
    for form in ({"level": 9}, {"length": "many"}, {"mode": "exam"}):
        response = player.client.post(f"/collections/{player.collection.pk}/quizzes/", form)
        assert response.status_code == 400


def test_queries_do_not_grow_with_the_data(player):
    def counts(quiz):
        played = player.next(quiz)
        player.answer(played, right=False)
        player.play(quiz, right=False)
        player.start()
        found = []
        for url in (
            "/",
            f"/quizzes/{quiz['id']}/",
            f"/items/{played['item']}/",
            "/api/v1/quizzes/",
        ):
            with CaptureQueriesContext(connection) as queries:
                assert player.client.get(url).status_code == 200
            found.append(len(queries))
        return found

    ready_collection(4)  # the first collection without a quiz adds a query
    few = counts(player.start(length=1))
    other = Player(player.client, ready_collection(6))
    other.play(other.start(), right=False)
    assert counts(player.start(length=8)) == few


def covers(player):
    urls = re.findall(r'<img src="(/collections/[^"]+)" alt=""', player.client.get("/").text)
    files = player.collection.media.select_related("case")
    posters = {(media.folder / media.poster).read_bytes(): media.case for media in files}
    return [posters[player.client.get(url).getvalue()] for url in urls]


def test_the_pictures_move_with_neither_diagnoses_nor_questions(player):
    before = covers(player)
    assert len(set(before)) == COVERS
    player.next(player.start())
    Item.objects.update(case=before[0])
    assert covers(player) == before
    player.collection.cases.update(label=before[0].label)
    assert covers(player) == before


def test_only_what_may_be_asked_in_practice_is_pictured(player):
    reserved, draft, retired, masking, histology, _ = before = covers(player)
    player.collection.patients.filter(pk=reserved.patient_id).update(reserved=True)
    player.collection.cases.filter(pk=retired.pk).update(retired=True)
    draft.media.update(draft=True)
    masking.media.update(pending_mask={"field": None, "boxes": []})
    histology.media.update(shown="feedback")
    assert len(set(covers(player)) - set(before[:5])) == COVERS
    beyond = reverse("quiz:cover", args=[player.collection.pk, COVERS])
    assert player.client.get(beyond).status_code == 404
