"""Allocating people to arms. An allocation is one transaction, and nothing ever changes it."""

from collections import defaultdict
from random import Random, SystemRandom
from statistics import median

from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts.models import Role
from cases.models import Media
from common.errors import Conflict
from common.proportions import Proportion
from courses.models import Occasion, Paper, Participant, Stratification, Trial
from courses.trials.blocks import Place, next_place
from courses.trials.design import Design
from courses.trials.guards import training_is_over
from courses.trials.locking import locked
from quiz.banks import current_bank, freeze_bank
from quiz.confinement import confine
from quiz.models import Ability, Answer
from quiz.models.answers import CORRECT

LOWER, HIGHER = "lower", "higher"


def finished_before(trial: Trial) -> QuerySet[Paper]:
    return Paper.objects.filter(
        sitting__exam=trial.exam_id,
        sitting__occasion=Occasion.BEFORE,
        quiz__finished_at__isnull=False,
    )


def in_another_trial(trial: Trial) -> QuerySet[Ability]:
    """Return the rows of those whom another trial confines, here or on the same files."""
    twins = Media.objects.filter(checksum__in=trial.collection.media.values("checksum"))
    same = Q(collection=trial.collection) | Q(collection__in=twins.values("collection"))
    confined = Ability.objects.filter(same, frozen_bank__isnull=False)
    return confined.exclude(frozen_bank__trial=trial)


def ready(trial: Trial) -> QuerySet[Participant]:
    """Return those who could be allocated now."""
    return (
        trial.participants.taking_part()
        .filter(arm=None, trainee__in=finished_before(trial).values("trainee"))
        .filter(trainee__is_active=True, trainee__role=Role.TRAINEE)
        .exclude(trainee__in=in_another_trial(trial).values("trainee"))
    )


def allocate(trial: Trial, version: str | None = None, *, rng: Random | None = None) -> int:
    """Allocate all who are `ready`, in random order, and return how many.

    The first time locks the design, which must still be of that `version`, and freezes the
    difficulties. Only a simulation gives an `rng`.
    """
    classes = len(current_bank(trial.collection.pk).classes)  # may be slow, so before the lock
    with locked(trial):
        if training_is_over(trial):
            raise Conflict("The training is over, so nobody more can be allocated.")
        people = list(ready(trial).select_related("trainee").order_by("pk"))
        if not trial.locked_at:
            _check_can_start(trial, people, version, classes)
            _lock_design(trial, people)
        return _allocate(trial, people, rng or SystemRandom())


def allocate_latecomer(trial: Trial, person: Participant) -> None:
    """Allocate one person to a running trial, if they are `ready`. Call it under the lock."""
    _allocate(trial, list(ready(trial).filter(pk=person.pk)), SystemRandom())


def _check_can_start(
    trial: Trial, people: list[Participant], version: str | None, classes: int
) -> None:
    design = Design.of(trial)
    if version not in (None, design.version):
        raise Conflict("The design has changed since you opened the page. Check it again.")
    if len(people) < len(design.policies):
        raise Conflict(
            f"At least {len(design.policies)} people must have consented and finished “Before”. "
            f"So far there {'is' if len(people) == 1 else 'are'} {len(people)}."
        )
    if design.due_at <= timezone.now():
        raise Conflict("The training's due date has passed. Change it while you still can.")
    if classes < 2:
        raise Conflict(f"{trial.collection} has no cases of two diagnoses ready for practice.")
    if trial.stratify_by == Stratification.ROSTER and not any(each.stratum for each in people):
        raise Conflict(f"Upload a roster with the column “{trial.roster_column}” first.")


def _lock_design(trial: Trial, people: list[Participant]) -> None:
    trial.locked_at, trial.frozen_bank = timezone.now(), freeze_bank(trial.collection)
    if trial.stratify_by == Stratification.BEFORE:
        trial.before_cut = median(_before_scores(trial, people).values())
    trial.save()


def _before_scores(trial: Trial, people: list[Participant]) -> dict[int, float]:
    """Return each participant's share of right answers, by their id."""
    papers = finished_before(trial).filter(trainee__in=[each.trainee_id for each in people])
    answers = Answer.objects.filter(item__quiz__paper__in=papers, item__case__retired=False)
    marks = defaultdict(list)
    for trainee, correct in answers.values_list("item__quiz__trainee", CORRECT):
        marks[trainee].append(correct)
    scores = {each.pk: Proportion.of(marks[each.trainee_id]) for each in people}
    return {pk: hits / max(total, 1) for pk, (hits, total) in scores.items()}


def _allocate(trial: Trial, people: list[Participant], rng: Random) -> int:
    assert trial.frozen_bank is not None
    arms = list(trial.arms.all())
    scores = {} if trial.before_cut is None else _before_scores(trial, people)
    places: dict[str, list[Place]] = defaultdict(list)
    for earlier in trial.participants.allocated().select_related("arm").order_by("sequence"):
        assert earlier.arm and earlier.block_size
        places[earlier.stratum].append(Place(earlier.arm.position, earlier.block_size))
    first = sequence = sum(map(len, places.values()))
    rng.shuffle(people)
    for person in people:
        # Another course's trial may have taken them this instant.
        if not (person.trainee and confine(person.trainee, trial.frozen_bank)):
            continue
        if trial.before_cut is not None:
            person.stratum = LOWER if scores[person.pk] <= trial.before_cut else HIGHER
        place = next_place(places[person.stratum], len(arms), rng)
        places[person.stratum].append(place)
        sequence += 1
        person.arm, person.block_size = arms[place.arm], place.block_size
        person.sequence, person.allocated_at = sequence, timezone.now()
        person.save()
    return sequence - first
