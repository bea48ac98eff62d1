from django.contrib.auth.models import Group
from django.test import Client
from django.urls import reverse

from tests.support.factories import make_user


def routes(player):
    """Every route of one quiz and of an answered item, with a request that its owner may make."""
    quiz = player.start(length=2)
    question = player.next(quiz)
    player.send(question, "benign")
    quiz, item = quiz["id"], question["item"]
    return [
        *(("get", reverse(name, args=[quiz])) for name in ("quiz:quiz", "api_quiz")),
        *(
            ("get", reverse(name, args=[item]))
            for name in ("quiz:item", "quiz:feedback", "quiz:poster", "api_item_media")
        ),
        *(
            ("get", reverse(name, args=[item, 0]))
            for name in ("quiz:example_poster", "api_example_media")
        ),
        ("get", reverse("api_next_item", args=[quiz])),
        *(("post", reverse(name, args=[item])) for name in ("api_answer", "api_dispute")),
        *(("post", reverse(name, args=[quiz])) for name in ("api_end_quiz", "quiz:end")),
    ]


def statuses(client, requests):
    return {getattr(client, verb)(url, {"choice": "benign"}).status_code for verb, url in requests}


def test_a_quiz_belongs_to_its_trainee_alone(player, client_of):
    requests = routes(player)
    for role in ("trainee", "instructor", "admin"):
        other = client_of(make_user(role))
        assert statuses(other, requests) == {404}
        assert other.get("/api/v1/quizzes/").json()["results"] == []
    assert statuses(player.client, requests) == {200, 204, 302}


def test_every_route_needs_a_sign_in(player):
    start = reverse("quiz:start", args=[player.collection.pk])
    more = [
        ("get", "/"),
        ("post", start),
        ("get", "/api/v1/quizzes/"),
        ("post", "/api/v1/quizzes/"),
    ]
    for verb, url in routes(player) + more:
        response = getattr(Client(), verb)(url)
        if url.startswith("/api/"):
            assert response.status_code == 401
        else:
            assert response.url.startswith("/sign-in/")


def test_leaving_the_course_closes_its_quizzes(player, trainee):
    collection, course = player.collection, Group.objects.create(name="course")
    collection.restricted = True
    collection.save()
    collection.groups.add(course)
    trainee.groups.add(course)
    requests = [*routes(player), ("post", reverse("quiz:start", args=[collection.pk]))]
    trainee.groups.clear()
    assert statuses(player.client, requests) == {404}
    assert player.post("quizzes/", collection=collection.name).status_code == 404
    assert collection.name not in player.client.get("/").text
    assert player.client.get("/api/v1/quizzes/").json()["results"] == []
