"""Queries that are composed once and run many times, for the requests of a quiz.

The ORM spends several times longer composing a small query than the database spends running it.
This reaches into its compiler, so tests/common/test_prepared.py matters when Django is upgraded.
"""

from collections.abc import Callable, Collection, Mapping
from copy import copy
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar
from uuid import UUID

from django.db import connections
from django.db.models import BigIntegerField, Expression, Model, QuerySet, UUIDField

Arguments = ParamSpec("Arguments")
Row = TypeVar("Row")

_NO_IDS = "SELECT 0 WHERE 1 = 0"
_UUID: "UUIDField[UUID, UUID]" = UUIDField()


class _Placeholder(Expression):
    """Stands for an argument while a query is composed, and then among its parameters."""

    def __init__(self, position: int) -> None:
        super().__init__(BigIntegerField())
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


def prepared(compose: Callable[Arguments, QuerySet[Any, Row]]) -> Callable[Arguments, list[Row]]:
    """Turn a function that returns a queryset into one that returns its rows. No row is cached.

    It is called only once, with placeholders for its positional arguments. So it may only pass
    those to lookups, and must not read the clock. They are ids, or collections of ids for `__in`.
    Keyword arguments are passed as they are, and each combination is composed once.
    """

    @cache
    def compiled(count: int, **constants: Any) -> tuple[Any, Any, list[str], Any]:
        placeholders: Any = map(_Placeholder, range(count))
        queryset = compose(*placeholders, **constants)
        compiler = queryset.query.get_compiler(queryset.db)
        sql, parameters = compiler.as_sql()
        converters = compiler.get_converters([column for column, *_ in compiler.select])
        compiler.get_converters = lambda _: converters
        return queryset, compiler, sql.split("%s"), parameters

    @wraps(compose)
    def run(*arguments: Any, **constants: Any) -> list[Row]:
        queryset, compiler, pieces, parameters = compiled(len(arguments), **constants)
        # Copies, since threads share the originals and each has a connection of its own.
        queryset, compiler = queryset.all(), copy(compiler)
        compiler.connection = connections[compiler.using]
        statement = _bind(pieces, parameters, arguments, compiler.connection)
        compiler.as_sql = lambda: statement
        queryset.query.get_compiler = lambda *_, **__: compiler
        return list(queryset)

    return run


def _bind(
    pieces: list[str], parameters: Any, arguments: tuple[Any, ...], connection: Any
) -> tuple[str, list[Any]]:
    sql = [pieces[0]]
    values: list[Any] = []
    for parameter, piece in zip(parameters, pieces[1:], strict=True):
        if isinstance(parameter, _Placeholder):
            argument = arguments[parameter.position]
            ids = argument if isinstance(argument, Collection) else [argument]
            values += (_stored_id(each, connection) for each in ids)
            sql.append(", ".join(["%s"] * len(ids)) or _NO_IDS)
        elif isinstance(parameter, str) and parameter.isidentifier():
            # A constant word. Bound, it may decide on a partial index, so SQLite would plan anew.
            sql.append(f"'{parameter}'")
        else:
            values.append(parameter)
            sql.append("%s")
        sql.append(piece)
    return "".join(sql), values


def _stored_id(value: int | UUID, connection: Any) -> Any:
    if isinstance(value, UUID):
        return _UUID.get_db_prep_value(value, connection)
    # An address can hold a number that no column can. NULL matches nothing.
    return int(value) if abs(value) <= BigIntegerField.MAX_BIGINT else None


def update_row(model: type[Model], where: Mapping[str, Any], **changes: Any) -> bool:
    """Do `filter(**where).update(**changes)` for plain values. Return whether a row matched."""
    connection = connections["default"]
    quote, terms, values = connection.ops.quote_name, [], []
    for name, value in (*changes.items(), *where.items()):
        field: Any = model._meta.get_field(name)
        terms.append(f"{quote(field.column)} = %s")
        values.append(field.get_db_prep_save(value, connection))
    assignments, conditions = ", ".join(terms[: len(changes)]), " AND ".join(terms[len(changes) :])
    with connection.cursor() as cursor:
        table = quote(model._meta.db_table)
        cursor.execute(f"UPDATE {table} SET {assignments} WHERE {conditions}", values)
        return bool(cursor.rowcount)
