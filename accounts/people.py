"""Finding and adding people, and storing their passwords and API tokens."""

from collections.abc import Collection

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from knox.models import AuthToken

from accounts.audit.recording import Kind, record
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
            how = f"{user.role}, from a roster" if from_roster else user.role
            record(Kind.ACCOUNT_ADDED, how, person=user)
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
        record(Kind.ACCOUNT_CHANGED, "password reset" if is_reset else "password set", person=user)
        return revoke_tokens(user) if is_reset else 0


@transaction.atomic
def save_changes(user: User, fields: Collection[str]) -> None:
    """Store an admin's changes to a person's full name, role and right to sign in."""
    stored = User.objects.select_for_update(no_key=True).get(pk=user.pk)
    user.save(update_fields=fields)
    changed = {name for name in fields if getattr(stored, name) != getattr(user, name)}
    if "role" in changed:
        record(Kind.ROLE_CHANGED, f"{stored.role} to {user.role}", person=user)
    if "is_active" in changed:
        record(Kind.ACCOUNT_CHANGED, "reinstated" if user.is_active else "suspended", person=user)
    if "first_name" in changed:
        record(Kind.ACCOUNT_CHANGED, "full name", person=user)


def tokens_of(user: User) -> QuerySet[AuthToken]:
    tokens: QuerySet[AuthToken] = AuthToken.objects.filter(user=user).order_by("created")
    return tokens


@transaction.atomic
def new_token(user: User) -> str:
    """Create an API token and return it. Only its hash is stored, so it is shown just once."""
    record(Kind.TOKEN_MADE, person=user)
    return str(AuthToken.objects.create(user)[1])


@transaction.atomic
def revoke_tokens(user: User, key: str | None = None) -> int:
    """Revoke the person's token with this key, or all of them. Return how many there were."""
    tokens = tokens_of(user) if key is None else tokens_of(user).filter(token_key=key)
    count = tokens.delete()[0]
    for _ in range(count):
        record(Kind.TOKEN_REVOKED, person=user)
    return count
