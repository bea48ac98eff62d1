"""Tables as lines of JSON, exact and the same for every database.

Django's own fixtures cut times to milliseconds, and know only today's models.
"""

import base64
import json
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

BATCH_ROWS = 500


def applied_migrations() -> list[tuple[str, str]]:
    return sorted(MigrationLoader(connection).applied_migrations)


def models_after(migrations: list[tuple[str, str]]) -> dict[str, type[Model]]:
    """The models as those migrations left them, by table."""
    loader = MigrationLoader(None)
    known = [key for key in migrations if key in loader.graph.nodes]
    apps = loader.project_state(known).apps
    return {
        model._meta.db_table: model
        for model in apps.get_models(include_auto_created=True)
        if model._meta.managed and not model._meta.proxy
    }


def unknown_migrations(migrations: list[tuple[str, str]]) -> set[tuple[str, str]]:
    return set(migrations) - set(MigrationLoader(None).graph.nodes)


def dump(model: type[Model], file: IO[bytes]) -> int:
    """Return the number of rows written."""
    columns = [field.attname for field in model._meta.concrete_fields]
    file.write(_line(columns))
    count = 0
    for row in model._base_manager.order_by("pk").values_list(*columns).iterator(BATCH_ROWS):
        file.write(_line(row))
        count += 1
    return count


def load(model: type[Model], file: IO[bytes]) -> int:
    """Return the number of rows read. Plain INSERTs, since the ORM would renew time stamps."""
    rows: Iterator[list[Any]] = map(json.loads, file)
    by_name = {field.attname: field for field in model._meta.concrete_fields}
    fields = [by_name[column] for column in next(rows, [])]
    quote = connection.ops.quote_name
    insert = "INSERT INTO {} ({}) VALUES ({})".format(
        quote(model._meta.db_table),
        ", ".join(quote(str(field.column)) for field in fields),
        ", ".join("%s" for _ in fields),
    )
    prepared = (
        [
            field.get_db_prep_save(field.to_python(value), connection)
            for field, value in zip(fields, row, strict=True)
        ]
        for row in rows
    )
    count = 0
    with connection.cursor() as cursor:
        while batch := list(islice(prepared, BATCH_ROWS)):
            cursor.executemany(insert, batch)
            count += len(batch)
    return count


def _line(row: Any) -> bytes:
    return json.dumps(row, default=_as_text, separators=(",", ":")).encode() + b"\n"


def _as_text(value: object) -> str:
    """The form that the field's `to_python` reads back."""
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)
