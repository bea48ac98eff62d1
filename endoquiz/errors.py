"""Turning expected failures into a status and a message, the same for pages, API and commands."""

import logging

from django.conf import settings
from django.core.exceptions import TooManyFilesSent
from django.db import InterfaceError, OperationalError

from common.errors import Conflict, Refusal, is_disk_full

logger = logging.getLogger(__name__)


def explain(error: BaseException) -> tuple[int, str] | None:
    """Return an HTTP status and a message for the user, or None for a fault in the program."""
    if isinstance(error, Refusal):
        return 409 if isinstance(error, Conflict) else 400, str(error)
    if isinstance(error, TooManyFilesSent):
        limit = settings.DATA_UPLOAD_MAX_NUMBER_FILES
        return 400, f"More than {limit} files were sent at once. Put them in a zip."
    if is_disk_full(error):
        return 507, "The server's disk is full, so this was not saved. Free space and try again."
    if isinstance(error, OperationalError | InterfaceError):
        logger.error("Database error: %s", error)
        return 503, "The database is unavailable or its disk is full. Try again shortly."
    return None
