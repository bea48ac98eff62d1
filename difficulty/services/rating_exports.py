"""Ratings as tables that import again."""

from collections.abc import Iterator, Sequence

from cases.models import Collection
from difficulty.models import Rating


def rating_rows(collection: Collection) -> Iterator[Sequence[object]]:
    """Named readers' ratings. Counts have no reader, and show in the table of cases."""
    yield "case", "reader", "expertise", "diagnosis", "subtype"
    ratings = Rating.objects.filter(reader__collection=collection).values_list(
        "case__name", "reader__name", "reader__expertise", "label__name", "subtype__name"
    )
    # Sorted here because databases collate names differently.
    yield from sorted(ratings, key=lambda row: row[:2])


def template_rows(collection: Collection) -> Iterator[Sequence[object]]:
    """A sheet to fill in. It leaves out the reference diagnosis, so that readers may see it."""
    readers = ("Expert 1", "Expert 2", "Non-expert 1", "Non-expert 2")
    yield "case", *readers
    for name in sorted(collection.cases.active().values_list("name", flat=True)):
        yield name, *[""] * len(readers)
