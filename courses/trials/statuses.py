"""Where each invited person stands in a trial. Nothing is stored."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import TextChoices

from courses.models import Participant, Trial
from courses.trials.allocation import finished_before, in_another_trial, ready
from courses.trials.guards import training_is_over


class Status(TextChoices):
    INVITED = "invited", "No reply"
    NEEDS_BEFORE = "needs_before", "Consented, has not finished “Before”"
    WAITING = "waiting", "Ready to be allocated"
    IN_ANOTHER_TRIAL = "in_another_trial", "Consented, but in another trial"
    NOT_ALLOCATED = "not_allocated", "Consented, not allocated"
    ALLOCATED = "allocated"
    DECLINED = "declined"
    WITHDRAWN = "withdrawn", "Withdrew"
    LEFT = "left", "Left the course"
    ERASED = "erased"


class Standing(NamedTuple):
    person: Participant
    status: Status
    can_join: bool  # or, having consented, could still be allocated


def standings(trial: Trial, people: Iterable[Participant]) -> list[Standing]:
    over = training_is_over(trial)
    can_allocate = set(ready(trial).values_list("pk", flat=True))
    sat = set(finished_before(trial).values_list("trainee", flat=True))
    elsewhere = set(in_another_trial(trial).values_list("trainee", flat=True))

    def status(person: Participant) -> Status:
        tests = (
            (person.trainee_id is None, Status.ERASED),
            (person.withdrawn_at, Status.WITHDRAWN),
            (person.declined_at, Status.DECLINED),
            (person.left_at, Status.LEFT),
            (person.arm_id, Status.ALLOCATED),
            (not person.consented_at, Status.INVITED),
            (over, Status.NOT_ALLOCATED),
            (person.pk in can_allocate, Status.WAITING),
            (person.trainee_id not in sat, Status.NEEDS_BEFORE),
            (person.trainee_id in elsewhere, Status.IN_ANOTHER_TRIAL),
        )
        return next((found for holds, found in tests if holds), Status.NOT_ALLOCATED)

    return [
        Standing(each, status(each), not (over or each.arm_id or each.left_at)) for each in people
    ]


def standing_of(person: Participant) -> Standing:
    return standings(person.trial, [person])[0]
