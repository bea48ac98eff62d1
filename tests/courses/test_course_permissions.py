"""Every route of courses, exams, progress and records, against every kind of person."""

import re

import pytest
from django.db import transaction
from django.test import Client

from cases.models import Collection
from courses import urls
from courses.enrolment.invitations import invite
from courses.exams import services as exams
from quiz.models import Dispute
from tests.support.courses import make_assignment, make_course, make_exam, sit
from tests.support.factories import make_user
from tests.support.trials import make_trial
from tests.support.world import routes

TRAINEE, CLASSMATE, OUTSIDER = "trainee", "classmate", "outsider"
LEADS = {"instructor", "admin"}
STAFF = {"co-instructor", *LEADS}
SIGNED_IN = {TRAINEE, CLASSMATE, OUTSIDER, "other instructor", *STAFF}
# Any route that is not listed is for the course's instructors and admins.
ALLOWED = {
    "join/<slug:token>/": {"anonymous", *SIGNED_IN},
    "progress/": SIGNED_IN,
    "courses/": SIGNED_IN,
    "courses/<int:course_id>/collections/<int:collection_id>/hand-over/": {"admin"},
    "courses/<int:course_id>/collections/<int:collection_id>/assign/": LEADS,
    "courses/<int:course_id>/collections/<int:collection_id>/restrict/": LEADS,
    "courses/<int:course_id>/delete/": LEADS,
    "courses/<int:course_id>/instructors/add/": LEADS,
    "courses/<int:course_id>/instructors/<int:user_id>/remove/": LEADS,
    "courses/assignments/<int:assignment_id>/start/": {TRAINEE, CLASSMATE},
    "courses/exams/<int:exam_id>/sit/": {TRAINEE, CLASSMATE},
    "courses/results/<int:quiz_id>/": {TRAINEE},
    "courses/results/<uuid:item_id>/": {TRAINEE},
    "courses/results/<uuid:item_id>/media/": {TRAINEE},
    "api/v1/assignments/": SIGNED_IN,
    "api/v1/assignments/<int:assignment_id>/start/": {TRAINEE, CLASSMATE},
    "api/v1/assignments/<int:assignment_id>/completion/": STAFF,
    "api/v1/courses/<int:course_id>/assignments/": STAFF,
    "api/v1/exams/": SIGNED_IN,
    "courses/trials/<int:trial_id>/consent/": {TRAINEE, CLASSMATE},
    "api/v1/trials/": SIGNED_IN,
    "api/v1/trials/<int:trial_id>/consent/": {TRAINEE, CLASSMATE},
    "api/v1/trials/<int:trial_id>/decline/": {TRAINEE, CLASSMATE},
    "api/v1/trials/<int:trial_id>/withdraw/": {TRAINEE, CLASSMATE},
    "api/v1/exams/<int:exam_id>/sit/": {TRAINEE, CLASSMATE},
    "api/v1/exams/<int:exam_id>/report/": STAFF,
    "api/v1/collections/<int:collection_id>/progress/": {TRAINEE, CLASSMATE, *STAFF},
}


@pytest.mark.usefixtures("rough_charts")
@pytest.mark.one_database
def test_each_route_admits_only_its_people(client_of, instructor, admin, trainee):
    classmate = make_user("trainee")
    exam = make_exam(make_course(instructor, [trainee, classmate]), patients=1)
    Collection.objects.update(owner=instructor, restricted=True)
    quiz, invitation = sit(exam, trainee), invite(exam.course, 1)
    exams.close_exam(exam)
    ids = {
        "assignment_id": make_assignment(exam.course, exam.collection).pk,
        "course_id": exam.course_id,
        "collection_id": exam.collection_id,
        "exam_id": exam.pk,
        "trial_id": make_trial(make_exam(exam.course, patients=1, name="Of the trial")).pk,
        "trainee_id": trainee.pk,
        "user_id": trainee.pk,
        "quiz_id": quiz.pk,
        "item_id": quiz.items.first().pk,
        "invitation_id": invitation.pk,
        "token": invitation.token,
        "dispute_id": Dispute.objects.create(case=exam.cases.first(), trainee=trainee).pk,
    }
    people = {TRAINEE: trainee, CLASSMATE: classmate, OUTSIDER: make_user("trainee")}
    people |= {"instructor": instructor, "other instructor": make_user("instructor")}
    people["co-instructor"] = make_user("instructor")
    exam.course.co_instructors.add(people["co-instructor"])
    clients = {name: client_of(user) for name, user in people.items()}
    clients |= {"admin": client_of(admin), "anonymous": Client()}

    def admitted(client, url):
        with transaction.atomic():
            responses = [client.get(url), client.post(url)]
            transaction.set_rollback(True)
        return any(
            response.status_code not in (401, 403, 404, 405)
            and not response.get("Location", "").startswith("/sign-in/")
            for response in responses
        )

    for route in {*routes(urls.urlpatterns), *ALLOWED}:
        url = "/" + re.sub(r"<\w+:(\w+)>", r"{\1}", route).format(**ids)
        found = {name for name, client in clients.items() if admitted(client, url)}
        # The instructor owns the collection, which the co-instructor does not come to manage.
        usual = LEADS if route.startswith("collections/") else STAFF
        assert found == ALLOWED.get(route, usual), route


def test_a_trainee_cannot_create_a_course(client_of, trainee):
    assert client_of(trainee).post("/courses/", {"name": "Mine"}).status_code == 403


@pytest.mark.parametrize("role", ["instructor", "admin"])
def test_only_an_admin_lists_other_peoples_courses(client_of, db, role):
    make_course(name="Not yours")
    listed = "Not yours" in client_of(make_user(role)).get("/courses/").text
    assert listed == (role == "admin")


def test_an_instructor_reaches_only_the_courses_own_trainees(client_of, instructor, trainee):
    exam, client = make_exam(make_course(instructor), patients=1), client_of(instructor)
    assert client.get(f"/courses/{exam.course_id}/trainees/{trainee.pk}/").status_code == 404
    assert client.get(f"/courses/exams/{exam.pk}/report/{trainee.pk}/").status_code == 404
