"""Hourly limits on the mail that anyone can cause."""

from datetime import timedelta

from django.db import connection, transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac

from accounts.mail.models import MailRequest
from jobs.batches import delete_in_batches

HOUR = timedelta(hours=1)


@transaction.atomic
def admit(limits: dict[str, int]) -> bool:
    """Count a request under every key, unless one of them has had its limit within the hour.

    It locks the table until the transaction ends, so call it before any other write.
    """
    hashed = {_digest(key): limit for key, limit in limits.items()}
    if connection.vendor == "postgresql":  # one at a time, as on SQLite
        with connection.cursor() as cursor:
            cursor.execute(f"LOCK TABLE {MailRequest._meta.db_table} IN EXCLUSIVE MODE")
    recent = MailRequest.objects.filter(at__gt=timezone.now() - HOUR)
    if any(recent.filter(key=key).count() >= limit for key, limit in hashed.items()):
        return False
    MailRequest.objects.bulk_create(MailRequest(key=key) for key in hashed)
    return True


def forget_old_requests() -> None:
    delete_in_batches(MailRequest.objects.filter(at__lte=timezone.now() - HOUR))


def _digest(key: str) -> str:
    """Hide a key, which may be a mistyped password, or the name of someone erased."""
    return salted_hmac(__name__, key, algorithm="sha256").hexdigest()
