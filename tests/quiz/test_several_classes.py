"""Practice in a collection of more than two classes, which may be edited meanwhile."""

import pytest
from django.urls import reverse

from cases.models import Label, Subtype
from quiz.abilities import replay_abilities
from quiz.models import Ability, Answer, Item
from ratings.models import Rating
from tests.support.factories import CLASSES
from tests.support.practice import Player, ready_collection


@pytest.fixture
def player(trainee, client_of):
    return Player(client_of(trainee), ready_collection(30, classes=3, per_patient=1))


def add_class(collection, name="serrated"):
    return Label.objects.create(collection=collection, name=name, position=8, positive=False)


@pytest.mark.parametrize("options", [{}, {"level": 3}], ids=["adaptive", "level"])
def test_only_the_very_class_is_right(player, options):
    quiz, graded = player.start(length=30, **options), set()
    while question := player.next(quiz):
        assert question["choices"] == list(CLASSES[:3])
        reply = player.send(question, "neoplastic").json()
        graded.add((reply["diagnosis"], reply["correct"]))
    assert graded == {("benign", False), ("neoplastic", True), ("cancer", False)}

    skill = Ability.objects.get().state.skill
    offsets = {label.name: skill.offset(label.pk).mean for label in player.collection.labels.all()}
    assert offsets["neoplastic"] > 0 > max(offsets["cancer"], offsets["benign"])
    player.collection.labels.update(positive=False)
    replay_abilities(player.collection)
    assert Ability.objects.get().state.skill == skill


def test_progress_and_the_summary_count_by_class(player):
    labels = {label.name: label for label in player.collection.labels.all()}
    source = player.collection.rating_imports.create(name="votes.csv")
    for name, votes in ("one", ["cancer", "cancer"]), ("two", ["benign", "neoplastic"]):
        reader = player.collection.readers.create(name=name)
        for case, vote in zip(["case-000", "case-002"], votes, strict=True):
            rated = player.collection.cases.get(name=case)
            Rating.objects.create(
                case=rated, reader=reader, label=labels[vote], rating_import=source
            )
    quiz = player.start(level=3, length=30)
    while question := player.next(quiz):
        player.send(question, "neoplastic")
    feedback = player.client.get(Item.objects.get(case__name="case-002").get_absolute_url()).text
    assert "1 of 2 said cancer" in feedback
    assert "1 said neoplastic" in feedback
    url = f"/api/v1/collections/{player.collection.pk}/progress/"

    def counts(figures):
        names = ("accuracy", "sensitivity", "specificity")
        return [(figures[name]["hits"], figures[name]["total"]) for name in names]

    found = player.client.get(url).json()
    assert found["confusion"] == {"classes": list(CLASSES[:3]), "counts": [[0, 10, 0]] * 3}
    assert counts(found["figures"]) == [(10, 30), (20, 20), (0, 10)]
    assert counts(found["comparison"]["physicians"]) == [(2, 4), (2, 2), (1, 2)]
    for page in (reverse("quiz:progress"), reverse("quiz:quiz", args=[quiz["id"]])):
        assert "cancer called neoplastic" in player.client.get(page).text

    player.collection.labels.update(positive=False)
    assert counts(player.client.get(url).json()["figures"]) == [(10, 30), (0, 0), (0, 0)]
    page = player.client.get(reverse("quiz:progress")).text
    assert "NPV are left out" in page
    assert ">Sensitivity<" not in page


def test_a_class_without_cases_is_a_choice_and_breaks_nothing(player):
    add_class(player.collection)
    for options in ({}, {"level": 5}, {"review": True}):
        quiz = player.start(length=3, **options)
        assert not quiz["notice"].count("balance")
        while question := player.next(quiz):
            assert player.send(question, "serrated").json()["correct"] is False
    assert "serrated" in player.client.get(reverse("quiz:progress")).text


def test_cases_of_one_class_make_no_quiz(player):
    player.collection.cases.exclude(label__name="cancer").update(retired=True)
    player.collection.bump_bank_version()
    home = player.client.get("/").text
    assert "Start a quiz" not in home
    assert "at least two diagnoses" in home
    refused = player.post("quizzes/", collection=player.collection.name)
    assert refused.status_code == 400
    assert "needs cases of two diagnoses" in refused.json()["detail"]
    stale = player.client.post(reverse("quiz:start", args=[player.collection.pk]), follow=True)
    assert "needs cases of two diagnoses" in stale.text


def test_a_new_name_and_order_come_with_the_next_question(player):
    quiz = player.start()
    question = player.next(quiz)
    player.collection.labels.filter(name="benign").update(name="normal", position=7)
    assert player.next(quiz) == question
    assert player.send(question, "benign").status_code == 200
    assert Answer.objects.get().choice.name == "normal"
    assert player.next(quiz)["choices"] == ["neoplastic", "cancer", "normal"]


def test_a_class_or_subtype_that_is_removed_while_on_offer(player):
    typo = add_class(player.collection, "cancr")
    subtype = Subtype.objects.create(label=player.collection.labels.first(), name="hyperplstic")
    quiz = player.start(ask_subtype=True)
    question = player.next(quiz)
    typo.delete()
    subtype.delete()
    refused = player.send(question, "cancr")
    assert refused.status_code == 409
    assert "no longer one of the choices" in refused.json()["detail"]
    assert player.send(question, "benign", subtype="hyperplstic").status_code == 200
    assert Answer.objects.get().subtype is None
    assert player.next(quiz)["choices"] == list(CLASSES[:3])


def test_a_class_that_is_added_is_offered_at_once(player):
    quiz = player.start()
    player.next(quiz)
    add_class(player.collection)
    question = player.next(quiz)
    assert question["choices"][-1] == "serrated"
    assert player.send(question, "serrated").status_code == 200
