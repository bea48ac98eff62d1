"""Queries that are composed once and run many times, for the requests of a quiz.

The ORM takes longer to compose a small query, and PostgreSQL to plan it, than it takes to run.
This reaches into its compiler, so tests/common/test_prepared.py matters when Django is upgraded.
"""

import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial, wraps
from numbers import Integral
from typing import Any, ParamSpec, TypeVar
from uuid import UUID

from django.db import connections
from django.db.models import BigIntegerField, Expression, Model, QuerySet, UUIDField

Arguments = ParamSpec("Arguments")
Row = TypeVar("Row")
Key = Integral | UUID | str

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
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

    Each thread calls it only once, with placeholders for its positional arguments. So it may only
    pass those to lookups. They are keys, or collections of keys for `__in`.
    Keyword arguments are passed as they are, and each combination is composed once.
    """
    of_thread = threading.local()

    @wraps(compose)
    def run(*arguments: Any, **constants: Any) -> list[Row]:
        queries, key = vars(of_thread), repr((len(arguments), constants))
        if key not in queries:
            placeholders: Any = map(_Placeholder, range(len(arguments)))
            queries[key] = _ComposedQuery(compose(*placeholders, **constants))
        return queries[key].rows(arguments)

    return run


class _ComposedQuery:
    """A queryset that keeps its SQL and its compiler. It is for one thread."""

    def __init__(self, queryset: Any) -> None:
        if queryset._prefetch_related_lookups:
            raise TypeError("A prepared query cannot prefetch.")
        self.queryset = queryset = queryset.all()
        self.compiler = compiler = queryset.query.get_compiler(queryset.db)
        sql, self.parameters = compiler.as_sql()
        if any(_DATE.match(str(each)) for each in self.parameters):
            raise TypeError("A prepared query cannot read the clock: it would keep that time.")
        self.pieces = sql.split("%s")
        converters = compiler.get_converters([column for column, *_ in compiler.select])
        compiler.get_converters = lambda _: converters
        queryset.query.get_compiler = lambda *_, **__: compiler

    def rows(self, arguments: tuple[Any, ...]) -> list[Any]:
        self.compiler.connection = connections[self.compiler.using]
        self.compiler.as_sql = partial(self._bind, arguments)
        with _planned_once(self.compiler.connection):
            return list(self.queryset._iterable_class(self.queryset))

    def _bind(self, arguments: tuple[Any, ...]) -> tuple[str, list[Any]]:
        sql = [self.pieces[0]]
        values: list[Any] = []
        for parameter, piece in zip(self.parameters, self.pieces[1:], strict=True):
            if isinstance(parameter, _Placeholder):
                argument = arguments[parameter.position]
                keys = [argument] if isinstance(argument, Key) else argument
                values += [_stored_key(each, self.compiler.connection) for each in keys]
                sql.append(", ".join(["%s"] * len(keys)) or _NO_IDS)
            elif isinstance(parameter, str) and parameter.isidentifier():
                # A constant word. Bound, it may decide on a partial index: SQLite would plan anew.
                sql.append(f"'{parameter}'")
            else:
                values.append(parameter)
                sql.append("%s")
            sql.append(piece)
        return "".join(sql), values


@contextmanager
def _planned_once(connection: Any) -> Iterator[None]:
    """Have PostgreSQL keep the plans of these statements. SQLite keeps them all by itself.

    Binding on the server is not the default, since it fails on some of the ORM's larger queries.
    """
    if connection.vendor != "postgresql":
        yield
        return
    from django.db.backends.postgresql.base import ServerBindingCursor  # psycopg may be absent

    connection.close_if_health_check_failed()
    connection.ensure_connection()
    driver = connection.connection
    usual, driver.cursor_factory = driver.cursor_factory, ServerBindingCursor
    try:
        yield
    finally:
        driver.cursor_factory = usual


def _stored_key(value: Any, connection: Any) -> Any:
    if isinstance(value, str):
        return value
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
    with _planned_once(connection), connection.cursor() as cursor:
        table = quote(model._meta.db_table)
        cursor.execute(f"UPDATE {table} SET {assignments} WHERE {conditions}", values)
        return bool(cursor.rowcount)
