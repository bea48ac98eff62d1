"""The `endoquiz` command, noting in the file LOAD_WAITS how long each request waits to write.

It times every statement that can wait for a lock, and every commit, at which PostgreSQL locks the
rows that foreign keys name. So a request's sum is an upper bound on its wait for locks.
On SQLite it also notes how long each of the worker's transactions holds the write lock.
"""

import os
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from django.core.signals import request_finished, request_started
from django.db.backends.signals import connection_created

from endoquiz.cli import main

_request = threading.local()


def _timed(function: Callable[..., Any], *arguments: Any) -> Any:
    began = time.monotonic()
    try:
        return function(*arguments)
    finally:
        _request.waited = getattr(_request, "waited", 0) + time.monotonic() - began


def _execute(execute: Callable[..., Any], sql: str, *arguments: Any) -> Any:
    only_reads = sql.lstrip("(").startswith("SELECT") and " FOR " not in sql
    result = execute(sql, *arguments) if only_reads else _timed(execute, sql, *arguments)
    if sql == "BEGIN IMMEDIATE":
        _request.locked_at = time.monotonic()
    return result


def _commit(commit: Callable[[], None]) -> None:
    _timed(commit)
    if (locked_at := vars(_request).pop("locked_at", None)) and sys.argv[1] == "worker":
        _note("worker", time.monotonic() - locked_at)


def _watch(connection: Any, **_: Any) -> None:
    if _execute not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _execute)
        connection.commit = partial(_commit, connection.commit)


def _begin(environ: dict[str, Any], **_: Any) -> None:
    _request.path, _request.waited = environ["PATH_INFO"], 0


def _end(**_: Any) -> None:
    # A file's response ends in another thread.
    if path := vars(_request).pop("path", None):
        _note(path, _request.waited)


def _note(what: str, seconds: float) -> None:
    with Path(os.environ["LOAD_WAITS"]).open("a") as waits:
        waits.write(f"{os.getpid()} {what} {seconds}\n")


# Outside the guard, since each further web process imports this module too.
connection_created.connect(_watch)
request_started.connect(_begin)
request_finished.connect(_end)

if __name__ == "__main__":
    main()
