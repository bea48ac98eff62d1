"""Sign-in links, and the name under which failed sign-ins are counted."""

from typing import Any

from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.http import HttpRequest
from django.urls import reverse

from accounts.models import User


class LinkTokens(PasswordResetTokenGenerator):
    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        # An instructor who holds a trainee's unused link must not gain by a later promotion.
        # Django's own hash drops microseconds, which would let a link work twice in one second.
        return f"{super()._make_hash_value(user, timestamp)}{user.role}{user.last_login}"


_link_tokens = LinkTokens()


def sign_in_path(user: User) -> str:
    """Return a link that works until the user next signs in, or for a week."""
    return reverse("accounts:sign_in_link", args=[user.pk, _link_tokens.make_token(user)])


def user_of_link(user_id: int, token: str) -> User | None:
    user = User.objects.filter(pk=user_id, is_active=True).first()
    return user if _link_tokens.check_token(user, token) else None


def throttled_name(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """Return the lockout key: one for every letter case, since names match in any case."""
    typed = (credentials or {}).get("username") or request.POST.get("username", "")
    return User.normalize_username(typed).strip().upper().lower()
