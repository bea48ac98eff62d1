"""Removing classes and subtypes that nothing uses, and merging subtypes.

Every table that refers to one counts as a use, unless it is listed here. So a table that is added
later blocks a removal, and loses no rows to it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from copy import copy
from typing import Any

from django.db.models import Count, QuerySet

from cases.classes.names import Named
from cases.editing import overrides
from cases.models import Collection, Label, Outcome, Subtype, UploadEntry
from common.errors import Refusal
from common.text import counted, quoted

# What only says what a case was once called. It goes on naming a hidden copy of what is removed.
LOGS = {"cases.Correction", "quiz.Item"}
# What goes with a class.
PARTS = {"cases.Subtype", "retrieval.Signature"}
NOUNS = {"ratings.RatingCount": "vote count"}


def uses(model: type[Named], rows: list[Named]) -> dict[int, list[str]]:
    """Say what uses each of the rows, by id: for example ["12 cases", "40 answers"]."""
    found: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for table, column, referring in _references(model, rows):
        if table not in LOGS | PARTS:
            noun = NOUNS.get(table, str(referring.model._meta.verbose_name))
            for pk, count in referring.order_by().values_list(column).annotate(Count("pk")):
                found[pk][noun] += count
    return {row.pk: [counted(n, noun) for noun, n in found[row.pk].items()] for row in rows}


def remove_class(label: Label) -> None:
    _require_unused(label)
    waiting = UploadEntry.objects.filter(
        upload__collection=label.collection,
        outcome=Outcome.WAITING,
        details__diagnosis__in=[label.name, *label.former_names],
    )
    if waiting.exists():
        raise Refusal(f"Cases of {quoted(label.name)} are being imported, so it cannot be removed.")
    for subtype in label.subtypes.all():
        remove_subtype(subtype)
    _delete(label, label.collection)


def remove_subtype(subtype: Subtype) -> None:
    _require_unused(subtype)
    _delete(subtype, subtype.label.collection)


def merge_subtype(subtype: Subtype, into: Subtype) -> None:
    """Move a subtype's cases, answers and ratings to another, which answers to its name too."""
    collection = into.label.collection
    for table, column, referring in _references(Subtype, [subtype]):
        if table not in LOGS:
            referring.update(**{column: into})
    overrides.replace(collection, subtype, into)
    into.former_names = sorted({*into.former_names, *subtype.former_names, subtype.name})
    into.save(update_fields=["former_names"])
    _delete(subtype, collection)


def _require_unused(row: Named) -> None:
    if used := uses(type(row), [row])[row.pk]:
        raise Refusal(f"{quoted(row.name)} cannot be removed. It is used by {', '.join(used)}.")


def _delete(row: Named, collection: Collection) -> None:
    """Delete the row, and leave a hidden copy if a log names it.

    The copy has a new id, so the database refuses an answer that was on its way with the old one.
    """
    mentions = [
        (column, referring)
        for table, column, referring in _references(type(row), [row])
        if table in {*LOGS, "cases.Subtype"} and referring.exists()
    ]
    if mentions:
        hidden = copy(row)
        hidden.pk, hidden.removed = None, True
        hidden.save(force_insert=True)
        for column, referring in mentions:
            referring.update(**{column: hidden})
        overrides.replace(collection, row, hidden)
    row.delete()


def _references(model: type[Named], rows: list[Named]) -> Iterator[tuple[str, str, QuerySet[Any]]]:
    """Yield each table and column that can refer to the model, with those that refer to `rows`."""
    relation: Any
    for relation in model._meta.get_fields(include_hidden=True):
        if relation.auto_created and (relation.one_to_many or relation.one_to_one):
            table, column = relation.related_model, relation.field.name
            yield table._meta.label, column, table._base_manager.filter(**{f"{column}__in": rows})
