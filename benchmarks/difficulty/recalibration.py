"""Does recalibrating ten times the data take ten times the CPU?

The whole job on SQLite, from reading the answers to storing difficulties and their check. The
cases are synthetic, and the readers and trainees simulated.
"""

import os
import tempfile
from functools import partial
from itertools import pairwise
from typing import Any

import django
import numpy as np
from scipy.special import expit

from benchmarks.cpu_time import least_cpu_times

SIZES = 100, 1000, 10_000
# The best of a few short runs is one that met no garbage collection, which a long run always does.
REPEATS = 10, 10, 1
READERS, ANSWERS_PER_CASE, ANSWERS_PER_TRAINEE, CASES_PER_PATIENT = 6, 10, 50, 4


def used_collection(size: int) -> Any:
    """Store a collection with a live model, its ratings and its trainees' answers."""
    from accounts.models import User
    from cases.models import Case, Collection, Label, Patient
    from difficulty.models import CaseDifficulty
    from quiz.models import Ability, Answer, Item, Quiz
    from ratings.models import Rating, RatingImport, Reader
    from retrieval.models import Index

    rng = np.random.default_rng(0)
    collection = Collection.objects.create(name=f"{size} cases", synthetic=True)
    own = {"collection": collection}
    labels = [Label.objects.create(name=f"class {n}", positive=bool(n), **own) for n in range(2)]
    patients = Patient.objects.bulk_create(
        Patient(pseudonym=f"patient {n}", **own) for n in range(size // CASES_PER_PATIENT)
    )
    cases = Case.objects.bulk_create(
        Case(name=f"case {n}", patient=patients[n // CASES_PER_PATIENT], label=labels[n % 2], **own)
        for n in range(size)
    )
    truth = rng.normal(-1.1, 1.3, size)
    predicted = expit(truth / 4 + rng.normal(-0.8, 0.55, size))
    index = Index.objects.create(parameters={}, **own)
    model = collection.difficulty_models.create(index=index, live=True)
    start = {"alpha": 1, "difficulty": 0.5, "logit": 0, "logit_sd": 1}
    CaseDifficulty.objects.bulk_create(
        CaseDifficulty(model=model, case=case, predicted=each, **start)
        for case, each in zip(cases, predicted, strict=True)
    )

    def said(case: int, ability: float) -> Label:
        return labels[(case + int(rng.random() < expit(truth[case] - ability))) % 2]

    source = RatingImport.objects.create(**own)
    for number in range(READERS):
        reader = Reader.objects.create(name=f"reader {number}", **own)
        Rating.objects.bulk_create(
            Rating(reader=reader, case=case, label=said(n, 0.5), rating_import=source)
            for n, case in enumerate(cases)
        )
    for number in range(size * ANSWERS_PER_CASE // ANSWERS_PER_TRAINEE):
        theirs = own | {"trainee": User.objects.create(username=f"simulated-{size}-{number}")}
        quiz = Quiz.objects.create(
            ability=Ability.objects.create(**theirs),
            mode="random",
            length=ANSWERS_PER_TRAINEE,
            choices=[],
            **theirs,
        )
        asked, ability = rng.choice(size, ANSWERS_PER_TRAINEE, replace=False), rng.normal(0, 0.8)
        items = Item.objects.bulk_create(
            Item(quiz=quiz, position=position, case=cases[n], label=labels[n % 2])
            for position, n in enumerate(asked, 1)
        )
        Answer.objects.bulk_create(
            Answer(item=item, choice=said(n, ability), seconds=5, weight=rng.choice([0.5, 1, 1]))
            for item, n in zip(items, asked, strict=True)
        )
    return collection


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("DATABASE_URL", None)
        os.environ |= {"ENDOQUIZ_DATA": folder, "DJANGO_SETTINGS_MODULE": "endoquiz.settings"}
        django.setup()
        from django.db import connection, transaction

        from difficulty.fitting import recalibrate
        from endoquiz.database import prepare_database
        from quiz.abilities import first_answers

        def job(collection: Any, repeats: int) -> None:
            for _ in range(repeats):
                recalibrate(collection, first_answers(collection))

        prepare_database()
        with transaction.atomic():
            collections = [used_collection(size) for size in SIZES]
        jobs = (partial(job, *each) for each in zip(collections, REPEATS, strict=True))
        seconds = np.divide(least_cpu_times(*jobs, rounds=3), REPEATS).tolist()
        connection.close()
    for size, own in zip(SIZES, seconds, strict=True):
        print(f"{size:,} cases, {size * ANSWERS_PER_CASE:,} answers: {own:.2f} s")
    print("Growth:", ", ".join(f"{large / small:.1f}-fold" for small, large in pairwise(seconds)))


if __name__ == "__main__":
    main()
