"""People's addresses, and when one is believed to be theirs.

Whoever reads a confirmed address can reset the account's password. So one from a roster is not
confirmed until a link that was mailed to it is used, or an instructor could name their own.
"""

from datetime import datetime
from typing import Any

from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from accounts.audit.recording import Kind, record
from accounts.mail.models import Mail, MailAddress, Purpose
from accounts.models import User


class _ConfirmationTokens(PasswordResetTokenGenerator):
    key_salt = "accounts.mail.confirmation"

    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        return f"{user.pk}:{timestamp}:{address_stamp(user)}"


def address_of(user: User) -> MailAddress | None:
    return MailAddress.objects.filter(user=user).first()


def address_stamp(user: User) -> str:
    """Return what mailed links are signed over, so that they die with the address."""
    address = address_of(user)
    return f"{address.pk}:{address.address}" if address else ""


@transaction.atomic
def set_address(user: User, text: str) -> bool:
    """Store an unconfirmed address, or remove it if `text` is empty. Return whether it changed."""
    User.objects.select_for_update(no_key=True).filter(pk=user.pk).first()
    stored = address_of(user)
    if text == (stored.address if stored else ""):
        return False
    if stored:
        stored.delete()
        Mail.objects.filter(user=user).exclude(purpose=Purpose.TEST).delete()
    if text:
        MailAddress.objects.create(user=user, address=text)
    record(Kind.ACCOUNT_CHANGED, f"e-mail address {'set' if text else 'removed'}", person=user)
    return True


@transaction.atomic
def confirm_address(user: User) -> None:
    address, now = MailAddress.objects.filter(user=user), timezone.now()
    if address.filter(confirmed_at=None).update(confirmed_at=now):
        record(Kind.ACCOUNT_CHANGED, "e-mail address confirmed", person=user)
    else:
        address.update(confirmed_at=now)


@transaction.atomic
def distrust_address(user: User, confirmed_by: datetime) -> None:
    """Unconfirm the address unless it was confirmed after that time."""
    older = MailAddress.objects.filter(user=user, confirmed_at__lte=confirmed_by)
    if older.update(confirmed_at=None):
        Mail.objects.filter(user=user, purpose=Purpose.CONFIRMATION).delete()
        record(Kind.ACCOUNT_CHANGED, "e-mail address no longer confirmed", person=user)


def confirmation_path(address: MailAddress) -> str:
    token = _ConfirmationTokens().make_token(address.user)
    return reverse("accounts:confirm_address", args=[token])


@transaction.atomic
def confirm_by_token(user: User, token: str) -> bool:
    User.objects.select_for_update(no_key=True).filter(pk=user.pk).first()
    if is_valid := _ConfirmationTokens().check_token(user, token):
        confirm_address(user)
    return is_valid
