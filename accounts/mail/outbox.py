"""Asking for mail to be sent. `sending.py` is the job that sends it."""

from collections.abc import Iterable
from datetime import timedelta

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import Min, QuerySet
from django.utils import timezone

from accounts.mail.models import Delivery, Mail, Purpose
from common.errors import Conflict, Refusal
from jobs.models import Job
from jobs.queue import enqueue
from jobs.registry import Step

JOB_KIND = "mail"
# Asking again so soon after a mail has gone is a second click.
REPEAT_WINDOW = timedelta(minutes=1)


def require_mail() -> None:
    if not settings.MAIL:
        raise Refusal("Mail is not set up here. An admin or instructor can give you a link.")


def waiting() -> QuerySet[Mail]:
    return Mail.objects.filter(state=Delivery.WAITING)


def queue(mails: Iterable[Mail], *, delay: float = 0) -> int:
    """Queue new mails, each in place of its forerunner. Return how many were not repeats."""
    require_mail()
    try:
        with transaction.atomic():
            if count := sum(map(_store, mails)):
                _enqueue(delay)
    except IntegrityError as error:
        raise Conflict("Something has just changed. Reload to see what is being sent.") from error
    return count


def _store(mail: Mail) -> bool:
    same = Mail.objects.filter(purpose=mail.purpose, user=mail.user_id, reading=mail.reading_id)
    if (earlier := same.first()) and earlier.address == mail.address:
        if earlier.is_waiting:  # it may be on its way this moment, so the row stays
            same.update(due_at=mail.due_at, course=mail.course_id)
            return earlier.due_at > mail.due_at
        just_ended = earlier.ended_at and earlier.ended_at > timezone.now() - REPEAT_WINDOW
        if earlier.state == Delivery.SENT and just_ended and mail.purpose != Purpose.TEST:
            return False
    if earlier:
        earlier.delete()
    try:
        with transaction.atomic():
            mail.save()
    except IntegrityError:  # the other half of a double click was first
        return False
    return True


def schedule_rest() -> None:
    """Queue a job for when the next waiting mail is due, after a pause for other jobs."""
    if due_at := waiting().aggregate(first=Min("due_at"))["first"]:
        _enqueue(max(1, (due_at - timezone.now()).total_seconds()))


def resume_stranded() -> None:
    """Give waiting mail a new job if its own has failed."""
    if not Job.objects.unfinished().filter(kind=JOB_KIND).exists():
        schedule_rest()


def give_up_after_restore() -> None:
    """Keep a backup's waiting mail from going out: the original may have sent it since."""
    problem = "It was waiting when the backup was made, and a restore sends nothing."
    waiting().update(state=Delivery.UNKNOWN, problem=problem, ended_at=timezone.now())


def _enqueue(delay: float) -> None:
    enqueue(Step(JOB_KIND, "Sending mail"), lock=JOB_KIND, delay=delay)
