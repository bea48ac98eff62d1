"""Does a rating file of 100,000 rows import in ten times the time of one of 10,000?

Synthetic ratings, from the file's bytes to the committed rows. The refit is not included.
"""

import os
import tempfile
import time

import django
import numpy as np

READERS = 20
CLASSES = ("benign", "neoplastic")


def rating_file(cases: int) -> bytes:
    wrong = np.random.default_rng(0).random((cases, READERS)) < 0.2
    lines = (
        f"case {case},reader {reader},expert,{CLASSES[(case + wrong[case, reader]) % 2]}"
        for reader in range(READERS)
        for case in range(cases)
    )
    return "\n".join(["case,reader,expertise,diagnosis", *lines]).encode()


def import_seconds(rows: int, run: int) -> tuple[float, float]:
    """CPU time of the first import, and of the same file again."""
    from cases.models import Case, Collection, Label, Patient
    from ratings.importing.storing import import_ratings
    from ratings.models import Rating

    collection = Collection.objects.create(name=f"{rows} rows, run {run}", synthetic=True)
    labels = [
        Label.objects.create(collection=collection, name=name, positive=bool(positive))
        for positive, name in enumerate(CLASSES)
    ]
    patient = Patient.objects.create(collection=collection, pseudonym="patient")
    cases = rows // READERS
    Case.objects.bulk_create(
        Case(collection=collection, name=f"case {n}", patient=patient, label=labels[n % 2])
        for n in range(cases)
    )
    data, seconds = rating_file(cases), []
    for _ in range(2):
        start = time.process_time()
        import_ratings(collection, data, "ratings.csv")
        seconds.append(time.process_time() - start)
        assert Rating.objects.filter(reader__collection=collection).count() == rows
    return seconds[0], seconds[1]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("DATABASE_URL", None)
        os.environ |= {"ENDOQUIZ_DATA": folder, "DJANGO_SETTINGS_MODULE": "endoquiz.settings"}
        django.setup()
        from django.db import connection

        from endoquiz.database import prepare_database

        prepare_database()
        runs = [[import_seconds(rows, run) for rows in (10_000, 100_000)] for run in range(3)]
        connection.close()
    small, large = np.median(runs, axis=0)
    for what, few, many in zip(("first import", "same file again"), small, large, strict=True):
        print(f"{what}: 10,000 rows {few:.2f} s, 100,000 rows {many:.2f} s, ratio {many / few:.1f}")


if __name__ == "__main__":
    main()
