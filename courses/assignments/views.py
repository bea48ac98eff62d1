"""An instructor's pages for assignments, and the trainee's one button."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from accounts.access import current_user
from accounts.audit.recording import exported
from common.errors import Refusal
from common.web.forms import form_errors, posted
from common.web.pages import csv_download, paginate
from courses.access import own_assignment, taught_assignment, taught_course
from courses.assignments import completion, services
from courses.assignments.forms import EditAssignmentForm, NewAssignmentForm, model_fields
from quiz.banks import current_bank


@require_safe
def assignments(request: HttpRequest, course_id: int) -> HttpResponse:
    course = taught_course(current_user(request), course_id)
    listed = course.assignments.filter(arm=None).select_related("collection", "lesson", "arm")
    page = paginate(request, listed.order_by("-due_at", "-pk"), 20)
    tables = completion.completion_tables(page)
    context = {
        "course": course,
        "collections": list(course.collections),
        "page": page,
        "rows": [(each, _totals(table)) for each, table in tables.items()],
    }
    return render(request, "courses/assignments/list.html", context)


def _totals(table: list[completion.Completion]) -> dict[str, int]:
    counts = completion.status_counts(table)
    return counts | {"all": sum(counts.values()), "complete": counts["finished"] + counts["late"]}


def new(request: HttpRequest, course_id: int, collection_id: int) -> HttpResponse:
    course = taught_course(current_user(request), course_id)
    collection = get_object_or_404(course.collections, pk=collection_id)
    form = NewAssignmentForm(posted(request), collection)
    if form.is_valid():
        with form_errors(form):
            made = services.create_assignment(course, collection, **model_fields(form.cleaned_data))
            messages.success(
                request, "The assignment is set. Trainees find it on their start page."
            )
            return redirect(made)
    context = {
        "course": course,
        "collection": collection,
        "form": form,
        "ready": len(current_bank(collection.pk, collection.bank_version)),
    }
    return render(request, "courses/assignments/form.html", context)


@require_safe
def assignment(request: HttpRequest, assignment_id: int) -> HttpResponse:
    assignment = taught_assignment(current_user(request), assignment_id)
    course, collection = assignment.course, assignment.collection
    table = completion.completion_tables([assignment])[assignment]
    context = {
        "assignment": assignment,
        "course": course,
        "collection": collection,
        "paused": not course.collections.filter(pk=collection.pk).exists(),
        "ready": len(current_bank(collection.pk, collection.bank_version)),
        "totals": _totals(table),
        "page": paginate(request, table),
        "longest_minutes": round(completion.LONGEST_ANSWER_SECONDS / 60),
    }
    return render(request, "courses/assignments/assignment.html", context)


@require_safe
def download(request: HttpRequest, assignment_id: int) -> HttpResponse:
    assignment = taught_assignment(current_user(request), assignment_id)
    table = completion.completion_tables([assignment])[assignment]
    file = csv_download(completion.completion_rows(table), f"{assignment} completion.csv")
    return exported(file, f"completion of assignment {assignment.pk}", assignment.collection)


def edit(request: HttpRequest, assignment_id: int) -> HttpResponse:
    assignment = taught_assignment(current_user(request), assignment_id)
    form, collection = EditAssignmentForm(posted(request), assignment), assignment.collection
    if form.is_valid():
        with form_errors(form):
            services.update_assignment(assignment, **model_fields(form.changes))
            messages.success(request, "Saved.")
            return redirect(assignment)
    context = {
        "assignment": assignment,
        "course": assignment.course,
        "collection": collection,
        "form": form,
        "ready": len(current_bank(collection.pk, collection.bank_version)),
        "begun": assignment.quizzes.values("quiz__trainee").distinct().count(),
    }
    return render(request, "courses/assignments/form.html", context)


@require_POST
def delete(request: HttpRequest, assignment_id: int) -> HttpResponse:
    assignment = taught_assignment(current_user(request), assignment_id)
    services.delete_assignment(assignment)
    messages.success(request, "The assignment is deleted. Its answers stay, as practice.")
    return redirect("courses:assignments", assignment.course_id)


@require_POST
def start(request: HttpRequest, assignment_id: int) -> HttpResponse:
    """Lead to whatever is next now, which need not be what an older page said."""
    user = current_user(request)
    assignment = own_assignment(user, assignment_id)
    [work] = completion.own_completions(user, [assignment])
    if assignment.lesson and work.needs_lesson:
        return redirect(assignment.lesson)
    try:
        return redirect(services.start_or_resume(assignment, user))
    except Refusal as refusal:
        messages.warning(request, str(refusal))
        return redirect("quiz:home")
