"""Joining a course by a link, which its instructor passes on in any way they like."""

from datetime import timedelta

from django.db import IntegrityError, transaction
from django.utils import timezone

from accounts.audit.recording import Kind, record
from accounts.models import User
from common.errors import Conflict, Refusal
from courses.models import Course, Invitation
from courses.services import enrol


@transaction.atomic
def invite(course: Course, days: int) -> Invitation:
    record(Kind.LINK_GIVEN, f"invitation to course {course.pk}")
    return course.invitations.create(expires_at=timezone.now() + timedelta(days=days))


def invited_course(token: str) -> Course:
    invitation = Invitation.objects.valid().filter(token=token).select_related("course").first()
    if invitation is None:
        record(Kind.SIGN_IN_FAILED, "invitation")
        raise Refusal("This invitation has expired or was withdrawn. Ask for a new one.")
    return invitation.course


def sign_up(course: Course, newcomer: User) -> None:
    """Save a new account as one of the course's trainees."""
    try:
        with transaction.atomic():
            newcomer.save()
            record(Kind.ACCOUNT_ADDED, "trainee, by invitation", actor=newcomer, person=newcomer)
            enrol(course, newcomer)
    except IntegrityError as error:
        raise Conflict("That name has just been taken. If it was by you, sign in.") from error
