"""A collection's readers and imports, with how many ratings each accounts for."""

from django.db.models import F, Func, IntegerField, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from cases.models import Collection
from difficulty.models import Rating, RatingCount, RatingImport, Reader


def readers_of(collection: Collection) -> QuerySet[Reader]:
    ratings = Rating.objects.filter(reader=OuterRef("pk"))
    return collection.readers.annotate(
        count=_total("COUNT", ratings, "pk"),
        wrong=_total("COUNT", ratings.exclude(label=F("case__label")), "pk"),
    )


def imports_of(collection: Collection) -> QuerySet[RatingImport]:
    """`in_use` is below `count` where later imports have replaced ratings."""
    ratings = Rating.objects.filter(rating_import=OuterRef("pk"))
    counts = RatingCount.objects.filter(rating_import=OuterRef("pk"))
    return collection.rating_imports.select_related("user").annotate(
        in_use=_total("COUNT", ratings, "pk") + _total("SUM", counts, "readers")
    )


def _total(function: str, rows: QuerySet[Rating] | QuerySet[RatingCount], field: str) -> Coalesce:
    total = Func(F(field), function=function, output_field=IntegerField())
    return Coalesce(Subquery(rows.annotate(total=total).values("total")), 0)
