"""The job that sends waiting mail, and records what became of each.

A mail is recorded as sent just after the server accepts it. A kill between the two repeats that
one mail, which is harmless: the links in both work until either is used.
"""

import logging
import time
from collections.abc import Iterable
from contextlib import closing
from datetime import timedelta

from django.conf import settings
from django.db import Error, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts.audit.recording import Kind, record
from accounts.mail import outbox
from accounts.mail.letters import WRITERS
from accounts.mail.models import FAILURES, Delivery, Mail, Purpose
from accounts.mail.smtp import MailServer, NotSent, NoVerdict, ServerUnusable
from common.errors import Refusal
from jobs.attempt import Attempt
from jobs.batches import in_batches

logger = logging.getLogger(__name__)

PAUSES = [timedelta(minutes=minutes) for minutes in (1, 5, 15)]  # after each temporary failure
LONGEST_WAIT = timedelta(days=1)
TURN_SECONDS = 20  # then other jobs get the worker's thread

_IN_BULK = Q(purpose__in=[Purpose.ROSTER, Purpose.READER])


def send_waiting(job: Attempt) -> None:
    began = timezone.now()
    overdue = outbox.waiting().filter(asked_at__lt=began - LONGEST_WAIT)
    _fail_all(overdue, NotSent("It had waited for over a day."))
    if settings.MAIL:
        with closing(MailServer(settings.MAIL)) as server:
            _send_due(job, server)
    else:
        _fail_all(outbox.waiting(), NotSent("The worker has no EMAIL_URL."))
    if failed := Mail.objects.filter(state__in=FAILURES, ended_at__gte=began).count():
        job.warning = f"{failed:,} failed. The Mail page says why."
    with job.committing():
        outbox.schedule_rest()


def _due() -> QuerySet[Mail]:
    """Return what is due. Someone who waits for a reset goes before a roster."""
    due = outbox.waiting().filter(due_at__lte=timezone.now())
    return due.alias(in_bulk=_IN_BULK).order_by("in_bulk", "failed_tries", "pk")


def _send_due(job: Attempt, server: MailServer) -> None:
    deadline, sent = time.monotonic() + TURN_SECONDS, 0
    while mail := _due().first():
        job.update()  # stops here if another worker has taken over
        try:
            sent += _send(mail, server)
        except ServerUnusable as failure:
            if sent:  # a limit on the rate: what is left has not been tried, however much it is
                pause = {"due_at": timezone.now() + PAUSES[0], "problem": str(failure)}
                outbox.waiting().filter(due_at__lte=timezone.now()).update(**pause)
            else:
                _fail_all(_due(), failure)
            logger.warning("Mail cannot be sent. The Mail page says why.")
            return
        if time.monotonic() > deadline:
            return


def _send(mail: Mail, server: MailServer) -> bool:
    try:
        server.send(mail.address, WRITERS[mail.purpose](mail))
    except (ServerUnusable, Error):
        raise
    except Refusal as refusal:
        _end(mail, Delivery.CANCELLED, str(refusal))
    except NotSent as failure:
        _fail(mail, failure)
    except Exception as error:  # or this one mail would hold up the rest for ever
        if Mail.objects.filter(pk=mail.pk).exists():  # otherwise its recipient was just erased
            logger.exception("Mail %s failed", mail.pk)
            _end(mail, Delivery.FAILED, f"Unexpected {type(error).__name__}.")
    else:
        _end(mail, Delivery.SENT)
        return True
    return False


def _fail_all(mails: Iterable[Mail], failure: NotSent) -> None:
    for batch in in_batches(list(mails)):
        with transaction.atomic():
            for mail in batch:
                _fail(mail, failure)


def _fail(mail: Mail, failure: NotSent) -> None:
    # Whoever sends a test is watching, and wants the verdict now.
    if failure.is_temporary and mail.failed_tries < len(PAUSES) and mail.purpose != Purpose.TEST:
        outbox.waiting().filter(pk=mail.pk).update(
            problem=str(failure),
            failed_tries=mail.failed_tries + 1,
            due_at=timezone.now() + PAUSES[mail.failed_tries],
        )
    else:
        state = Delivery.UNKNOWN if isinstance(failure, NoVerdict) else Delivery.FAILED
        _end(mail, state, str(failure))


@transaction.atomic
def _end(mail: Mail, state: Delivery, problem: str = "") -> None:
    """Record the outcome, even without the job's lease: it has happened either way."""
    row = Mail.objects.filter(pk=mail.pk)
    if row.update(state=state, problem=problem, ended_at=timezone.now()):
        mail = row.select_related("user", "asked_by", "reading__collection").get()
        where = f", reading {mail.reading_id}" if mail.reading_id else ""
        record(
            Kind.MAIL,
            f"{mail.get_purpose_display()}{where}: {state.label}".lower(),
            actor=mail.asked_by,
            person=mail.user,
            collection=mail.reading and mail.reading.collection,
        )
