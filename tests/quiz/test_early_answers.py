"""Attempts to learn an answer before giving it, by every route that a trainee has."""

import json
import re

import pytest
from django.urls import reverse

from courses.exams.services import close_exam
from quiz.models import Item, Quiz
from quiz.taking.starting import start_exam_quiz
from quiz.visibility import is_blinded
from tests.support.courses import make_course, make_exam
from tests.support.factories import add_picture, make_collection
from tests.support.practice import Player, add_files, files_at, ready_collection

both_modes = pytest.mark.parametrize("options", [{}, {"level": 4}], ids=["adaptive", "level"])
ASKED = ["first", "second", "context"]


def test_questions_differ_only_in_their_random_id(player):
    for case in player.collection.cases.filter(label__positive=True):
        add_picture(case, 1000 + case.pk, shown="feedback", key_time=1)
        add_picture(case, 2000 + case.pk, draft=True)
    quiz, shapes, ids = player.start(length=16), set(), set()
    while question := player.next(quiz):
        media = player.client.get(question["media_url"])
        media.getvalue()
        headers = {name: text for name, text in media.headers.items() if name != "Content-Length"}
        assert not {"ETag", "Last-Modified", "Content-Disposition"} & set(headers)
        assert "no-store" in headers["Cache-Control"]
        beyond = player.client.get(question["media_url"], {"file": 2})
        shape = json.dumps([question | {"position": 0}, headers, beyond.status_code, beyond.text])
        shapes.add(shape.replace(question["item"], "ID"))
        ids.add(question["item"])
        player.answer(question)
    assert (len(shapes), len(ids)) == (1, 16)


def test_pages_and_listings_do_not_mention_the_case(player):
    player.collection.cases.update(explanation="SECRET")
    quiz = player.start(level=3)
    case = player.case_of(player.next(quiz))
    for url in (
        "/",
        f"/quizzes/{quiz['id']}/",
        "/api/v1/quizzes/",
        f"/api/v1/quizzes/{quiz['id']}/",
    ):
        response = player.client.get(url)
        assert response.status_code == 200
        for secret in (
            "case-0",
            "patient-0",
            "SECRET",
            case.lead.key.hex,
            '"plan"',
        ):
            assert secret not in response.text, url
        assert response.text.count("benign") == response.text.count("neoplastic"), url


@pytest.mark.usefixtures("rough_charts")
def test_a_history_is_told_with_its_own_question_and_nowhere_else(player):
    """Beside a diagnosis it would give that case away, as surely as its picture."""
    for case in player.by_picture.values():
        player.collection.cases.filter(pk=case.pk).update(history=f"HISTORY-{case.pk}.")

    def told(*urls):
        pages = "".join(player.client.get(url).text for url in urls)
        return {int(pk) for pk in re.findall(r"HISTORY-(\d+)", pages)}

    earlier = player.start(length=1)
    question = player.next(earlier)
    case = player.case_of(question)
    assert question["history"] == f"HISTORY-{case.pk}."
    reply = player.answer(question, right=False)
    assert set(re.findall(r"HISTORY-(\d+)", json.dumps(reply))) <= {str(case.pk)}
    feedback = [reverse(name, args=[question["item"]]) for name in ("quiz:item", "quiz:feedback")]
    assert told(*feedback) == {case.pk}
    player.post(f"items/{question['item']}/dispute/")

    quiz = player.start(level=3)
    asked = player.next(quiz)
    assert told(f"/api/v1/quizzes/{quiz['id']}/next/") == {player.case_of(asked).pk}
    atlas = reverse("quiz:atlas", args=[player.collection.pk])
    assert not told(
        *("/", "/progress/", "/progress/quizzes/", "/progress/flags/", "/api/v1/quizzes/"),
        *(f"{root}/quizzes/{each['id']}/" for root in ("", "/api/v1") for each in (earlier, quiz)),
        *feedback,
        reverse("quiz:item", args=[asked["item"]]),
        reverse("quiz:atlas_case", args=[player.case_of(asked).pk]),
        atlas,
        f"{atlas}?q=HISTORY",
    )


