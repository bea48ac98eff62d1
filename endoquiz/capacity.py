"""How many web processes, threads and connections a machine can carry."""

import logging
import os
import sys
from contextlib import suppress

from django.db import connection

from common.limits import GIB
from jobs.isolation import default_threads

logger = logging.getLogger(__name__)

THREADS = 8  # in each web process. Each keeps a database connection
MAX_PROCESSES = 64
_MOST_BY_DEFAULT = 4
_MEMORY_PER_PROCESS = GIB  # it takes far less, but decoding needs the rest
_SPARE_DATABASE_CONNECTIONS = 10  # for commands, backups and the database's administrator
_CONNECTIONS = 4000  # a browser keeps up to six


def web_processes(asked: int | None) -> int:
    """Return how many to run: by default one for each core, if memory and the database allow."""
    room = _room_in_database()
    if asked is None:
        if sys.platform == "win32":  # where processes that share a socket can block in accept()
            return 1
        return max(1, min(_cores(), _MOST_BY_DEFAULT, _room_in_memory(), room))
    if asked > max(room, 1):
        logger.warning(
            "PostgreSQL's max_connections is too low for %d web processes, which keep %d each. "
            "Requests may fail under load.",
            asked,
            THREADS,
        )
    return asked


def allow_connections() -> int:
    """Raise the limit on open files, and return how many connections one process may keep."""
    if sys.platform == "win32":
        return 500  # its select() fails beyond 512 sockets
    import resource

    # The usual limits are 256 and 1,024. A connection may also hold a clip open.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * _CONNECTIONS if hard == resource.RLIM_INFINITY else min(2 * _CONNECTIONS, hard)
    if soft == resource.RLIM_INFINITY or soft >= wanted:
        return wanted // 2
    with suppress(OSError, ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
        soft = wanted
    return soft // 2


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _room_in_memory() -> int:
    if not hasattr(os, "sysconf"):
        return MAX_PROCESSES
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // _MEMORY_PER_PROCESS


def _room_in_database() -> int:
    if connection.vendor != "postgresql":
        return MAX_PROCESSES
    with connection.cursor() as cursor:
        cursor.execute("SHOW max_connections")
        allowed = int(cursor.fetchone()[0])
    worker = 2 * default_threads() + 1  # a job renews its lease from a second thread
    return (allowed - worker - _SPARE_DATABASE_CONNECTIONS) // THREADS
