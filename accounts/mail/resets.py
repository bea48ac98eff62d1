"""Asking for a password reset. The link that is mailed is a sign-in link that lasts an hour."""

from django.db import transaction
from django.db.models import F, Q, QuerySet

from accounts.audit.recording import Kind, record
from accounts.mail import outbox
from accounts.mail.models import FAILURES, Mail, MailAddress, Purpose
from accounts.mail.throttle import admit
from accounts.names import name_key

# In an hour. A hospital shares one IP address, and a lecture hall forgets together.
PER_ACCOUNT, PER_IP_ADDRESS = 3, 200
MOST_SHARING = 10  # accounts that one request writes to


@transaction.atomic
def request_reset(typed: str, ip_address: str) -> bool:
    """Queue a mail for each account with this name or address. No account is changed.

    Return False if it was asked too often, which does not depend on whether there is an account.
    """
    key = name_key(typed)
    if not admit({f"typed {key}": PER_ACCOUNT, f"from {ip_address}": PER_IP_ADDRESS}):
        return False
    usable = MailAddress.objects.filter(user__is_active=True).exclude(confirmed_at=None)
    matching = usable.filter(Q(user__name_key=key) | Q(address__iexact=typed))
    for found in matching.select_related("user").order_by("pk")[:MOST_SHARING]:
        if admit({f"reset {found.user_id}": PER_ACCOUNT}):
            record(Kind.MAIL, "password reset: asked for", person=found.user)
            # The delay leaves waking a worker to the sweep, as that time would show in the reply.
            mail = Mail(purpose=Purpose.RESET, user=found.user, address=found.address)
            outbox.queue([mail], delay=0.1)
    return True


def failed_resets() -> QuerySet[Mail]:
    """Return the resets that did not go, of those who have not got in since."""
    failed = Mail.objects.filter(purpose=Purpose.RESET, state__in=FAILURES, user__is_active=True)
    return failed.filter(Q(user__last_login=None) | Q(user__last_login__lt=F("asked_at")))
