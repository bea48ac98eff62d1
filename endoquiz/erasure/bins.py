"""Setting aside the answers and ratings of a patient or a person, which may be very many.

They move to a bin, a discarded collection of their own, by the few rows that they hang on. Those
keep nothing that says whose they were. All else about the patient or the person is deleted at once.
"""

from typing import Any

from django.db.models import CASCADE, CharField, Model, QuerySet, Value
from django.db.models.functions import Cast, Concat

from accounts.models import User
from cases.collections.services import unused_name
from cases.importing.traces import ERASED
from cases.models import Case, Collection, Patient
from jobs.hiding import discard, referring_to
from quiz.models import Ability, Item, Quiz
from ratings.models import Rating

_KEPT_OF_A_CASE = {"id", "collection", "patient", "label", "name", "retired"}


def bin_cases(cases: QuerySet[Case]) -> Collection:
    bin = _new_bin()
    Item.objects.filter(case__in=cases, answer=None).delete()
    _delete_dependents(cases, but=(Item, Rating))
    blank: dict[str, Any] = {
        field.name: field.get_default()
        for field in Case._meta.concrete_fields
        if field.name not in _KEPT_OF_A_CASE
    }
    cases.update(
        collection=bin,
        patient=Patient.objects.create(collection=bin, pseudonym=ERASED),
        name=Concat(Value(f"{ERASED} "), Cast("pk", CharField())),
        retired=True,
        **blank,
    )
    return bin


def bin_quizzes(quizzes: QuerySet[Quiz], keeper: User) -> Collection:
    """Move them to a bin. A quiz must be someone's, so they become the keeper's, unseen."""
    bin = _new_bin()
    _delete_dependents(quizzes, but=(Item,))
    ability = Ability.objects.create(trainee=keeper, collection=bin)
    quizzes.update(trainee=keeper, collection=bin, ability=ability, frozen_bank=None)
    return bin


def discard_collection(collection: Collection) -> None:
    # Restricted, as a quiz looks its collection up only then.
    hidden = {"name": unused_name(), "owner": None, "restricted": True}
    Collection.objects.filter(pk=collection.pk).update(**hidden)
    discard(collection)


def _new_bin() -> Collection:
    discard_collection(bin := Collection.objects.create(name=unused_name()))
    return bin


def _delete_dependents(rows: QuerySet[Any], but: tuple[type[Model], ...]) -> None:
    for relation, referring in referring_to(rows):
        if relation.on_delete is CASCADE and relation.related_model not in but:
            referring.delete()
