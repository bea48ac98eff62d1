"""Designing a trial, consent to it, and what locks with the first allocation."""

from dataclasses import replace

import pytest
from django.urls import reverse

from common.errors import Conflict, Refusal
from courses import services as courses
from courses.assignments.services import delete_assignment, update_assignment
from courses.exams import services as exams
from courses.exams.sittings import open_sitting
from courses.models import Assignment, Exam, Occasion, Trial
from courses.trials.allocation import allocate
from courses.trials.design import ArmPolicy, Design
from courses.trials.participation import consent, withdraw
from courses.trials.services import delete_trial, end_trial, open_trial, update_trial
from tests.support.courses import sit
from tests.support.forms import form_data
from tests.support.trials import make_trial


def filled(page, **typed):
    return dict(form_data(page, "name", **typed).lists())  # with every ticked arm


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"policies": (ArmPolicy("random"),)}, "2 to 4 arms"),
        ({"policies": tuple(ArmPolicy("level", n) for n in range(1, 6))}, "2 to 4 arms"),
        ({"policies": (ArmPolicy("random"),) * 2}, "its own way"),
        ({"policies": (ArmPolicy("random"), ArmPolicy("review"))}, "no policy"),
        ({"consent_text": " "}, "consent text"),
        ({"stratify_by": "roster"}, "Name a column"),
    ],
)
def test_a_faulty_design_stores_nothing(exam, fields, message):
    with pytest.raises(Refusal, match=message):
        make_trial(exam, **fields)
    assert not (Trial.objects.exists() or Assignment.objects.exists())


def test_a_form_sent_twice_makes_one_draft_that_no_trainee_sees(
    exam, instructor, trainee, client_of
):
    client, url = client_of(instructor), reverse("courses:new_trial", args=[exam.course_id])
    typed = {"name": "Order", "exam": exam.pk, "consent_text": "Please.\r\nThanks."}
    data = filled(client.get(url).text, **typed)
    led_to = [client.post(url, data).url for _ in range(2)]
    trial = Trial.objects.get()
    assert led_to == [trial.get_absolute_url()] * 2
    own = client_of(trainee)
    assert "Order" not in own.get("/").text
    assert own.get(f"{trial.get_absolute_url()}consent/").status_code == 404
    open_trial(trial)
    assert "Trial: Order" in own.get("/").text
    assert exam.sittings.open().get().occasion == Occasion.BEFORE


def test_two_tabs_keep_each_others_edits(recruited, instructor, client_of):
    client, url = client_of(instructor), reverse("courses:edit_trial", args=[recruited.pk])
    page = client.get(url).text
    client.post(url, filled(page, name="Renamed"))
    client.post(url, filled(page, stratify_by="before"))
    trial = Trial.objects.get()
    assert (trial.name, trial.stratify_by) == ("Renamed", "before")
    assert trial.participants.taking_part().count() == 2


def test_a_new_text_needs_new_consent_and_an_old_page_cannot_give_it(recruited, trainee):
    old = Design.of(recruited)
    assert update_trial(recruited, replace(old, consent_text="Something else.")) == 2
    with pytest.raises(Conflict, match="has changed"):
        consent(recruited, trainee, old.consent_version)
    with pytest.raises(Conflict, match="design has changed"):
        allocate(recruited, old.version)
    with pytest.raises(Conflict, match="At least 2 people"):
        allocate(recruited)


def test_the_first_allocation_locks_the_design_and_all_behind_it(running, instructor, client_of):
    design, assignment = Design.of(running), running.arms.first().assignment
    for attempt in (
        lambda: update_trial(running, replace(design, cases=9)),
        lambda: delete_trial(running),
        lambda: update_assignment(assignment, cases=9),
        lambda: delete_assignment(assignment),
        lambda: exams.close_exam(running.exam),
        lambda: exams.delete_exam(running.exam),
        lambda: exams.release_patients(running.exam),
        lambda: exams.set_standards(running.exam, {}, 5, 50),
        lambda: open_sitting(running.exam, Occasion.LATER),
        lambda: courses.unassign(running.course, running.collection),
        lambda: courses.delete_course(running.course),
    ):
        with pytest.raises(Conflict):
            attempt()
    client = client_of(instructor)
    assert (
        "no longer be changed"
        in client.post(f"{running.get_absolute_url()}edit/", follow=True).text
    )
    for action in ("edit", "delete"):
        assert client.post(f"{assignment.get_absolute_url()}{action}/").status_code == 404
    assert Design.of(Trial.objects.get()) == design


def test_no_list_tells_an_instructor_the_arms_while_people_can_join(running, instructor, client_of):
    client, assignment = client_of(instructor), running.arms.first().assignment
    assert client.get(assignment.get_absolute_url()).status_code == 404
    assert client.get(f"/api/v1/assignments/{assignment.pk}/completion/").status_code == 404
    assert client.get(f"/api/v1/courses/{running.course.pk}/assignments/").json()["count"] == 0
    assert "<th>Arm</th>" not in client.get(running.get_absolute_url()).text
    open_sitting(running.exam, Occasion.AFTER)  # which can still be undone
    assert "<th>Arm</th>" not in client.get(running.get_absolute_url()).text
    sit(running.exam, running.participants.first().trainee, stop_after=0)
    assert "<th>Arm</th>" in client.get(running.get_absolute_url()).text


def test_after_waits_for_the_allocation_or_the_trials_deletion(recruited, exam):
    with pytest.raises(Conflict, match="Allocate its participants first"):
        open_sitting(exam, Occasion.AFTER)
    delete_trial(recruited)
    assert not Assignment.objects.exists()
    open_sitting(exam, Occasion.AFTER)
    with pytest.raises(Conflict, match="past its “Before”"):
        make_trial(exam)


def test_a_course_with_only_a_draft_can_be_deleted(exam):
    make_trial(exam, opened=False)
    courses.delete_course(exam.course)
    assert not Exam.objects.exists()


def test_once_it_has_ended_the_exam_can_close_and_people_can_still_withdraw(running, trainee):
    end_trial(running)
    exam = running.exam
    exams.close_exam(exam)
    assert exam.closed_at == Exam.objects.get().closed_at is not None
    assert withdraw(running, trainee).withdrawn_at


def test_replying_through_the_api(exam, trainee, client_of):
    trial, client = make_trial(exam), client_of(trainee)

    def post(action, **body):
        return client.post(f"/api/v1/trials/{trial.pk}/{action}/", body, "application/json")

    [listed] = client.get("/api/v1/trials/").json()["results"]
    assert (listed["status"], listed["consent_text"]) == ("invited", trial.consent_text)
    refused = [post("consent"), post("consent", version="old"), post("withdraw")]
    assert [each.status_code for each in refused] == [400, 409, 409]
    assert post("decline").json()["status"] == "declined"
    assert post("consent", version=listed["version"]).json()["status"] == "needs_before"
    assert post("withdraw").json()["status"] == "withdrawn"
