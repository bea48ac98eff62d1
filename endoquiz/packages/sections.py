"""Each section of a package: how it is made from a collection, and how it is stored in another."""

import hmac
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from cases.collections.services import set_parameters
from cases.marks.paths import marks_of_copy
from cases.models import Case, Collection, Label, Patient, Subtype
from cases.parameters import Parameters, has_dinov2
from common.text import fold, listed, quoted
from endoquiz.packages import schema
from endoquiz.packages.lessons import store_lessons, write_lessons
from endoquiz.packages.selection import Selection
from jobs.batches import in_batches
from ratings.importing.rating_sets import (
    NamedRating,
    RatingSet,
    current_ratings,
    store_rating_set,
)
from ratings.layouts.findings import VoteCount

# What an upload and an import of ratings are called. The zip's own name may be anything.
SOURCE = "Shared collection"
_ABOUT = ("description", "criteria", "credit", "synthetic")
_CASE = ("history", "explanation", "microns_per_pixel")


@dataclass
class Arrival:
    """A new collection that is being filled, and what its importer should be told."""

    collection: Collection
    notes: list[str] = field(default_factory=list)


class Section(NamedTuple):
    write: Callable[[Selection], Any]  # returns what `schema.Package` has under the section's key
    store: Callable[[Arrival, Any], None]  # while the collection is hidden. It may refuse


def _write_about(selection: Selection) -> dict[str, Any]:
    collection = selection.collection
    about = {name: getattr(collection, name) for name in ("name", *_ABOUT)}
    return about | {"parameters": asdict(collection.method)}


def _store_about(arrival: Arrival, about: schema.About) -> None:
    Collection.with_hidden.filter(pk=arrival.collection.pk).update(
        **{name: getattr(about, name) for name in _ABOUT}
    )
    known = asdict(Parameters())
    parameters = {name: value for name, value in about.parameters.items() if name in known}
    if unknown := [quoted(name) for name in about.parameters if name not in known]:
        arrival.notes.append(f"Parameters that this EndoQuiz lacks are ignored: {listed(unknown)}.")
    if Parameters().updated(parameters).descriptor == "dinov2" and not has_dinov2():
        parameters["descriptor"] = "sift"
        arrival.notes.append(
            "The collection was made with DINOv2, which is not installed here. SIFT is used "
            "instead, so similar cases and predicted difficulty will differ."
        )
    set_parameters(arrival.collection, parameters)


def _write_classes(selection: Selection) -> list[dict[str, Any]]:
    return [
        {
            "name": label.name,
            "positive": label.positive,
            "subtypes": sorted(subtype.name for subtype in label.subtypes.all()),
        }
        for label in selection.collection.labels.prefetch_related("subtypes")
    ]


def _store_classes(arrival: Arrival, classes: list[schema.Class]) -> None:
    for position, each in enumerate(classes):
        label = Label.objects.create(
            collection=arrival.collection, name=each.name, position=position, positive=each.positive
        )
        Subtype.objects.bulk_create(Subtype(label=label, name=name) for name in each.subtypes)


def _write_cases(selection: Selection) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "patient": selection.patients[case.patient_id],
            "diagnosis": case.label.name,
            "subtype": case.subtype and case.subtype.name,
            **{key: getattr(case, key) for key in _CASE},
            "features": case.features or [],
            "media": [
                {
                    "path": selection.paths[file],
                    "shown": file.shown,
                    "key_time": file.key_time,
                    "microns_per_pixel": file.microns_per_pixel,
                    "mask": file.mask,
                    "annotations": marks_of_copy(file),
                }
                for file in case.media.all()
                if file in selection.paths
            ],
        }
        for name, case in selection.cases.items()
    ]


def _store_cases(arrival: Arrival, cases: list[schema.Case]) -> None:
    """Store the cases without their files, so that later sections can refer to them at once."""
    collection = arrival.collection
    labels = {label.name: label for label in collection.labels.all()}
    subtypes = {
        (subtype.label_id, subtype.name): subtype
        for subtype in Subtype.objects.filter(label__collection=collection)
    }
    patients = {
        fold(case.patient): Patient(collection=collection, pseudonym=case.patient) for case in cases
    }
    for some in in_batches(list(patients.values())):
        Patient.objects.bulk_create(some)
    rows = [
        Case(
            collection=collection,
            name=case.name,
            patient=patients[fold(case.patient)],
            label=labels[case.diagnosis],
            subtype=subtypes.get((labels[case.diagnosis].pk, case.subtype or "")),
            **{key: getattr(case, key) for key in _CASE},
            **({"features": case.features} if case.features else {}),
        )
        for case in cases
    ]
    for batch in in_batches(rows, 10):
        Case.objects.bulk_create(batch)


def _write_ratings(selection: Selection) -> dict[str, Any]:
    names = {case.name: name for name, case in selection.cases.items()}
    ratings, counts = current_ratings(selection.collection)
    answers = defaultdict(list)
    for rating in sorted((r for r in ratings if r.case in names), key=lambda r: names[r.case]):
        answer = {"diagnosis": rating.label, "subtype": rating.subtype or None}
        answers[rating.reader, rating.expertise].append({"case": names[rating.case], **answer})
    # Numbered in a secret order: in the alphabet's, a paper's list of authors would name them.
    key = selection.collection.pseudonym_key.bytes
    readers = sorted(answers, key=lambda reader: hmac.digest(key, reader[0].encode(), "sha256"))
    return {
        "readers": [
            {"name": f"Reader {n:02}", "expertise": reader[1] or None, "ratings": answers[reader]}
            for n, reader in enumerate(readers, 1)
        ],
        "counts": [
            {"case": names[case], "expertise": expertise or None, "votes": dict(votes)}
            for case, expertise, votes in sorted(
                (count for count in counts if count.case in names), key=lambda c: names[c.case]
            )
        ],
    }


def _store_ratings(arrival: Arrival, given: schema.Ratings) -> None:
    ratings = [
        NamedRating(
            each.case, reader.name, reader.expertise or "", each.diagnosis, each.subtype or ""
        )
        for reader in given.readers
        for each in reader.ratings
    ]
    counts = [
        VoteCount(each.case, each.expertise or "", Counter(each.votes)) for each in given.counts
    ]
    collection = arrival.collection
    store_rating_set(collection, SOURCE, RatingSet(ratings, counts), collection.owner)


# By their key in the index. Each is stored after those above it.
SECTIONS = {
    "collection": Section(_write_about, _store_about),
    "classes": Section(_write_classes, _store_classes),
    "cases": Section(_write_cases, _store_cases),
    "ratings": Section(_write_ratings, _store_ratings),
    "lessons": Section(
        write_lessons, lambda arrival, given: store_lessons(arrival.collection, given)
    ),
}
