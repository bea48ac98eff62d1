"""How far readers have come, and their answers as a table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.db import models
from django.db.models import Count, QuerySet

from ratings.models import Reading, ReadingItem, Round


class ReadingStatus(models.TextChoices):
    NOT_STARTED = "not_started", "Not started"
    READING = "reading", "Reading"
    FINISHED = "finished", "Finished"
    WITHDRAWN = "withdrawn", "Link withdrawn"


@dataclass(frozen=True)
class Progress:
    reading: Reading
    answered: int
    diagnosed: int
    waiting: int

    @property
    def length(self) -> int:
        return self.answered + self.waiting

    @property
    def cannot_tell(self) -> int:
        return self.answered - self.diagnosed

    @property
    def status(self) -> ReadingStatus:
        if self.reading.answered_at and not self.waiting:
            return ReadingStatus.FINISHED
        if not self.reading.token:
            return ReadingStatus.WITHDRAWN
        return ReadingStatus.READING if self.answered else ReadingStatus.NOT_STARTED

    @property
    def is_awaited(self) -> bool:
        return bool(self.reading.token and self.waiting)

    @property
    def ratings(self) -> int:
        """How many of the diagnoses were stored as ratings, less those of erased cases."""
        record = self.reading.rating_import
        return min(record.count, self.diagnosed) if record else 0

    @property
    def has_unused_answers(self) -> bool:
        record, answered_at = self.reading.rating_import, self.reading.answered_at
        if record and answered_at:
            return answered_at > record.created_at
        return self.diagnosed > 0


def progress_of(readings: QuerySet[Reading]) -> list[Progress]:
    items = ReadingItem.objects.filter(reading__in=readings)
    counts = [
        dict(some.values_list("reading").annotate(Count("pk")))
        for some in (items.answered(), items.diagnosed(), items.waiting())
    ]
    return [
        Progress(reading, *(each.get(reading.pk, 0) for each in counts))
        for reading in readings.select_related("rating_import")
    ]


def answer_rows(round: Round) -> Iterator[Sequence[object]]:
    """Yield every answer, by reader and in the order given. "Cannot tell" has no diagnosis."""
    columns = {
        "case": "case__name",
        "reader": "reading__name",
        "expertise": "reading__expertise",
        "diagnosis": "label__name",
        "confidence": "confidence",
        "seconds": "seconds",
        "answered_at": "answered_at",
    }
    yield list(columns)
    items = ReadingItem.objects.filter(reading__round=round).answered()
    for *cells, moment in items.order_by("reading", "answered_at").values_list(*columns.values()):
        yield *cells, moment.isoformat(timespec="seconds")
