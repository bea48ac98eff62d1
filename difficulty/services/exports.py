"""The `cases` table of `export`."""

from collections.abc import Iterator, Sequence
from typing import Any

from cases.models import Collection
from difficulty.models import CaseDifficulty

_COLUMNS = {
    "case": "case__name",
    "patient": "case__patient__pseudonym",
    "diagnosis": "case__label__name",
    "subtype": "case__subtype__name",
    "alpha": "alpha",
    "beta": "beta",
    "predicted": "predicted",
    "difficulty": "difficulty",
    "logit": "logit",
    "logit_sd": "logit_sd",
    "ratings": "ratings",
    "wrong": "ratings_wrong",
    "first_answers": "answers",
    "first_answers_wrong": "answers_wrong",
}


def case_rows(collection: Collection) -> Iterator[Sequence[Any]]:
    """Every case that is not retired. One that is not yet analysed has no figures."""
    yield list(_COLUMNS)
    active = collection.cases.active()
    live = CaseDifficulty.objects.filter(model__live=True, case__in=active)
    analysed = {row[0]: row for row in live.values_list(*_COLUMNS.values())}
    facts = active.values_list("name", "patient__pseudonym", "label__name", "subtype__name")
    for row in sorted(facts):
        yield analysed.get(row[0]) or (*row, *[None] * (len(_COLUMNS) - len(row)))