def test_a_case_has_a_new_address_each_time(trainee, client_of):
    player = Player(client_of(trainee), ready_collection(2, per_patient=1))
    urls = []
    for _ in range(3):
        quiz = player.start()
        while question := player.next(quiz):
            reply = player.answer(question)
            urls += [each["media_url"] for each in (question, *reply["similar"])]
    assert len(set(urls)) == len(urls) == 9


def test_feedback_routes_are_closed_until_the_answer_even_after_ending(player):
    quiz = player.start()
    question = player.next(quiz)
    item = question["item"]
    for _ in range(2):
        assert player.client.get(reverse("quiz:item", args=[item])).status_code == 409
        assert player.client.get(reverse("quiz:feedback", args=[item])).status_code == 409
        for name in ("api_example_media", "quiz:example_poster"):
            assert player.client.get(reverse(name, args=[item, 0])).status_code == 403
        assert player.post(f"items/{item}/dispute/").status_code == 403
        assert player.client.get(f"/api/v1/items/{item}/answer/").status_code == 405
        player.post(f"quizzes/{quiz['id']}/end/")
    assert player.client.get(question["media_url"]).status_code == 403
    assert item not in player.client.get(f"/quizzes/{quiz['id']}/").text


def item_routes(item):
    return [reverse(name, args=[item]) for name in ("api_item_media", "quiz:poster")]


def test_each_file_of_a_case_waits_for_its_turn(player):
    quiz = player.start(length=2)
    files = add_files(player.case_of(player.next(quiz)))
    question = player.next(quiz)

    def served():
        media, posters = (files_at(player.client, u, files) for u in item_routes(question["item"]))
        assert media == posters
        return media

    assert served() == ASKED
    assert [each["shown"] for each in question["media"]] == ["question", "question", "context"]
    assert not any(word in json.dumps(question) for word in ("private", "key_time", "feedback"))
    for name in ("api_atlas_media", "api_atlas_poster", "api_atlas_words"):
        assert not files_at(player.client, reverse(name, args=[files["first"].case_id]), files)
    player.answer(question)
    assert served() == [*ASKED, "feedback"]
    player.next(player.start(length=1))
    assert not served()


def test_ending_a_quiz_does_not_open_the_files_of_its_last_case(player):
    quiz = player.start()
    question = player.next(quiz)
    files = add_files(player.case_of(question))
    player.post(f"quizzes/{quiz['id']}/end/")
    assert not any(files_at(player.client, url, files) for url in item_routes(question["item"]))


def test_an_example_shows_only_its_questions(player):
    example = player.answer(player.next(player.start()))["similar"][0]
    files = add_files(player.case_of(example))
    poster = example["media_url"].removeprefix("/api/v1").replace("/media/", "/poster/")
    for url in example["media_url"], poster:
        assert files_at(player.client, url, files) == ["first", "second"]


def test_an_exam_keeps_feedback_files_until_its_answers_are_out(player, trainee):
    exam = make_exam(make_course(None, [trainee]), player.collection, patients=1)
    quiz = player.post(f"exams/{exam.pk}/sit/").json()
    question = player.next(quiz)
    files = add_files(player.case_of(question))
    review = reverse("courses:exam_media", args=[question["item"]])
    atlas = reverse("api_atlas_media", args=[files["first"].case_id])

    def served():
        urls = (*item_routes(question["item"]), atlas, review)
        return [files_at(player.client, url, files) for url in urls]

    assert served() == [ASKED, ASKED, [], []]
    assert player.answer(question) == {"recorded": True}
    assert served() == [ASKED, ASKED, [], []]
    player.play(quiz)
    assert served() == [[], [], [], []]
    close_exam(exam)
    assert served() == [[], [], [], [*ASKED, "feedback"]]
    page = player.client.get(reverse("courses:exam_review", args=[question["item"]]))
    assert f"{review}?file=4" in page.text


def test_a_refused_answer_reads_the_same_for_either_class(player):
    quiz, replies = player.start(length=16), set()
    while question := player.next(quiz):
        replies.add(player.send(question, "benign", subtype="probe").content)
        player.answer(question)
    assert len(replies) == 1


@both_modes
@pytest.mark.parametrize("length", [8, 20])
def test_an_example_is_never_a_case_still_to_come(trainee, client_of, options, length):
    player = Player(client_of(trainee), ready_collection(22))
    quiz, shown, asked, examples = player.start(length=length, **options), set(), 0, 0
    while question := player.next(quiz):
        assert player.case_of(question) not in shown
        feedback = player.examples(player.answer(question))
        shown |= {player.case_of(question), *feedback}
        asked, examples = asked + 1, examples + len(feedback)
    assert asked == length
    assert examples >= length


