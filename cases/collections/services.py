"""Creating and locking collections, and changing their parameters."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from django.core.exceptions import ObjectDoesNotExist, ValidationError
from django.db import transaction
from django.db.models import Model

from cases.models import Collection, RadiusChoice
from cases.parameters import PRESETS, Parameters, require_dinov2, sets_scale
from cases.rebuilds import request_rebuild
from common.errors import Conflict, Refusal
from common.limits import MAX_CLASSES
from common.text import fold, plain_name, quoted, tidy
from jobs.hiding import Presence
from jobs.models import Job


def find_collection(name: str) -> Collection | None:
    # Compared here, since SQLite ignores the case of ASCII letters only.
    names = Collection.objects.values_list("name", "pk")
    found = [pk for stored, pk in names if fold(stored) == fold(tidy(name))]
    return Collection.objects.filter(pk__in=found).first()


def collection_named(name: str) -> Collection:
    if collection := find_collection(name):
        return collection
    names = ", ".join(Collection.objects.values_list("name", flat=True))
    known = f"There are: {names}." if names else "Make one with import_cases."
    raise Refusal(f"There is no collection {quoted(name)}. {known}")


@transaction.atomic
def create_collection(
    name: str,
    *,
    negative: str | Sequence[str] = (),
    positive: str | Sequence[str] = (),
    preset: str = "",
    **fields: Any,
) -> Collection:
    """Create a collection. `positive` names the classes that must not be missed, which go last."""
    # Every parameter is stored, so that a later change of a default leaves the collection as it is.
    parameters = asdict(Parameters().updated(PRESETS.get(preset, {})))
    collection = Collection(name=plain_name(tidy(name)), parameters=parameters, **fields)
    try:
        collection.full_clean()
    except ValidationError as error:
        raise Refusal(f"The collection's name cannot be used. {error.messages[0]}") from error
    if find_collection(name):
        raise Refusal("A collection with that name already exists.")
    classes = [
        (plain_name(tidy(label)), is_positive)
        for given, is_positive in ((negative, False), (positive, True))
        for label in ([given] if isinstance(given, str) else given)
        if label
    ]
    if len({fold(label) for label, _ in classes} - {""}) < len(classes):
        raise Refusal("The classes need different names.")
    if len(classes) > MAX_CLASSES:
        raise Refusal(f"That makes {len(classes)} classes. A collection has at most {MAX_CLASSES}.")
    collection.save()
    for position, (label, is_positive) in enumerate(classes):
        collection.labels.create(name=label, position=position, positive=is_positive)
    return collection


def unused_name() -> str:
    """Return a name for a hidden collection, which must not keep anyone from its real one."""
    return uuid.uuid4().hex


def lock_collection(collection: Collection) -> None:
    """Wait for others who are changing the collection or its cases, and read it afresh."""
    kept = Collection.with_hidden.exclude(presence=Presence.DISCARDED)
    try:
        collection.refresh_from_db(from_queryset=kept.select_for_update(no_key=True))
    except Collection.DoesNotExist:
        raise Conflict("This collection has just been erased.") from None


def lock_row(collection: Collection, row: Model, if_gone: str) -> None:
    """Lock the collection, and read one of its rows afresh. `if_gone` is the conflict's message."""
    lock_collection(collection)
    try:
        row.refresh_from_db()
    except ObjectDoesNotExist:
        raise Conflict(if_gone) from None


@transaction.atomic
def set_parameters(collection: Collection, changes: Mapping[str, Any]) -> None:
    lock_collection(collection)
    method = collection.method.updated(changes)
    if method.descriptor == "dinov2" != collection.method.descriptor:
        require_dinov2()  # once stored, it would fail every rebuild
    collection.parameters = asdict(method)
    if sets_scale(changes):
        collection.radius_choice = RadiusChoice.FIXED
    collection.save(update_fields=["parameters", "radius_choice"])


@transaction.atomic
def rebuild_with(collection: Collection, changes: Mapping[str, Any]) -> Job:
    set_parameters(collection, changes)
    return request_rebuild(collection)
