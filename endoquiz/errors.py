"""Turning expected failures into a status and a message, the same for pages, API and commands."""

import logging

from django.conf import settings
from django.core.exceptions import TooManyFilesSent
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from common.errors import Conflict, NotReady, Refusal, is_disk_full

logger = logging.getLogger(__name__)

DISK_FULL = "The server's disk is full, so this was not saved. Free space and try again."


def explain(error: BaseException) -> tuple[int, str] | None:
    """Return an HTTP status and a message for the user, or None for a fault in the program."""
    if isinstance(error, NotReady):
        return 503, str(error)
    if isinstance(error, Refusal):
        return 409 if isinstance(error, Conflict) else 400, str(error)
    if isinstance(error, TooManyFilesSent):
        limit = settings.DATA_UPLOAD_MAX_NUMBER_FILES
        return 400, f"More than {limit} files were sent at once. Put them in a zip."
    if is_disk_full(error):
        return 507, DISK_FULL
    if isinstance(error, OperationalError | InterfaceError):
        logger.error("Database error: %s", error)
        return 503, "The database is busy or out of reach. Try again shortly."
    return None


def is_api(path: str) -> bool:
    return path.startswith("/api/")


def error_response(request: HttpRequest, status: int, message: str) -> HttpResponse:
    if is_api(request.path):
        return JsonResponse({"detail": message}, status=status)
    # The page's header reads the user from the database, which may be what has failed.
    page = render_to_string("refusal.html", {"message": message}, request if status < 500 else None)
    return HttpResponse(page, status=status)
