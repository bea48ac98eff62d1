"""What leaves the audit log: the addresses of erased people, and old lines."""

from django.db.models import Q

from accounts.audit.models import AuditEvent, Kind
from accounts.models import User


def forget_addresses(person: User) -> None:
    """Blank the addresses that a person came from. Call it just before deleting them."""
    own = AuditEvent.objects.filter(Q(actor=person) | Q(person=person, actor=None))
    own = own.exclude(address="")
    # A mistyped name leaves a failure that is theirs too, and that only its address shows to be.
    nameless = AuditEvent.objects.filter(kind=Kind.SIGN_IN_FAILED, references="")
    nameless.filter(address__in=own.values("address")).update(address="")
    own.update(address="")
