"""Progress on standard error, for the commands that do their work outside a job."""

import sys
import time

from jobs.core.progress import Report


def terminal_report() -> Report:
    shown_at = time.monotonic()

    def report(done: int, total: int, note: str = "") -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at > 2:
            shown_at = time.monotonic()
            print(f"{note} · {done} of {total}", file=sys.stderr, flush=True)

    return report
