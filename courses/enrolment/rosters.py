"""Enrolling a list of trainees.

Naming an account must give an instructor neither its sign-in nor its answers. So only accounts
that the roster creates get links, and strangers join by invitation, which is their own act.
"""

from dataclasses import dataclass, field

from django.db import IntegrityError, transaction
from django.db.models import QuerySet

from accounts.models import Role, User
from accounts.people import add_user
from common.errors import Conflict, Refusal
from courses.enrolment.roster_files import RosterEntry, read_roster
from courses.models import Course
from courses.services import enrol


@dataclass
class RosterOutcome:
    created: list[User] = field(default_factory=list)
    known: list[User] = field(default_factory=list)
    taken: list[RosterEntry] = field(default_factory=list)


def import_roster(course: Course, importer: User, data: bytes, name: str) -> RosterOutcome:
    """Enrol a roster's trainees. Idempotent. A faulty row refuses the whole file."""
    entries = read_roster(data, name)
    own = User.objects.filter(groups__course__in=Course.objects.taught_by(importer))
    outcome = RosterOutcome()
    with transaction.atomic():
        for entry in entries:
            user = User.objects.filter(username__iexact=entry.username).first()
            if user is None:
                outcome.created.append(_add(entry, name))
            elif importer.is_admin or own.filter(pk=user.pk).exists():
                outcome.known.append(user)
            else:
                outcome.taken.append(entry)
        for user in outcome.created + outcome.known:
            enrol(course, user)
        course.created_accounts.add(*outcome.created)
    return outcome


def _add(entry: RosterEntry, name: str) -> User:
    try:
        return add_user(entry.username, Role.TRAINEE, entry.full_name)
    except Refusal as refusal:
        raise Refusal(f"{name}, row {entry.row}: {refusal} Nobody was added.") from refusal
    except IntegrityError as error:
        raise Conflict(f"{name} is being imported twice at once. Reload this page.") from error


def unused_accounts(course: Course) -> QuerySet[User]:
    """Return the accounts that its rosters created, while a link to one opens nothing more."""
    other_courses = Course.objects.exclude(owner=course.owner_id)
    return (
        course.created_accounts.filter(
            role=Role.TRAINEE,
            is_active=True,
            last_login=None,
            auth_token_set=None,
            abilities=None,
        )
        .exclude(groups__course__in=other_courses)
        .order_by("username")
    )
