"""Writing to the audit log."""

from collections.abc import Callable
from contextvars import ContextVar
from datetime import timedelta
from ipaddress import ip_address
from typing import Any

from django.db import transaction
from django.db.models import F, Model
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone

from accounts.audit.models import AuditEvent, Channel, Kind
from accounts.models import User

__all__ = ["Kind", "record", "remember_request"]

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
# What strangers can cause, or a page at each visit. Repeats are counted, not listed.
COUNTED = (Kind.SIGN_IN_FAILED, Kind.LINK_GIVEN)
LINES_AN_HOUR = 100  # of one such kind, past which their addresses are no longer told apart

_request: ContextVar[HttpRequest | None] = ContextVar("request", default=None)

View = Callable[[HttpRequest], HttpResponseBase]


def record(
    kind: Kind,
    detail: str = "",
    *,
    actor: User | None = None,
    person: User | None = None,
    collection: Model | None = None,
    case: Model | None = None,
) -> None:
    """Add a line to the audit log. Call it in the transaction of the thing done.

    `actor` did it, and is by default whoever is signed in. `person` is whose account it concerns.
    `detail` is our own words and numbers, never a name or anything typed: no erasure reads it.
    """
    request = _request.get()
    user = getattr(request, "user", None)
    if actor is None and kind != Kind.SIGN_IN_FAILED and isinstance(user, User):
        actor = user
    rows = {"actor": actor, "person": person, "collection": collection, "case": case}
    line = {
        "kind": kind,
        "detail": detail,
        "channel": _channel(request),
        "address": _address(request),
        "references": " ".join(name for name, row in rows.items() if row),
        **{f"{name}_id": row and row.pk for name, row in rows.items()},
    }
    if kind in COUNTED:
        _count(line)
    else:
        AuditEvent.objects.create(**line)


def remember_request(get_response: View) -> View:
    """Middleware that tells `record` who is asking and from where, so no service has to."""

    def respond(request: HttpRequest) -> HttpResponseBase:
        token = _request.set(request)
        try:
            return get_response(request)
        finally:
            _request.reset(token)

    return respond


@transaction.atomic
def _count(line: dict[str, Any]) -> None:
    """Count a repeat into the hour's line. In a flood, into the day's line without an address."""
    if _count_into(line, HOUR):
        return
    recent = AuditEvent.objects.filter(kind=line["kind"], at__gte=timezone.now() - HOUR)
    if recent[LINES_AN_HOUR - 1 :].exists():
        line = line | {"address": ""}
        if _count_into(line, DAY):
            return
    AuditEvent.objects.create(**line)


def _count_into(line: dict[str, Any], period: timedelta) -> bool:
    same = AuditEvent.objects.filter(**line, at__gte=timezone.now() - period).order_by("-at")
    return bool(AuditEvent.objects.filter(pk__in=same[:1]).update(times=F("times") + 1))


def _channel(request: HttpRequest | None) -> Channel:
    if request is None:
        return Channel.COMMAND
    return Channel.API if request.path.startswith("/api/") else Channel.PAGE


def _address(request: HttpRequest | None) -> str:
    try:
        # Behind a proxy it comes from a header. What follows % may be any text.
        return str(ip_address(request.META["REMOTE_ADDR"].partition("%")[0])) if request else ""
    except (KeyError, ValueError):
        return ""
