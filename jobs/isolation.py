"""Child processes for native code that a bad file can hang or crash."""

import multiprocessing
import os
import threading
from collections.abc import Callable
from queue import Empty, LifoQueue
from typing import Any, TypeVar

from pebble import ProcessExpired, ProcessPool

from common.errors import Refusal

Result = TypeVar("Result")

TIMEOUT_SECONDS = 1800

# One child per pool, so that a crash can only take down the call that caused it.
_idle: LifoQueue[ProcessPool] = LifoQueue()


def isolated(
    function: Callable[..., Result], *arguments: Any, timeout: float = TIMEOUT_SECONDS
) -> Result:
    """Call a module-level, Django-free function in a child process, which is then reused."""
    try:
        pool = _idle.get_nowait()
    except Empty:
        # Forking a process that has threads and database connections is unsafe.
        context: Any = multiprocessing.get_context("spawn")
        pool = ProcessPool(1, initializer=exit_with_parent, context=context)
    try:
        result: Result = pool.schedule(function, list(arguments), timeout=timeout).result()
    except TimeoutError:
        raise Refusal(f"Reading the file was stopped after {timeout:g} seconds.") from None
    except ProcessExpired:
        raise Refusal("The file crashed the decoder. Export it again.") from None
    finally:
        if pool.active:
            _idle.put(pool)
    return result


def limit_native_threads() -> None:
    """Limit native libraries to one thread, also in children. Call before importing NumPy.

    Work fans out by case. Threads within a case only compete, and spin when cores are busy.
    """
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, "1")


def exit_with_parent() -> None:
    """Make this child process exit when its parent does, even if that is killed outright."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def default_threads() -> int:
    """Return how many jobs to run at once on this machine. Each may keep a child process."""
    return min(os.cpu_count() or 1, 8)
