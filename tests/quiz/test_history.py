"""A trainee's past quizzes, and links that close while a quiz is open."""

import re

import pytest
from django.urls import reverse

from quiz.models import Answer, Dispute, Quiz
from quiz.visibility import feedback_is_withheld, withheld_among
from tests.support.courses import make_course, make_exam, sit
from tests.support.factories import make_user

HISTORY, FLAGS = "/progress/quizzes/", "/progress/flags/"
pytestmark = pytest.mark.usefixtures("rough_charts")


def text_of(response):
    return " ".join(re.sub(r"<[^>]+>", "", response.text).split())


def listed(response):
    return [int(pk) for pk in re.findall(r'href="/quizzes/(\d+)/"', response.text)]


def test_quizzes_are_listed_newest_first_with_the_score_of_their_summary(player, client_of):
    assert "No quizzes yet" in player.client.get(HISTORY).text
    finished = player.start(length=3)
    player.answer(player.next(finished), right=False)
    (case, _), _ = player.play(finished)
    player.post(f"quizzes/{player.start()['id']}/end/")
    under_way = player.start()
    page = player.client.get(HISTORY)
    assert listed(page) == [under_way["id"], finished["id"]]
    assert "0 of 10 answered Resume" in text_of(page)
    assert "2 of 3 correct Summary" in text_of(page)
    assert not listed(client_of(make_user("trainee")).get(HISTORY))

    player.collection.patients.filter(pk=case.patient_id).update(reserved=True)
    score = re.search(
        r"Correct(\d of \d)", text_of(player.client.get(f"/quizzes/{finished['id']}/"))
    )
    assert score[1] != "2 of 3"
    assert f"{score[1]} correct" in text_of(player.client.get(HISTORY))


def test_an_exam_is_listed_without_its_score(player, trainee):
    exam = make_exam(make_course(None, [trainee]), player.collection, patients=1, name="Final")
    sit(exam, trainee)
    page = text_of(player.client.get(HISTORY))
    assert "Exam: Final" in page
    assert "correct" not in page


def test_long_lists_are_paginated(player, trainee):
    player.play(player.start(length=1))
    quiz = Quiz.objects.get()
    for case in player.collection.cases.all()[:20]:
        quiz.pk = None
        quiz.save()
        Dispute.objects.create(case=case, trainee=trainee)
    assert [len(listed(player.client.get(HISTORY, {"page": n}))) for n in (1, 2)] == [20, 1]
    assert 'href="?page=2"' in player.client.get(FLAGS).text
    assert "11–20 of 20" in player.client.get(FLAGS, {"page": 2}).text


def test_no_page_links_to_what_an_open_quiz_has_closed(player):
    first = player.start(length=2)
    question = player.next(first)
    player.answer(question, right=False)
    player.post(f"items/{question['item']}/dispute/", comment="Doubtful")
    player.play(first)
    pages = ["/", "/progress/", HISTORY, FLAGS, f"/quizzes/{first['id']}/"]

    def check(closed):
        for url in pages:
            page = player.client.get(url).text
            assert bool(re.search("[Cc]losed|are hidden", page)) == closed, url
            for link in set(re.findall(r'(?:href|src)="(/(?:items|collections)/[^"]*)"', page)):
                assert player.client.get(link).status_code == 200, (url, link)
        answers = Answer.objects.all()
        assert set(withheld_among(answers)) == set(filter(feedback_is_withheld, answers))

    check(closed=False)
    second = player.start(length=2)
    player.answer(player.next(second), right=False)
    player.next(second)
    check(closed=True)
    bookmarked = player.client.get(reverse("quiz:item", args=[question["item"]]))
    assert "closed while another quiz is asking you a case" in bookmarked.text
    player.play(second)
    check(closed=False)
