"""Enrolling a list of trainees.

Naming an account must give an instructor neither its sign-in nor its answers. So only accounts
that rosters create get links, and strangers join by invitation, which is their own act.
"""

from dataclasses import dataclass, field

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet

from accounts.audit.recording import Kind, record
from accounts.mail.addresses import set_address
from accounts.mail.syntax import wire_form
from accounts.models import Role, User
from accounts.names import name_key
from accounts.people import add_user, find_user, validate
from common.errors import Conflict, Refusal
from courses.enrolment.roster_files import RosterEntry, read_roster, same_full_name
from courses.models import Course
from courses.services import enrol

_UNUSED = Q(role=Role.TRAINEE, is_active=True, last_login=None, auth_token_set=None, abilities=None)


@dataclass
class RosterOutcome:
    """What became of each row."""

    created: list[User] = field(default_factory=list)
    renewed: list[User] = field(default_factory=list)  # unused, and left on no course
    known: list[User] = field(default_factory=list)
    already_enrolled: list[User] = field(default_factory=list)
    repeated: list[RosterEntry] = field(default_factory=list)
    taken: list[RosterEntry] = field(default_factory=list)  # by someone outside the courses
    mismatched: list[tuple[RosterEntry, User]] = field(default_factory=list)  # another full name
    readdressed: list[User] = field(default_factory=list)  # unused, and given another address
    bad_addresses: list[RosterEntry] = field(default_factory=list)


def import_roster(course: Course, importer: User, data: bytes, name: str) -> RosterOutcome:
    """Enrol a roster's trainees. Idempotent. A faulty row refuses the whole file."""
    entries = read_roster(data, name)
    outcome, seen = RosterOutcome(), set()
    with transaction.atomic():
        for entry in entries:
            if (key := name_key(entry.username)) in seen:
                outcome.repeated.append(entry)
                continue
            seen.add(key)
            try:
                _place(entry, course, importer, outcome)
            except Conflict as error:
                raise Conflict(f"{name} is being imported twice at once. Reload.") from error
            except Refusal as refusal:
                raise Refusal(f"{name}, row {entry.row}: {refusal} Nobody was added.") from refusal
        for user in outcome.created + outcome.renewed + outcome.known:
            enrol(course, user)
        if settings.MAIL:
            _store_addresses(course, entries, outcome)
    return outcome


def _store_addresses(course: Course, entries: list[RosterEntry], outcome: RosterOutcome) -> None:
    """Give rows' addresses to the accounts whose links the instructor may see anyway."""
    addressed = {name_key(entry.username): entry for entry in entries if entry.email}
    open_to_change = unused_accounts(course).filter(mail_address__confirmed_at=None)
    present = dict(open_to_change.values_list("pk", "mail_address__address"))
    for user in outcome.created + outcome.renewed + outcome.known + outcome.already_enrolled:
        if user.pk not in present or not (entry := addressed.get(user.name_key)):
            continue
        if not wire_form(entry.email):
            outcome.bad_addresses.append(entry)
        elif entry.email != present[user.pk]:
            set_address(user, entry.email)
            if present[user.pk]:
                outcome.readdressed.append(user)


def _place(entry: RosterEntry, course: Course, importer: User, outcome: RosterOutcome) -> None:
    """Find or make the row's account, and file it in `outcome`."""
    user = find_user(entry.username)
    if user is None:
        user = add_user(entry.username, Role.TRAINEE, entry.full_name, from_roster=True)
        outcome.created.append(user)
        return
    courses, full_names = Course.objects.taken_by(user), (entry.full_name, user.first_name)
    if _renew_leftover(user, entry.full_name):
        record(Kind.ACCOUNT_CHANGED, "unused, and taken over by a roster", person=user)
        set_address(user, "")  # it may be a namesake's
        outcome.renewed.append(user)
    elif not (importer.is_admin or courses.taught_by(importer).exists()):
        outcome.taken.append(entry)
    elif all(full_names) and not same_full_name(*full_names):
        outcome.mismatched.append((entry, user))
    elif courses.filter(pk=course.pk).exists():
        outcome.already_enrolled.append(user)
    else:
        outcome.known.append(user)


def _renew_leftover(user: User, full_name: str) -> bool:
    """Make a roster's account as good as new, if it is unused and no longer on any course."""
    leftover = User.objects.filter(_UNUSED, pk=user.pk, from_roster=True, groups=None)
    if not leftover.exists():
        return False
    user.first_name = full_name
    user.set_unusable_password()  # a new random one, so that its earlier links stop working
    validate(user)
    return bool(leftover.update(first_name=full_name, password=user.password))


def unused_accounts(course: Course) -> QuerySet[User]:
    """Return its trainees whose accounts a roster made, while a link opens nothing more."""
    shared = Course.objects.all()  # the courses that all who see these links teach anyway
    for instructor in (course.owner, *course.co_instructors.all()):
        shared = shared.with_instructor(instructor)
    other_courses = Course.objects.exclude(pk__in=shared)
    unused = course.trainees.filter(_UNUSED, from_roster=True)
    return unused.exclude(groups__course__in=other_courses)
