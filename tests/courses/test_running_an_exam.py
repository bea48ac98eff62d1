import random
from collections import Counter
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from cases.models import Case
from common.errors import Conflict, Refusal
from courses import services as courses
from courses.exams import services as exams
from courses.exams import sittings
from courses.exams.patients import Candidate, suggest, warnings
from courses.models import Exam, Occasion
from quiz.models import Answer
from quiz.taking.answering import record_answer
from quiz.taking.next_item import next_item
from quiz.taking.starting import start_quiz
from tests.support.courses import answer, make_course, make_exam, sit
from tests.support.factories import make_collection
from tests.support.practice import ready_collection


@pytest.fixture
def course(instructor, trainee):
    return make_course(instructor, [trainee])


def test_the_suggestion_takes_what_a_rare_class_can_spare_and_balances_the_rest():
    labels = [7] * 4 + [8] + [1, 2] * 20
    patients = [Candidate(n, str(n), False, Counter([label]), 0) for n, label in enumerate(labels)]
    chosen = suggest(patients, 20, random.Random(0))
    assert sum((each.by_label for each in chosen), Counter()) == {7: 2, 1: 9, 2: 9}
    assert not warnings(patients, {each.pk for each in chosen})
    assert "last cases of a diagnosis" in warnings(patients, {4, 5})[0]


def test_the_suggestion_is_balanced_unseen_and_spares_practice():
    patients = [Candidate(n, str(n), False, Counter({n % 2: 2}), n < 8) for n in range(20)]
    chosen = suggest(patients, 12, random.Random(0))
    assert sum((each.by_label for each in chosen), Counter()) == {0: 6, 1: 6}
    assert not any(each.seen_by for each in chosen)
    assert len(suggest(patients, 300, random.Random(0))) == 10


def test_the_next_intake_is_offered_the_patients_already_reserved():
    patients = [Candidate(n, str(n), n < 3, Counter([0, 1]), 0) for n in range(20)]
    assert {each.pk for each in suggest(patients, 6, random.Random(0))} == {0, 1, 2}


def test_setting_an_exam_reserves_its_patients(client_of, course):
    collection = make_collection(12)
    courses.assign(course, collection)
    client = client_of(course.owner)
    url = f"{reverse('courses:new_exam', args=[course.pk])}?collection={collection.pk}&size=4"
    ticked = client.get(url).context["ticked"]
    client.post(url, {"name": "Colon", "patients": list(ticked)})
    assert {case.patient_id for case in Exam.objects.get().cases.all()} == ticked
    assert Case.objects.for_practice().count() == 8
    assert "already has an exam" in client.post(url, {"name": "colon", "patients": [*ticked]}).text


def test_an_exam_needs_both_classes_and_asks_before_emptying_practice(course):
    collection = make_collection(4, per_patient=1)
    patients = list(collection.patients.order_by("pk").values_list("pk", flat=True))
    with pytest.raises(Refusal, match="at least two diagnoses"):
        exams.create_exam(course, collection, "Colon", patients[:1], ignore_warnings=True)
    with pytest.raises(Refusal, match="last cases"):
        exams.create_exam(course, collection, "Colon", patients[:3])
    assert Case.objects.for_practice().count() == 4


def test_each_sitting_asks_the_same_cases_in_a_new_order(course, trainee):
    exam, orders = make_exam(course, patients=6), []
    for occasion in Occasion:
        sittings.open_sitting(exam, occasion)
        assert sittings.sit(exam, trainee) == sittings.sit(exam, trainee)
        orders.append(tuple(item.case_id for item in answer(sittings.sit(exam, trainee))))
    assert {frozenset(order) for order in orders} == {frozenset(c.pk for c in exam.cases.all())}
    assert len(set(orders)) == 3
    assert not any(paper.patients_seen for paper in trainee.papers.all())


def test_a_closed_sitting_takes_no_answer_until_it_is_reopened(course, trainee):
    exam = make_exam(course)
    quiz = sit(exam, trainee, stop_after=3)
    item = next_item(trainee, quiz.pk)
    sittings.close_sitting(exam)
    with pytest.raises(Conflict):
        record_answer(trainee, item.pk, choice="benign")
    with pytest.raises(Conflict, match="not open"):
        sittings.sit(exam, trainee)
    sittings.open_sitting(exam, Occasion.BEFORE)
    assert sit(exam, trainee).answered == 10
    assert trainee.papers.count() == 1


