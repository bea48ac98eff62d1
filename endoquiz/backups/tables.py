"""Tables as lines of JSON, exact and the same for every database.

Django's own fixtures cut times to milliseconds, and know only today's models.
"""

import base64
import json
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from django.db import connection
from django.db.models import Model

BATCH_ROWS = 500


def dump(model: type[Model], file: IO[bytes]) -> int:
    """Write a table as JSON lines, and return the number of rows."""
    columns = [field.attname for field in model._meta.concrete_fields]
    file.write(_line(columns))
    count = 0
    for row in model._base_manager.order_by("pk").values_list(*columns).iterator(BATCH_ROWS):
        file.write(_line(row))
        count += 1
    return count


def load(model: type[Model], file: IO[bytes]) -> int:
    """Insert a table's rows and return their number. In SQL, as the ORM would renew time stamps."""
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
    """Serialise a value in the form that its field's `to_python` reads back."""
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)
