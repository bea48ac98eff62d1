"""Does recalibrating ten times the data take ten times the CPU?

The whole job on SQLite, from reading the answers to storing difficulties and their check. The
cases are synthetic, and the readers and trainees simulated.

Each round times the sizes in turn, and the figures are means over every job of every round. Taking
the best would favour the small jobs, of which some meet no garbage collection and no other load.
"""

import argparse
import os
import tempfile
import time
from itertools import pairwise
from typing import Any

import django
import numpy as np
from scipy.special import expit

JOBS_PER_ROUND = {100: 10, 1000: 5, 10_000: 1}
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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--largest", type=int, default=max(JOBS_PER_ROUND))
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    sizes = [size for size in JOBS_PER_ROUND if size <= options.largest]
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("DATABASE_URL", None)
        os.environ |= {"ENDOQUIZ_DATA": folder, "DJANGO_SETTINGS_MODULE": "endoquiz.settings"}
        django.setup()
        from django.db import connection, transaction

        from difficulty.fitting import recalibrate
        from endoquiz.database import prepare_database
        from jobs.registry import load_handlers
        from quiz.abilities import first_answers

        def mean_time(collection: Any, jobs: int) -> float:
            start = time.process_time()
            for _ in range(jobs):
                recalibrate(collection, first_answers(collection))
            return (time.process_time() - start) / jobs

        load_handlers()  # as a worker does
        prepare_database()
        with transaction.atomic():
            collections = {size: used_collection(size) for size in sizes}
        mean_time(collections[sizes[0]], 1)  # or the first job's imports would flatter the growth
        rounds = np.array(
            [
                [mean_time(collections[size], JOBS_PER_ROUND[size]) for size in sizes]
                for _ in range(options.rounds)
            ]
        )
        connection.close()
    for size, own in zip(sizes, rounds.T, strict=True):
        print(f"{size:,} cases, {size * ANSWERS_PER_CASE:,} answers: {own.mean():.2f} s")
    for small, large in pairwise(rounds.T):
        by_round = ", ".join(f"{growth:.1f}" for growth in large / small)
        print(f"Growth: {large.mean() / small.mean():.1f}-fold (by round: {by_round})")


if __name__ == "__main__":
    main()