def test_a_sitting_closes_by_itself_at_its_time(course, trainee, monkeypatch):
    exam, now = make_exam(course, opened=False), timezone.now()
    with pytest.raises(Refusal, match="in the future"):
        sittings.open_sitting(exam, Occasion.BEFORE, now)
    sittings.open_sitting(exam, Occasion.BEFORE, now + timedelta(hours=1))
    quiz = sit(exam, trainee, stop_after=1)
    monkeypatch.setattr(timezone, "now", lambda: now + timedelta(hours=2))
    assert next_item(trainee, quiz.pk) is None
    assert not sittings.sittings_to_sit(trainee)


def test_sittings_go_forwards_and_end_with_the_exam(course):
    exam = make_exam(course)
    sittings.open_sitting(exam, Occasion.AFTER)
    assert [sitting.is_open for sitting in exam.sittings.all()] == [False, True]
    with pytest.raises(Conflict, match="cannot follow"):
        sittings.open_sitting(exam, Occasion.BEFORE)
    stale = Exam.objects.get()
    exams.close_exam(exam)
    assert not exam.sittings.open()
    with pytest.raises(Conflict, match="answers are out"):
        sittings.open_sitting(stale, Occasion.LATER)


def test_leaving_the_course_suspends_a_paper(course, trainee):
    exam = make_exam(course)
    quiz = sit(exam, trainee, stop_after=2)
    courses.remove_trainee(course, trainee)
    sittings.open_sitting(exam, Occasion.BEFORE)
    assert next_item(trainee, quiz.pk) is None
    courses.enrol(course, trainee)
    assert sit(exam, trainee).answered == 10


def test_the_start_page_offers_an_exam_until_it_is_finished(client_of, course, trainee):
    exam, client = make_exam(course), client_of(trainee)
    assert "Start the exam" in client.get("/").text
    sit(exam, trainee, stop_after=1)
    assert "Resume the exam" in client.get("/").text
    sit(exam, trainee)
    assert exam.name not in client.get("/").text


def test_patients_return_to_practice_only_when_no_exam_needs_them(course):
    large = make_exam(course)
    small = make_exam(make_course(), large.collection, patients=2)
    with pytest.raises(Conflict):
        exams.release_patients(large)
    with pytest.raises(Conflict):
        courses.unassign(course, large.collection)
    exams.close_exam(large)
    large.refresh_from_db()
    assert exams.release_patients(large) == 3
    assert set(Case.objects.filter(patient__reserved=True)) == set(small.cases.all())


def test_a_second_exam_on_reviewed_patients_is_questioned_and_marked(course, trainee):
    first = make_exam(course)
    sit(first, trainee)
    exams.close_exam(first)
    patients = [patient.pk for patient in exams.patients_of(first)]
    with pytest.raises(Refusal, match="already been shown 5 of these 5"):
        exams.create_exam(course, first.collection, "Again", patients)
    assert sit(make_exam(course, first.collection, 2, "Again"), trainee).paper.patients_seen == 2


def test_an_exam_is_sat_through_the_api(client_of, course, trainee):
    make_exam(course)
    make_exam(make_course(), name="Someone else's")
    client = client_of(trainee)
    [exam] = client.get("/api/v1/exams/").json()["results"]
    assert exam["sittings"] == [{"sitting": "before", "open": True, "closes_at": None}]
    quiz = client.post(f"/api/v1/exams/{exam['id']}/sit/").json()
    assert (quiz["mode"], quiz["length"]) == ("exam", 10)


def test_patients_met_in_practice_or_its_feedback_need_confirming(client_of, course, trainee):
    collection = ready_collection(20)
    courses.assign(course, collection)
    [item] = answer(start_quiz(trainee, collection, length=1))
    examples = Answer.objects.get().examples
    met = Case.objects.filter(pk__in=[item.case_id, *(case for case, _ in examples)])
    client = client_of(course.owner)
    url = f"{reverse('courses:new_exam', args=[course.pk])}?collection={collection.pk}&size=2"
    page = client.get(url).context
    seen = {each.pk for each, _ in page["patients"] if each.seen_by}
    assert seen == {case.patient_id for case in met}
    assert not seen & page["ticked"]
    asked = {"name": "Colon", "patients": [item.case.patient_id]}
    assert "already been shown 1 of these 1" in client.post(url, asked).text
    assert not Exam.objects.exists()
    assert client.post(url, asked | {"ignore_warnings": "on"}).status_code == 302
