"""Finding and adding people, and storing their passwords and API tokens."""

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from knox.models import AuthToken

from accounts.models import NAME_TAKEN, User
from accounts.names import normalize_name
from common.errors import Conflict, Refusal
from common.text import quoted


def find_user(name: str) -> User | None:
    """Return the account with this name. If several share it, only the exact spelling will do."""
    found = User.objects.named(name)
    if len(found) > 1 and found[0].username != normalize_name(name):
        spellings = " or ".join(quoted(user.username) for user in found)
        raise Refusal(f"{quoted(name)} could be {spellings}. Spell it as one of them.")
    return found[0] if found else None


def add_user(name: str, role: str, full_name: str = "", *, from_roster: bool = False) -> User:
    """Create an account with no password: its first sign-in is by link."""
    user = User(username=name, role=role, first_name=full_name, from_roster=from_roster)
    user.set_unusable_password()
    validate(user)
    try:
        with transaction.atomic():
            user.save()
    except IntegrityError as error:
        raise Conflict(f"{quoted(name)} cannot be added. {NAME_TAKEN}") from error
    return user


def validate(user: User) -> None:
    try:
        user.full_clean()
    except ValidationError as error:
        raise Refusal(f"{quoted(user.username)} cannot be added. {error.messages[0]}") from error


def save_password(user: User, password: str, *, is_reset: bool) -> int:
    """Store a password, which ends other sign-ins. Return how many tokens a reset revoked."""
    user.set_password(password)  # slow, so before the transaction
    user.rehashed = ""
    with transaction.atomic():
        user.save(update_fields=["password", "rehashed"])
        return tokens_of(user).delete()[0] if is_reset else 0


def tokens_of(user: User) -> QuerySet[AuthToken]:
    tokens: QuerySet[AuthToken] = AuthToken.objects.filter(user=user).order_by("created")
    return tokens


def new_token(user: User) -> str:
    """Create an API token and return it. Only its hash is stored, so it is shown just once."""
    return str(AuthToken.objects.create(user)[1])
