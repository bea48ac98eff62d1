from django.contrib.sessions.models import Session
from django.utils import timezone

from accounts.audit.forgetting import expire_lines
from accounts.mail import outbox
from accounts.mail.sending import send_waiting
from accounts.mail.throttle import forget_old_requests
from jobs.batches import delete_in_batches
from jobs.registry import CLEANUPS, handler

_SESSIONS_AT_ONCE = 2000  # the sweep waits meanwhile, and comes again in ten minutes


def delete_expired_sessions() -> None:
    """Do what `clearsessions` does, in short transactions."""
    delete_in_batches(Session.objects.filter(expire_date__lt=timezone.now())[:_SESSIONS_AT_ONCE])


handler(outbox.JOB_KIND)(send_waiting)
CLEANUPS.extend(
    [delete_expired_sessions, expire_lines, forget_old_requests, outbox.resume_stranded]
)
