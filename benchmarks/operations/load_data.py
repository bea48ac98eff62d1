"""The half of load.py that uses the database. Results are printed as JSON."""

import json

import numpy as np
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import Group
from django.db import transaction

from accounts.models import Role, User
from accounts.people import add_user, new_token
from cases.collections.services import create_collection
from cases.models import Case, Kind, Media, Patient
from cases.rebuilds import request_rebuild
from jobs.models import Job, Worker
from jobs.waiting import wait_for
from quiz.models import Ability, Answer, Item, Mode, Quiz
from ratings.models import Rating
from tests.support.services import wait_until

QUIZ_LENGTH = 20


def fill(
    case_count: int, answer_count: int, trainee_count: int, password: str, old_hashes: bool
) -> None:
    """Make a course on synthetic cases, which have no files. Print the admin's token."""
    rng = np.random.default_rng(0)
    with transaction.atomic():
        collection = create_collection("load", negative="no", positive="yes", synthetic=True)
        collection.restricted = True
        collection.save()
        course = Group.objects.create(name="hall")
        collection.groups.add(course)
        labels = list(collection.labels.all())
        patients = Patient.objects.bulk_create(
            Patient(collection=collection, pseudonym=f"p{n}") for n in range(case_count // 4)
        )
        cases = Case.objects.bulk_create(
            Case(
                collection=collection,
                name=f"c{n}",
                patient=patients[n // 4],
                label=labels[n % 2],
                features=(rng.normal(size=100) + 0.2 * (n % 2)).round(3).tolist(),
            )
            for n in range(case_count)
        )
        Media.objects.bulk_create(
            Media(case=case, collection=collection, kind=Kind.IMAGE, checksum=case.name)
            for case in cases
        )
        for number in range(trainee_count):
            trainee = add_user(f"simulated-{number}", Role.TRAINEE)
            trainee.groups.add(course)
            ability = Ability.objects.create(trainee=trainee, collection=collection)
            for _ in range(answer_count // trainee_count // QUIZ_LENGTH):
                past_quiz(
                    ability, [cases[n] for n in rng.choice(case_count, QUIZ_LENGTH, False)], rng
                )
        print(json.dumps(new_token(add_user("admin", Role.ADMIN))))
        hasher = "pbkdf2_sha256" if old_hashes else "default"
        User.objects.update(password=make_password(password, hasher=hasher))
    wait_for(request_rebuild(collection))


def await_worker() -> None:
    wait_until(Worker.any_alive)


def report() -> None:
    found = {
        "answered": list(Answer.objects.values_list("item", flat=True)),
        "ratings": Rating.objects.count(),
        "rebuilds": Job.objects.filter(kind="rebuild", state="done").count() - 1,  # less `fill`'s
        "failures": list(Job.objects.exclude(error="").values_list("error", flat=True)),
    }
    print(json.dumps(found, default=str))


def past_quiz(ability: Ability, cases: list[Case], rng: np.random.Generator) -> None:
    labels = list(ability.collection.labels.all())
    quiz = Quiz.objects.create(
        trainee=ability.trainee,
        collection=ability.collection,
        ability=ability,
        mode=Mode.ADAPTIVE,
        length=len(cases),
        answered=len(cases),
        choices=[],
        finished_at=ability.collection.created_at,
    )
    items = Item.objects.bulk_create(
        Item(
            quiz=quiz, position=n, case=case, label=case.label, difficulty=0.3, logit=-1, logit_sd=1
        )
        for n, case in enumerate(cases, 1)
    )
    Answer.objects.bulk_create(
        Answer(
            item=item,
            choice=labels[item.label.positive ^ (rng.random() < 0.25)],
            seconds=9,
            weight=1,
        )
        for item in items
    )
