"""What a participant can do and see, and the difficulties that they train on."""

import re
from itertools import product

import pytest
from django.db import transaction

from cases.editing.services import edit_case
from common.errors import Conflict
from courses.assignments.services import start_or_resume
from courses.exams import services as exams
from courses.exams.sittings import open_sitting, undo_opening
from courses.models import Occasion
from courses.trials.allocation import allocate
from courses.trials.design import ArmPolicy
from courses.trials.services import end_trial
from difficulty.models import CaseDifficulty
from endoquiz.erasure.services import erase_patient
from quiz.abilities import replay_abilities
from quiz.banks import current_bank
from quiz.lessons.services import first_lesson
from quiz.models import Dispute, Item, Quiz
from quiz.taking.next_item import next_item
from quiz.taking.starting import start_quiz
from quiz.visibility import IN_TRIAL
from tests.support.courses import answer, make_assignment, make_exam, sit
from tests.support.factories import make_case, make_collection, rebuild
from tests.support.practice import Player
from tests.support.trials import arm_quiz, make_trial, volunteer
from tests.support.world import routes

SECRET = "Look at the crypts"


def study_material(client, ids):
    """Return the routes that give a case's picture or explanation, or start a quiz."""
    found, quizzes = set(), Quiz.objects.count()
    body = {"collection": ids["name"], "choice": ids["choice"], "confidence": "high"}
    for route in routes():
        names = re.findall(r"<(?:\w+:)?(\w+)>", route)
        if not set(names) <= set(ids) - {"name"} or re.search(
            "schema|sign-|covers|^account", route
        ):
            continue
        choices = (ids[name] for name in names)
        for values, method in product(product(*choices), (client.get, client.post)):
            url = "/" + re.sub("<.*?>", "{}", route).format(*values)
            with transaction.atomic():
                reply = method(url, body, content_type="application/json")
                shown = (
                    reply.get("Content-Type") == "image/jpeg" or SECRET.encode() in reply.getvalue()
                )
                if shown or Quiz.objects.count() > quizzes:
                    found.add(route)
                transaction.set_rollback(True)
    return found


@pytest.mark.usefixtures("rough_charts")
@pytest.mark.one_database
def test_no_route_gives_a_participant_anything_else_to_study(recruited, trainee, client_of):
    collection, course = recruited.collection, recruited.course
    collection.cases.update(explanation=SECRET)
    old_exam = make_exam(course, collection, patients=3, name="Old")
    old_exam.cases.remove(*recruited.exam.cases.all())
    paper = sit(old_exam, trainee)
    exams.close_exam(old_exam)
    [item] = answer(start_quiz(trainee, collection, length=1))
    Dispute.objects.create(case=item.case, trainee=trainee, comment=SECRET)
    ids = {
        "name": collection.name,
        "choice": item.case.label.name,
        "collection_id": [collection.pk],
        "case_id": [item.case_id],
        "item_id": [item.pk, paper.items.first().pk],
        "quiz_id": [item.quiz_id],
        "number": [1],
        "lesson_id": [first_lesson(collection).pk],
        "assignment_id": [make_assignment(course, collection).pk],
    }
    client = client_of(trainee)
    allocate(recruited)
    assert study_material(client, ids) == set()
    for url in ("/", f"/collections/{collection.pk}/atlas/", item.quiz.get_absolute_url()):
        assert "You are taking part in a trial" in client.get(url).text
    assert client.get(f"/api/v1/atlas/{item.case_id}/media/").json()["detail"] == IN_TRIAL
    end_trial(recruited)
    reopened = " ".join(study_material(client, ids))
    for part in ("atlas", "lessons", "items", "results", "flags", "assignments", "v1/quizzes"):
        assert part in reopened


def test_allocation_ends_an_open_quiz_and_closes_a_copy_of_the_collection(
    recruited, trainee, client_of
):
    copy, unrelated = rebuild(make_collection(6)), make_collection()
    for number, label in enumerate([*unrelated.labels.all()] * 3):
        make_case(unrelated, f"case-{number:03}", f"p{number}", label, seed=500 + number)
    quizzes = [
        start_quiz(trainee, each) for each in (recruited.collection, copy, rebuild(unrelated))
    ]
    allocate(recruited)
    assert [next_item(trainee, quiz.pk) is None for quiz in quizzes] == [True, True, False]
    assert "taking part in a trial" in client_of(trainee).get(quizzes[0].get_absolute_url()).text
    with pytest.raises(Conflict, match="in a trial"):
        start_quiz(trainee, copy)


