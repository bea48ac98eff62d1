"""Choosing the patients of an exam, and finding who has seen them already."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count, Q

from accounts.models import User
from cases.models import Case, Collection
from courses.models import Course, Paper
from quiz.learning.memory import Memory
from quiz.models import Ability, Item


@dataclass(frozen=True)
class Candidate:
    """A patient who has cases that can be asked."""

    pk: int
    pseudonym: str
    reserved: bool
    positives: int
    negatives: int
    seen_by: int  # of the course's trainees

    @property
    def cases(self) -> int:
        return self.positives + self.negatives


def seen_patients(collection: Collection, trainees: Iterable[User]) -> dict[int, set[int]]:
    """Map each trainee's id to the patients met in practice, its feedback or a closed exam.

    Browsing the atlas leaves no record.
    """
    patient_of = dict(collection.cases.values_list("pk", "patient"))
    seen: dict[int, set[int]] = defaultdict(set)
    abilities = Ability.objects.filter(collection=collection, trainee__in=trainees)
    for trainee, memory in abilities.values_list("trainee", "memory"):
        cases = Memory.unpack(memory).traces["case"].tolist()
        seen[trainee].update(patient_of[case] for case in cases if case in patient_of)
    closed = Paper.objects.filter(
        trainee__in=trainees,
        sitting__exam__collection=collection,
        sitting__exam__closed_at__isnull=False,
    )
    reviewed = Item.objects.filter(quiz__paper__in=closed)
    for trainee, patient in reviewed.values_list("quiz__trainee", "case__patient").distinct():
        seen[trainee].add(patient)
    return seen


def candidates(course: Course, collection: Collection) -> list[Candidate]:
    seen = seen_patients(collection, course.trainees)
    seen_by = Counter(patient for patients in seen.values() for patient in patients)
    rows = (
        Case.objects.servable()
        .filter(collection=collection)
        .values_list("patient", "patient__pseudonym", "patient__reserved")
        .annotate(
            positives=Count("pk", filter=Q(label__positive=True)),
            negatives=Count("pk", filter=Q(label__positive=False)),
        )
        .order_by("patient__pseudonym")
    )
    return [
        Candidate(pk, pseudonym, reserved, positives, negatives, seen_by[pk])
        for pk, pseudonym, reserved, positives, negatives in rows
    ]


def suggest(patients: list[Candidate], size: int, rng: random.Random) -> list[Candidate]:
    """Pick about `size` cases, half of each class, leaving practice at least half of its own.

    Patients whom nobody has seen come first, and among them those who are reserved already.
    """
    waiting = sorted(patients, key=lambda each: (each.seen_by, not each.reserved, rng.random()))
    in_practice = [patient for patient in patients if not patient.reserved]
    spare = {side: _count(in_practice, side) // 2 for side in (True, False)}
    chosen: list[Candidate] = []
    while True:
        scarce, other = sorted((True, False), key=lambda side: _count(chosen, side))
        if _count(chosen, scarce) and _count(chosen, scarce) + _count(chosen, other) >= size:
            return chosen
        useful = (
            patient
            for patient in waiting
            if _count([patient], scarce)
            and (patient.reserved or all(_count([patient], s) <= spare[s] for s in spare))
        )
        if not (patient := next(useful, None)):
            return chosen
        waiting.remove(patient)
        chosen.append(patient)
        if not patient.reserved:
            spare = {side: left - _count([patient], side) for side, left in spare.items()}


def _count(patients: list[Candidate], positive: bool) -> int:
    return sum(patient.positives if positive else patient.negatives for patient in patients)


def warnings(patients: list[Candidate], chosen: set[int]) -> list[str]:
    """Return the warnings to confirm before the chosen patients are reserved."""
    found = []
    if seen := sum(patient.pk in chosen and patient.seen_by > 0 for patient in patients):
        found.append(
            f"Trainees of this course have already been shown {seen} of these {len(chosen)} "
            "patients, so the exam would partly test memory."
        )
    in_practice = [patient for patient in patients if not patient.reserved]
    left = [patient for patient in in_practice if patient.pk not in chosen]
    if any(_count(in_practice, side) and not _count(left, side) for side in (True, False)):
        found.append("This takes the last cases of a diagnosis out of practice, for everyone.")
    return found
