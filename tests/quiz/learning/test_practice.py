"""What feedback compares, the policies by name, and cases seen in a lesson."""

from collections import Counter
from functools import partial

import pytest

from courses.standings import standings
from quiz.abilities import mark_seen, replay_abilities
from quiz.feedback.services import Feedback
from quiz.models import Answer, Quiz
from quiz.taking.starting import start_quiz
from quiz.taking.summaries import summarise
from quiz.visibility import own_quiz
from retrieval import lookup
from tests.support.courses import make_course
from tests.support.practice import Player, ready_collection

every_kind = pytest.mark.parametrize(
    "options", [{}, {"level": 5}, {"policy": "random"}, {"policy": "easy_to_hard"}], ids=str
)


@every_kind
def test_feedback_shows_both_diagnoses_and_no_case_twice(player, options):
    player.collection.cases.update(explanation="Why.")
    quiz, shown = player.start(length=8, **options), set()
    assert quiz["mode"] == options.get("policy", "level" if options else "adaptive")
    while question := player.next(quiz):
        case, reply = player.case_of(question), player.answer(question, question["position"] % 2)
        assert case not in shown
        shown.update(player.examples(reply))
        same, other = (player.case_of(reply[key]) for key in ("same_class", "other_class"))
        assert same.label == case.label != other.label
        assert case.patient not in (same.patient, other.patient)
        assert (reply["same_class"]["explanation"], reply["same_class"]["subtype"]) == (
            "Why.",
            None,
        )
        tiles = Feedback(Answer.objects.get(item=question["item"])).examples
        assert [tile.case for tile in tiles[:2]] == [same, other]
        assert [tile.role for tile in tiles] == ["same", "other", *["similar"] * (len(tiles) - 2)]
        assert sorted(t.case.pk for t in tiles) == sorted({c.pk for c in player.examples(reply)})


@every_kind
def test_a_quiz_that_takes_nearly_every_case_still_shows_the_true_diagnosis(
    trainee, client_of, options
):
    player = Player(client_of(trainee), ready_collection(8, per_patient=1))
    played = player.play(player.start(length=6, **options))
    assert len(played) == 6
    shown = set()
    for case, reply in played:
        assert case not in shown
        assert player.case_of(reply["same_class"]).label == case.label
        shown.update(player.examples(reply))


def test_the_nearest_of_a_class_is_found_beyond_the_stored_list(db):
    collection = ready_collection(70, per_patient=1)
    case, cases = collection.cases.first(), collection.cases.all()
    same = [lookup.ClassFilter(case.label_id)]
    candidates = partial(lookup.indexed_among, cases)
    listed = {each.case_id for each in lookup.neighbours_of(case.pk, 1, same, candidates)}
    found = lookup.neighbours_of(case.pk, 0, same, candidates, listed)
    assert any(each.label_id == case.label_id for each in found if each.case_id not in listed)


def test_an_answer_stored_without_a_same_class_takes_one_from_its_similar_cases(player):
    played = player.play(player.start(level=1, length=3))
    Answer.objects.update(same_class=None)
    for (case, reply), answer in zip(played, Answer.objects.order_by("pk"), strict=True):
        alike = [each for each in reply["similar"] if each["diagnosis"] == case.label.name]
        urls = [each["media_url"] for each in (*alike[:1], reply["other_class"])]
        tiles = Feedback(answer).examples
        assert [tile.media_url for tile in tiles if tile.role != "similar"] == urls


def test_after_a_miss_the_other_class_is_the_one_that_was_chosen(trainee, client_of):
    player = Player(client_of(trainee), ready_collection(30, classes=3, per_patient=1))
    quiz = player.start()
    while question := player.next(quiz):
        truth = player.case_of(question).label.name
        choice = [name for name in question["choices"] if name != truth][question["position"] % 2]
        reply = player.send(question, choice).json()
        assert reply["same_class"]["diagnosis"] == truth
        assert player.case_of(reply["other_class"]).label.name == choice


def test_after_a_correction_the_examples_follow_the_new_diagnosis(player):
    [(case, reply)] = player.play(player.start(length=1))
    other = player.case_of(reply["other_class"])
    player.collection.cases.filter(pk=case.pk).update(label=other.label)
    feedback = Feedback(Answer.objects.get())
    assert (feedback.same_class.case, feedback.other_class.case.label) == (other, case.label)


def test_the_summary_names_what_was_confused(player, trainee):
    quiz = player.start(length=7)
    truths = [case.label for case, _ in player.play(quiz, right=False)]
    confused = summarise(own_quiz(trainee, quiz["id"])).confused
    assert {(each.truth, each.times) for each in confused} == set(Counter(truths).items())
    assert all(each.chosen != each.truth for each in confused)


def test_a_policy_goes_with_neither_level_nor_review(player):
    for body in (
        {"policy": "exam"},
        {"policy": "level"},
        {"policy": "random", "level": 2},
        {"policy": "random", "review": True},
    ):
        assert player.post("quizzes/", collection=player.collection.name, **body).status_code == 400
    assert not Quiz.objects.exists()


def test_an_easy_to_hard_quiz_covers_its_span(player, trainee):
    def mean_difficulty(span):
        quiz = start_quiz(trainee, player.collection, policy="easy_to_hard", span=span, length=5)
        return sum(reply["difficulty"] for _, reply in player.play({"id": quiz.pk})) / 5

    assert mean_difficulty((0, 0.25)) < mean_difficulty((0.75, 1))


@every_kind
def test_an_open_quiz_avoids_what_a_lesson_shows(player, trainee, options):
    quiz = player.start(length=3, **options)
    shown = {*Quiz.objects.get().plan, *player.collection.cases.values_list("pk", flat=True)[:16]}
    mark_seen(trainee, player.collection, shown)
    assert player.case_of(player.next(quiz)).pk not in shown


def test_a_case_seen_in_a_lesson_counts_half_even_after_a_replay(player, trainee):
    mark_seen(trainee, player.collection, player.collection.cases.values_list("pk", flat=True))
    for _ in range(2):
        player.play(player.start(policy="random", length=1))
        replay_abilities(player.collection)
    assert list(Answer.objects.values_list("weight", flat=True)) == [0.5, 0.5]


def test_a_review_says_when_it_leaves_misses_out(player):
    player.play(player.start(), right=False)
    assert "only some of your 10 missed cases" in player.start(review=True, length=9)["notice"]
    assert player.start(review=True, length=40)["notice"] == ""


def test_answering_one_class_is_expected_to_score_that_class_share(player, trainee):
    quiz = player.start(length=20)
    while question := player.next(quiz):
        player.send(question, "benign")
    curve = player.client.get(f"/api/v1/collections/{player.collection.pk}/progress/").json()
    assert curve["curve"][-1]["expected_accuracy"]["value"] == 0.5
    [standing] = standings(make_course(None, [trainee]), player.collection)
    assert standing.accuracy == 0.5
