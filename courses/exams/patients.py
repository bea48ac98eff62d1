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

EMPTIES_A_CLASS = "This takes the last cases of a diagnosis out of practice, for everyone."


@dataclass(frozen=True)
class Candidate:
    """A patient who has cases that can be asked."""

    pk: int
    pseudonym: str
    reserved: bool
    by_label: Counter[int]  # cases, by the id of their class
    seen_by: int  # of the course's trainees

    @property
    def cases(self) -> int:
        return self.by_label.total()


def seen_patients(collection: Collection, trainees: Iterable[User]) -> dict[int, set[int]]:
    """Map trainees' ids to the patients met in practice, lessons, the atlas or a closed exam."""
    patient_of = dict(collection.cases.values_list("pk", "patient"))
    seen: dict[int, set[int]] = defaultdict(set)
    abilities = Ability.objects.filter(collection=collection, trainee__in=trainees)
    for trainee, memory in abilities.values_list("trainee", "memory"):
        cases = Memory.unpack(memory).case_ids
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


def candidates(course: Course, collection: Collection, *, managing: bool = True) -> list[Candidate]:
    """Return the patients to choose from. Only a manager may use those that others reserved."""
    cases = Case.objects.servable().filter(collection=collection)
    if not managing:
        own = Case.objects.filter(exams__course=course).values("patient")
        cases = cases.filter(Q(patient__reserved=False) | Q(patient__in=own))
    seen = seen_patients(collection, course.trainees)
    seen_by = Counter(patient for patients in seen.values() for patient in patients)
    rows = (
        cases.values_list("patient", "patient__pseudonym", "patient__reserved", "label")
        .annotate(Count("pk"))
        .order_by("patient__pseudonym")
    )
    found: dict[int, Candidate] = {}
    for pk, pseudonym, reserved, label, count in rows:
        patient = found.setdefault(pk, Candidate(pk, pseudonym, reserved, Counter(), seen_by[pk]))
        patient.by_label[label] = count
    return list(found.values())


def suggest(patients: list[Candidate], size: int, rng: random.Random) -> list[Candidate]:
    """Pick about `size` cases, as many of each class, leaving practice at least half of its own.

    Patients whom nobody has seen come first, and among them those who are reserved already.
    """
    waiting = sorted(patients, key=lambda each: (each.seen_by, not each.reserved, rng.random()))
    in_practice = _by_label(patient for patient in patients if not patient.reserved)
    spare = Counter({label: cases // 2 for label, cases in in_practice.items()})
    wanted = sorted(_by_label(patients), reverse=True)
    chosen: list[Candidate] = []
    taken = Counter[int]()
    while wanted:
        scarce = min(wanted, key=lambda label: taken[label])
        if taken[scarce] and taken.total() >= size:
            break
        useful = (
            patient
            for patient in waiting
            if patient.by_label[scarce] and (patient.reserved or patient.by_label <= spare)
        )
        if patient := next(useful, None):
            waiting.remove(patient)
            chosen.append(patient)
            taken += patient.by_label
            if not patient.reserved:
                spare -= patient.by_label
        elif len(wanted) > 2:
            wanted.remove(scarce)  # one rare class must not keep the whole exam small
        else:
            break
    return chosen


def _by_label(patients: Iterable[Candidate]) -> Counter[int]:
    cases = Counter[int]()
    for patient in patients:
        cases.update(patient.by_label)
    return cases


def warnings(patients: list[Candidate], chosen: set[int]) -> list[str]:
    """Return the warnings to confirm before the chosen patients are reserved."""
    found = []
    if seen := sum(patient.pk in chosen and patient.seen_by > 0 for patient in patients):
        found.append(
            f"Trainees of this course have already been shown {seen} of these {len(chosen)} "
            "patients, so the exam would partly test memory."
        )
    if empties_a_class(patients, chosen):
        found.append(EMPTIES_A_CLASS)
    return found


def empties_a_class(patients: list[Candidate], chosen: set[int]) -> bool:
    in_practice = [patient for patient in patients if not patient.reserved]
    left = [patient for patient in in_practice if patient.pk not in chosen]
    return bool(_by_label(in_practice).keys() - _by_label(left).keys())
