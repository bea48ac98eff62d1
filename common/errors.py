"""Errors whose message is written for the user."""

import errno


class Refusal(Exception):
    """The request cannot be met. The message names the cause and, where it can, the remedy."""


class Conflict(Refusal):
    """The request contradicts something that has already happened."""


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
