"""Mailing readers their links. Like their pages, it names neither the round nor the collection."""

from collections.abc import Iterable

from django.urls import reverse

from accounts.mail import letters
from accounts.mail.mailing import Mailing, Recipient
from accounts.mail.models import Mail, Purpose
from accounts.mail.smtp import Letter
from common.errors import Refusal
from common.text import counted
from ratings.models import Reading
from ratings.rounds.progress import Progress, progress_of


def readers_mailing(rows: Iterable[Progress]) -> Mailing:
    readings = [row.reading for row in rows if row.is_awaited]
    latest = {mail.reading_id: mail for mail in Mail.objects.filter(reading__in=readings)}
    return Mailing(
        [
            Recipient(
                reading.pk,
                reading.name,
                Mail(purpose=Purpose.READER, reading=reading, address=reading.email),
                latest.get(reading.pk),
                edit_url=reading.get_absolute_url(),
            )
            for reading in readings
        ]
    )


def write_reader_letter(mail: Mail) -> Letter:
    rows = progress_of(Reading.objects.filter(pk=mail.reading_id or 0, email=mail.address))
    if not rows:
        raise Refusal(letters.ADDRESS_CHANGED)
    [row] = rows
    if not row.is_awaited:
        raise Refusal("They have no case left." if row.reading.token else "The link is withdrawn.")
    left = f" You have {row.waiting:,} left." if row.answered else ""
    return letters.letter(
        "Would you read some cases?",
        letters.greeting(row.reading.name),
        f"{letters.asker(mail, 'A colleague')} asks you to diagnose "
        f"{counted(row.length, 'endomicroscopy case')} in EndoQuiz.{left}",
        letters.link(reverse("read", args=[row.reading.token])),
        "This link is yours alone and needs no password. You can stop and come back at any time.",
        reply_to=mail.asked_by,
    )
