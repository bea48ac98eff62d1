import numpy as np
import pytest

from common.tables.writing import csv_lines
from difficulty.lists import case_rows, evaluation
from endoquiz.demo import cohort
from endoquiz.demo.readers import simulate_ratings
from ratings.importing.storing import import_ratings, undo_import
from tests.rounds.reading import JSON, Link
from tests.support.factories import make_case, make_collection, run_jobs


@pytest.mark.django_db
@pytest.mark.one_database
def test_the_demos_ratings_give_the_same_difficulties_through_a_round(instructor, teacher):
    """The demo's first patients, on small stills. benchmarks/round_against_file.py has it all."""
    cases = cohort.demo_cases()[:18]
    collection = make_collection(owner=instructor)
    for label, name in zip(
        collection.labels.all(), (cohort.NEGATIVE, cohort.POSITIVE), strict=True
    ):
        collection.labels.filter(pk=label.pk).update(name=name)
    labels = {label.name: label for label in collection.labels.all()}
    for number, case in enumerate(cases):
        make_case(collection, case.name, case.patient, labels[case.lesion.label], seed=number)
    header, *rows = simulate_ratings(cohort.demo_cases(), np.random.default_rng(cohort.SEED + 1))
    rows = [row for row in rows if row[0] <= cases[-1].name]

    def results():
        run_jobs()
        return list(case_rows(collection)), evaluation(collection)["difficulty"]

    record = import_ratings(collection, "".join(csv_lines([header, *rows])).encode(), "r.csv")
    from_file = results()
    undo_import(record)
    assert results()[0] != from_file[0]

    said = {(reader, case): diagnosis for case, reader, _, diagnosis in rows}
    panel = {reader: expertise.replace("-", "_") for _, reader, expertise, _ in rows}
    body = {"readers": [{"name": name, "expertise": level} for name, level in panel.items()]}
    made = teacher.post(f"/api/v1/collections/{collection.pk}/rounds/", body, content_type=JSON)
    for reader in made.json()["readers"]:
        link = Link(reader["link"].split("/")[-2])
        link.read(diagnose=lambda case, name=reader["name"]: said[name, case.name])
    assert results() == from_file
