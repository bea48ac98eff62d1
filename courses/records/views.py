"""A collection's or a course's record: downloads of answers, disputes and corrections."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts.access import current_user
from accounts.audit.recording import exported
from accounts.models import User
from cases.access import managed_collection
from cases.models import Collection
from common.errors import Refusal
from common.web.pages import csv_download, paginate
from courses.access import taught_course
from courses.models import Course
from courses.records import disputes, services
from courses.records.exports import answer_rows, imrmc_rows
from quiz.figures import Classes
from quiz.models import Dispute


class ReplyForm(forms.Form):
    reply = forms.CharField(max_length=5000, required=False)


def records(request: HttpRequest, collection_id: int) -> HttpResponse:
    user, collection = current_user(request), managed_collection(request, collection_id)
    log = Paginator(services.corrections(collection), 20).get_page(request.GET.get("corrections"))
    context = {
        "collection": collection,
        "classes": Classes(collection),
        "sees_everyone": services.sees_everyone(user, collection),
        "totals": services.visible_answers(collection, user).aggregate(
            answers=Count("pk"), people=Count("item__quiz__trainee", distinct=True)
        ),
        "page": paginate(request, disputes.collection_disputes(collection, user), 10),
        "log": log,
        "regradings": services.regradings(log),
    }
    return render(request, "courses/records.html", context)


def download_answers(request: HttpRequest, collection_id: int) -> HttpResponse:
    return _download(request, managed_collection(request, collection_id), current_user(request))


def course_records(request: HttpRequest, course_id: int) -> HttpResponse:
    """Show a course's own part of the record, which needs no right to manage its collections."""
    user = current_user(request)
    course = taught_course(user, course_id)
    context = {
        "course": course,
        "collections": course.collections,
        "managed": set(Collection.objects.managed_by(user).values_list("pk", flat=True)),
        "page": paginate(request, disputes.course_disputes(course), 10),
    }
    return render(request, "courses/course_records.html", context)


def download_course_answers(
    request: HttpRequest, course_id: int, collection_id: int
) -> HttpResponse:
    course = taught_course(current_user(request), course_id)
    return _download(request, get_object_or_404(course.collections, pk=collection_id), course)


def _download(request: HttpRequest, collection: Collection, viewer: User | Course) -> HttpResponse:
    table, suffix = (imrmc_rows, "iMRMC") if "imrmc" in request.GET else (answer_rows, "answers")
    hidden = "pseudonymise" in request.GET
    rows = table(collection, hidden, viewer)
    whose = f" of course {viewer.pk}" if isinstance(viewer, Course) else ""
    file = csv_download(rows, f"{collection} {suffix}.csv")
    return exported(file, f"{suffix}{whose}{', pseudonymised' * hidden}", collection)


@require_POST
def resolve_dispute(request: HttpRequest, collection_id: int, dispute_id: int) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    dispute = get_object_or_404(Dispute, pk=dispute_id, case__collection=collection)
    form = ReplyForm(request.POST)
    if not form.is_valid():
        raise Refusal(f"The reply was not saved. {form.errors['reply'][0]}")
    disputes.resolve_dispute(dispute, form.cleaned_data["reply"])
    messages.success(request, "The dispute is resolved.")
    return redirect("courses:records", collection_id)
