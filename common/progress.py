"""Progress reports from long computations."""

import sys
import time
from typing import Protocol


class ProgressReporter(Protocol):
    def __call__(self, done: int, total: int, note: str = "") -> None: ...


def no_report(done: int, total: int, note: str = "") -> None:
    """Discard a progress report."""


def terminal_report() -> ProgressReporter:
    shown_at = time.monotonic()

    def report(done: int, total: int, note: str = "") -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at > 2:
            shown_at = time.monotonic()
            print(f"{note} · {done} of {total}", file=sys.stderr, flush=True)

    return report
