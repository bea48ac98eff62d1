"""Reading the audit log as an admin would."""

from contextlib import contextmanager

from accounts.audit.models import AuditEvent
from accounts.audit.reading import Search


def lines():
    """Every line, the oldest first."""
    return Search().lines(10_000)[::-1]


@contextmanager
def recorded(*fields):
    """Empty the log, and yield a list that gets these fields of what the block records."""
    AuditEvent.objects.all().delete()
    found = []
    yield found
    found += [tuple(getattr(line, name) for name in ("kind", *fields)) for line in lines()]
