"""The answers that a quiz offers.

It keeps its own copy, renewed with each question, so that an answer is read as it was offered.
"""

from typing import TypedDict

from django.db.models import QuerySet

from cases.models import Collection, Label, Subtype
from common.errors import Refusal
from common.prepared import prepared
from common.text import fold, quoted


class Choice(TypedDict):
    id: int
    name: str
    positive: bool
    subtypes: dict[str, int]  # ids by name; empty unless the quiz asks for the subtype


def require_two_classes(collection: Collection, count: int) -> None:
    if count < 2:
        raise Refusal(f"{collection} needs cases of two diagnoses before it can be quizzed.")


@prepared
def classes_of(collection_id: int) -> QuerySet[Label]:
    return Label.objects.filter(collection=collection_id)


@prepared
def subtypes_of(collection_id: int) -> QuerySet[Subtype]:
    return Subtype.objects.filter(label__collection=collection_id)


def offered_choices(collection_id: int, ask_subtype: bool) -> list[Choice]:
    """Return every class in its order, with or without cases: a gap would be a hint."""
    subtypes = subtypes_of(collection_id) if ask_subtype else []
    return [
        Choice(
            id=label.pk,
            name=label.name,
            positive=label.positive,
            subtypes={each.name: each.pk for each in subtypes if each.label_id == label.pk},
        )
        for label in classes_of(collection_id)
    ]


def resolve(choices: list[Choice], name: str, subtype: str) -> tuple[Choice, int | None]:
    """Return the choice with this name, and the id of its subtype if one is given."""
    choice = next((choice for choice in choices if fold(choice["name"]) == fold(name)), None)
    if choice is None:
        *others, last = (quoted(choice["name"]) for choice in choices)
        offered = f"{', '.join(others)} or {last}" if others else last
        raise Refusal(f"{quoted(name)} is not one of the choices. Answer {offered}.")
    subtypes = {fold(name): pk for name, pk in choice["subtypes"].items()}
    if subtype and fold(subtype) not in subtypes:
        raise Refusal(f"This quiz does not offer {quoted(subtype)} under {quoted(choice['name'])}.")
    return choice, subtypes.get(fold(subtype))
