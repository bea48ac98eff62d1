from datetime import timedelta

import pytest
from django.utils import timezone

from cases.collections.services import set_parameters
from cases.editing.services import edit_case
from courses.exams import sittings
from courses.models import Exam
from endoquiz.erasure.services import erase_patient
from quiz.abilities import first_answers, replay_abilities
from quiz.models import Ability, Answer, Item, Quiz
from quiz.taking.next_item import next_item
from quiz.taking.starting import start_exam_quiz
from quiz.visibility import is_blinded
from tests.support.courses import answer, make_course, make_exam
from tests.support.factories import rebuild, run_jobs
from tests.support.practice import Player, ready_collection

both_modes = pytest.mark.parametrize("options", [{}, {"level": 4}], ids=["adaptive", "level"])


@both_modes
def test_a_rebuild_disturbs_nothing(player, options):
    quiz = player.start(length=4, **options)
    first = player.next(quiz)
    reply = player.answer(first)
    question = player.next(quiz)
    as_drawn = Item.objects.get(pk=question["item"]).difficulty
    set_parameters(player.collection, {"alpha_k": 3})
    rebuild(player.collection)
    assert player.next(quiz) == question
    assert player.answer(first) == reply
    assert player.answer(question)["difficulty"] == as_drawn
    rest = player.play(quiz)
    assert len(rest) == 2
    assert all(reply["difficulty"] == case.difficulties.get().difficulty for case, reply in rest)


@both_modes
@pytest.mark.parametrize("how", ["retired", "reserved"])
def test_cases_that_leave_practice_are_replaced(player, options, how):
    quiz = player.start(length=4, **options)
    question = player.next(quiz)
    ids = [player.case_of(question).pk, *Quiz.objects.get().plan]
    gone = player.collection.cases.filter(pk__in=ids)
    if how == "retired":
        gone.update(retired=True)
    else:
        player.collection.patients.filter(cases__in=gone).update(reserved=True)
        assert player.send(question, "benign").status_code == 409
    played = player.play(quiz)
    assert len(played) == 4
    assert not {e.pk for case, reply in played for e in (case, *player.examples(reply))} & set(ids)


def test_reserving_a_patient_closes_old_feedback_on_them(player):
    quiz = player.start(length=2)
    question = player.next(quiz)
    case, reply = player.case_of(question), player.answer(question)
    example = player.case_of(reply["similar"][0])
    player.collection.patients.filter(cases=example).update(reserved=True)
    assert player.client.get(reply["similar"][0]["media_url"]).status_code == 404
    assert example not in player.examples(player.answer(question))
    player.play(quiz)
    player.collection.patients.filter(cases=case).update(reserved=True)
    assert player.client.get(question["media_url"]).status_code == 403
    assert player.client.get(f"/items/{question['item']}/").status_code == 409
    assert question["item"] not in player.client.get(f"/quizzes/{quiz['id']}/").text


@both_modes
def test_a_quiz_with_nothing_left_ends_and_says_why(player, options):
    quiz = player.start(**options)
    player.answer(player.next(quiz))
    player.collection.cases.update(retired=True)
    assert player.next(quiz) is None
    assert "ended early" in player.client.get(f"/quizzes/{quiz['id']}/").text


def test_erasing_the_case_being_asked_brings_another(player):
    quiz = player.start(level=2, length=3)
    player.answer(player.next(quiz))
    question = player.next(quiz)
    player.case_of(question).delete()
    assert player.send(question, "benign").status_code == 404
    assert len(player.play(quiz)) == 2


def test_the_summary_and_progress_leave_out_an_erased_answer(player):
    quiz = player.start(level=2, length=4)
    missed = player.next(quiz)
    patient = player.case_of(missed).patient
    player.answer(missed, right=False)
    erase_patient(patient)
    assert player.next(quiz)["position"] == 2
    assert len(player.play(quiz)) == 3
    run_jobs()
    page = player.client.get(f"/quizzes/{quiz['id']}/").text
    assert "3 of 3" in page
    assert "1 of your 4 answers is left out" in page
    assert "Review missed" not in page
    assert Ability.objects.get().answers == 3


def test_a_quiz_emptied_before_its_first_answer_still_offers_another(player):
    quiz = player.start()
    player.next(quiz)
    player.collection.cases.update(retired=True)
    assert player.next(quiz) is None
    assert 'name="length" value="0"' not in player.client.get(f"/quizzes/{quiz['id']}/").text


def test_an_exam_is_marked_on_the_cases_that_remain(trainee, client_of):
    exam = make_exam(make_course(trainees=[trainee]), patients=5)
    quiz = sittings.sit(exam, trainee)
    answered = answer(quiz, stop_after=1)[0].case
    pending = next_item(trainee, quiz.pk).case
    erased = {answered.patient, pending.patient}
    for patient in erased:
        erase_patient(patient)
    left = 10 - 2 * len(erased)
    item = next_item(trainee, quiz.pk)
    assert (item.position, item.quiz.length) == (2, 1 + left)
    assert len(answer(quiz)) == left
    Exam.objects.update(closed_at=timezone.now())
    page = client_of(trainee).get(quiz.get_absolute_url(), follow=True).text
    assert page.count(">Right<") == left
    assert f">{left}/{left}<" in page


def test_a_correction_regrades_openly(player, instructor):
    question = player.next(player.start(length=1))
    case = player.case_of(question)
    said = case.label
    player.answer(question)
    assert Ability.objects.get().skill["ability"] > 0
    other = player.collection.labels.exclude(pk=said.pk).get()
    edit_case(case, instructor, "Slides reread", diagnosis=other.name)
    run_jobs()
    reply = player.send(question, said.name).json()
    assert (reply["correct"], reply["corrected_from"]) == (False, said.name)
    page = player.client.get(f"/items/{question['item']}/").text
    assert f"it was {said.name} when you were asked" in page
    assert "Slides reread" in page
    assert Answer.objects.get().choice == said
    assert Ability.objects.get().skill["ability"] == Answer.objects.get().ability < 0
    assert "Review missed (1)" in player.client.get("/").text


def test_replaying_unchanged_answers_changes_nothing(player):
    for right in (True, False, True):
        player.play(player.start(length=6), right)

    def state():
        ability = Ability.objects.get()
        curve = list(Answer.objects.order_by("pk").values_list("ability", "ability_sd"))
        return ability.skill, bytes(ability.memory), ability.answers, curve

    live = state()
    Answer.objects.update(ability=None)
    Ability.objects.update(skill={})
    replay_abilities(player.collection)
    assert state() == live


def test_only_trainees_first_answers_are_evidence(trainee, instructor, client_of):
    collection = ready_collection(4, per_patient=1)
    staff, player = (Player(client_of(user), collection) for user in (instructor, trainee))
    staff.play(staff.start())
    first = player.play(player.start(), right=False)
    player.play(player.start())
    found = [answer[:3] for answer in first_answers(collection)]
    assert found == [(trainee.pk, case.pk, False) for case, _ in first]


def test_a_closed_exam_takes_no_more_answers(player, trainee):
    cases = player.collection.cases.all()[:3]
    closes_at = timezone.now() + timedelta(hours=1)
    exam = {"id": start_exam_quiz(trainee, player.collection, cases, closes_at=closes_at).pk}
    question = player.next(exam)
    assert is_blinded(trainee, player.collection)
    Quiz.objects.update(closes_at=timezone.now())
    assert player.send(question, "benign").status_code == 409
    assert player.next(exam) is None
    assert not is_blinded(trainee, player.collection)
