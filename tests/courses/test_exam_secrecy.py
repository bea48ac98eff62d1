"""A trainee tries every route there is to learn an exam's answers early.

The site is read twice, the second time with the exam's diagnoses swapped. If the two readings are
the same to the byte, nothing in them can tell the diagnoses.
"""

import itertools
import re

import pytest
from django.db import transaction
from django.urls import reverse

from cases.models import Case
from courses import services as courses
from courses.exams import services as exams
from courses.exams import sittings
from courses.models import Occasion
from quiz.banks import current_bank
from quiz.learning.memory import Memory
from quiz.lessons.services import first_lesson
from quiz.models import Answer, Item, Quiz
from quiz.progress.services import progress
from quiz.taking.next_item import next_item
from quiz.taking.starting import start_quiz
from tests.support.courses import answer, make_course, make_exam, sit
from tests.support.factories import make_user
from tests.support.practice import ready_collection
from tests.support.world import routes

# These say nothing of cases: the first is slow to make, and the second would end the session.
SKIPPED = {"api/v1/schema/", "sign-out/"}


def addresses(exam, trainee):
    items = Item.objects.filter(quiz__trainee=trainee, case__exams=exam)
    quizzes = Quiz.objects.filter(trainee=trainee)
    known = {
        "collection_id": [exam.collection_id],
        "case_id": [exam.cases.first().pk, Case.objects.for_practice().first().pk],
        "course_id": [exam.course_id],
        "exam_id": [exam.pk],
        "trainee_id": [trainee.pk],
        "quiz_id": [quiz.pk for quiz in quizzes],
        "item_id": {
            item.pk
            for quiz in quizzes
            for ordered in [items.filter(quiz=quiz).order_by("position")]
            for item in (ordered.first(), ordered.last())
            if item
        },
    }
    for route in set(routes()) - SKIPPED:
        names = re.findall(r"<(?:\w+:)?(\w+)>", route)
        for values in itertools.product(*(known.get(name, [0]) for name in names)):
            yield "/" + re.sub("<.*?>", "{}", route).format(*values)


def read_site(client, urls):
    def read(method, url, **data):
        with transaction.atomic():
            response = method(url, data)
            transaction.set_rollback(True)
        body = re.sub(rb'(csrfmiddlewaretoken|nonce)" value="[\w-]+"', b"", response.getvalue())
        return response.status_code, {**response.headers, "Expires": ""}, body

    site = {url: read(client.get, url) for url in urls}
    for url in urls:
        if url.endswith(("/answer/", "/dispute/", "/end/")):
            site[f"POST {url}"] = read(client.post, url, choice="benign", confidence="high")
    return site


def leaks(client, exam, trainee, *, as_asked=False):
    """The addresses whose replies depend on the diagnoses. `as_asked` swaps the snapshots too."""
    urls = sorted(addresses(exam, trainee))
    before = read_site(client, urls)
    with transaction.atomic():
        for case in exam.cases.all():
            other = exam.collection.labels.exclude(pk=case.label_id).get()
            Case.objects.filter(pk=case.pk).update(label=other, explanation="Secret")
            case.media.update(key_time=1)
            if as_asked:
                case.items.filter(quiz__mode="exam").update(label=other)
        after = read_site(client, urls)
        transaction.set_rollback(True)
    return [url for url in before if before[url] != after[url]], before


def shows_exam_pictures(site, exam):
    pictures = {case.lead.playable_path.read_bytes() for case in exam.cases.all()}
    return [url for url, (_, _, body) in site.items() if body in pictures]


@pytest.fixture
def exam(instructor, trainee):
    """The trainee practised on half the collection before its patients were reserved."""
    collection = ready_collection(20)
    practice = start_quiz(trainee, collection, length=12)
    answer(practice, wrong=range(0, 20, 3))
    exam = make_exam(make_course(instructor, [trainee]), collection)
    current_bank(collection.pk)  # or the first reading would begin with a cache made before it
    first_lesson(collection)  # or each reading would make it under a new id
    return exam


