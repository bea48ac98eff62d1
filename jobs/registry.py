"""Job kinds by name. The names are stored in job rows, so they never change."""

import gc
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

from django.utils.module_loading import autodiscover_modules


@dataclass(frozen=True)
class Step:
    """Work to be done: a registered kind, a title for people, and JSON arguments."""

    kind: str
    title: str
    arguments: dict[str, Any] = field(default_factory=dict)


Handler = Callable[..., Sequence[Step] | None]
AnyHandler = TypeVar("AnyHandler", bound=Handler)

HANDLERS: dict[str, Handler] = {}
# Every worker calls these every ten minutes. They must be quick.
CLEANUPS: list[Callable[[], None]] = []


@cache
def load_handlers() -> None:
    """Fill `HANDLERS` and `CLEANUPS` from each app's `tasks.py`.

    Only a process that runs jobs does this, because they import the numerical and video libraries.
    """
    autodiscover_modules("tasks")
    gc.freeze()  # or each full collection would walk all those libraries


def handler(kind: str) -> Callable[[AnyHandler], AnyHandler]:
    """Register `function(job, **arguments)`, which must be safe to interrupt and run again.

    If it returns steps, they run in parallel. Once all have ended, failed or not, it is called
    again with `job.stage` one higher. An empty list moves to the next stage at once.
    """

    def register(function: AnyHandler) -> AnyHandler:
        HANDLERS[kind] = function
        return function

    return register
