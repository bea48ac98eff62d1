"""Batched writes, so that a large one does not block trainees' answers."""

import time
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model, QuerySet

Row = TypeVar("Row")

BATCH_SECONDS = 0.1
LARGEST_BATCH = 10_000
_MOST_PARAMETERS = 20_000  # in a statement. SQLite takes 32,766
_CASES_IN_UPDATE = 200  # each row searches them all


def in_batches(rows: Sequence[Row], size: int = 60) -> Iterator[Sequence[Row]]:
    """Yield batches to write in one transaction each: `size` rows, or more while that is quick.

    SQLite has one writer and no queue: the others poll. Back-to-back transactions would starve
    them, so each batch is followed by a pause as long as it took.
    """
    start, smallest = 0, size
    while batch := rows[start : start + size]:
        began = time.monotonic()
        yield batch
        seconds = time.monotonic() - began
        give_way(seconds)
        start += size
        fitting = int(size * BATCH_SECONDS / max(seconds, BATCH_SECONDS / 2))
        size = max(smallest, min(fitting, LARGEST_BATCH))


def give_way(seconds: float) -> None:
    """Pause after a write that took this long, so that those who waited for it get their turn."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        time.sleep(seconds)


def delete_in_batches(rows: QuerySet[Any]) -> None:
    for batch in in_batches(list(rows.values_list("pk", flat=True)), 200):
        rows.model.objects.filter(pk__in=batch).delete()


def insert_rows(
    model: type[Model],
    fields: Sequence[str],
    rows: Sequence[Sequence[Any]],
    unique: Sequence[str] = (),
    update: Sequence[str] = (),
) -> None:
    """Insert tuples of plain values, several times faster than `bulk_create`. No default applies.

    Not by `executemany`, which waits for Python's own lock after every row, holding the database's.
    A stored row with the same `unique` fields takes the new values of those in `update` instead.
    """
    quote, step = connection.ops.quote_name, _MOST_PARAMETERS // len(fields)
    columns = {field.name: str(field.column) for field in model._meta.concrete_fields}
    names = ", ".join(quote(columns[name]) for name in fields)
    insert = f"INSERT INTO {quote(model._meta.db_table)} ({names}) VALUES "
    placeholders = f"({', '.join(['%s'] * len(fields))})"
    conflict = ""
    if update:
        key, changed = ([quote(columns[name]) for name in each] for each in (unique, update))
        assignments = ", ".join(f"{column} = excluded.{column}" for column in changed)
        conflict = f" ON CONFLICT ({', '.join(key)}) DO UPDATE SET {assignments}"
    with connection.cursor() as cursor:
        for start in range(0, len(rows), step):
            some = rows[start : start + step]
            values = ", ".join([placeholders] * len(some))
            cursor.execute(insert + values + conflict, [*chain(*some)])


def update_column(model: type[Model], name: str, values: Mapping[int, Any]) -> None:
    """Set one field of these rows, by id, several times faster than `bulk_update`."""
    field: Any = model._meta.get_field(name)
    table, column = map(connection.ops.quote_name, (model._meta.db_table, field.column))
    pairs = [(pk, field.get_db_prep_save(value, connection)) for pk, value in values.items()]
    with connection.cursor() as cursor:
        for start in range(0, len(pairs), _CASES_IN_UPDATE):
            some = pairs[start : start + _CASES_IN_UPDATE]
            cursor.execute(
                f"UPDATE {table} SET {column} = CASE id {'WHEN %s THEN %s ' * len(some)}END "
                f"WHERE id IN ({', '.join(['%s'] * len(some))})",
                [*chain(*some), *(pk for pk, _ in some)],
            )