def test_the_expected_accuracy_does_not_move_with_the_answered_cases_diagnoses(trainee):
    collection = ready_collection(20)
    answer(start_quiz(trainee, collection, length=20))
    habit = collection.labels.first()
    Answer.objects.update(choice=habit)
    before = progress(trainee, collection).curve
    collection.cases.update(label=habit)  # which would make the habit a perfect reading
    assert len(before) == 20
    assert progress(trainee, collection).curve == before


@pytest.mark.usefixtures("rough_charts")
@pytest.mark.one_database
def test_no_route_tells_an_answer_until_the_exam_closes(client_of, exam, trainee):
    client = client_of(trainee)
    found, site = leaks(client, exam, trainee)
    assert (found, shows_exam_pictures(site, exam)) == ([], []), "before starting"

    next_item(trainee, sit(exam, trainee, wrong={1}, stop_after=3).pk)
    assert leaks(client, exam, trainee, as_asked=True)[0] == [], "part of the way through"

    sit(exam, trainee, wrong={1})
    found, site = leaks(client, exam, trainee, as_asked=True)
    assert (found, shows_exam_pictures(site, exam)) == ([], []), "finished, while others sit"

    sittings.close_sitting(exam)
    found, site = leaks(client, exam, trainee)
    assert (found, shows_exam_pictures(site, exam)) == ([], []), "between sittings"

    exams.close_exam(exam)
    found, site = leaks(client, exam, trainee)
    assert found
    assert shows_exam_pictures(site, exam)
    assert all(url.startswith("/courses/results/") for url in found)


def test_practice_never_asks_or_shows_a_reserved_patient(exam, trainee):
    shown = set()
    for how in ({}, {"level": 5}):
        for item in answer(start_quiz(trainee, exam.collection, length=20, **how)):
            examples = Item.objects.get(pk=item.pk).answer.examples
            shown |= {item.case_id, *(case for case, _ in examples)}
    assert shown == {case.pk for case in Case.objects.for_practice()}


def result(client, quiz):
    return client.get(reverse("courses:exam_result", args=[quiz.pk]))


def test_only_the_total_of_a_long_finished_paper_shows_between_sittings(client_of, trainee):
    quitter = make_user("trainee")
    course = make_course(None, [trainee, quitter])
    long, short = make_exam(course), make_exam(course, patients=4, name="Short")
    finished, brief = sit(long, trainee, wrong={1}), sit(short, trainee)
    unfinished = sit(long, quitter, stop_after=1)
    assert result(client_of(trainee), finished).context["score"] is None
    for exam in (long, short):
        sittings.close_sitting(exam)
    assert result(client_of(trainee), finished).context["score"] == (9, 10)
    assert result(client_of(trainee), brief).context["score"] is None
    assert result(client_of(quitter), unfinished).context["score"] is None


def test_one_exams_answers_wait_for_another_on_the_same_patients(client_of, trainee):
    bystander = make_user("trainee")
    first = make_exam(make_course(None, [trainee, bystander]))
    second = make_exam(make_course(None, [trainee]), first.collection, 1, opened=False)
    quiz, other_quiz = sit(first, trainee), sit(first, bystander)
    exams.close_exam(first)
    client, item = client_of(trainee), quiz.items.first().pk

    def released():
        urls = [
            reverse(name, args=[item]) for name in ("courses:exam_review", "courses:exam_media")
        ]
        statuses = {client.get(url).status_code for url in urls}
        assert statuses == ({200} if "Reference diagnosis" in result(client, quiz).text else {403})
        return statuses == {200}

    assert not released()
    assert "Reference diagnosis" in result(client_of(bystander), other_quiz).text
    sittings.open_sitting(second, Occasion.BEFORE)
    sit(second, trainee)
    courses.remove_trainee(second.course, trainee)
    assert not released()
    exams.close_exam(second)
    assert released()
    seen = Memory.unpack(trainee.abilities.get().memory).case_ids
    assert set(seen) == set(quiz.items.values_list("case", flat=True))


def test_a_review_closes_while_its_returned_cases_could_be_asked_in_practice(
    client_of, exam, trainee
):
    quiz = sit(exam, trainee)
    exams.close_exam(exam)
    exam.refresh_from_db()
    start_quiz(trainee, exam.collection)
    assert "Reference diagnosis" in result(client_of(trainee), quiz).text
    exams.release_patients(exam)
    assert "Reference diagnosis" not in result(client_of(trainee), quiz).text
