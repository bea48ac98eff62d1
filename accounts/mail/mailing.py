"""The page that mails links to a list of people: a roster's, or a round's readers."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from accounts.access import current_user
from accounts.mail import outbox
from accounts.mail.models import Delivery, Mail
from common.text import counted
from common.web.pages import paginate


@dataclass(frozen=True)
class Recipient:
    key: int  # names them in the form
    name: str
    draft: Mail  # what would be queued. Its address is empty if they have none
    latest: Mail | None
    link_lasts: timedelta | None = None
    edit_url: str = ""

    @property
    def has_expired(self) -> bool:
        sent_at = self.latest and self.latest.state == Delivery.SENT and self.latest.ended_at
        return bool(sent_at and self.link_lasts and sent_at + self.link_lasts < timezone.now())

    @property
    def is_unsent(self) -> bool:
        """Whether they can be written to, and no working link has gone or is about to."""
        covered = self.latest and self.latest.state in (Delivery.WAITING, Delivery.SENT)
        return bool(self.draft.address) and (not covered or self.has_expired)


@dataclass(frozen=True)
class Mailing:
    recipients: Sequence[Recipient]

    @property
    def mails(self) -> list[Mail]:
        return [each.latest for each in self.recipients if each.latest]

    @property
    def unsent(self) -> list[Recipient]:
        return [each for each in self.recipients if each.is_unsent]

    @property
    def sent(self) -> int:
        return sum(mail.state == Delivery.SENT for mail in self.mails)

    @property
    def waiting(self) -> int:
        return sum(mail.is_waiting for mail in self.mails)

    @property
    def delayed(self) -> int:
        return sum(mail.is_waiting and bool(mail.problem) for mail in self.mails)

    @property
    def failed(self) -> int:
        return sum(mail.has_failed for mail in self.mails)

    @property
    def without_address(self) -> int:
        return sum(not each.draft.address for each in self.recipients)


def mailing_page(
    request: HttpRequest, mailing: Mailing, template: str, context: dict[str, Any]
) -> HttpResponse:
    """Show what became of each mail. A POST sends to the one in `to`, or to all who lack a link."""
    outbox.require_mail()
    if request.method == "POST":
        _send(request, mailing)
        return redirect(request.get_full_path())
    failures_first = sorted(
        mailing.recipients, key=lambda each: not (each.latest and each.latest.has_failed)
    )
    page = paginate(request, failures_first)
    return render(request, template, context | {"mailing": mailing, "page": page})


def _send(request: HttpRequest, mailing: Mailing) -> None:
    if (key := request.POST.get("to")) == "unsent":
        chosen = mailing.unsent
    else:
        chosen = [each for each in mailing.recipients if str(each.key) == key]
        if not (chosen and chosen[0].draft.address):
            messages.warning(request, "That person no longer has both a link and an address.")
            return
    for each in chosen:
        each.draft.asked_by = current_user(request)
    report_queued(request, outbox.queue(each.draft for each in chosen))


def report_queued(request: HttpRequest, count: int) -> None:
    if count:
        messages.info(request, f"{counted(count, 'message')} queued.")
    else:
        messages.info(request, "Nothing more was queued: it is waiting, or has just been sent.")
