"""A Celery worker with the sweep beside it."""

import logging
import os
import signal
import socket
import sqlite3
import threading
import time
from contextlib import closing, suppress
from types import FrameType

from django.conf import settings
from django.db import Error, connection
from django.utils import timezone

from jobs.broker import app
from jobs.models import Worker
from jobs.registry import CLEANUPS, load_handlers
from jobs.running import delete_old_jobs, sweep

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 2
SWEEPS_PER_CLEANUP = 300


def run_worker(threads: int) -> None:
    load_handlers()
    name = f"{os.getpid()}@{socket.gethostname()}"
    if hasattr(os, "nice"):
        os.nice(5)  # trainees' requests come first, but a starved job would keep the write lock

    def stop(number: int, frame: FrameType | None) -> None:
        # Jobs survive interruption, so there is no reason to wait for a long one.
        with suppress(Error):
            Worker.objects.filter(name=name).delete()
        os._exit(0)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    threading.Thread(target=_keep_sweeping, args=[name], daemon=True).start()
    # Threads suffice, and work on Windows: decoding runs in child processes of its own.
    app.WorkController(
        hostname=name,
        pool_cls="threads",
        concurrency=threads,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()


def delete_consumed_messages() -> None:
    """Shrink the embedded broker, whose transport only hides a message that it has delivered."""
    if settings.EMBEDDED_BROKER.exists():
        # It may be busy, or have no table yet. The next clean-up will do.
        with suppress(sqlite3.Error), closing(sqlite3.connect(settings.EMBEDDED_BROKER)) as broker:
            broker.executescript("DELETE FROM kombu_message WHERE NOT visible; VACUUM")


def _keep_sweeping(name: str) -> None:
    sweeps = 0
    while True:
        try:
            Worker(name=name, seen_at=timezone.now()).save()
            sweep()
            if sweeps % SWEEPS_PER_CLEANUP == 0:
                delete_old_jobs()
                delete_consumed_messages()
                for clean_up in CLEANUPS:
                    clean_up()
        except Error as error:
            logger.warning("The database cannot be written, so jobs wait: %s", error)
            connection.close()
        sweeps += 1
        time.sleep(SWEEP_SECONDS)
