"""An answer to a case whose diagnosis the trainee had been shown says less about its difficulty."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from accounts.models import User
from cases.models import Subtype
from quiz.abilities import first_answers
from quiz.atlas import views
from quiz.learning.memory import Memory
from quiz.models import Ability, Answer
from quiz.taking.starting import start_exam_quiz
from tests.retrieval.indexes import reindex
from tests.support.factories import make_collection, make_user
from tests.support.practice import Player, ready_collection
from tests.support.world import make_world, routes

pytestmark = pytest.mark.django_db


def weights(collection):
    return {answer.case: answer.weight for answer in first_answers(collection)}


def seen():
    return {case for each in Ability.objects.all() for case in Memory.unpack(each.memory).case_ids}


def test_a_case_shown_in_feedback_counts_half(player):
    shown, expected = set(), {}
    for _ in range(3):
        for case, reply in player.play(player.start(policy="random", length=5)):
            expected[case.pk] = 0.5 if case in shown else 1
            shown.update(player.examples(reply))
    assert set(expected.values()) == {0.5, 1}
    assert weights(player.collection) == expected
    Answer.objects.update(by_trainee=None)  # as release 1 stored them
    assert weights(player.collection) == expected


def test_a_case_shown_in_the_atlas_counts_half(player):
    player.client.get(reverse("quiz:atlas", args=[player.collection.pk]))
    player.play(player.start(length=2))
    assert list(weights(player.collection).values()) == [0.5, 0.5]


def test_the_atlas_records_just_the_cases_that_it_shows(player, monkeypatch):
    monkeypatch.setattr(views, "TILES", 4)
    case, client = player.collection.cases.first(), player.client
    gallery = reverse("quiz:atlas", args=[player.collection.pk])
    client.head(gallery)
    assert not seen()
    for url in (gallery, f"{gallery}?page=2", reverse("quiz:atlas_case", args=[case.pk])):
        Ability.objects.all().delete()
        page = client.get(url).text
        cases = player.collection.cases.values_list("pk", flat=True)
        linked = {pk for pk in cases if reverse("quiz:atlas_case", args=[pk]) in page}
        assert seen() == linked != set(cases)
    Ability.objects.all().delete()
    reply = client.get(reverse("api_atlas_neighbours", args=[case.pk])).json()
    assert seen() == {case.pk, *(each["id"] for each in (*reply["similar"], reply["other_class"]))}


@pytest.mark.usefixtures("rough_charts")
@pytest.mark.one_database
def test_every_route_that_gives_a_trainee_a_diagnosis_records_it(client_of):
    """A subtype of each case's own shows whose diagnosis a reply holds."""
    world, telling = make_world(), set()
    for case in world.collection.cases.all():
        case.subtype = Subtype.objects.create(label=case.label, name=f"subtype-of-{case.pk}.")
        case.save()
    Answer.objects.update(similar=[], same_class=None, other_class=None)
    practised = set(world.quiz.items.values_list("case", flat=True))
    client = client_of(world.trainee)
    for route in routes():
        Ability.objects.update(memory=b"")
        reply = client.get(world.url(route), follow=True).getvalue()
        reply = re.sub(rb"(?s)<select.*?</select>", b"", reply)  # a filter names every subtype
        if told := set(map(int, re.findall(rb"subtype-of-(\d+)\.", reply))) - practised:
            assert told <= seen(), route
            telling.add(route.split("/")[0])
    assert telling >= {"api", "atlas", "collections", "courses", "lessons"}


def test_an_exams_list_of_answers_records_their_cases(client_of):
    world = make_world()
    Ability.objects.update(memory=b"")
    client_of(world.trainee).get(reverse("courses:exam_result", args=[world.paper.pk]))
    assert seen() == set(world.paper.items.values_list("case", flat=True))


def test_an_answer_carries_the_level_only_if_that_was_chosen(player):
    for options in ({"level": 1}, {"level": 5}, {}, {"policy": "easy_to_hard"}):
        player.play(player.start(length=1, **options))
    assert [answer.level for answer in first_answers(player.collection)] == [-2, 2, 0, 0]


@pytest.mark.parametrize("route", ["quiz:atlas_search", "api_atlas_search"])
def test_a_search_records_what_it_finds(trainee, client_of, route):
    collection = make_collection(6)
    reindex(collection)
    file = SimpleUploadedFile("mine", collection.cases.first().lead.original_path.read_bytes())
    client_of(trainee).post(reverse(route, args=[collection.pk]), {"file": file})
    assert len(seen()) == 6


def test_a_case_that_an_exam_has_asked_counts_half(trainee, client_of):
    player = Player(client_of(trainee), ready_collection(4, per_patient=1))
    examined = list(player.collection.cases.all()[:2])
    exam = {"id": start_exam_quiz(trainee, player.collection, examined).pk}
    player.play(exam)
    assert not weights(player.collection)
    played = player.play(player.start(length=4))
    expected = {case.pk: 0.5 if case in examined else 1 for case, _ in played}
    assert weights(player.collection) == expected


def test_a_file_shown_in_another_collection_counts_half(trainee, client_of):
    first, copy = ready_collection(4, per_patient=1), ready_collection(6, per_patient=1)
    player = Player(client_of(trainee), copy)
    player.client.get(reverse("quiz:atlas", args=[first.pk]))
    played = player.play(player.start(length=6))
    shared = set(first.cases.values_list("name", flat=True))
    assert weights(copy) == {case.pk: 0.5 if case.name in shared else 1 for case, _ in played}


def test_answers_go_by_the_role_that_their_author_had(trainee, instructor, client_of):
    owner = make_user("trainee")  # once an instructor
    collection = ready_collection(4, per_patient=1, owner=owner)
    for user in (trainee, instructor, owner):
        player = Player(client_of(user), collection)
        player.play(player.start(length=1))
    User.objects.filter(pk=trainee.pk).update(role="instructor")
    User.objects.filter(pk=instructor.pk).update(role="trainee")
    assert [answer.learner for answer in first_answers(collection)] == [trainee.pk]