@both_modes
def test_a_second_quiz_never_shows_the_case_being_asked(trainee, client_of, options):
    player = Player(client_of(trainee), ready_collection(8, per_patient=1))
    first = player.start(length=2, **options)
    wanted = player.case_of(player.next(first))
    for more in ({}, {"level": 1}, {"level": 5, "length": 3}):
        second = player.start(**more)
        played = player.play(second)
        assert len(played) == second["length"]
        assert all(wanted not in [case, *player.examples(reply)] for case, reply in played)
    assert len(player.play(first)) == 2


def test_a_planned_case_that_another_quiz_shows_is_replaced(player):
    first = player.start(level=3, length=4)
    second = player.start(length=1)
    [(case, reply)] = player.play(second)
    shown = [case, *player.examples(reply)]
    Quiz.objects.filter(pk=first["id"]).update(plan=[each.pk for each in shown[:4]])
    asked = [case for case, _ in player.play(first)]
    assert not set(asked) & set(shown)
    assert [case.label for case in asked] == [case.label for case in shown[:4]]


def test_all_earlier_feedback_closes_while_another_quiz_asks(player):
    first = player.start(length=1)
    question = player.next(first)
    reply = player.answer(question)
    item = question["item"]
    urls = [
        *(each["media_url"] for each in (question, *reply["similar"], reply["other_class"])),
        reverse("quiz:poster", args=[item]),
        reverse("quiz:example_poster", args=[item, 0]),
        reverse("quiz:item", args=[item]),
        reverse("quiz:feedback", args=[item]),
    ]
    second = player.start(length=1)
    player.next(second)
    assert {player.client.get(url).status_code for url in urls} == {403, 409}
    assert item not in player.client.get(f"/quizzes/{first['id']}/").text
    player.play(second)
    assert {player.client.get(url).status_code for url in urls} == {200}
    assert item in player.client.get(f"/quizzes/{first['id']}/").text


def test_the_atlas_and_the_instructors_routes_are_closed(player):
    quiz = player.start()
    case = player.case_of(player.next(quiz))
    atlas = [
        reverse("quiz:atlas", args=[player.collection.pk]),
        *(
            reverse(name, args=[case.pk])
            for name in ("quiz:atlas_case", "api_atlas_media", "api_atlas_neighbours")
        ),
    ]
    for url in (*atlas, case.get_absolute_url(), f"/media/cases/{case.lead.key.hex}/playable.jpg"):
        assert player.client.get(url).status_code in (403, 404, 409), url
    player.post(f"quizzes/{quiz['id']}/end/")
    assert {player.client.get(url).status_code for url in atlas} == {200}


def test_so_is_the_atlas_of_a_collection_with_the_same_files(player, trainee):
    twin, unrelated = make_collection(2), make_collection(2)
    unrelated.media.all().delete()
    player.start()
    assert is_blinded(trainee, twin)
    assert not is_blinded(trainee, unrelated)


def test_an_exam_gives_nothing_back(player, trainee):
    player.collection.patients.filter(pseudonym__lt="patient-002").update(reserved=True)
    cases = player.collection.cases.filter(patient__reserved=True)
    exam = {"id": start_exam_quiz(trainee, player.collection, cases).pk}
    player.next(exam)
    practice = player.play(player.start(length=40))
    seen = {each for case, reply in practice for each in (case, *player.examples(reply))}
    assert len(seen) == 36
    assert not seen & set(cases)

    before = trainee.abilities.values("skill", "memory", "answers").get()
    assert player.post(f"quizzes/{exam['id']}/end/").status_code == 409
    played = player.play(exam)
    assert {case for case, _ in played} == set(cases)
    assert [reply for _, reply in played] == [{"recorded": True}] * 4
    assert trainee.abilities.values("skill", "memory", "answers").get() == before
    for item in Item.objects.filter(quiz=exam["id"]):
        assert player.client.get(item.get_absolute_url()).status_code == 409
        assert player.client.get(reverse("api_item_media", args=[item.pk])).status_code == 403
