"""Batched writes, so that a large one does not block trainees' answers."""

import time
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from django.db import connection
from django.db.models import QuerySet

Row = TypeVar("Row")


def in_batches(rows: Sequence[Row], size: int = 60) -> Iterator[Sequence[Row]]:
    """Yield batches to write in one transaction each.

    SQLite has one writer and no queue: the others poll. Back-to-back transactions would starve
    them, so each batch is followed by a pause as long as it took.
    """
    for start in range(0, len(rows), size):
        began = time.monotonic()
        yield rows[start : start + size]
        if connection.vendor == "sqlite" and not connection.in_atomic_block:
            time.sleep(time.monotonic() - began)


def delete_in_batches(rows: QuerySet[Any]) -> None:
    for batch in in_batches(list(rows.values_list("pk", flat=True)), 200):
        rows.model.objects.filter(pk__in=batch).delete()