@pytest.mark.usefixtures("rough_charts")
@pytest.mark.parametrize("policy", [ArmPolicy("adaptive"), ArmPolicy("level", 5)])
def test_the_policy_is_not_told_until_the_end(exam, people, client_of, monkeypatch, policy):
    monkeypatch.setattr("courses.trials.blocks.block_sizes", lambda arms: [2])
    trial = make_trial(exam, policies=(policy, ArmPolicy("random")), cases=2)
    for person in people:
        volunteer(trial, person)
    allocate(trial)
    person = trial.participants.get(arm__position=0).trainee
    client, quiz = client_of(person), arm_quiz(person)

    def told():
        urls = ["/", "/courses/", "/progress/quizzes/", quiz.get_absolute_url()]
        urls += ["/api/v1/quizzes/", "/api/v1/assignments/", "/api/v1/trials/"]
        urls += [item.get_absolute_url() for item in quiz.items.all()]
        telling = r'Adaptive|"adaptive"|Level 5|:"level"|"level":\d|name="level"|as level|3 in 4'
        return [url for url in urls if re.search(telling, client.get(url).text)]

    assert told() == []
    played = Player(client, trial.collection).play({"id": quiz.pk})
    assert [reply["difficulty"] for _, reply in played] == [None, None]
    assert told() == []
    assert quiz.mode == policy.policy
    end_trial(trial)
    assert {"/api/v1/quizzes/", "/api/v1/assignments/", quiz.get_absolute_url()} <= set(told())
    assert "Your arm was “" in client.get("/courses/").text


def test_participants_are_asked_and_replayed_on_the_frozen_difficulties(running, trainee, admin):
    collection = running.collection
    frozen = dict(CaseDifficulty.objects.values_list("case", "logit"))
    answer(arm_quiz(trainee), stop_after=2)
    skill = trainee.abilities.get().skill
    CaseDifficulty.objects.update(logit=7)
    collection.bump_bank_version()
    replay_abilities(collection)
    assert trainee.abilities.get().skill["ability"] == pytest.approx(skill["ability"])
    answer(arm_quiz(trainee))
    open_sitting(running.exam, Occasion.AFTER)
    sit(running.exam, trainee)
    asked = Item.objects.filter(quiz__trainee=trainee).values_list("case", "logit")
    assert len(asked) == 12
    assert all(logit == frozen[case] for case, logit in asked)
    assert next_item(admin, start_quiz(admin, collection).pk).logit == 7


def test_the_frozen_bank_follows_erasure_and_correction_but_takes_no_new_case(running, trainee):
    collection, quiz = running.collection, arm_quiz(trainee)
    erased = next_item(trainee, quiz.pk).case.patient
    erase_patient(erased)
    corrected = collection.cases.for_practice().filter(label__name="benign").first()
    edit_case(corrected, collection.owner, "Histology", diagnosis="neoplastic")
    added = make_case(collection, "case-900", "new", corrected.label, 900, features=[0.5] * 8)
    rebuild(collection)
    bank = current_bank(collection.pk, frozen_id=running.frozen_bank_id)
    assert added.pk in current_bank(collection.pk).case_ids
    assert (len(bank), added.pk in bank.case_ids) == (18, False)
    assert bank.label[bank.positions([corrected.pk])] == corrected.label_id
    assert len(answer(quiz)) == 4


def test_training_stops_when_after_opens_and_resumes_if_that_is_undone(running, trainee):
    quiz = arm_quiz(trainee)
    answer(quiz, stop_after=1)
    open_sitting(running.exam, Occasion.AFTER)
    assert next_item(trainee, quiz.pk) is None
    with pytest.raises(Conflict, match="training is over"):
        arm_quiz(trainee)
    undo_opening(running.exam, Occasion.AFTER)
    assert arm_quiz(trainee).length == 3


def test_nobody_starts_another_arm(running, trainee, client_of):
    other = running.arms.exclude(participants__trainee=trainee).get().assignment
    assert client_of(trainee).post(f"/api/v1/assignments/{other.pk}/start/").status_code == 404
    with pytest.raises(Conflict, match="not taking part"):
        start_or_resume(other, trainee)
