"""Adding, renaming and ordering a collection's classes and subtypes."""

import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from django.db import transaction

from cases.classes.names import Named
from cases.classes.removal import merge_subtype
from cases.collections.services import lock_collection
from cases.models import Collection, Label, Subtype
from cases.rebuilds import request_rebuild
from common.errors import Refusal
from common.limits import MAX_CLASSES
from common.text import fold, plain_name, quoted, tidy


@contextmanager
def changing_classes(collection: Collection) -> Iterator[None]:
    """Open the transaction that the functions here and in removal.py are called in."""
    with transaction.atomic():
        lock_collection(collection)
        collection.bump_bank_version()
        yield
        if collection.cases.exists():
            request_rebuild(collection)  # its report holds the classes' names too


def add_class(collection: Collection, name: str, positive: bool = False) -> Label:
    name, labels = _usable(name), list(collection.labels.all())
    if any(fold(label.name) == fold(name) for label in labels):
        raise Refusal(f"There is a class {quoted(name)} already.")
    if len(labels) >= MAX_CLASSES:
        raise Refusal(f"A collection has at most {MAX_CLASSES} classes.")
    position = max((label.position + 1 for label in labels), default=0)
    return collection.labels.create(name=name, positive=positive, position=position)


def add_subtype(label: Label, name: str) -> None:
    name = _usable(name)
    if any(fold(subtype.name) == fold(name) for subtype in label.subtypes.all()):
        raise Refusal(f"{quoted(label.name)} has a subtype {quoted(name)} already.")
    label.subtypes.create(name=name)


def rename_classes(collection: Collection, names: Mapping[int, str]) -> None:
    """Give classes new names, by id and all at once, so that two can swap theirs."""
    groups = _by_new_name(collection.labels.all(), names)
    for (_, name), *others in groups:
        if others:
            raise Refusal(f"Two classes cannot both be called {quoted(name)}.")
    _rename([first for first, *_ in groups])


def rename_subtypes(label: Label, names: Mapping[int, str]) -> list[tuple[str, str]]:
    """Like `rename_classes`, but those that end up with one name merge. Return which, into what."""
    groups, merged = _by_new_name(label.subtypes.all(), names), []
    for (kept, name), *others in groups:
        for other, _ in others:
            merged.append((other.name, name))
            merge_subtype(other, kept)
    _rename([first for first, *_ in groups])
    return merged


def move_class(collection: Collection, label_id: int, before_id: int) -> None:
    """Put one class just before another. Doing so twice changes nothing more."""
    labels = {label.pk: label for label in collection.labels.all()}
    order = [pk for pk in labels if pk != label_id]
    order.insert(order.index(before_id), label_id)
    for position, pk in enumerate(order):
        labels[pk].position = position
    Label.objects.bulk_update(labels.values(), ["position"])


def _usable(name: str) -> str:
    if name := plain_name(tidy(name)):
        return name
    raise Refusal("A class or subtype needs a name.")


def _by_new_name(rows: Iterable[Named], names: Mapping[int, str]) -> list[list[tuple[Named, str]]]:
    """Group rows by the name that they are to have. One that has it already comes first."""
    groups = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.pk in names):
        name = _usable(names[row.pk]) if row.pk in names else row.name
        groups[fold(name)].append((row, name))
    return list(groups.values())


def _rename(pairs: Iterable[tuple[Label | Subtype, str]]) -> None:
    changed = [(row, name) for row, name in pairs if row.name != name]
    for row, _ in changed:
        row.former_names, row.name = sorted({*row.former_names, row.name}), uuid.uuid4().hex
        row.save(update_fields=["name", "former_names"])  # frees its name for another
    for row, name in changed:
        row.name = name
        row.save(update_fields=["name"])
