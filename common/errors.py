"""Errors whose message is written for the user."""

import errno
import sqlite3

_POSTGRESQL_DISK_FULL = "53100"


class Refusal(Exception):
    """The request cannot be met. The message names the cause and, where it can, the remedy."""


class Conflict(Refusal):
    """The request contradicts something that has already happened."""


class NotReady(Refusal):
    """What was asked for is still being made. The same request will succeed later."""


def is_disk_full(error: BaseException) -> bool:
    driver_error = error.__cause__  # under Django's own
    return (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(driver_error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        or getattr(driver_error, "sqlstate", None) == _POSTGRESQL_DISK_FULL
    )
