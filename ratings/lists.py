"""A collection's readers, imports and ratings, listed for pages and exports."""

import re
from collections.abc import Iterator, Sequence

from django.db.models import F, Func, IntegerField, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from cases.grading import correct_condition
from cases.models import Collection
from common.text import words
from ratings.models import Rating, RatingCount, RatingImport, Reader


def readers_of(collection: Collection) -> list[Reader]:
    """Return the readers by name, with 5 before 49."""

    def order(reader: Reader) -> tuple[list[str], str]:
        parts = re.findall(r"\d+|[^\d ]+", words(reader.name))
        return [part.zfill(20) if part.isdigit() else part for part in parts], reader.name

    return sorted(collection.readers.all(), key=order)


def with_totals(readers: Sequence[Reader]) -> list[Reader]:
    """Return a page of readers, each with their `count` of ratings and how many are `wrong`."""
    ratings = Rating.objects.filter(reader=OuterRef("pk"))
    totals = Reader.objects.annotate(
        count=_total("COUNT", ratings, "pk"),
        wrong=_total("COUNT", ratings.exclude(correct_condition("label", "case__label")), "pk"),
    ).in_bulk([reader.pk for reader in readers])
    return [totals[reader.pk] for reader in readers if reader.pk in totals]


def imports_of(collection: Collection) -> QuerySet[RatingImport]:
    """Return the imports. `in_use` is below `count` where later ones have replaced ratings."""
    ratings = Rating.objects.filter(rating_import=OuterRef("pk"))
    counts = RatingCount.objects.filter(rating_import=OuterRef("pk"))
    return collection.rating_imports.select_related("user").annotate(
        in_use=_total("COUNT", ratings, "pk") + _total("SUM", counts, "votes")
    )


def _total(function: str, rows: QuerySet[Rating] | QuerySet[RatingCount], field: str) -> Coalesce:
    total = Func(F(field), function=function, output_field=IntegerField())
    return Coalesce(Subquery(rows.annotate(total=total).values("total")), 0)


def rating_rows(collection: Collection) -> Iterator[Sequence[object]]:
    """Yield named readers' ratings. Counts have no reader, and show in the table of cases."""
    yield "case", "reader", "expertise", "diagnosis", "subtype"
    ratings = Rating.objects.filter(case__collection=collection).values_list(
        "case__name", "reader__name", "reader__expertise", "label__name", "subtype__name"
    )
    # Sorted here because databases collate names differently.
    yield from sorted(ratings, key=lambda row: row[:2])


def template_rows(collection: Collection) -> Iterator[Sequence[object]]:
    """Yield a sheet to fill in. It omits the reference diagnosis, so that readers may see it."""
    readers = ("Expert 1", "Expert 2", "Non-expert 1", "Non-expert 2")
    yield "case", *readers
    for name in sorted(collection.cases.active().values_list("name", flat=True)):
        yield name, *[""] * len(readers)
