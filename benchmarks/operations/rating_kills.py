"""Is an import of ratings whole or absent at every moment, also when its process is killed?

Two processes import or undo synthetic ratings at once and are killed at random, while this one
keeps counting. Last, the collection's erasure is killed part-way. It needs `fork`, and uses
DATABASE_URL if that is set, which must then name an empty database.
"""

import multiprocessing
import os
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress

import django

from benchmarks.rating_import import CLASSES, READERS, rating_file

CASES = 250
ROUNDS = 20


def trial() -> list[str]:
    from django.db import connection

    from cases.collections.services import create_collection
    from cases.models import Case, Collection
    from common.errors import Conflict
    from endoquiz.erasure.services import erase_collection
    from jobs.hiding import discard_abandoned, purge_discarded
    from jobs.models import Job
    from jobs.running import run_next
    from ratings.importing.storing import import_ratings, undo_import
    from ratings.models import Rating, RatingImport

    collection = create_collection("kills", negative=CLASSES[0], positive=CLASSES[1])
    own = {"patient": collection.patients.create(pseudonym="p"), "label": collection.labels.first()}
    Case.objects.bulk_create(
        Case(collection=collection, name=f"case {n}", **own) for n in range(CASES)
    )
    data, whole, rng = rating_file(CASES), CASES * READERS, random.Random(0)
    fork, faults, left = multiprocessing.get_context("fork"), [], Counter[str]()

    def toggle() -> None:
        while True:
            with suppress(Conflict):
                if record := RatingImport.objects.first():
                    undo_import(record)
                    purge_discarded()
                else:
                    import_ratings(collection, data, "ratings.csv")

    began = time.monotonic()
    import_ratings(collection, data, "ratings.csv")
    seconds = time.monotonic() - began
    for _ in range(ROUNDS):
        connection.close()
        writers = [fork.Process(target=toggle, daemon=True) for _ in range(2)]
        for writer in writers:
            writer.start()
        until = time.monotonic() + rng.uniform(0, 5 * seconds)
        while time.monotonic() < until:
            if (count := Rating.objects.count()) not in (0, whole):
                faults.append(f"{count} ratings were in use")
            time.sleep(seconds / 20)
        faults += ["a writer failed" for writer in writers if not writer.is_alive()]
        for writer in writers:
            writer.kill()
            writer.join()
        state = Rating.objects.count(), collection.readers.count(), RatingImport.objects.count()
        if state not in ((0, 0, 0), (whole, READERS, 1)):
            faults.append(f"a kill left {state}")
        left.update(set(RatingImport.with_hidden.values_list("presence", flat=True)))
        discard_abandoned()
        purge_discarded()
        if Rating.with_replaced.count() != state[0]:
            faults.append("hidden ratings were not purged")
    print(f"{ROUNDS} kills. They left imports that were: {dict(left)}")

    import_ratings(collection, data, "ratings.csv")
    erase_collection(collection)
    connection.close()
    (purger := fork.Process(target=purge_discarded, daemon=True)).start()
    while Rating.with_replaced.count() == whole and purger.is_alive():
        time.sleep(0.01)
    purger.kill()
    purger.join()
    remaining = Rating.with_replaced.count()
    print(f"The erasure was killed with {remaining} of {whole} ratings left")
    if not 0 < remaining < whole:
        faults.append("the erasure was not killed part-way, so run this again")
    while run_next(Job.objects.all()):
        pass
    return faults + ["the erasure did not finish"] * Collection.with_hidden.exists()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"ENDOQUIZ_DATA": folder, "DJANGO_SETTINGS_MODULE": "endoquiz.settings"}
        django.setup()
        from endoquiz.database import prepare_database

        prepare_database()
        faults = trial()
    print(f"{len(faults)} faults", *faults, sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
