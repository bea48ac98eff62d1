"""Having the threads of a web process take turns, on SQLite.

Python runs one thread at a time, and changes threads at each call to SQLite. So requests that run
side by side cost more in all, and the one that has the write lock keeps it many times as long.
"""

import threading
import time
from collections.abc import Iterable
from typing import Any
from wsgiref.types import WSGIApplication

HEAD_START_SECONDS = 0.1


class TakingTurns:
    """WSGI middleware that begins a request once the one before has ended or had its head start.

    So a slow request, or one that waits for a lock, holds up the others only once, and briefly.
    """

    def __init__(
        self, application: WSGIApplication, head_start: float = HEAD_START_SECONDS
    ) -> None:
        self._application, self._head_start = application, head_start
        self._queue = threading.Lock()
        self._last_ended, self._overtake_at = threading.Event(), time.monotonic()

    def __call__(self, *request: Any) -> Iterable[bytes]:
        ended = threading.Event()
        with self._queue:
            self._last_ended.wait(self._overtake_at - time.monotonic())
            self._last_ended, self._overtake_at = ended, time.monotonic() + self._head_start
        try:
            return self._application(*request)
        finally:
            ended.set()
