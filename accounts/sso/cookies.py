"""What a browser holds of a sign-on that is under way.

Signed cookies, not the session: any web process can read them, tabs do not overwrite each other's,
and the database keeps nothing of a visitor who gives up.
"""

import re
from dataclasses import asdict, dataclass
from typing import Any

from django.conf import settings
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from accounts.sso.provider import Challenge, Profile

ATTEMPT_SECONDS = 30 * 60
ARRIVAL_SECONDS = 10 * 60
MOST_ATTEMPTS = 5  # at once, since servers refuse a request with too many cookies

_ATTEMPT, _ARRIVAL, _USED = "sso_attempt_", "sso_arrival", "sso_used"
_ATTEMPT_NAME = re.compile(_ATTEMPT + "[A-Za-z0-9]+")
_YEAR = 365 * 24 * 3600


@dataclass(frozen=True)
class Attempt:
    """A visit to the provider."""

    challenge: Challenge
    next: str
    linking: int | None  # the account that asked to be linked


@dataclass(frozen=True)
class Arrival:
    """Someone whom the provider has vouched for, and who has yet to choose their account."""

    profile: Profile
    next: str
    linking: int | None
    key: str  # which a form repeats, so that an older tab cannot act for another person


def keep_attempt(request: HttpRequest, response: HttpResponse, attempt: Attempt) -> None:
    earlier = [name for name in request.COOKIES if _ATTEMPT_NAME.fullmatch(name)]  # oldest first
    for name in earlier[: 1 - MOST_ATTEMPTS]:
        _delete(response, name)
    _write(response, _ATTEMPT + attempt.challenge.state, asdict(attempt), ATTEMPT_SECONDS)


def read_attempt(request: HttpRequest, state: str) -> Attempt | None:
    """Return the attempt with this state, if this browser began it."""
    data = _read(request, _ATTEMPT + state, ATTEMPT_SECONDS)
    return Attempt(Challenge(**data.pop("challenge")), **data) if data else None


def drop_attempt(response: HttpResponse, attempt: Attempt) -> None:
    _delete(response, _ATTEMPT + attempt.challenge.state)


def keep_arrival(response: HttpResponse, arrival: Arrival) -> None:
    _write(response, _ARRIVAL, asdict(arrival), ARRIVAL_SECONDS)


def read_arrival(request: HttpRequest) -> Arrival | None:
    data = _read(request, _ARRIVAL, ARRIVAL_SECONDS)
    if not (data and settings.OIDC) or data["profile"]["issuer"] != settings.OIDC.issuer:
        return None
    if data["linking"] not in (None, request.user.pk):
        return None
    return Arrival(Profile(**data.pop("profile")), **data)


def drop_arrival(response: HttpResponse) -> None:
    _delete(response, _ARRIVAL)


def mark_used(response: HttpResponse) -> None:
    """Note that someone signed in at the provider in this browser, and may still be."""
    _set(response, _USED, "1", _YEAR, "/")


def was_used(request: HttpRequest) -> bool:
    return _USED in request.COOKIES


def _write(response: HttpResponse, name: str, data: dict[str, Any], seconds: int) -> None:
    value = signing.dumps(data, salt=name, compress=True)
    _set(response, name, value, seconds, reverse("accounts:sso_start"))


def _read(request: HttpRequest, name: str, seconds: int) -> dict[str, Any] | None:
    try:
        return dict(signing.loads(request.COOKIES[name], salt=name, max_age=seconds))
    except (KeyError, signing.BadSignature):
        return None


def _set(response: HttpResponse, name: str, value: str, seconds: int, path: str) -> None:
    secure = settings.SESSION_COOKIE_SECURE
    response.set_cookie(
        name, value, seconds, path=path, secure=secure, httponly=True, samesite="Lax"
    )


def _delete(response: HttpResponse, name: str) -> None:
    response.delete_cookie(name, reverse("accounts:sso_start"), samesite="Lax")
