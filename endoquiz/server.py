"""The web server with a worker beside it."""

import multiprocessing
import signal
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import waitress
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from waitress.channel import HTTPChannel

from common.errors import Refusal
from common.files import scratch_folder
from common.limits import MAX_UPLOAD_BYTES
from endoquiz.cli import run_child_worker
from endoquiz.erasure.scrubbing import remove_leftovers
from endoquiz.spooling import SpoolingParser
from jobs.models import Worker

WILDCARD_HOSTS = ("0.0.0.0", "::")


def public_url() -> str:
    """Return where people reach the server: ENDOQUIZ_URL, or where it last listened."""
    last = _address_file()
    return settings.PUBLIC_URL or (last.read_text() if last.exists() else "http://127.0.0.1:8000")


def serve(host: str, port: int, on_ready: Callable[[str], None]) -> None:
    """Listen, call `on_ready` with the public URL, and serve until Ctrl-C."""
    remove_leftovers()
    with scratch_folder(settings.FILE_UPLOAD_TEMP_DIR) as scratch:
        # waitress and Django spool uploads there, so that none outlasts a killed server for long.
        settings.FILE_UPLOAD_TEMP_DIR, tempfile.tempdir = scratch, str(scratch)
        _serve(host, port, on_ready)


def _serve(host: str, port: int, on_ready: Callable[[str], None]) -> None:
    server = _listen(host, port)
    local = "127.0.0.1" if host in WILDCARD_HOSTS else f"[{host}]" if ":" in host else host
    _address_file().write_text(f"http://{local}:{getattr(server, 'effective_port', port)}")
    if not settings.PUBLIC_URL:
        settings.ALLOWED_HOSTS.append("*" if host in WILDCARD_HOSTS else local)
    if not Worker.any_alive():
        # It may be damaged after a crash, and the job rows hold all that matters.
        settings.EMBEDDED_BROKER.unlink(missing_ok=True)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    stopping = threading.Event()
    supervisor = threading.Thread(target=_supervise_worker, args=[stopping])
    supervisor.start()
    try:
        on_ready(public_url())
        server.run()
    finally:
        stopping.set()
        supervisor.join()


def _listen(host: str, port: int) -> Any:
    if not 0 <= port < 2**16:
        raise Refusal(f"Cannot listen on port {port}: the highest is 65535.")
    HTTPChannel.parser_class = SpoolingParser
    proxy = {
        "trusted_proxy": settings.TRUSTED_PROXY,
        "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto",
    }
    try:
        return waitress.create_server(
            get_wsgi_application(),
            host=host,
            port=port,
            threads=8,
            connection_limit=1000,
            asyncore_use_poll=True,
            max_request_body_size=MAX_UPLOAD_BYTES,
            ident="",
            **(proxy if settings.HTTPS else {}),
        )
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or "no such address"
        raise Refusal(f"Cannot listen on {host}:{port}: {cause}. Try another --port.") from error


def _supervise_worker(stopping: threading.Event) -> None:
    while not stopping.is_set():
        worker = multiprocessing.get_context("spawn").Process(target=run_child_worker)
        worker.start()
        while not stopping.wait(1) and worker.is_alive():
            pass
        worker.terminate()
        worker.join(5)
        worker.kill()


def _address_file() -> Path:
    return settings.DATA_DIR / "address"
