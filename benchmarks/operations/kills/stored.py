"""The half of work.py that uses the database. It runs in the installation's shell."""

from collections import Counter
from typing import Any

from django.db import transaction

from accounts.audit.models import AuditEvent, Kind
from accounts.models import Role, User
from accounts.people import add_user, new_token
from cases.checking.publishing import stamp
from cases.models import Collection
from courses.exams import sittings
from courses.models import Participant, Trial
from courses.trials.design import Design
from courses.trials.participation import consent
from difficulty.lists import live_difficulties
from jobs.models import Job
from quiz.models import Ability, FrozenBank
from quiz.taking.answering import record_answer
from quiz.taking.next_item import next_item
from ratings.models import Rating, Reading, ReadingItem
from tests.support.courses import make_course, make_exam
from tests.support.trials import make_trial

CLASS_SIZE = 6


def _bank() -> Collection:
    return Collection.objects.get(name="bank")


def bank_id() -> int:
    return _bank().pk


def stamps() -> dict[int, str]:
    return {media.case_id: stamp(media) for media in _bank().media.all()}


def publishing() -> tuple[list[str], int, list[str]]:
    """Return the cases in draft, the lines in the audit log, and faults."""
    bank = _bank()
    files = dict(bank.media.values_list("case", "draft"))
    published = {case for case, draft in files.items() if not draft}
    levelled = set(live_difficulties(bank).values_list("case", flat=True))
    rebuilding = Job.objects.unfinished().filter(subject=bank.subject, kind="rebuild").exists()
    faults = [] if rebuilding or levelled == published else ["Publishing left no rebuild to do."]
    lines = AuditEvent.objects.filter(kind__in=[Kind.PUBLISHED, Kind.UNPUBLISHED]).count()
    return [str(case) for case in files.keys() - published], lines, faults


def items() -> list[tuple[Any, ...]]:
    rows = ReadingItem.objects.order_by("reading", "position")
    return list(rows.values_list("pk", "reading__token", "reading__name", "case__name"))


def readings() -> tuple[dict[str, str], list[str]]:
    """Return the readers' answers, and faults."""
    faults, rated = [], 0
    for reading in Reading.objects.all():
        complete = not reading.items.waiting().exists()
        if not complete == bool(reading.finished_at) == bool(reading.rating_import_id):
            faults.append("A reading was finished in part.")
        rated += complete * reading.items.count()
    if Rating.objects.count() != rated:
        faults.append("The ratings are not those of the finished readings.")
    answers = ReadingItem.objects.answered().values_list("pk", "label__name")
    return {str(item): choice for item, choice in answers}, faults


@transaction.atomic
def recruit(trials: int) -> list[dict[str, Any]]:
    """Make trials whose people have sat Before. Return the requests that would allocate them."""
    bank, admin, steps = _bank(), User.objects.get(username="admin"), []
    for number in range(trials):
        people = [add_user(f"simulated-{number}-{n}", Role.TRAINEE) for n in range(CLASS_SIZE + 1)]
        exam = make_exam(make_course(admin, people, name=f"Course {number}"), bank, patients=2)
        trial = make_trial(exam)
        for person in people:
            quiz = sittings.sit(exam, person)
            while item := next_item(person, quiz.pk):
                record_answer(person, item.pk, choice=item.case.label.name, confidence="high")
        *early, late = people
        for person in early:
            consent(trial, person)
        design, names = Design.of(trial), [person.username for person in early]
        steps.append({"trial": trial.pk, "version": design.version, "people": names})
        own = {"version": design.consent_version, "people": [late.username]}
        steps.append({"trial": trial.pk, "token": new_token(late), **own})
    return steps


def allocations() -> tuple[dict[str, list[int | None]], list[str]]:
    """Return each allocated person's arm and place in the sequence, and faults."""
    faults, allocated = [], Participant.objects.allocated()
    for trial in Trial.objects.all():
        rows = list(allocated.filter(trial=trial).order_by("sequence"))
        confined = Ability.objects.filter(frozen_bank__trial=trial)
        if not bool(rows) == bool(trial.locked_at) == bool(trial.frozen_bank_id):
            faults.append("A trial was locked in part.")
        if set(confined.values_list("trainee", flat=True)) != {row.trainee_id for row in rows}:
            faults.append("Those kept to a trial's practice are not those allocated.")
        if [row.sequence for row in rows] != list(range(1, len(rows) + 1)):
            faults.append("A sequence has a gap or a repeat.")
        while rows and (size := rows[0].block_size or 1) <= len(rows):
            if set(Counter(row.arm_id for row in rows[:size]).values()) != {size // 2}:
                faults.append("A full block is not balanced.")
            del rows[:size]
    if FrozenBank.objects.count() != Trial.objects.exclude(locked_at=None).count():
        faults.append("Frozen difficulties belong to no trial.")
    places = allocated.values_list("trainee__username", "arm", "sequence")
    return {name: place for name, *place in places}, faults
