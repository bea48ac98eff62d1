"""What leaves the audit log: the addresses of erased people, and old lines."""

from datetime import timedelta

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from accounts.audit.models import AuditEvent, Kind
from accounts.models import User
from jobs.batches import delete_in_batches

_EXPIRED_AT_ONCE = 2000  # the sweep waits meanwhile, and comes again in ten minutes


def forget_addresses(person: User) -> None:
    """Blank the addresses that a person came from. Call it just before deleting them."""
    own = AuditEvent.objects.filter(Q(actor=person) | Q(person=person, actor=None))
    own = own.exclude(address="")
    # A mistyped name leaves a failure that is theirs too, and that only its address shows to be.
    nameless = AuditEvent.objects.filter(kind=Kind.SIGN_IN_FAILED, references="")
    nameless.filter(address__in=own.values("address")).update(address="")
    own.update(address="")


def expire_lines() -> None:
    if settings.AUDIT_DAYS:
        old = AuditEvent.objects.filter(at__lt=timezone.now() - timedelta(settings.AUDIT_DAYS))
        delete_in_batches(old.order_by("at")[:_EXPIRED_AT_ONCE])
