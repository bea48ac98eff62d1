"""Creating, closing and deleting exams, and returning their patients to practice."""

from collections.abc import Iterable, Mapping

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from cases.models import Case, Collection, Patient
from common.errors import Conflict, Refusal
from common.text import fold, quoted
from courses.exams import patients
from courses.exams.sittings import close_sitting, locked
from courses.models import REPEAT_WINDOW, Course, Exam, Paper
from courses.trials import guards

MAX_EXAM_CASES = 300


def create_exam(
    course: Course,
    collection: Collection,
    name: str,
    patient_ids: Iterable[int],
    *,
    ignore_warnings: bool = False,
    managing: bool = True,
) -> Exam:
    """Create an exam from every case that the patients have now, and reserve them.

    Someone who is not `managing` the collection can neither use patients that other courses
    have reserved, nor leave practice without a diagnosis.
    """
    chosen = set(patient_ids)
    candidates = patients.candidates(course, collection, managing=managing)
    if not managing:
        if chosen - {each.pk for each in candidates}:
            raise Conflict("Some of these patients are no longer available. Choose again.")
        if patients.empties_a_class(candidates, chosen):
            raise Refusal(f"{patients.EMPTIES_A_CLASS} Only the collection's manager can do that.")
    cases = Case.objects.servable().filter(collection=collection, patient__in=chosen)
    rows = list(cases.values_list("pk", "patient", "label"))
    if len({label for _, _, label in rows}) < 2:
        raise Refusal("An exam needs cases of at least two diagnoses. Tick more patients.")
    if len(rows) > MAX_EXAM_CASES:
        raise Refusal(f"These patients have {len(rows)} cases. An exam may have {MAX_EXAM_CASES}.")
    warnings = patients.warnings(candidates, chosen)
    if warnings and not ignore_warnings:
        raise Refusal(" ".join(warnings))
    with transaction.atomic():
        # Locked, so that a double click sets one exam.
        exams = Course.objects.select_for_update().get(pk=course.pk).exams.all()
        if namesake := next((each for each in exams if fold(each.name) == fold(name)), None):
            if _is_repeat(namesake, name, {case for case, _, _ in rows}):
                return namesake
            raise Conflict(f"This course already has an exam called {quoted(name)}.")
        collection.bump_bank_version()
        exam = course.exams.create(collection=collection, name=name)
        exam.cases.set(case for case, _, _ in rows)
        Patient.objects.filter(pk__in={patient for _, patient, _ in rows}).update(reserved=True)
        collection.groups.add(course.group_id)
    return exam


def _is_repeat(exam: Exam, name: str, case_ids: set[int]) -> bool:
    return (
        exam.name == name
        and exam.created_at > timezone.now() - REPEAT_WINDOW
        and set(exam.cases.values_list("pk", flat=True)) == case_ids
    )


def set_standards(
    exam: Exam, thresholds: Mapping[str, int], acceptable_error: int, unacceptable_error: int
) -> None:
    if acceptable_error >= unacceptable_error:
        raise Refusal("The acceptable error rate must be below the unacceptable one.")
    with locked(exam):
        guards.check_can_set_standards(exam)
        Exam.objects.filter(pk=exam.pk).update(
            thresholds=dict(thresholds),
            acceptable_error=acceptable_error,
            unacceptable_error=unacceptable_error,
        )


def patients_of(exam: Exam) -> QuerySet[Patient]:
    return Patient.objects.filter(pk__in=exam.cases.values("patient"))


def unclosed_sharing_patients(exam: Exam) -> QuerySet[Exam]:
    """Return the other exams that this one's answers would give away."""
    sharing = Exam.cases.through.objects.filter(case__patient__in=patients_of(exam))
    return Exam.objects.filter(closed_at=None, pk__in=sharing.values("exam")).exclude(pk=exam.pk)


def close_exam(exam: Exam) -> None:
    """Close an exam permanently: trainees are then shown the diagnoses."""
    with locked(exam):
        guards.check_can_close(exam)
        close_sitting(exam)
        exam.closed_at = exam.closed_at or timezone.now()
        exam.save(update_fields=["closed_at"])


def release_patients(exam: Exam) -> int:
    """Return to practice those of a closed exam's patients whom no unclosed exam needs."""
    if exam.closed_at is None:
        raise Conflict("Close the exam first: its patients must stay out of practice until then.")
    return _unreserve(exam, needed_by=unclosed_sharing_patients(exam))


def delete_exam(exam: Exam) -> None:
    with locked(exam):
        guards.check_can_delete(exam)
        if Paper.objects.filter(sitting__exam=exam).exists():
            raise Conflict(f"The exam {quoted(exam.name)} has been sat, so it stays on record.")
        # A closed exam's patients may be kept for the next intake.
        _unreserve(exam, needed_by=Exam.objects.exclude(pk=exam.pk))
        exam.delete()


@transaction.atomic
def _unreserve(exam: Exam, needed_by: QuerySet[Exam]) -> int:
    exam.collection.bump_bank_version()
    needed = Case.objects.filter(exams__in=needed_by).values("patient")
    return patients_of(exam).filter(reserved=True).exclude(pk__in=needed).update(reserved=False)
