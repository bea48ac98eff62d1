"""Exams on three classes, of which the second and third must not be missed."""

import pytest
from django.urls import reverse

from common.errors import Refusal
from courses.exams.services import close_exam, set_standards
from courses.records.exports import answer_rows, imrmc_rows
from tests.support.courses import make_course, make_exam, sit
from tests.support.factories import make_collection, make_user
from tests.support.snapshots import built_once


@built_once
def exam_of_nine():
    """One trainee calls two cancers neoplastic and a neoplasm benign. The other gives up."""
    first, second = trainees = [make_user("trainee", name) for name in "ab"]
    collection = make_collection(12, per_patient=3, classes=3)
    exam = make_exam(make_course(None, trainees), collection, patients=3)
    set_standards(exam, {"accuracy": 80, "sensitivity": 80}, 10, 30)
    sit(exam, first, wrong={1, 2, 5})
    sit(exam, second, stop_after=2)
    close_exam(exam)
    exam.refresh_from_db()
    return exam


@pytest.fixture
def exam(db):
    return exam_of_nine()


def papers(client, exam):
    report = client.get(f"/api/v1/exams/{exam.pk}/report/").json()
    return [trainee["papers"][0] for trainee in report["trainees"]]


def report_pages(client_of, exam):
    trainee = exam.course.trainees.get(username="a")
    instructor = client_of(exam.course.owner)
    return [
        instructor.get(reverse("courses:exam_report", args=[exam.pk])).text,
        instructor.get(reverse("courses:trainee_report", args=[exam.pk, trainee.pk])).text,
        client_of(trainee).get(trainee.quizzes.get().get_absolute_url(), follow=True).text,
    ]


def test_a_cancer_called_neoplastic_is_wrong_but_not_missed(client_of, exam):
    finished, unfinished = papers(client_of(exam.course.owner), exam)
    figures = {name: (each["hits"], each["total"]) for name, each in finished["figures"].items()}
    assert [figures[name] for name in ("accuracy", "sensitivity", "npv")] == [
        (6, 9),
        (5, 6),
        (3, 4),
    ]
    assert finished["verdicts"] == {"accuracy": "below", "sensitivity": "reached"}
    assert finished["confusion"]["counts"] == [[3, 0, 0], [1, 2, 0], [0, 2, 1]]
    assert unfinished["confusion"] is None
    for page in report_pages(client_of, exam):
        assert "cancer called neoplastic, 2 of 3" in page
        assert "“neoplastic” or “cancer”" in page
    assert ["a", "case-002", "cancer", "neoplastic", 0] in [
        row[:5] for row in answer_rows(exam.collection)
    ]
    scores = {(row[0], row[1]): row[3] for row in imrmc_rows(exam.collection)}
    assert (scores["a", "case-002"], scores["a", "case-001"]) == (1, 0)


@pytest.mark.parametrize("positive", [False, True])
def test_without_a_split_its_figures_are_left_out(client_of, exam, positive):
    exam.collection.labels.update(positive=positive)
    client = client_of(exam.course.owner)
    assert papers(client, exam)[0]["verdicts"] == {"accuracy": "below", "sensitivity": "unknown"}
    for page in (*report_pages(client_of, exam), client.get(exam.get_absolute_url()).text):
        assert page.count("Sensitivity") == page.count("NPV are left out") == 1
    standards = {"acceptable_error": 10, "unacceptable_error": 30, "accuracy": 60}
    client.post(exam.get_absolute_url(), standards)
    exam.refresh_from_db()
    assert exam.thresholds == {"accuracy": 60, "sensitivity": 80}
    records = client.get(reverse("courses:records", args=[exam.collection_id])).text
    assert "CSV for iMRMC" not in records
    with pytest.raises(Refusal, match="must not be missed"):
        list(imrmc_rows(exam.collection))
