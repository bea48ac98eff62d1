"""The pause after wrong passwords, which django-axes enforces."""

import math
from copy import copy
from datetime import timedelta
from typing import Any

from axes.handlers.database import AxesDatabaseHandler
from axes.helpers import get_client_ip_address
from axes.utils import reset
from django.conf import settings
from django.contrib.auth import authenticate
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.utils import timezone
from django.utils.crypto import salted_hmac

from accounts.access import current_user
from accounts.audit.recording import Kind, record
from accounts.models import User
from accounts.names import name_key
from common.errors import Refusal
from common.text import counted

Credentials = dict[str, Any] | None


def throttled_name(request: HttpRequest, credentials: Credentials) -> str:
    """Return the key under which failures are counted: one for every spelling of a name."""
    typed = (credentials or {}).get("username") or request.POST.get("username", "")
    return _digest(name_key(typed))


def is_own_password(request: HttpRequest, password: str) -> bool:
    """Check a password that someone signed in is asked for again. It counts as at a sign-in."""
    user, attempt = current_user(request), copy(request)
    attempt.POST = QueryDict()  # axes would store the form, with any new password in it
    credentials = {"username": user.username, "password": password}
    if authenticate(attempt, **credentials) == user:
        reset(ip=get_client_ip_address(attempt), username=_digest(user.name_key))
        return True
    is_locked = getattr(attempt, "axes_locked_out", False)
    cause = "locked out" if is_locked else "wrong"
    record(Kind.SIGN_IN_FAILED, f"password asked again: {cause}", person=user)
    if is_locked:
        minutes = math.ceil(_seconds_left(attempt, credentials) / 60)
        raise Refusal(
            "Too many wrong passwords, so nothing was changed. "
            f"Try again in {counted(minutes, 'minute')}."
        )
    return False


def forget_sign_in_attempts(user: User) -> None:
    reset(username=_digest(user.name_key))


def _digest(key: str) -> str:
    """Hide a name from axes's table: it may be a password, or belong to someone erased."""
    return salted_hmac(__name__, key, algorithm="sha256").hexdigest()


def locked_page(request: HttpRequest, _: HttpResponse, credentials: Credentials) -> HttpResponse:
    seconds = _seconds_left(request, credentials)
    context = {"minutes": math.ceil(seconds / 60)}
    response = render(request, "accounts/locked.html", context, status=429)
    response["Retry-After"] = seconds
    return response


def _seconds_left(request: HttpRequest, credentials: Credentials) -> int:
    """Return how long until too few failures are left. Each browser's have a row, and an expiry."""
    [attempts] = AxesDatabaseHandler().get_user_attempts(request, credentials)
    failures = 0
    for attempt in attempts.order_by("-attempt_time"):
        failures += attempt.failures_since_start
        if failures >= settings.AXES_FAILURE_LIMIT:
            left: timedelta = attempt.attempt_time + settings.AXES_COOLOFF_TIME - timezone.now()
            return max(1, math.ceil(left.total_seconds()))
    return 1
