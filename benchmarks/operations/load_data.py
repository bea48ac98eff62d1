"""The half of load.py that uses the database."""

from typing import Any

import numpy as np
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import Group
from django.db import connection, transaction

from accounts.models import Role, User
from accounts.people import add_user, new_token
from benchmarks.operations.stored import QUIZ_LENGTH, add_cases, past_quiz
from cases.collections.services import create_collection
from cases.rebuilds import request_rebuild
from jobs.models import Job, Worker
from jobs.waiting import wait_for
from quiz.models import Ability, Answer
from ratings.models import Rating
from tests.support.services import wait_until


def fill(
    case_count: int, answer_count: int, trainee_count: int, password: str, old_hashes: bool
) -> str:
    """Make a course on synthetic cases, which have no files. Return the admin's token."""
    rng = np.random.default_rng(0)
    with transaction.atomic():
        collection = create_collection("load", negative="no", positive="yes", synthetic=True)
        collection.restricted = True
        collection.save()
        course = Group.objects.create(name="hall")
        collection.groups.add(course)
        cases = add_cases(collection, case_count)
        for number in range(trainee_count):
            trainee = add_user(f"simulated-{number}", Role.TRAINEE)
            trainee.groups.add(course)
            ability = Ability.objects.create(trainee=trainee, collection=collection)
            for _ in range(answer_count // trainee_count // QUIZ_LENGTH):
                past_quiz(
                    ability, [cases[n] for n in rng.choice(case_count, QUIZ_LENGTH, False)], rng
                )
        token = new_token(add_user("admin", Role.ADMIN))
        hasher = "pbkdf2_sha256" if old_hashes else "default"
        User.objects.update(password=make_password(password, hasher=hasher))
    wait_for(request_rebuild(collection))
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")  # as autovacuum would have by the lecture
    return token


def await_worker() -> None:
    wait_until(Worker.any_alive)


def report() -> dict[str, Any]:
    return {
        "answered": list(Answer.objects.values_list("item", flat=True)),
        "ratings": Rating.objects.count(),
        "rebuilds": Job.objects.filter(kind="rebuild", state="done").count() - 1,  # less `fill`'s
        "failures": list(Job.objects.exclude(error="").values_list("error", flat=True)),
    }
