"""Costly test data, built once per process and then copied into each test that asks for it."""

import copy
import functools
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Model


def built_once(build):
    """Make later calls of `build` with equal arguments copy the rows and media of the first.

    `build` must depend on nothing but its arguments. It simply runs again if one of them is a row,
    or if a table that it writes to has rows already, so ask for it before other data. Copies keep
    the times of the first call.
    """
    snapshots = {}

    @functools.wraps(build)
    def built(*arguments, **options):
        if any(isinstance(value, Model) for value in (*arguments, *options.values())):
            return build(*arguments, **options)
        key = repr((arguments, sorted(options.items())))
        if key in snapshots and snapshots[key].fits():
            return snapshots[key].restore()
        rows, files = _rows(), _files()
        result = build(*arguments, **options)
        written = {model: now for model, now in _rows().items() if now != rows[model]}
        if not any(rows[model] for model in written):
            snapshots[key] = _Snapshot(result, written, _files() - files)
        return result

    return built


class _Snapshot:
    def __init__(self, result, rows, files):
        self.result, self.rows = copy.deepcopy(result), rows
        self.files = {path: Path(settings.MEDIA_ROOT, path).read_bytes() for path in files}

    def fits(self):
        return not any(model._base_manager.exists() for model in self.rows)

    def restore(self):
        with transaction.atomic(), connection.cursor() as cursor:
            for model, rows in self.rows.items():
                places = ", ".join(["%s"] * len(rows[0]))
                cursor.executemany(f"INSERT INTO {_table(model)} VALUES ({places})", rows)
            for statement in connection.ops.sequence_reset_sql(no_style(), list(self.rows)):
                cursor.execute(statement)
        connection.check_constraints()
        for name, content in self.files.items():
            path = Path(settings.MEDIA_ROOT, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        return copy.deepcopy(self.result)


def _table(model):
    return connection.ops.quote_name(model._meta.db_table)


def _rows():
    rows = {}
    with connection.cursor() as cursor:
        for model in apps.get_models(include_auto_created=True):
            if not model._meta.proxy:
                rows[model] = cursor.execute(f"SELECT * FROM {_table(model)}").fetchall()
    return rows


def _files():
    root = Path(settings.MEDIA_ROOT)
    return {path.relative_to(root) for path in root.rglob("*") if path.is_file()}
