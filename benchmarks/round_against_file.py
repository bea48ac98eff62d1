"""Do the demo's simulated ratings give the same difficulties through a round as from their file?

Builds the demo's synthetic clips in a temporary folder, without its class of trainees.
"""

import os
import tempfile

import django
import numpy as np

JSON = "application/json"


def compare() -> None:
    from django.conf import settings
    from django.test import Client

    from difficulty.lists import live_difficulties
    from endoquiz.demo import building, cohort
    from endoquiz.demo.readers import simulate_ratings
    from jobs.models import Job
    from jobs.running import run_next
    from ratings.importing.storing import undo_import
    from ratings.models import Rating, ReadingItem

    collection = building.start_demo()
    Job.objects.filter(kind="demo").update(arguments={"collection_id": collection.pk})

    def difficulties() -> np.ndarray:
        while run_next():
            pass
        rows = live_difficulties(collection).order_by("case__name")
        return np.array(rows.values_list("predicted", "difficulty", "logit", "logit_sd"))

    from_file = difficulties()
    undo_import(collection.rating_imports.get())
    unrated = difficulties()

    _, *rows = simulate_ratings(cohort.demo_cases(), np.random.default_rng(cohort.SEED + 1))
    said = {(reader, case): diagnosis for case, reader, _, diagnosis in rows}
    panel = {reader: expertise.replace("-", "_") for _, reader, expertise, _ in rows}
    body = {"readers": [{"name": name, "expertise": level} for name, level in panel.items()]}
    instructor, reader = Client(SERVER_NAME="localhost"), Client(SERVER_NAME="localhost")
    instructor.force_login(building.demo_accounts()[1], settings.ACCOUNT_BACKEND)
    made = instructor.post(f"/api/v1/collections/{collection.pk}/rounds/", body, JSON).json()
    cases = {str(pk): name for pk, name in ReadingItem.objects.values_list("pk", "case__name")}
    for each in made["readers"]:
        url = f"/api/v1/read/{each['link'].split('/')[-2]}/"
        place = reader.get(url).json()
        while place["waiting"]:
            item = place["waiting"][0]["item"]
            answer = {"choice": said[each["name"], cases[item]]}
            place = reader.post(f"{url}items/{item}/answer/", answer, JSON).json()
    from_round = difficulties()

    print(f"{len(from_file)} cases, {len(panel)} readers, {Rating.objects.count()} ratings")
    print(
        f"largest difference from the file's, through a round: {abs(from_round - from_file).max()}"
    )
    print(f"and with no ratings: {abs(unrated - from_file).max():.2f}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("DATABASE_URL", None)
        os.environ |= {"ENDOQUIZ_DATA": folder, "DJANGO_SETTINGS_MODULE": "endoquiz.settings"}
        django.setup()
        from django.db import connection

        from endoquiz.database import prepare_database

        prepare_database()
        compare()
        connection.close()


if __name__ == "__main__":
    main()
