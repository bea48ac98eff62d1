"""Synthetic collections with simulated readers, for the tests of services and pages."""

import numpy as np

from cases.models import Case, Patient
from difficulty.models import CaseDifficulty
from difficulty.prediction.evidence import FirstAnswer
from ratings.importing.storing import import_ratings
from tests.difficulty.banks import synthetic_study
from tests.support.factories import make_collection, rebuild, run_jobs
from tests.support.snapshots import built_once

READERS = {"Ada": "expert", "Ben": "expert", "Cy": "expert", "Di": "non_expert", "Ed": "non_expert"}


@built_once
def study_collection(cases=24, rated=None, reverse=False, **fields):
    """Cases `case-00`… with supplied features, four to a patient. The first `rated` are rated."""
    bank, tally = synthetic_study(cases, per_patient=4, readers=len(READERS))
    collection = make_collection(**fields)
    labels = {label.positive: label for label in collection.labels.all()}
    generator = np.random.default_rng(0)
    wrong = [generator.permutation(len(READERS)) < count for count in tally.wrong]
    lines = []
    for number in sorted(range(cases), reverse=reverse):
        name, positive = f"case-{number:02}", bool(bank.positive[number])
        patient, _ = Patient.objects.get_or_create(
            collection=collection, pseudonym=f"patient-{bank.patients[number]}"
        )
        Case.objects.create(
            collection=collection,
            name=name,
            patient=patient,
            label=labels[positive],
            features=bank.signatures[number].tolist(),
        )
        if rated is None or number < rated:
            for (reader, expertise), errs in zip(READERS.items(), wrong[number], strict=True):
                lines.append(f"{name},{reader},{expertise},{labels[positive ^ bool(errs)]}")
    return rate(collection, lines) if lines else rebuild(collection)


@built_once
def class_study(names=("benign", "adenoma", "cancer"), positive=("adenoma", "cancer")):
    """Eight cases of each class. On every fourth, all but Ada name the class before it."""
    collection, generator = make_collection(classes=0), np.random.default_rng(0)
    labels = [
        collection.labels.create(name=name, position=number, positive=name in positive)
        for number, name in enumerate(names)
    ]
    lines = []
    for number in range(8 * len(labels)):
        own, misread = number % len(labels), number // len(labels) % 4 == 0
        case = Case.objects.create(
            collection=collection,
            name=f"case-{number:02}",
            patient=Patient.objects.get_or_create(collection=collection, pseudonym=number // 4)[0],
            label=labels[own],
            features=(generator.random(12) + np.eye(12)[own - misread]).tolist(),
        )
        for reader, expertise in READERS.items():
            chosen = labels[own - (misread and reader != "Ada")]
            lines.append(f"{case.name},{reader},{expertise},{chosen}")
    return rate(collection, lines)


def rate(collection, lines):
    text = "\n".join(["case,reader,expertise,diagnosis", *lines])
    import_ratings(collection, text.encode(), "ratings.csv")
    run_jobs()
    return collection


def rows_of(collection):
    live = CaseDifficulty.objects.filter(model__collection=collection, model__live=True)
    return {row.case.name: row for row in live.select_related("case__label")}


def simulated_answers(collection, trainees=30):
    """Everyone answers every case, and errs more on those that are predicted to be harder."""
    generator = np.random.default_rng(0)
    rows = sorted(rows_of(collection).values(), key=lambda row: (row.predicted, row.case.name))
    chances = np.linspace(0.05, 0.7, len(rows))
    return [
        FirstAnswer(learner, rows[at].case_id, bool(generator.random() > chances[at]))
        for learner in range(trainees)
        for at in generator.permutation(len(rows))
    ]
