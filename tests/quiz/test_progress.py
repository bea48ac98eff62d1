from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from courses.exams import sittings
from courses.models import Occasion
from courses.standings import standings
from courses.statistics.trend import MIN_ANSWERS, Trend, trend
from quiz.models import Ability, Answer, Dispute
from quiz.taking.starting import start_quiz
from ratings.importing.storing import import_ratings
from tests.support.courses import answer, make_course, make_exam, sit
from tests.support.factories import make_user
from tests.support.practice import ready_collection


@pytest.fixture
def collection(db):
    return ready_collection(12)


def practise(trainee, collection, **how):
    """Through every practice case once."""
    answer(start_quiz(trainee, collection, level=3, length=12), **how)


def test_figures_physicians_and_the_review_list(client_of, trainee, collection):
    ratings = b"case,one,two\ncase-000,benign,neoplastic\ncase-001,neoplastic,neoplastic\n"
    import_ratings(collection, ratings, "ratings.csv")
    practise(trainee, collection, wrong={0, 1, 3})
    unsure = Answer.objects.filter(item__case__name__in=["case-000", "case-001", "case-002"])
    unsure.update(confidence="low")
    client = client_of(trainee)
    found = client.get(f"/api/v1/collections/{collection.pk}/progress/").json()

    def counts(figures):
        return {name: (each["hits"], each["total"]) for name, each in figures.items()}

    assert counts(found["figures"]) == {
        "accuracy": (9, 12),
        "sensitivity": (4, 6),
        "specificity": (5, 6),
        "npv": (5, 7),
        "high_confidence_accuracy": (8, 9),
        "low_confidence_accuracy": (1, 3),
        "high_confidence_npv": (4, 5),
        "high_confidence_share": (9, 12),
    }
    assert counts(found["comparison"]["physicians"])["specificity"] == (1, 2)
    assert counts(found["comparison"]["trainee"])["accuracy"] == (0, 2)
    assert [miss["confidence"] for miss in found["review"]] == ["high", "low", "low"]
    first, *_, last = found["curve"]
    assert last["ability"] == Ability.objects.get().skill["ability"]
    assert last["ability_sd"] < first["ability_sd"]
    assert "4 ratings of 2 cases" in client.get(reverse("quiz:progress")).text


def test_repeats_and_exams_leave_the_figures_alone(client_of, trainee, collection):
    exam = make_exam(make_course(None, [trainee]), collection, patients=2)
    client, url = client_of(trainee), f"/api/v1/collections/{collection.pk}/progress/"
    assert client.get(url).json()["figures"]["npv"]["value"] is None
    assert "Nothing to show yet" in client.get(reverse("quiz:progress")).text
    practise(trainee, collection)
    before = client.get(url).json()
    sit(exam, trainee, wrong={0, 1})
    assert client.get(url).json() == before
    answer(start_quiz(trainee, collection, length=2), wrong=range(12))
    assert client.get(url).json()["figures"] == before["figures"]


FLAT, RISING = [0.0] * MIN_ANSWERS, [n / 100 for n in range(MIN_ANSWERS)]


@pytest.mark.parametrize(
    ("abilities", "accuracy", "idle_days", "expected"),
    [
        ([], None, 0, Trend.NOT_STARTED),
        (RISING[1:], 0.7, 0, Trend.STARTING),
        (RISING, 0.7, 13, Trend.PROGRESSING),
        (RISING, 0.7, 14, Trend.INACTIVE),
        ([-2.0, *FLAT[1:]], 0.7, 0, Trend.STUCK),
        (FLAT, 0.95, 30, Trend.STRONG),
    ],
)
def test_trends(abilities, accuracy, idle_days, expected):
    assert trend(abilities, len(abilities), accuracy, idle_days) == expected


def test_someone_who_has_used_up_a_small_collection_is_not_just_starting():
    assert trend(RISING[:30], 100, 0.7, 0) == Trend.REPEATING


def test_the_course_table_puts_those_who_need_attention_first(collection, monkeypatch):
    for module in ("courses.statistics.trend", "courses.standings"):
        monkeypatch.setattr(f"{module}.WINDOW", 8)
        monkeypatch.setattr(f"{module}.MIN_ANSWERS", 10)
    monkeypatch.setattr("courses.statistics.trend.STRONG_ACCURACY", 1)
    good, idle, _, poor = trainees = [make_user("trainee", name) for name in "abcd"]
    practise(good, collection)
    practise(poor, collection, wrong=range(12))
    answer(start_quiz(idle, collection, length=1))
    idle.abilities.update(answered_at=timezone.now() - timedelta(days=20))
    rows = standings(make_course(None, trainees), collection)
    assert [(row.trainee.username, row.trend) for row in rows] == [
        ("d", Trend.STUCK),
        ("b", Trend.INACTIVE),
        ("c", Trend.NOT_STARTED),
        ("a", Trend.PROGRESSING),
    ]
    assert rows[0].change < 0 < rows[3].change


def test_queries_do_not_grow_with_trainees_or_answers(client_of, instructor, trainee, collection):
    exam = make_exam(make_course(instructor), collection, patients=2)
    course, client = exam.course, client_of(instructor)

    def queries_after_adding(*trainees):
        for each in trainees:
            each.groups.add(course.group)
            sit(exam, each)
            Dispute.objects.create(case=exam.cases.first(), trainee=each)
            for who in (each, trainee):
                answer(start_quiz(who, collection, length=2), wrong=range(12))
        urls = [
            reverse("courses:courses"),
            course.get_absolute_url(),
            exam.get_absolute_url(),
            reverse("courses:trainee_progress", args=[course.pk, trainee.pk]),
            reverse("courses:exam_report", args=[exam.pk]),
            reverse("courses:records", args=[collection.pk]),
            reverse("courses:download_answers", args=[collection.pk]),
        ]
        with CaptureQueriesContext(connection) as queries:
            assert {client.get(url).status_code for url in urls} == {200}
        return len(queries)

    few = queries_after_adding(trainee)
    sittings.open_sitting(exam, Occasion.AFTER)
    assert queries_after_adding(*(make_user("trainee") for _ in range(3))) == few
