"""How long computations say where they are."""

from typing import Protocol


class Report(Protocol):
    def __call__(self, done: int, total: int, note: str = "") -> None: ...


def no_report(done: int, total: int, note: str = "") -> None:
    """For callers that nobody is watching."""
