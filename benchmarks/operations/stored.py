"""What the benchmarks store straight into an installation. They reach it by `Installation.call`."""

import numpy as np
from django.conf import settings
from django.test import Client

from accounts.models import User
from accounts.people import new_token
from cases.models import Case, Collection, Kind, Media, Patient
from quiz.models import Ability, Answer, Item, Mode, Quiz

QUIZ_LENGTH = 20


def credentials(name: str) -> tuple[str, str]:
    """Return a new token and a new session's key for this person."""
    user, browser = User.objects.get(username=name), Client()
    browser.force_login(user, settings.ACCOUNT_BACKEND)
    return new_token(user), browser.cookies["sessionid"].value


def features(cases: int) -> list[list[float]]:
    noise = np.random.default_rng(0).normal(size=(cases, 100))
    return (noise + 0.2 * (np.arange(cases) % 2)[:, None]).round(3).tolist()


def add_cases(
    collection: Collection, count: int, *, of_first_patient: int = 0, draft: bool = False
) -> list[Case]:
    """Add synthetic cases of two classes, four to a patient. They have signatures but no files."""
    labels = list(collection.labels.all())
    patients = Patient.objects.bulk_create(
        Patient(collection=collection, pseudonym=f"p{n}") for n in range(count // 4)
    )
    cases = Case.objects.bulk_create(
        Case(
            collection=collection,
            name=f"c{n}",
            patient=patients[n // 4 if n >= of_first_patient else 0],
            label=labels[n % 2],
            features=values,
        )
        for n, values in enumerate(features(count))
    )
    Media.objects.bulk_create(
        Media(
            case=case,
            collection=collection,
            kind=Kind.IMAGE,
            checksum=case.name,
            name=f"{case.patient}/{case.name}.png",
            draft=draft,
        )
        for case in cases
    )
    return cases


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
