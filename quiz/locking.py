"""Optimistic locking, which keeps one trainee's concurrent requests in order.

A request reads the Ability row first, works on what it reads afterwards, and writes only if the
row's version has not moved. Otherwise it starts again, and then sees what the other request did.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from django.db import transaction

from common.prepared import update_row
from quiz.models import Ability

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class StaleWrite(Exception):
    """Another request of the same trainee wrote first."""


@contextmanager
def optimistic_lock(ability: Ability, **changes: Any) -> Iterator[None]:
    with transaction.atomic():
        unchanged = {"id": ability.pk, "version": ability.version}
        if not update_row(Ability, unchanged, version=ability.version + 1, **changes):
            raise StaleWrite
        yield


def retry_on_stale_write(action: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Repeat the action after a stale write.

    Each repeat means that another request succeeded, so this cannot spin.
    """

    @wraps(action)
    def attempt(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        while True:
            with suppress(StaleWrite):
                return action(*args, **kwargs)

    return attempt
