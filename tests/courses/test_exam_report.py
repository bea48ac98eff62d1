import pytest
from django.urls import reverse

from cases.models import Case
from courses.exams import sittings
from courses.exams.reports import exam_report
from courses.models import Occasion
from tests.support.courses import make_course, make_exam, sit
from tests.support.factories import make_user
from tests.support.snapshots import built_once

PAIR = (Occasion.BEFORE, Occasion.AFTER)


@built_once
def exam_sat_twice():
    """Odd cases are positive. "a" goes from 6 to 9 of 10, "b" from 7 to 8, and "c" gives up."""
    a, b, c, _ = trainees = [make_user("trainee", name) for name in "abcd"]
    exam = make_exam(make_course(None, trainees))
    sit(exam, a, wrong={0, 1, 3, 5})
    sit(exam, b, wrong={1, 2, 4}, confidence="low")
    sit(exam, c)
    sittings.open_sitting(exam, Occasion.AFTER)
    sit(exam, a, wrong={0})
    sit(exam, b, wrong={1, 3})
    sit(exam, c, stop_after=4)
    return exam


@pytest.fixture
def exam(db):
    return exam_sat_twice()


def test_gains_and_verdicts(client_of, exam):
    client = client_of(exam.course.owner)
    standards = {"acceptable_error": 5, "unacceptable_error": 50, "high_confidence_npv": 90}
    client.post(exam.get_absolute_url(), standards | {"accuracy": 50})
    report = client.get(f"/api/v1/exams/{exam.pk}/report/").json()
    [gain] = report["gains"]
    assert (gain["value"], gain["trainees"], gain["cases"]) == (pytest.approx(0.2), 2, 10)
    a, b, c, d = report["trainees"]
    assert [each["gains"][0]["value"] for each in (a, b)] == pytest.approx([0.3, 0.1])
    assert [paper["verdicts"] for paper in a["papers"] + b["papers"]] == [
        {"accuracy": "reached", "high_confidence_npv": "below"},
        {"accuracy": "shown", "high_confidence_npv": "reached"},
        {"accuracy": "reached", "high_confidence_npv": "unknown"},
        {"accuracy": "reached", "high_confidence_npv": "below"},
    ]
    npv = b["papers"][1]["figures"]["high_confidence_npv"]
    assert (npv["hits"], npv["total"]) == (5, 7)
    assert (c["gains"], c["papers"][1]["figures"], d["papers"]) == ([], None, [])
    # Each of c's answers adds ln(0.95 / 0.5) = 0.642.
    assert c["cusum_signal"] == report["cusum"]["limit"] // 0.642 + 1


def test_corrections_regrade_and_retired_cases_drop_out(exam):
    Case.objects.filter(name="case-000").update(label=exam.collection.labels.get(positive=True))
    Case.objects.filter(name="case-001").update(retired=True)
    report = exam_report(exam)
    a = report.trainees[0]
    assert [marks.figures.accuracy for marks in a.marks.values()] == [(7, 9), (9, 9)]
    assert report.gains[PAIR].cases == report.cases == 9


def test_a_case_missed_by_one_sitting_is_left_out_of_the_pairing(exam):
    late = make_user("trainee", "e")
    late.groups.add(exam.course.group)
    Case.objects.filter(name="case-009").update(retired=True)
    sit(exam, late)
    Case.objects.update(retired=False)
    sittings.open_sitting(exam, Occasion.LATER)
    sit(exam, late, wrong={9})
    assert exam_report(exam).gains[Occasion.AFTER, Occasion.LATER] == ((0, None, None), 1, 9)


def test_every_printed_report_disclaims_and_states_its_parameters(client_of, exam):
    client = client_of(exam.course.owner)
    urls = [reverse("courses:trainee_report", args=[exam.pk, t.pk]) for t in exam.course.trainees]
    for url in [reverse("courses:exam_report", args=[exam.pk]), *urls[:3]]:
        text = client.get(url).text
        assert "does not certify clinical competence" in text
        assert "acceptable error rate 10%, unacceptable 30%, limit h =" in text
    assert "has not sat the exam" in client.get(urls[3]).text


def test_a_report_survives_the_loss_of_every_case(client_of, exam):
    Case.objects.update(retired=True)
    client, trainee = client_of(exam.course.owner), exam.course.trainees[0]
    assert "No results yet" in client.get(reverse("courses:exam_report", args=[exam.pk])).text
    assert (
        client.get(reverse("courses:trainee_report", args=[exam.pk, trainee.pk])).status_code == 200
    )


def test_error_rates_out_of_order_are_refused(client_of, exam):
    rates = {"acceptable_error": 30, "unacceptable_error": 30}
    assert "must be below" in client_of(exam.course.owner).post(exam.get_absolute_url(), rates).text
