import pytest

from quiz.models import Quiz
from tests.support.factories import make_collection, rebuild
from tests.support.practice import Player, ready_collection


def test_levels_rise_and_pools_match_them(player):
    targets = []
    for level in range(1, 6):
        quiz = player.start(level=level)
        assert (quiz["level"], quiz["length"], quiz["mode"]) == (level, 10, "level")
        targets.append(quiz["target_difficulty"])
    assert targets == sorted(set(targets))
    quiz = player.start(level=3)
    played = player.play(quiz)
    assert len({case for case, _ in played}) == 10
    played += [each for _ in range(2) for each in player.play(player.start(level=3))]
    mean = sum(reply["difficulty"] for _, reply in played) / 30
    assert mean == pytest.approx(quiz["target_difficulty"], abs=0.05)


def test_without_a_level_it_adapts(player):
    first = player.start(length=6)
    assert first["mode"] == "adaptive"
    player.play(first, right=False)
    assert player.start()["target_difficulty"] < first["target_difficulty"]


@pytest.mark.parametrize("options", [{}, {"level": 1}, {"level": 5}])
@pytest.mark.parametrize("cases", [2, 3, 7])
def test_a_small_bank_never_dead_ends(trainee, client_of, cases, options):
    player = Player(client_of(trainee), ready_collection(cases, per_patient=1))
    for _ in range(2):
        quiz = player.start(**options)
        assert quiz["length"] == cases
        assert "too few cases for a quiz of 10" in quiz["notice"]
        assert len({case for case, _ in player.play(quiz)}) == cases


def test_it_says_when_it_cannot_match_a_level(player):
    assert player.start(level=3)["notice"] == ""
    assert "match level 5, so this quiz is easier" in player.start(level=5, length=38)["notice"]
    assert "match level 1, so this quiz is harder" in player.start(level=1, length=38)["notice"]


def test_bad_requests_are_refused(player):
    name = player.collection.name
    for body in (
        {},
        {"collection": ["a"]},
        {"collection": "a\0"},
        *({"collection": name, "level": level} for level in (0, 6, "x", 2.5, True)),
        *({"collection": name, "length": length} for length in (0, -1, 10**30, None)),
        {"collection": name, "level": 2, "review": True},
    ):
        assert player.post("quizzes/", **body).status_code == 400, body
    assert player.client.post("/api/v1/quizzes/", "[1]", "application/json").status_code == 400
    assert player.post("quizzes/", collection="unknown").status_code == 404
    assert not Quiz.objects.exists()


def test_an_unbuilt_collection_says_so(trainee, client_of):
    player = Player(client_of(trainee), make_collection(4))
    response = player.post("quizzes/", collection=player.collection.name)
    assert response.status_code == 409
    assert "no cases ready" in response.json()["detail"]


def test_cases_with_only_features_are_never_served(player):
    player.collection.media.all().delete()
    rebuild(player.collection)
    assert player.post("quizzes/", collection=player.collection.name).status_code == 409


def test_a_review_asks_the_misses_until_they_are_put_right(player):
    assert (
        player.post("quizzes/", collection=player.collection.name, review=True).status_code == 409
    )
    missed = {case for case, _ in player.play(player.start(length=3), right=False)}
    reviewed = {case for case, _ in player.play(player.start(review=True, length=40))}
    assert missed <= reviewed
    assert (
        player.post("quizzes/", collection=player.collection.name, review=True).status_code == 409
    )


def test_a_double_click_on_start_makes_one_quiz(player):
    url = f"/collections/{player.collection.pk}/quizzes/"
    first, second = (player.client.post(url, {"level": "2"}) for _ in range(2))
    assert first.url == second.url == Quiz.objects.get().get_absolute_url()
