"""Designing, opening, ending and deleting trials."""

from random import SystemRandom

from django.db.models import Q
from django.utils import timezone

from common.errors import Conflict
from common.text import quoted
from courses.assignments.services import check_assignment
from courses.exams import sittings
from courses.models import REPEAT_WINDOW, Assignment, Exam, Occasion, Participant, Trial
from courses.trials.design import Design
from courses.trials.guards import DESIGN_LOCKED
from courses.trials.locking import locked
from courses.trials.participation import eligible
from quiz.confinement import release_all


def create_trial(exam: Exam, design: Design) -> Trial:
    """Create a draft, which no trainee sees. If the very same has just been made, return that."""
    design.check()
    with sittings.locked(exam):
        if other := Trial.objects.filter(exam=exam).first():
            if other.created_at > timezone.now() - REPEAT_WINDOW and Design.of(other) == design:
                return other
            raise Conflict(f"The trial {quoted(other.name)} already uses this exam.")
        if exam.closed_at or exam.sittings.filter(occasion__gt=Occasion.BEFORE).exists():
            raise Conflict(f"{quoted(exam.name)} is past its “Before” sitting. Set a new exam.")
        trial = Trial(exam=exam)
        _store(trial, design, new_date=True)
        people = eligible(exam.course)
        Participant.objects.bulk_create(Participant(trial=trial, trainee=each) for each in people)
    return trial


def update_trial(trial: Trial, design: Design) -> int:
    """Change the design. Return how many must consent again, as what they agreed to has changed."""
    design.check()
    with locked(trial):
        if trial.locked_at:
            raise Conflict(DESIGN_LOCKED)
        old = Design.of(trial)
        _store(trial, design, new_date=design.due_at != old.due_at)
        if (design.stratify_by, design.roster_column) != (old.stratify_by, old.roster_column):
            trial.participants.update(stratum="")
        if design.consent_version == old.consent_version:
            return 0
        agreed = trial.participants.filter(consented_at__isnull=False, withdrawn_at=None)
        return agreed.update(consented_at=None)


def _store(trial: Trial, design: Design, *, new_date: bool) -> None:
    trial.name, trial.consent_text = design.name, design.consent_text
    trial.stratify_by, trial.roster_column = design.stratify_by, design.roster_column
    trial.save()
    Assignment.objects.filter(arm__trial=trial).delete()
    arms = list(enumerate(design.policies))
    SystemRandom().shuffle(arms)  # or an assignment's id would tell a trainee its policy
    for position, (policy, level) in arms:
        assignment = Assignment(
            course=trial.course,
            collection=trial.collection,
            name=design.name,
            cases=design.cases,
            policy=policy,
            level=level,
            due_at=design.due_at,
        )
        check_assignment(assignment, {"due_at": design.due_at} if new_date else {})
        assignment.save()
        trial.arms.create(position=position, assignment=assignment)


def open_trial(trial: Trial) -> None:
    """Ask the course for consent, and open Before unless it has been held. Idempotent."""
    with locked(trial):
        if trial.opened_at:
            return
        trial.participants.filter(Q(trainee=None) | Q(left_at__isnull=False)).delete()  # unasked
        trial.opened_at = timezone.now()
        trial.save(update_fields=["opened_at"])
        if not trial.exam.sittings.exists():
            sittings.open_sitting(trial.exam, Occasion.BEFORE)


def end_trial(trial: Trial) -> None:
    """End the training and every restriction, for good. Idempotent. The exam stays as it is."""
    with locked(trial):
        if trial.frozen_bank is None:
            raise Conflict("Nobody has been allocated, so there is nothing to end. Delete it.")
        if not trial.ended_at:
            release_all(trial.frozen_bank)
            trial.ended_at = timezone.now()
            trial.save(update_fields=["ended_at"])


def delete_trial(trial: Trial) -> None:
    """Delete a trial in which nobody has been allocated, with its replies. The exam stays."""
    with locked(trial):
        if trial.locked_at:
            raise Conflict(f"People have been allocated in {quoted(trial.name)}, so it stays.")
        Assignment.objects.filter(arm__trial=trial).delete()
        trial.delete()
