"""Writing to the audit log."""

from collections.abc import Callable
from contextvars import ContextVar
from datetime import timedelta
from ipaddress import ip_address
from typing import Any, Literal, TypeVar

from django.db import transaction
from django.db.models import F, Model, QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone

from accounts.audit.models import AuditEvent, Channel, Kind
from accounts.models import User
from jobs.attempt import in_job

__all__ = ["Kind", "exported", "record", "remember_request"]

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
ALWAYS_COUNTED = (Kind.SIGN_IN_FAILED, Kind.LINK_GIVEN)  # since strangers can cause them
FLOOD = 100  # lines of such a kind in an hour, past which addresses are no longer told apart

_request: ContextVar[HttpRequest | None] = ContextVar("request", default=None)

Line = dict[str, Any]
Response = TypeVar("Response", bound=HttpResponseBase)
View = Callable[[HttpRequest], HttpResponseBase]


def record(
    kind: Kind,
    detail: str = "",
    *,
    actor: User | None = None,
    person: User | None = None,
    collection: Model | None = None,
    case: Model | None = None,
    repeats: Literal["listed", "counted", "ignored"] = "listed",
) -> None:
    """Add a line to the audit log. Call it in the transaction of the thing done.

    `actor` did it, and is by default whoever is signed in. `person` is whose account it concerns.
    `detail` is our own words and numbers, never a name or anything typed: no erasure reads it.
    `repeats` says what happens if the last hour has the same line.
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
        # A reader has no account, so no erasure could find their address.
        "address": _address(request) if actor or person or kind in ALWAYS_COUNTED else "",
        "references": " ".join(name for name, row in rows.items() if row),
        **{f"{name}_id": row and row.pk for name, row in rows.items()},
    }
    if repeats == "counted" or kind in ALWAYS_COUNTED:
        _count(line)
    elif repeats == "listed" or not _same(line, HOUR).exists():
        AuditEvent.objects.create(**line)


def exported(response: Response, detail: str, collection: Model | None = None) -> Response:
    """Record a response as an export, and return it. The API's pages are counted in one line."""
    request = _request.get()
    if not (request and request.method == "HEAD"):
        paged = _channel(request) == Channel.API
        record(
            Kind.EXPORTED, detail, collection=collection, repeats="counted" if paged else "listed"
        )
    return response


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
def _count(line: Line) -> None:
    """Count a repeat into the hour's line. In a flood, into the day's line without an address."""
    if _count_into(_same(line, HOUR)):
        return
    recent = AuditEvent.objects.filter(kind=line["kind"], at__gte=timezone.now() - HOUR)
    if line["kind"] in ALWAYS_COUNTED and recent[FLOOD - 1 :].exists():
        line = line | {"address": ""}
        if _count_into(_same(line, DAY)):
            return
    AuditEvent.objects.create(**line)


def _same(line: Line, period: timedelta) -> QuerySet[AuditEvent]:
    return AuditEvent.objects.filter(**line, at__gte=timezone.now() - period)


def _count_into(lines: QuerySet[AuditEvent]) -> bool:
    latest = AuditEvent.objects.filter(pk__in=lines.order_by("-at")[:1])
    return bool(latest.update(times=F("times") + 1))


def _channel(request: HttpRequest | None) -> Channel:
    if request is None:
        return Channel.JOB if in_job.get() else Channel.COMMAND
    return Channel.API if request.path.startswith("/api/") else Channel.PAGE


def _address(request: HttpRequest | None) -> str:
    try:
        # Behind a proxy it comes from a header. What follows % may be any text.
        return str(ip_address(request.META["REMOTE_ADDR"].partition("%")[0])) if request else ""
    except (KeyError, ValueError):
        return ""
