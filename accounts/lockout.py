"""The pause after wrong passwords, which django-axes enforces."""

import math
from datetime import timedelta
from typing import Any

from axes.handlers.database import AxesDatabaseHandler
from axes.utils import reset
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.crypto import salted_hmac

from accounts.models import User
from accounts.names import name_key

Credentials = dict[str, Any] | None


def throttled_name(request: HttpRequest, credentials: Credentials) -> str:
    """Return the key under which failures are counted: one for every spelling of a name."""
    typed = (credentials or {}).get("username") or request.POST.get("username", "")
    return _digest(name_key(typed))


def forget_sign_in_attempts(user: User) -> None:
    reset(username=_digest(user.name_key))


def _digest(key: str) -> str:
    """Hide a name from axes's table: it may be a password, or belong to someone erased."""
    return salted_hmac(__name__, key, algorithm="sha256").hexdigest()


def locked_page(request: HttpRequest, _: HttpResponse, credentials: Credentials) -> HttpResponse:
    seconds = max(1, math.ceil(_time_left(request, credentials).total_seconds()))
    context = {"minutes": math.ceil(seconds / 60)}
    response = render(request, "accounts/locked.html", context, status=429)
    response["Retry-After"] = seconds
    return response


def _time_left(request: HttpRequest, credentials: Credentials) -> timedelta:
    """Return how long until too few failures are left. Each browser's have a row, and an expiry."""
    [attempts] = AxesDatabaseHandler().get_user_attempts(request, credentials)
    failures = 0
    for attempt in attempts.order_by("-attempt_time"):
        failures += attempt.failures_since_start
        if failures >= settings.AXES_FAILURE_LIMIT:
            left: timedelta = attempt.attempt_time + settings.AXES_COOLOFF_TIME - timezone.now()
            return left
    return timedelta()
