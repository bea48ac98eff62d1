"""Getting people to confirm an address while they still know their password."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from accounts.access import current_user
from accounts.mail import outbox
from accounts.mail.addresses import set_address
from accounts.mail.models import Mail, Purpose
from accounts.mail.resets import PER_ACCOUNT
from accounts.mail.throttle import admit
from accounts.models import User
from common.errors import Refusal


@transaction.atomic
def request_confirmation(user: User, address: str) -> int:
    """Store an address, and queue the mail that confirms it. Return 0 for a repeat."""
    if not admit({f"confirmation {user.pk}": PER_ACCOUNT}):
        raise Refusal("You have asked too often, so nothing was changed. Try again in an hour.")
    set_address(user, address)
    mail = Mail(purpose=Purpose.CONFIRMATION, user=user, address=address, asked_by=user)
    return outbox.queue([mail])


def unable_to_reset() -> QuerySet[User]:
    """Return those who have a password to forget, and no confirmed address."""
    with_password = User.objects.filter(is_active=True).exclude(
        password__startswith=UNUSABLE_PASSWORD_PREFIX
    )
    return with_password.filter(mail_address__confirmed_at=None)


def remind_of_address(request: HttpRequest) -> None:
    """Tell whoever has just used or chosen a password, if they could not reset it."""
    if settings.MAIL and unable_to_reset().filter(pk=current_user(request).pk).exists():
        text = 'In case you forget your password, <a href="{}">confirm an e-mail address</a> now.'
        messages.info(request, format_html(text, reverse("accounts:address")))
