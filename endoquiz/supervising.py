"""Keeping child processes alive for as long as their parent is."""

import logging
import multiprocessing
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing import resource_tracker

from jobs.isolation import exit_with_parent

logger = logging.getLogger(__name__)

RESTART_SECONDS = 1
STOP_SECONDS = 6  # waitress gives its requests 5 to end


@contextmanager
def supervised(children: dict[str, Callable[[], None]]) -> Iterator[None]:
    """Run each named function in a process of its own, and again whenever that ends."""
    stopping = threading.Event()
    threads = [
        threading.Thread(target=_keep_alive, args=[*child, stopping]) for child in children.items()
    ]
    try:
        for thread in threads:
            thread.start()
        yield
    finally:
        stopping.set()
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join()


def _keep_alive(name: str, function: Callable[[], None], stopping: threading.Event) -> None:
    _block_ctrl_c()
    # Forking a process that has threads and database connections is unsafe, and Windows cannot.
    context = multiprocessing.get_context("spawn")
    while not stopping.is_set():
        child = context.Process(target=_run_child, args=[function])
        try:
            child.start()
        except OSError as error:
            logger.error("%s cannot be started: %s", name, error)
            stopping.wait(RESTART_SECONDS)
            continue
        while not stopping.wait(RESTART_SECONDS) and child.is_alive():
            pass
        if not stopping.is_set():
            logger.warning("%s ended with status %s, and is started again.", name, child.exitcode)
        child.terminate()
        child.join(STOP_SECONDS)
        child.kill()
        child.join()


def _block_ctrl_c() -> None:
    """Keep Ctrl-C from this thread's children, which would print a traceback while they load."""
    if hasattr(signal, "pthread_sigmask"):
        resource_tracker.ensure_running()  # its first start unblocks the signal
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})


def _run_child(function: Callable[[], None]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops its children
    exit_with_parent()
    function()
