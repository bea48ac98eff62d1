"""One invented study, and ways to read any text as ratings of its cases."""

from cases.models import Case, Label, Patient, Subtype
from common.tables.reading import read_tables
from ratings.importing.privacy import without_locations
from ratings.layouts.catalogue import Catalogue, Diagnosis
from ratings.layouts.layout import Choices
from ratings.layouts.reading import read_ratings
from tests.support.factories import make_collection

B, N = "benign", "neoplastic"
TRUTH = {"polyp_1": B, "polyp_2": N, "polyp_10": N}
ANSWERS = {"Ann": [B, N, B], "Bob": [N, N, N]}
RATINGS = {
    (case, reader): label
    for reader, labels in ANSWERS.items()
    for case, label in zip(TRUTH, labels, strict=True)
}
CODES = {"1": B, "2": N}
GRADES = {"mild": False, "moderate": True, "severe": True}
GRADED = {"a1": "mild", "a2": "moderate", "a3": "severe"}
WIDE = f"case,Ann,Bob\npolyp_1,{B},{N}\npolyp_2,{N},{N}\npolyp_10,{B},{N}\n"


def read(text, truth=TRUTH, labels=None, **choices):
    choices = Choices(**choices)
    catalogue = Catalogue(
        {case: Diagnosis(label) for case, label in truth.items()},
        labels or {B: False, N: True},
        [Diagnosis(B, "hyperplastic"), Diagnosis(N, "adenoma")],
        choices,
    )
    tables = read_tables(text if isinstance(text, bytes) else text.encode(), "study.csv")
    return read_ratings([without_locations(t, catalogue) for t in tables], catalogue, choices)


def ratings(text, **choices):
    findings = read(text, **choices)
    assert not findings.problems
    return {(case, reader): diagnosis.label for case, reader, diagnosis in findings.entries}


def problem(text, **choices):
    return " ".join(" ".join(found) for found in read(text, **choices).problems)


def study(truth=TRUTH, **fields):
    """A collection of cases without media."""
    collection = make_collection(**fields)
    labels = {label.name: label for label in collection.labels.all()}
    Subtype.objects.create(label=labels[N], name="adenoma")
    for name, label in truth.items():
        patient = Patient.objects.create(collection=collection, pseudonym=name)
        Case.objects.create(collection=collection, name=name, patient=patient, label=labels[label])
    return collection


def graded_study(truth=GRADED, labels=GRADES, **fields):
    """The same with any classes, each given with whether it is positive."""
    collection = make_collection(classes=0, **fields)
    stored = {
        name: Label.objects.create(collection=collection, name=name, position=n, positive=positive)
        for n, (name, positive) in enumerate(labels.items())
    }
    patient = Patient.objects.create(collection=collection, pseudonym="any")
    Case.objects.bulk_create(
        Case(collection=collection, name=name, patient=patient, label=stored[label])
        for name, label in truth.items()
    )
    return collection
