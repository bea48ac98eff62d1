"""A trial's lock is its exam's, so that no sitting opens in the middle of an allocation."""

from collections.abc import Iterator
from contextlib import contextmanager

from common.errors import Conflict
from courses.exams import sittings
from courses.models import Trial


@contextmanager
def locked(trial: Trial) -> Iterator[None]:
    """Open a transaction in which the trial is up to date and nobody else changes it."""
    with sittings.locked(trial.exam):
        try:
            trial.refresh_from_db()
        except Trial.DoesNotExist:
            raise Conflict("This trial has just been deleted.") from None
        yield
