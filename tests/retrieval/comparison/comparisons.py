"""Small collections to compare methods on."""

import json
from io import StringIO

import numpy as np
from django.core.management import call_command

from cases.models import Case, Patient, Subtype
from tests.retrieval.indexes import reindex
from tests.support.factories import make_collection


def feature_collection(cases=12, subtypes=("plain", "tubular", "villous"), **fields):
    """Indexed. The features show the class; the two positive subtypes look alike."""
    collection, rng = make_collection(**fields), np.random.default_rng(0)
    negative, positive = collection.labels.all()
    kinds = [
        Subtype.objects.create(label=label, name=name)
        for label, name in zip((negative, positive, positive), subtypes, strict=True)
    ]
    for number in range(cases):
        subtype = kinds[number % 3]
        Case.objects.create(
            collection=collection,
            name=f"case-{number:03}",
            patient=Patient.objects.create(collection=collection, pseudonym=str(number)),
            label=subtype.label,
            subtype=subtype,
            features=(rng.random(4) + 9 * np.eye(4)[int(subtype.label.positive)]).tolist(),
        )
    reindex(collection)
    return collection


def compare(collection):
    output = StringIO()
    call_command("compare", collection.name, "--json", stdout=output, stderr=StringIO())
    report = json.loads(output.getvalue())
    return report | {"methods": {method["name"]: method for method in report["methods"]}}
