"""Finding, making, linking and unlinking the account that belongs to an identity."""

import re
from collections.abc import Iterator
from itertools import count

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.audit.recording import Kind, record
from accounts.models import Role, User
from accounts.names import normalize_name
from accounts.sso.models import Identity
from accounts.sso.provider import Profile
from common.errors import Conflict
from common.text import quoted

SESSION_IDENTITY = "sso_identity"  # the key under which a session names the identity that opened it

_LONGEST_STEM = 40
_OPAQUE = re.compile(r"[0-9a-f-]{20,}", re.IGNORECASE)


def find_identity(profile: Profile) -> Identity | None:
    identities = Identity.objects.select_related("user")
    return identities.filter(issuer=profile.issuer, subject=profile.subject).first()


def working_identities(user: User) -> QuerySet[Identity]:
    """Return the user's link to today's provider, if any. Links to a former one open nothing."""
    return user.identities.filter(issuer=settings.OIDC.issuer if settings.OIDC else "")


def free_name(profile: Profile) -> str:
    """Return a sign-in name that the person will recognise, and that nobody has."""
    stem = next(filter(None, _stems(profile)), "trainee")
    names = (f"{stem}{number if number > 1 else ''}" for number in count(1))
    return next(name for name in names if not User.objects.named(name))


def _stems(profile: Profile) -> Iterator[str]:
    for text in (profile.preferred_username, profile.email, profile.name.lower()):
        # Less the domain of eva@example.org or HOSPITAL\eva.
        local = normalize_name(text).partition("@")[0].rpartition("\\")[2]
        if not _OPAQUE.fullmatch(local):
            yield ".".join(re.findall(r"[\w'-]+", local))[:_LONGEST_STEM].strip(".'-")


def add_trainee(profile: Profile) -> Identity:
    """Make a trainee's account for an identity, unless it has an account. Idempotent."""
    while not (identity := find_identity(profile)):
        user = User(username=free_name(profile), role=Role.TRAINEE, first_name=profile.name)
        user.set_unusable_password()
        try:
            with transaction.atomic():
                user.save()
                _store(user, profile)
                record(Kind.ACCOUNT_ADDED, "trainee, by single sign-on", actor=user, person=user)
        except IntegrityError:
            # Expected only if another request has just taken the name or the identity.
            if not (User.objects.named(user.username) or find_identity(profile)):
                raise
    return identity


def check_linkable(user: User, profile: Profile) -> None:
    identity = find_identity(profile)
    if identity and identity.user != user:
        raise Conflict(
            f"{quoted(profile.label)} is already linked to the account "
            f"{quoted(identity.user.username)}. Unlink it there first, or ask an admin to."
        )
    if other := working_identities(user).exclude(subject=profile.subject).first():
        raise Conflict(f"Your account is already linked to {quoted(other.label)}. Unlink it first.")


def link(user: User, profile: Profile) -> None:
    """Let an identity sign in to this account. Idempotent."""
    try:
        with transaction.atomic():
            _store(user, profile)
            record(Kind.ACCOUNT_CHANGED, "single sign-on linked", person=user)
    except IntegrityError:
        check_linkable(user, profile)
        if not find_identity(profile):
            raise


def unlink(identities: QuerySet[Identity]) -> int:
    """Remove links and end the sign-ins that were made through them. Return how many links."""
    found = {identity.pk: identity for identity in identities.select_related("user")}
    if not found:
        return 0
    # Sessions cannot be queried by content. Unlinking is rare, and a check per request is not.
    sessions = Session.objects.filter(expire_date__gt=timezone.now()).iterator()
    opened = [each.pk for each in sessions if each.get_decoded().get(SESSION_IDENTITY) in found]
    with transaction.atomic():
        Session.objects.filter(pk__in=opened).delete()
        for identity in found.values():
            if identity.delete()[0]:
                record(Kind.ACCOUNT_CHANGED, "single sign-on unlinked", person=identity.user)
    return len(found)


def _store(user: User, profile: Profile) -> None:
    user.identities.create(issuer=profile.issuer, subject=profile.subject, label=profile.label)
