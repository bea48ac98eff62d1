"""An instructor's pages for setting and running exams."""

import random
from collections.abc import Callable
from functools import wraps

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST

from accounts.access import current_user
from cases.models import Collection
from common.templatetags.times import with_zone
from common.web.forms import form_errors, posted
from common.web.pages import paginate
from courses.access import taught_course, taught_exam
from courses.exams import patients as exam_patients
from courses.exams import services, sittings
from courses.exams.forms import ExamForm, ExamSizeForm, OccasionForm, SittingForm, StandardsForm
from courses.models import Course, Exam, Occasion
from courses.trials import guards

_OTHER_PATIENTS_LISTED = 200


def exams(request: HttpRequest, course_id: int) -> HttpResponse:
    course = taught_course(current_user(request), course_id)
    return _list(request, course, ExamSizeForm(None, course.collections))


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
    asked = ExamSizeForm(request.GET, course.collections)
    if not asked.is_valid():
        return _list(request, course, asked)
    collection = asked.cleaned_data["collection"]
    managing = Collection.objects.managed_by(user).contains(collection)
    patients = exam_patients.candidates(course, collection, managing=managing)
    form = ExamForm(posted(request), [patient.pk for patient in patients])
    if form.is_valid():
        with form_errors(form):
            name, ids = form.cleaned_data["name"], form.cleaned_data["patients"]
            ignore = form.cleaned_data["ignore_warnings"]
            exam = services.create_exam(
                course, collection, name, ids, ignore_warnings=ignore, managing=managing
            )
            return redirect(exam)
    if form.is_bound:
        ticked = set(form.cleaned_data.get("patients", []))
    else:
        suggested = exam_patients.suggest(patients, asked.cleaned_data["size"], random.Random())
        ticked = {patient.pk for patient in suggested}
    patients.sort(key=lambda each: (each.pk not in ticked, not each.reserved, each.seen_by))
    labels = list(collection.labels.all())
    context = {
        "course": course,
        "collection": collection,
        "form": form,
        "ticked": ticked,
        "labels": labels,
        "patients": [
            (patient, [patient.by_label[label.pk] for label in labels])
            for patient in patients[: len(ticked) + _OTHER_PATIENTS_LISTED]
        ],
        "patient_count": len(patients),
        "warnings": exam_patients.warnings(patients, ticked),
    }
    return render(request, "courses/exams/new.html", context)


def exam(request: HttpRequest, exam_id: int) -> HttpResponse:
    exam = taught_exam(current_user(request), exam_id)
    if request.method != "POST":
        return _page(request, exam)
    # The thresholds are stored as one value, so they are read, merged and written under the lock.
    with sittings.locked(exam):
        standards = StandardsForm(request.POST, exam)
        if standards.is_valid():
            with form_errors(standards):
                rates = [standards.cleaned_data[name] for name in StandardsForm.base_fields]
                services.set_standards(exam, standards.thresholds(), *rates)
                messages.success(request, "The standards are saved.")
                return redirect(exam)
    return _page(request, exam, standards=standards)


def _page(
    request: HttpRequest,
    exam: Exam,
    sitting_form: SittingForm | None = None,
    standards: StandardsForm | None = None,
) -> HttpResponse:
    held = list(
        exam.sittings.annotate(
            started=Count("papers"),
            finished=Count("papers", filter=Q(papers__quiz__finished_at__isnull=False)),
        ).order_by("occasion")
    )
    latest = held[-1] if held else None
    context = {
        "exam": exam,
        "course": exam.course,
        "collection": exam.collection,
        "sittings": held,
        "trial": guards.unended_trial(exam),
        "latest": latest,
        "was_sat": any(sitting.started for sitting in held),
        "trainees": exam.trainees.count(),
        "cases": exam.cases.select_related("label", "patient").defer("features").order_by("name"),
        "still_reserved": services.patients_of(exam).filter(reserved=True).exists(),
        "shared": services.unclosed_sharing_patients(exam).count(),
        "sitting_form": sitting_form or SittingForm(None, latest),
        "standards": standards or StandardsForm(None, exam),
    }
    return render(request, "courses/exams/exam.html", context)


