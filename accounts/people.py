"""Adding people and their API tokens."""

from django.core.exceptions import ValidationError
from knox.models import AuthToken

from accounts.models import User
from common.errors import Refusal


def add_user(name: str, role: str, full_name: str = "") -> User:
    """Create an account with no password: its first sign-in is by link."""
    user = User(username=name.strip(), role=role, first_name=full_name)
    user.set_unusable_password()
    try:
        user.full_clean()
    except ValidationError as error:
        raise Refusal(f"“{name}” cannot be added. {error.messages[0]}") from error
    user.save()
    return user


def new_token(user: User) -> str:
    """Create an API token and return it. Only its hash is stored, so it is shown just once."""
    return str(AuthToken.objects.create(user)[1])
