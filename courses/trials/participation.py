"""A trainee's replies to a trial, and what joining or leaving its course does."""

from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import Role, User
from common.errors import Conflict
from courses.models import Course, Participant, Trial
from courses.trials.allocation import allocate_latecomer
from courses.trials.design import Design
from courses.trials.guards import training_is_over
from courses.trials.locking import locked
from quiz.confinement import confine, release


def eligible(course: Course) -> QuerySet[User]:
    """Return who is invited. Staff are not: they may see the diagnoses and the design."""
    return course.trainees.filter(role=Role.TRAINEE)


def invitations_of(trainee: User) -> QuerySet[Participant]:
    """Return the trainee's rows in trials that have been opened, newest first.

    Someone who has left the course keeps theirs if they consented, so that they can withdraw.
    """
    rows = Participant.objects.filter(trainee=trainee, trial__opened_at__isnull=False)
    rows = rows.exclude(left_at__isnull=False, consented_at=None)
    return rows.select_related("trial__exam__course", "trial__exam__collection").order_by("-trial")


def consent(trial: Trial, trainee: User, version: str | None = None) -> Participant:
    """Record consent to the text of that `version`. Idempotent.

    Once the trial is running, it also allocates someone who has finished Before.
    """
    with locked(trial):
        row = _own_row(trial, trainee)
        if row.arm_id:
            if row.withdrawn_at:
                raise Conflict("You have withdrawn from this trial, and cannot rejoin it.")
            return row
        if row.left_at or training_is_over(trial):
            raise Conflict("It is too late to join this trial. You can practise as usual.")
        if version not in (None, Design.of(trial).consent_version):
            raise Conflict("The consent text has changed since you opened it. Read it again.")
        if row.withdrawn_at or not row.consented_at:
            row.consented_at, row.declined_at, row.withdrawn_at = timezone.now(), None, None
            row.save()
        if trial.is_running:
            allocate_latecomer(trial, row)
            row.refresh_from_db()
    return row


def decline(trial: Trial, trainee: User) -> Participant:
    """Record a refusal. Idempotent. Not for the allocated, whom an old page must not withdraw."""
    with locked(trial):
        row = _own_row(trial, trainee)
        if row.arm_id:
            raise Conflict("You have already joined this trial. To leave it, withdraw.")
        if not row.declined_at:
            row.consented_at, row.declined_at, row.withdrawn_at = None, timezone.now(), None
            row.save()
    return row


def withdraw(trial: Trial, trainee: User) -> Participant:
    """Withdraw consent, and return to ordinary practice. Idempotent. The allocation stands."""
    with locked(trial):
        row = _own_row(trial, trainee)
        if not row.consented_at:
            raise Conflict("You have not consented to this trial, so there is nothing to withdraw.")
        if not row.withdrawn_at:
            row.withdrawn_at = timezone.now()
            row.save()
            if trial.frozen_bank:
                release(trial.frozen_bank, trainee)
    return row


def _own_row(trial: Trial, trainee: User) -> Participant:
    row = trial.participants.filter(trainee=trainee).first()
    if row is None or not trial.opened_at:
        raise Conflict("You have not been invited to this trial.")
    return row


def joined(course: Course, trainee: User) -> None:
    """Invite a newcomer while there is time. Someone who comes back returns to their arm."""
    for trial in _unended(course):
        with locked(trial):
            row = trial.participants.filter(trainee=trainee).first()
            if row is None:
                if eligible(course).contains(trainee) and not training_is_over(trial):
                    trial.participants.create(trainee=trainee)
            elif row.left_at and not trial.ended_at:
                bank = trial.frozen_bank if row.arm_id and not row.withdrawn_at else None
                if bank is None or confine(trainee, bank):
                    trial.participants.filter(pk=row.pk).update(left_at=None)


def left(course: Course, trainee: User) -> None:
    for trial in _unended(course):
        with locked(trial):
            if not trial.ended_at:
                own = trial.participants.filter(trainee=trainee, left_at=None)
                if own.update(left_at=timezone.now()) and trial.frozen_bank:
                    release(trial.frozen_bank, trainee)


def _unended(course: Course) -> QuerySet[Trial]:
    return Trial.objects.filter(exam__course=course, ended_at=None).order_by("pk")