def _exam_form(view: Callable[[HttpRequest, Exam], HttpResponse]) -> Callable[..., HttpResponse]:
    """Wrap a form's view that may answer with a page, which leaves the browser at its address."""

    @wraps(view)
    def wrapped(request: HttpRequest, exam_id: int) -> HttpResponse:
        exam = taught_exam(current_user(request), exam_id)
        return view(request, exam) if request.method == "POST" else redirect(exam)

    return wrapped


@_exam_form
def open_sitting(request: HttpRequest, exam: Exam) -> HttpResponse:
    form = SittingForm(request.POST, exam.sittings.last())
    if form.is_valid():
        occasion, closes_at = form.cleaned_data["occasion"], form.cleaned_data["closes_at"]
        with form_errors(form), sittings.locked(exam):
            sittings.check_can_open(exam, occasion, closes_at)
            turnout = sittings.turnout(exam)
            ends_another = occasion > max(turnout.latest, Occasion.BEFORE)
            if ends_another and request.POST.get("confirmed") != turnout.key:
                return _ask(request, exam, turnout, occasion, form=form, closes_at=closes_at)
            sittings.open_sitting(exam, occasion, closes_at)
            return redirect(getattr(exam, "trial", exam) if "from" in request.GET else exam)
    return _page(request, exam, form)


@_exam_form
def close_exam(request: HttpRequest, exam: Exam) -> HttpResponse:
    with sittings.locked(exam):
        guards.check_can_close(exam)
        turnout = sittings.turnout(exam)
        if not exam.closed_at and request.POST.get("confirmed") != turnout.key:
            return _ask(request, exam, turnout)
        services.close_exam(exam)
    return redirect(exam)


def _ask(
    request: HttpRequest,
    exam: Exam,
    turnout: sittings.Turnout,
    opening: Occasion | None = None,
    **context: object,
) -> HttpResponse:
    """Ask before opening a sitting, or else closing the exam, ends sittings for good."""
    context |= {
        "exam": exam,
        "turnout": turnout,
        "trial": guards.unended_trial(exam),
        "opening": opening,
        "ending": Occasion(turnout.latest) if turnout.latest else None,
        "skipped": [
            each for each in Occasion if each > turnout.latest and (not opening or each < opening)
        ],
        "asked_before": "confirmed" in request.POST,
    }
    # Rendered once the view has returned, and so outside the exam's lock.
    return TemplateResponse(request, "courses/exams/confirm.html", context)


@_exam_form
def set_closing_time(request: HttpRequest, exam: Exam) -> HttpResponse:
    form = SittingForm(request.POST, exam.sittings.last())
    if form.is_valid():
        occasion, closes_at = form.cleaned_data["occasion"], form.cleaned_data["closes_at"]
        with form_errors(form):
            sittings.set_closing_time(exam, occasion, closes_at)
            until = with_zone(closes_at) if closes_at else "you close it"
            messages.success(request, f"“{occasion.label}” is open until {until}.")
            return redirect(exam)
    return _page(request, exam, form)


@require_POST
def close_sitting(request: HttpRequest, exam_id: int) -> HttpResponse:
    exam = taught_exam(current_user(request), exam_id)
    sittings.close_sitting(exam, _shown_occasion(request))
    return redirect(exam)


@require_POST
def undo_opening(request: HttpRequest, exam_id: int) -> HttpResponse:
    exam = taught_exam(current_user(request), exam_id)
    if occasion := _shown_occasion(request):
        sittings.undo_opening(exam, occasion)
        messages.success(request, f"The opening of “{occasion.label}” is undone.")
        if (latest := exam.sittings.last()) and not latest.is_open:
            messages.info(request, f"“{latest}” is closed, and can be opened again.")
    return redirect(exam)


def _shown_occasion(request: HttpRequest) -> Occasion | None:
    form = OccasionForm(request.POST)
    return form.cleaned_data["occasion"] if form.is_valid() else None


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
