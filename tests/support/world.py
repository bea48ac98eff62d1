"""One of every kind of object, each named with text that would be markup if it got the chance."""

import re

from django.test import Client
from django.urls import URLResolver, get_resolver

from accounts.models import User
from accounts.people import new_token
from cases.editing.services import edit_case
from cases.models import Case, Upload, UploadEntry
from common.tables.writing import csv_lines
from courses import services as courses
from courses.assignments.services import start_or_resume
from courses.enrolment import invitations
from courses.exams import services as exams
from courses.trials.allocation import allocate
from courses.trials.participation import consent
from courses.trials.services import end_trial
from jobs.models import Job
from quiz.lessons.services import add_page
from quiz.models import Dispute
from ratings.importing.storing import import_ratings
from ratings.importing.uploads import receive_ratings
from ratings.rounds.answering import Given, record_answer
from ratings.rounds.services import Invitee, create_round
from tests.cases.dropping.drops import make_drop
from tests.cases.importing.manifest_files import picture
from tests.support.courses import answer, make_assignment, make_course, make_exam, sit
from tests.support.factories import make_collection, make_user, rebuild, run_jobs
from tests.support.snapshots import built_once
from tests.support.trials import make_trial

MARKUP = '=<x-evil a="1">\'$é'


class World:
    def __init__(self, cases, classmates):
        self.owner, self.trainee = make_user("instructor"), make_user("trainee")
        self.classmates = [make_user("trainee") for _ in range(classmates)]
        User.objects.update(first_name=MARKUP)
        name = f"{MARKUP}{cases}"
        texts = {"name": name, "description": MARKUP, "criteria": MARKUP, "credit": MARKUP}
        collection = self.collection = make_collection(cases, owner=self.owner, **texts)
        for case in collection.cases.all():
            Case.objects.filter(pk=case.pk).update(name=MARKUP + case.name, explanation=MARKUP)
        self.case = collection.cases.order_by("name").last()
        edit_case(self.case, self.owner, subtype=MARKUP, patient=f"z{MARKUP}")
        edit_case(self.case, self.owner, MARKUP, subtype=f"{MARKUP}2")
        self.course = make_course(self.owner, [self.trainee, *self.classmates], collection, MARKUP)
        courses.restrict(collection, True)
        self.exam = make_exam(self.course, collection, patients=2, name=MARKUP)
        ratings = self._rating_file()
        self.rating_import = import_ratings(collection, ratings, f"{MARKUP}.csv")
        self.rating_upload = receive_ratings(collection, ratings, f"{MARKUP}.csv")
        rebuild(collection)
        self.assignment = make_assignment(self.course, collection, MARKUP, cases=3)
        self.trial = make_trial(self.exam, name=MARKUP, consent_text=MARKUP)
        for person in (*self.classmates, self.trainee):
            consent(self.trial, person)
            self.paper = sit(self.exam, person, wrong=[1])
            self.quiz = start_or_resume(self.assignment, person)
            self.item = answer(self.quiz, wrong=range(0, cases, 2))[0]
            self.dispute = Dispute.objects.create(case=self.case, trainee=person, comment=MARKUP)
        allocate(self.trial)
        end_trial(self.trial)
        exams.close_exam(self.exam)
        self.lesson = collection.lessons.create(title=MARKUP, published=True)
        shown = collection.cases.for_practice().order_by("name").values_list("pk", flat=True)[:2]
        self.lesson_page = add_page(self.lesson, MARKUP, MARKUP, shown, shows_criteria=True)
        self.invitation = invitations.invite(self.course, 7)
        self._start_round(classmates)
        self.upload = Upload.objects.create(collection=collection, name=MARKUP, user=self.owner)
        UploadEntry.objects.create(upload=self.upload, file=MARKUP, name=MARKUP, message=MARKUP)
        new_token(self.trainee)
        self.identity = self.trainee.identities.create(issuer=MARKUP, subject=name, label=MARKUP)
        self.drop = make_drop(
            collection,
            self.owner,
            {
                f"{MARKUP}/{MARKUP}1/{MARKUP}.png": picture(900),
                f"{MARKUP}.csv": "".join(csv_lines([("file", MARKUP), (MARKUP, MARKUP)])).encode(),
            },
        )
        run_jobs()
        self.job = Job.objects.create(
            kind="trim", title=MARKUP, error=MARKUP, state="done", subject=collection.subject
        )

    def _start_round(self, classmates):
        """The first reader has answered a case. The others are many where the classmates are."""
        readers = [
            Invitee(f"{MARKUP}i{n}", "expert", "a@example.org") for n in range(classmates + 1)
        ]
        cases = self.collection.cases.values_list("pk", flat=True)
        self.round = create_round(self.collection, MARKUP, readers, cases, instructions=MARKUP)
        self.reading = self.round.readings.first()
        self.reading_item = self.reading.items.get(position=1)
        record_answer(self.reading, self.reading_item.pk, Given("benign", "high"))

    def _rating_file(self):
        rows = [("case", "reader", "expertise", "diagnosis")]
        for number, case in enumerate(self.collection.cases.order_by("name")):
            for reader in range(3 + len(self.classmates)):
                positive = case.label.positive != (reader < number % 3)
                expertise = "expert" if reader % 2 else "non-expert"
                said = "neoplastic" if positive else "benign"
                rows.append((case.name, f"{MARKUP}r{reader}", expertise, said))
        return "".join(csv_lines(rows)).encode()

    def url(self, route):
        exam_result = route.startswith("courses/results/")
        values = {
            "assignment_id": self.assignment.pk,
            "case_id": self.case.pk,
            "collection_id": self.collection.pk,
            "course_id": self.course.pk,
            "dispute_id": self.dispute.pk,
            "drop_id": self.drop.pk,
            "exam_id": self.exam.pk,
            "figure": "vote",
            "file_id": self.drop.files.first().pk,
            "identity_id": self.identity.pk,
            "import_id": self.rating_import.pk,
            "invitation_id": self.invitation.pk,
            "item_id": (self.paper.items.first() if exam_result else self.item).pk,
            "job_id": self.job.pk,
            "key": self.trainee.auth_token_set.get().token_key,
            "lesson_id": self.lesson.pk,
            "media_id": self.case.cover.pk,
            "name": "readers",
            "number": 0,
            "page_id": self.lesson_page.pk,
            "patient_id": self.case.patient_id,
            "quiz_id": (self.paper if exam_result else self.quiz).pk,
            "reader_id": self.collection.readers.first().pk,
            "reading_id": self.reading.pk,
            "round_id": self.round.pk,
            "secret": self.reading.token,
            "token": self.invitation.token,
            "trainee_id": self.trainee.pk,
            "trial_id": self.trial.pk,
            "upload_id": (self.rating_upload if "rating" in route else self.upload).pk,
            "user_id": self.trainee.pk,
        }
        if "secret" in route:
            values["item_id"] = self.reading_item.pk
        return "/" + re.sub(r"<(?:\w+:)?(\w+)>", lambda part: str(values[part[1]]), route)


@built_once
def make_world(cases=24, classmates=1):
    return World(cases, classmates)


def routes(patterns=None, prefix=""):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, prefix + str(entry.pattern))
        else:
            yield prefix + str(entry.pattern)


def pages(world, client_of):
    """Yield each whole page as (user, route), for a visitor, a trainee and an admin."""
    users = (None, world.trainee, make_user("admin"))
    clients = [client_of(user) if user else Client() for user in users]
    for route in (route for route in routes() if not route.startswith("api/")):
        for user, client in zip(users, clients, strict=True):
            reply = client.get(world.url(route))
            if reply.status_code == 200 and reply.getvalue().lstrip().startswith(b"<!DOCTYPE"):
                yield user, route
