"""An instructor's pages for setting and running exams."""

import random

from django.contrib import messages
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from accounts.access import current_user
from accounts.models import User
from cases.models import Collection
from common.web.forms import form_errors, posted
from common.web.pages import paginate
from courses.access import taught_course, taught_exam
from courses.exams import patients as exam_patients
from courses.exams import services, sittings
from courses.exams.forms import ExamForm, ExamSizeForm, SittingForm, StandardsForm
from courses.models import Course, Exam, Paper

_OTHER_PATIENTS_LISTED = 200


def _examinable(course: Course, user: User) -> QuerySet[Collection]:
    """Return the course's collections that the user manages, as reserving patients changes one."""
    return Collection.objects.managed_by(user).filter(groups=course.group_id)


def exams(request: HttpRequest, course_id: int) -> HttpResponse:
    user = current_user(request)
    course = taught_course(user, course_id)
    return _list(request, course, ExamSizeForm(None, _examinable(course, user)))


def _list(request: HttpRequest, course: Course, form: ExamSizeForm) -> HttpResponse:
    listed = (
        course.exams.select_related("collection")
        .prefetch_related("sittings")
        .annotate(size=Count("cases", filter=Q(cases__retired=False)))
        .order_by("-pk")
    )
    context = {"course": course, "form": form, "page": paginate(request, listed)}
    return render(request, "courses/exams/list.html", context)


def new_exam(request: HttpRequest, course_id: int) -> HttpResponse:
    user = current_user(request)
    course = taught_course(user, course_id)
    asked = ExamSizeForm(request.GET, _examinable(course, user))
    if not asked.is_valid():
        return _list(request, course, asked)
    collection = asked.cleaned_data["collection"]
    patients = exam_patients.candidates(course, collection)
    form = ExamForm(posted(request), [patient.pk for patient in patients])
    if form.is_valid():
        with form_errors(form):
            name, ids = form.cleaned_data["name"], form.cleaned_data["patients"]
            ignore = form.cleaned_data["ignore_warnings"]
            exam = services.create_exam(course, collection, name, ids, ignore_warnings=ignore)
            return redirect(exam)
    if form.is_bound:
        ticked = set(form.cleaned_data.get("patients", []))
    else:
        suggested = exam_patients.suggest(patients, asked.cleaned_data["size"], random.Random())
        ticked = {patient.pk for patient in suggested}
    patients.sort(key=lambda each: (each.pk not in ticked, not each.reserved, each.seen_by))
    context = {
        "course": course,
        "collection": collection,
        "form": form,
        "ticked": ticked,
        "patients": patients[: len(ticked) + _OTHER_PATIENTS_LISTED],
        "patient_count": len(patients),
        "warnings": exam_patients.warnings(patients, ticked),
    }
    return render(request, "courses/exams/new.html", context)


def exam(request: HttpRequest, exam_id: int) -> HttpResponse:
    exam = taught_exam(current_user(request), exam_id)
    standards = StandardsForm(posted(request), exam)
    if standards.is_valid():
        with form_errors(standards):
            rates = [standards.cleaned_data[name] for name in StandardsForm.base_fields]
            services.set_standards(exam, standards.thresholds(), *rates)
            messages.success(request, "The standards are saved.")
            return redirect(exam)
    return _page(request, exam, _sitting_form(exam), standards)


@require_POST
def open_sitting(request: HttpRequest, exam_id: int) -> HttpResponse:
    exam = taught_exam(current_user(request), exam_id)
    form = _sitting_form(exam, request)
    if form.is_valid():
        with form_errors(form):
            sittings.open_sitting(exam, **form.cleaned_data)
            return redirect(exam)
    return _page(request, exam, form, StandardsForm(None, exam))


def _sitting_form(exam: Exam, request: HttpRequest | None = None) -> SittingForm:
    latest = exam.sittings.last()
    return SittingForm(request.POST if request else None, latest.occasion if latest else 0)


def _page(
    request: HttpRequest, exam: Exam, sitting_form: SittingForm, standards: StandardsForm
) -> HttpResponse:
    held = exam.sittings.annotate(
        started=Count("papers"),
        finished=Count("papers", filter=Q(papers__quiz__finished_at__isnull=False)),
    ).order_by("occasion")
    context = {
        "exam": exam,
        "course": exam.course,
        "collection": exam.collection,
        "sittings": held,
        "is_open": any(sitting.is_open for sitting in held),
        "was_sat": Paper.objects.filter(sitting__exam=exam).exists(),
        "trainees": exam.trainees.count(),
        "cases": exam.cases.select_related("label", "patient").defer("features").order_by("name"),
        "still_reserved": services.patients_of(exam).filter(reserved=True).exists(),
        "shared": services.unclosed_sharing_patients(exam).count(),
        "sitting_form": sitting_form,
        "standards": standards,
    }
    return render(request, "courses/exams/exam.html", context)


@require_POST
def close_sitting(request: HttpRequest, exam_id: int) -> HttpResponse:
    exam = taught_exam(current_user(request), exam_id)
    sittings.close_sitting(exam)
    return redirect(exam)


@require_POST
def close_exam(request: HttpRequest, exam_id: int) -> HttpResponse:
    exam = taught_exam(current_user(request), exam_id)
    services.close_exam(exam)
    return redirect(exam)


@require_POST
def release_patients(request: HttpRequest, exam_id: int) -> HttpResponse:
    exam = taught_exam(current_user(request), exam_id)
    count = services.release_patients(exam)
    messages.info(request, f"{count} patient{pluralize(count)} returned to practice.")
    return redirect(exam)


@require_POST
def delete_exam(request: HttpRequest, exam_id: int) -> HttpResponse:
    exam = taught_exam(current_user(request), exam_id)
    services.delete_exam(exam)
    messages.success(request, "The exam is deleted.")
    return redirect("courses:exams", exam.course_id)
