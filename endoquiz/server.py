"""The web server, with more web processes and a worker beside it.

The first process listens, supervises the others, and serves as they do. They share its sockets,
and nothing in memory.
"""

import gc
import signal
import socket
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from wsgiref.types import WSGIApplication

import waitress
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection
from django.urls import reverse
from waitress.channel import HTTPChannel
from waitress.server import BaseWSGIServer

from common.errors import Refusal
from common.files import scratch_folder
from common.limits import MAX_UPLOAD_BYTES
from endoquiz.balancing import YieldingChannel
from endoquiz.capacity import THREADS, allow_connections
from endoquiz.cli import run_child_server, run_child_worker
from endoquiz.erasure.scrubbing import remove_leftovers
from endoquiz.spooling import SpoolingParser
from endoquiz.supervising import supervised
from endoquiz.turns import TakingTurns
from jobs.models import Worker

WILDCARD_HOSTS = ("0.0.0.0", "::")


def public_url() -> str:
    """Return where people reach the server: ENDOQUIZ_URL, or where it last listened."""
    last = _address_file()
    return settings.PUBLIC_URL or (last.read_text() if last.exists() else "http://127.0.0.1:8000")


def serve(host: str, port: int, processes: int, on_ready: Callable[[str], None]) -> None:
    """Listen, call `on_ready` with the public URL, and serve until Ctrl-C."""
    remove_leftovers()
    with _own_temporary_folder():
        server, sockets = _listen(host, port)
        local = "127.0.0.1" if host in WILDCARD_HOSTS else f"[{host}]" if ":" in host else host
        _address_file().write_text(f"http://{local}:{sockets[0].getsockname()[1]}")
        if not settings.PUBLIC_URL:
            settings.ALLOWED_HOSTS.append("*" if host in WILDCARD_HOSTS else local)
        if not Worker.any_alive():
            # It may be damaged after a crash, and the job rows hold all that matters.
            settings.EMBEDDED_BROKER.unlink(missing_ok=True)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        if processes > 1:
            BaseWSGIServer.channel_class = YieldingChannel
        child = partial(run_child_server, sockets, settings.ALLOWED_HOSTS)
        others = {f"Web process {number}": child for number in range(2, processes + 1)}
        with supervised({"The worker": run_child_worker, **others}):
            on_ready(public_url())
            server.run()


def serve_shared(sockets: list[socket.socket], allowed_hosts: list[str]) -> None:
    """Serve on the first process's sockets, until that stops this one."""
    settings.ALLOWED_HOSTS = allowed_hosts
    BaseWSGIServer.channel_class = YieldingChannel
    with _own_temporary_folder():
        server = _create_server(sockets=sockets)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        server.run()


@contextmanager
def _own_temporary_folder() -> Iterator[None]:
    """Have waitress and Django spool uploads where none outlasts a killed process for long."""
    with scratch_folder(settings.FILE_UPLOAD_TEMP_DIR) as scratch:
        settings.FILE_UPLOAD_TEMP_DIR, tempfile.tempdir = scratch, str(scratch)
        yield


def _listen(host: str, port: int) -> tuple[Any, list[socket.socket]]:
    """Return the server and its sockets: a name may stand for several addresses."""
    if not 0 <= port < 2**16:
        raise Refusal(f"Cannot listen on port {port}: the highest is 65535.")
    dispatchers: dict[int, Any] = {}
    try:
        server = _create_server(host=host, port=port, map=dispatchers)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "no such address"
        raise Refusal(f"Cannot listen on {host}:{port}: {cause}. Try another --port.") from error
    return server, [each.socket for each in dispatchers.values() if each.accepting]


def _create_server(**where: Any) -> Any:
    application: WSGIApplication = get_wsgi_application()
    if connection.vendor == "sqlite":
        application = TakingTurns(application)
    reverse("quiz:home")  # loads every view now, instead of under the first request
    gc.freeze()  # or each full collection would walk all the libraries, and stall every thread
    # After each call to SQLite a thread may wait this long for one that computes, such as an
    # import's, and meanwhile it holds the write lock. The default is 5 ms.
    sys.setswitchinterval(0.001)
    HTTPChannel.parser_class = SpoolingParser
    proxy = {
        "trusted_proxy": settings.TRUSTED_PROXY,
        "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto",
    }
    return waitress.create_server(
        application,
        threads=THREADS,
        connection_limit=allow_connections(),
        asyncore_use_poll=True,
        max_request_body_size=MAX_UPLOAD_BYTES,
        ident="",
        **where,
        **(proxy if settings.HTTPS else {}),
    )


def _address_file() -> Path:
    return settings.DATA_DIR / "address"
