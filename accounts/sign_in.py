"""Sign-in links.

A link is signed over the account's `last_login`, so recording a sign-in spends it. Mail scanners
open links too. So opening one signs in and leaves `last_login`; the session's first POST sets it.
A link that is mailed is also signed over the address, and spending it confirms that address.
"""

from datetime import datetime
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import (
    BACKEND_SESSION_KEY,
    SESSION_KEY,
    logout,
    update_session_auth_hash,
)
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.middleware.csrf import rotate_token
from django.urls import reverse
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import base36_to_int

from accounts.access import current_user
from accounts.audit.recording import Kind, record
from accounts.lockout import forget_sign_in_attempts
from accounts.mail.addresses import address_stamp, confirm_address
from accounts.models import User

# Keys of the session.
CAME_BY_LINK = "came_by_link"  # until a password is set, which then needs no old one
_USED_BEFORE = "account_used_before"
_UNSPENT_LINK = "unspent_link"


class LinkTokens(PasswordResetTokenGenerator):
    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        # An instructor who holds a trainee's unused link must not gain by a later promotion.
        # Django's own hash drops microseconds, which would let a link work twice in one second.
        return f"{super()._make_hash_value(user, timestamp)}{user.role}{user.last_login}"


class MailedTokens(LinkTokens):
    key_salt = "accounts.sign_in.mailed"

    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        return f"{super()._make_hash_value(user, timestamp)}{address_stamp(user)}"


class ResetTokens(MailedTokens):
    """Tokens that anyone can cause to be mailed, and so last only an hour."""

    key_salt = "accounts.sign_in.reset"

    def check_token(self, user: Any, token: str | None) -> bool:
        if not (token and super().check_token(user, token)):
            return False
        return self._num_seconds(self._now()) - base36_to_int(token.partition("-")[0]) <= 3600


_link_tokens, _mailed_tokens, _reset_tokens = LinkTokens(), MailedTokens(), ResetTokens()


def sign_in_path(user: User) -> str:
    """Return a link that works until the user's next recorded sign-in, or for a week."""
    return _path(user, _link_tokens)


def mailed_sign_in_path(user: User) -> str:
    return _path(user, _mailed_tokens)


def mailed_reset_path(user: User) -> str:
    return _path(user, _reset_tokens)


def _path(user: User, tokens: LinkTokens) -> str:
    return reverse("accounts:sign_in_link", args=[user.pk, tokens.make_token(user)])


def _is_mailed(user: User, token: str) -> bool:
    return _mailed_tokens.check_token(user, token) or _reset_tokens.check_token(user, token)


def _is_valid(user: User, token: str) -> bool:
    return _link_tokens.check_token(user, token) or _is_mailed(user, token)


def open_link(request: HttpRequest, user_id: int, token: str) -> bool:
    """Sign in by a link without spending it. Return whether it was valid."""
    user = User.objects.filter(pk=user_id, is_active=True).first()
    if not (user and _is_valid(user, token)):
        return False
    # What Django's `login` does, less recording the sign-in.
    if request.user != user:
        request.session.flush()
        rotate_token(request)
    request.user = user
    update_session_auth_hash(request, user)
    request.session.update(
        {
            SESSION_KEY: str(user.pk),
            BACKEND_SESSION_KEY: settings.ACCOUNT_BACKEND,
            CAME_BY_LINK: True,
            _USED_BEFORE: user.last_login is not None,
            _UNSPENT_LINK: {"token": token, "opened_at": timezone.now().isoformat()},
        }
    )
    record(Kind.SIGN_IN, "link", person=user, repeats="counted")
    return True


def link_is_unspent(request: HttpRequest) -> bool:
    return _UNSPENT_LINK in request.session


def must_give_password(request: HttpRequest) -> bool:
    """Return whether changing the password, or where resets go, needs the present password."""
    return current_user(request).has_usable_password() and not request.session.get(CAME_BY_LINK)


def is_password_reset(request: HttpRequest) -> bool:
    """Return whether a password set now would regain, by a link, an account that was in use."""
    in_use = request.session.get(_USED_BEFORE) or current_user(request).has_usable_password()
    return bool(request.session.get(CAME_BY_LINK) and in_use)


class SpendLink(MiddlewareMixin):
    """Spend a link at its session's first action, and end the other sessions that it opened.

    Listed after the CSRF check, so that a POST which is refused there spends nothing.
    """

    def process_request(self, request: HttpRequest) -> None:
        if link_is_unspent(request) and request.user.is_authenticated:
            _settle(request)

    def process_view(self, request: HttpRequest, *_: object) -> None:
        if request.method in ("GET", "HEAD", "OPTIONS") or not link_is_unspent(request):
            return
        if request.user.is_authenticated and request.path != reverse("accounts:leave_link"):
            token = request.session[_UNSPENT_LINK]["token"]
            _spend(current_user(request), token, _opened_at(request))
            _settle(request)
            if not request.user.is_authenticated:  # another session was first
                raise PermissionDenied


def _opened_at(request: HttpRequest) -> datetime:
    return datetime.fromisoformat(request.session[_UNSPENT_LINK]["opened_at"])


def _settle(request: HttpRequest) -> None:
    """Keep the session for good if it spent its link, and end it if the link is otherwise dead."""
    user = current_user(request)
    # The recorded time says which session spent the link, even to its simultaneous requests.
    if user.last_login == _opened_at(request):
        del request.session[_UNSPENT_LINK]
    elif not _is_valid(user, request.session[_UNSPENT_LINK]["token"]):
        logout(request)
        messages.info(request, "Your sign-in link was used elsewhere, or has expired.")


def _spend(user: User, token: str, opened_at: datetime) -> None:
    """Record the sign-in unless another session just has, and load whichever was recorded."""
    account = User.objects.filter(pk=user.pk)
    unchanged = account.filter(last_login=user.last_login, password=user.password)
    if unchanged.update(last_login=opened_at):
        forget_sign_in_attempts(user)
        if _is_mailed(user, token):
            confirm_address(user)
    stored = account.values_list("last_login", "password").first()
    user.last_login, user.password = stored or (None, "")  # no row if just erased
