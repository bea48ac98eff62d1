"""People, their sign-in links and their API tokens."""

from typing import Any

from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.urls import reverse
from knox.models import AuthToken

from cases.models import User
from common.errors import Refusal


class LinkTokens(PasswordResetTokenGenerator):
    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        # An instructor who holds a trainee's unused link must not gain by a later promotion.
        # Django's own hash drops microseconds, which would let a link work twice in one second.
        return f"{super()._make_hash_value(user, timestamp)}{user.role}{user.last_login}"


_link_tokens = LinkTokens()


def add_user(name: str, role: str, full_name: str = "") -> User:
    """A new account with no password: its first sign-in is by link."""
    user = User(username=name.strip(), role=role, first_name=full_name)
    user.set_unusable_password()
    try:
        user.full_clean()
    except ValidationError as error:
        raise Refusal(f"“{name}” cannot be added. {error.messages[0]}") from error
    user.save()
    return user


def sign_in_path(user: User) -> str:
    """A link that works until the user next signs in, or for a week."""
    return reverse("cases:sign_in_link", args=[user.pk, _link_tokens.make_token(user)])


def user_of_link(user_id: int, token: str) -> User | None:
    user = User.objects.filter(pk=user_id, is_active=True).first()
    return user if _link_tokens.check_token(user, token) else None


def new_token(user: User) -> str:
    """Only a hash is stored, so the token can be shown just once."""
    return str(AuthToken.objects.create(user)[1])


def throttled_name(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """Names match in any letter case, so all spellings must share one count of failures."""
    typed = (credentials or {}).get("username") or request.POST.get("username", "")
    return User.normalize_username(typed).strip().upper().lower()
