"""Finding lines of the audit log, newest first, without counting or skipping rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import NamedTuple

from django.db.models import Model, QuerySet
from django.utils import timezone

from accounts.audit.models import AuditEvent
from accounts.models import User
from jobs.hiding import Presence

ERASED = "[erased]"
COLUMNS = [
    "time",
    "kind",
    "detail",
    "times",
    "actor",
    "person",
    "collection",
    "case",
    "channel",
    "address",
]
_NAMES = {
    "actor": "actor__username",
    "person": "person__username",
    "collection": "collection__name",
    "case": "case__name",
}
_PRESENCE = "collection__presence"
_BATCH = 2000


class Line(NamedTuple):
    """A line with today's names. Its first fields are the exported columns."""

    at: datetime
    kind: str
    detail: str
    times: int
    actor: str
    person: str
    collection: str
    case: str
    channel: str
    address: str
    id: int


@dataclass(frozen=True)
class Search:
    kind: str = ""
    person: User | None = None  # as the actor, or as the one concerned
    collection: Model | None = None
    since: date | None = None
    until: date | None = None

    def lines(self, count: int, before: tuple[datetime, int] | None = None) -> list[Line]:
        """Return the newest lines, or those older than the line with this time and id."""
        events = self._events()
        if before:
            events = events.filter(at__lte=before[0]).exclude(at=before[0], id__gte=before[1])
        # Two queries each walk an index in order. With OR, all a person's lines would be sorted.
        sides = [{"actor": self.person}, {"person": self.person}] if self.person else [{}]
        found = {line for side in sides for line in _newest(events.filter(**side), count)}
        return sorted(found, key=lambda line: (line.at, line.id), reverse=True)[:count]

    def rows(self) -> Iterator[tuple[object, ...]]:
        """Yield the header and every line. In batches, so no snapshot waits for a slow download."""
        yield tuple(COLUMNS)
        zone, lines = timezone.get_current_timezone(), self.lines(_BATCH)
        while lines:
            for line in lines:
                yield (
                    line.at.astimezone(zone).isoformat(timespec="seconds"),
                    *line[1 : len(COLUMNS)],
                )
            lines = self.lines(_BATCH, before=(lines[-1].at, lines[-1].id))

    def _events(self) -> QuerySet[AuditEvent]:
        zone = timezone.get_current_timezone()
        conditions = {
            "kind": self.kind,
            "collection": self.collection,
            "at__gte": self.since and datetime.combine(self.since, time.min, zone),
            "at__lte": self.until and datetime.combine(self.until, time.max, zone),
        }
        return AuditEvent.objects.filter(**{key: on for key, on in conditions.items() if on})


def _newest(events: QuerySet[AuditEvent], count: int) -> Iterator[Line]:
    fields = ["at", "kind", "detail", "times", "channel", "address", "id", "references"]
    rows = events.order_by("-at", "-id").values_list(*fields, *_NAMES.values(), _PRESENCE)[:count]
    for at, kind, detail, times, channel, address, pk, references, *names, presence in rows:
        if presence == Presence.DISCARDED:  # erased, though a job has yet to delete its rows
            names[2:] = None, None
        actor, person, collection, case = (
            name or (ERASED if field in references else "")
            for field, name in zip(_NAMES, names, strict=True)
        )
        yield Line(at, kind, detail, times, actor, person, collection, case, channel, address, pk)
