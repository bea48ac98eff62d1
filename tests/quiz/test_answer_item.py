from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from cases.models import Subtype
from jobs.models import Job
from quiz.feedback.api import FeedbackSerializer
from quiz.models import Ability, Answer, Dispute, Item
from quiz.taking.api import QuestionSerializer
from tests.support.practice import Player, ready_collection


def test_the_reply_teaches(player):
    question = player.next(player.start(level=2))
    case = player.case_of(question)
    player.collection.cases.filter(pk=case.pk).update(explanation="Dark crypts.")
    case.media.update(key_time=1.5)
    reply = player.answer(question, right=False, confidence="high")
    assert set(question) == set(QuestionSerializer().fields)
    assert set(reply) == set(FeedbackSerializer().fields)
    assert (reply["correct"], reply["diagnosis"]) == (False, case.label.name)
    assert (reply["explanation"], reply["key_time"]) == ("Dark crypts.", 1.5)
    assert reply["difficulty"] == case.difficulties.get().difficulty
    distances = [each["distance"] for each in reply["similar"]]
    assert len(distances) == 5
    assert distances == sorted(distances)
    for each in (*reply["similar"], reply["other_class"]):
        assert player.case_of(each).label.name == each["diagnosis"]
        assert player.case_of(each).patient != case.patient
    assert reply["other_class"]["diagnosis"] != case.label.name


def test_a_reload_gets_the_same_case_and_a_repeat_the_same_reply(player):
    quiz = player.start(length=2)
    question = player.next(quiz)
    assert player.next(quiz) == question
    first = player.send(question, "benign", confidence="low", seconds=4.5).json()
    assert player.next(quiz)["position"] == 2
    player.play(quiz)
    assert player.send(question, " Benign", confidence="low", seconds=9).json() == first
    assert player.send(question, "neoplastic", confidence="low").status_code == 409
    assert player.send(question, "benign", confidence="high").status_code == 409
    assert Answer.objects.get(item=question["item"]).seconds == 4.5
    assert Ability.objects.get().answers == Answer.objects.count() == 2
    assert Job.objects.filter(kind="recalibrate").count() == 1


@pytest.mark.django_db(transaction=True)
def test_concurrent_requests_double_nothing(trainee, client_of):
    collection = ready_collection()
    players = [Player(client_of(trainee), collection) for _ in range(6)]
    quiz = players[0].start(length=3)

    def together(action):
        def run(number):
            try:
                return action(players[number], number)
            finally:
                connection.close()

        with ThreadPoolExecutor(len(players)) as pool:
            return list(pool.map(run, range(len(players))))

    for _ in range(3):
        questions = together(lambda player, _: player.next(quiz))
        assert all(question == questions[0] for question in questions)
        replies = together(lambda p, n, q=questions[0]: p.send(q, q["choices"][n % 2]))
        assert sorted(reply.status_code for reply in replies) == [200] * 3 + [409] * 3
        assert len({reply.content for reply in replies if reply.status_code == 200}) == 1
    assert Item.objects.count() == Answer.objects.count() == Ability.objects.get().answers == 3


def test_a_bad_answer_leaves_the_case_open(player):
    question = player.next(player.start())
    for choice, more in (
        ("maybe", {}),
        (None, {}),
        ({"a": 1}, {}),
        ("benign", {"confidence": "medium"}),
        ("benign", {"subtype": "unknown"}),
        *(("benign", {"seconds": seconds}) for seconds in (-1, "nan", "inf", "soon", 10**400)),
    ):
        assert player.send(question, choice, **more).status_code == 400, (choice, more)
    assert player.send(question, "benign", confidence=None).status_code == 200


def test_time_defaults_to_that_since_the_draw(player):
    question = player.next(player.start())
    Item.objects.update(drawn_at=timezone.now() - timedelta(minutes=5))
    player.answer(question)
    assert Answer.objects.get().seconds >= 300


def test_a_quiz_can_ask_for_the_subtype(player):
    benign, neoplastic = player.collection.labels.all()
    Subtype.objects.create(label=benign, name="hyperplastic")
    adenoma = Subtype.objects.create(label=neoplastic, name="adenoma")
    assert player.next(player.start())["subtypes"] == {"benign": [], "neoplastic": []}
    question = player.next(player.start(ask_subtype=True))
    assert question["subtypes"] == {"benign": ["hyperplastic"], "neoplastic": ["adenoma"]}
    assert player.send(question, "benign", subtype="adenoma").status_code == 400
    assert player.send(question, "neoplastic", subtype="adenoma").status_code == 200
    assert Answer.objects.get().subtype == adenoma


def test_a_fresh_repeat_does_not_move_ability(trainee, client_of):
    player = Player(client_of(trainee), ready_collection(4, per_patient=1))
    player.play(player.start(), right=False)
    before = Ability.objects.get().skill["ability"]
    player.play(player.start())
    assert Ability.objects.get().skill["ability"] == before < 0
    assert list(Answer.objects.order_by("pk").values_list("weight", flat=True)) == [1] * 4 + [0] * 4


def test_an_ended_quiz_keeps_its_answers_and_takes_no_more(player):
    quiz = player.start()
    player.answer(player.next(quiz))
    question = player.next(quiz)
    for _ in range(2):
        ended = player.post(f"quizzes/{quiz['id']}/end/").json()
        assert (ended["open"], ended["answered"]) == (False, 1)
    assert player.next(quiz) is None
    assert player.send(question, "benign").status_code == 409


def test_flagging_twice_makes_one_dispute(player):
    question = player.next(player.start())
    player.answer(question)
    for comment in ("Blurred", "Looks benign to me"):
        assert player.post(f"items/{question['item']}/dispute/", comment=comment).status_code == 204
    dispute = Dispute.objects.get()
    assert (dispute.case, dispute.comment) == (player.case_of(question), "Looks benign to me")


def test_media_honours_range(player):
    question = player.next(player.start())
    response = player.client.get(question["media_url"], headers={"Range": "bytes=2-11"})
    assert response.status_code == 206
    assert response.getvalue() == player.case_of(question).lead.playable_path.read_bytes()[2:12]
