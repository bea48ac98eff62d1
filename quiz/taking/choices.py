"""The answers that a quiz offers. It keeps its own copy, so that later edits do not disturb it."""

from typing import TypedDict

from cases.models import Collection
from common.errors import Refusal
from common.text import fold, quoted


class Choice(TypedDict):
    id: int
    name: str
    positive: bool
    subtypes: dict[str, int]  # ids by name; empty unless the quiz asks for the subtype


def offered_choices(collection: Collection, ask_subtype: bool) -> list[Choice]:
    labels = list(collection.labels.prefetch_related("subtypes"))
    if len(labels) < 2:
        raise Refusal(f"{collection} needs cases of two diagnoses before it can be quizzed.")
    return [
        Choice(
            id=label.pk,
            name=label.name,
            positive=label.positive,
            subtypes={each.name: each.pk for each in label.subtypes.all() if ask_subtype},
        )
        for label in labels
    ]


def resolve(choices: list[Choice], name: str, subtype: str) -> tuple[Choice, int | None]:
    """Return the choice with this name, and the id of its subtype if one is given."""
    choice = next((choice for choice in choices if fold(choice["name"]) == fold(name)), None)
    if choice is None:
        offered = " or ".join(quoted(choice["name"]) for choice in choices)
        raise Refusal(f"{quoted(name)} is not one of the choices. Answer {offered}.")
    subtypes = {fold(name): pk for name, pk in choice["subtypes"].items()}
    if subtype and fold(subtype) not in subtypes:
        raise Refusal(f"This quiz does not offer {quoted(subtype)} under {quoted(choice['name'])}.")
    return choice, subtypes.get(fold(subtype))
