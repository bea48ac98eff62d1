"""A trainee's flag reaches someone, and the reply reaches the trainee."""

from datetime import timedelta

import pytest
from django.db.models import F
from django.urls import reverse

from accounts.models import User
from cases.models import Collection
from courses.exams import services as exams
from courses.records.disputes import own_disputes, resolve_dispute
from quiz.feedback.services import dispute_case
from quiz.models import Dispute, Quiz
from quiz.taking.ending import end_quiz
from quiz.taking.starting import start_quiz
from quiz.visibility import own_item
from tests.support.courses import answer, make_course
from tests.support.factories import make_user
from tests.support.practice import ready_collection

pytestmark = pytest.mark.usefixtures("rough_charts")

COMMENT, REPLY, NEWS = "Surely benign", "No: see the dark crypts", "replied to 1 of your flags"


@pytest.fixture
def item(trainee):
    """Flagged by a trainee who is in no course, on a collection with no owner."""
    User.objects.filter(pk=trainee.pk).update(first_name="Kim Lee")
    [item] = answer(start_quiz(trainee, ready_collection(10), length=1))
    dispute_case(own_item(trainee, item.pk), COMMENT)
    return item


@pytest.fixture
def replied(item):
    resolve_dispute(Dispute.objects.get(), REPLY)
    return item


@pytest.mark.parametrize(
    ("viewer", "named"),
    [("any instructor", False), ("their instructor", True), ("owner", True), ("admin", True)],
)
def test_a_flag_reaches_whoever_manages_the_collection(client_of, item, trainee, viewer, named):
    user, collection = (
        make_user("admin" if viewer == "admin" else "instructor"),
        item.quiz.collection,
    )
    if viewer == "their instructor":
        make_course(user, [trainee])
    if viewer == "owner":
        Collection.objects.update(owner=user)
    client, url = client_of(user), reverse("courses:records", args=[collection.pk])
    for start in ("/", "/courses/"):
        assert "1 flag awaits a reply" in client.get(start).text
        assert url in client.get(start).text
    page = client.get(url).text
    assert COMMENT in page
    assert ("Kim Lee" in page, trainee.username in page) == (named, named)
    resolve = reverse("courses:resolve_dispute", args=[collection.pk, Dispute.objects.get().pk])
    client.post(resolve, {"reply": REPLY})
    assert "a reply" not in client.get("/").text
    assert REPLY in client_of(trainee).get("/progress/flags/").text


def test_nobody_else_hears_of_a_flag(client_of, item, instructor):
    Collection.objects.update(owner=make_user("instructor"))
    for user in (instructor, make_user("trainee")):
        assert "awaits" not in client_of(user).get("/").text
        assert COMMENT not in client_of(user).get("/progress/flags/").text


def test_a_reply_that_came_second_is_given_back(client_of, replied, instructor):
    url = reverse(
        "courses:resolve_dispute", args=[replied.quiz.collection_id, Dispute.objects.get().pk]
    )
    assert "My own words" in client_of(instructor).post(url, {"reply": "My own words"}).text


def test_a_reply_is_announced_for_a_week_and_until_the_next_quiz(client_of, item, trainee):
    client = client_of(trainee)
    assert NEWS not in client.get("/").text
    assert "Awaits a reply" in client.get("/progress/flags/").text
    resolve_dispute(Dispute.objects.get(), REPLY)
    assert item.get_absolute_url() in client.get("/progress/flags/").text
    Quiz.objects.update(started_at=F("started_at") - timedelta(days=30))
    Dispute.objects.update(resolved_at=F("resolved_at") - timedelta(days=20))
    assert NEWS in client.get("/").text
    start_quiz(trainee, item.quiz.collection)
    assert NEWS not in client.get("/").text
    Dispute.objects.update(resolved_at=F("resolved_at") + timedelta(days=19))
    assert NEWS in client.get("/").text


def told(client):
    pages = client.get("/").text + client.get("/progress/flags/").text
    return {text for text in (COMMENT, REPLY, NEWS) if text in pages}


def test_flags_close_while_a_quiz_could_ask_their_cases(client_of, replied, trainee):
    client, quiz = client_of(trainee), start_quiz(trainee, replied.quiz.collection)
    assert told(client) == {NEWS}
    assert "Finish or end" in client.get("/progress/flags/").text
    end_quiz(trainee, quiz.pk)
    assert told(client) == {COMMENT, REPLY, NEWS}


def test_a_reserved_case_does_not_even_tell_of_its_reply(client_of, item, trainee):
    client, collection = client_of(trainee), item.quiz.collection
    exams.create_exam(make_course(), collection, "Exam", [item.case.patient_id])
    assert "set aside for exams" in client.get("/progress/flags/").text
    before = client.get("/progress/flags/").text.split('id="flags"')[1]
    resolve_dispute(Dispute.objects.get(), REPLY)
    assert client.get("/progress/flags/").text.split('id="flags"')[1] == before
    assert told(client) == set()


def test_flags_close_with_their_collection(client_of, replied, trainee):
    Collection.objects.update(restricted=True)
    assert told(client_of(trainee)) == set()


def test_a_reply_to_an_old_flag_comes_first(client_of, item, trainee, instructor):
    first, collection = Dispute.objects.get(), item.quiz.collection
    for case in collection.cases.exclude(pk=item.case_id):
        Dispute.objects.create(case=case, trainee=trainee)
    Dispute.objects.create(case=item.case, trainee=make_user("trainee"))
    assert "11 flags await" in client_of(instructor).get("/").text
    resolve_dispute(first, REPLY)
    assert "10 flags await" in client_of(instructor).get("/").text
    assert own_disputes(trainee)[0] == first
