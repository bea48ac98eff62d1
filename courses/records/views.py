"""A collection's record: downloads of answers, disputes and corrections."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts.access import current_user
from cases.access import managed_collection
from common.errors import Refusal
from common.web.pages import csv_download, paginate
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
    collection = managed_collection(request, collection_id)
    table, suffix = (imrmc_rows, "iMRMC") if "imrmc" in request.GET else (answer_rows, "answers")
    rows = table(collection, "pseudonymise" in request.GET, viewer=current_user(request))
    return csv_download(rows, f"{collection} {suffix}.csv")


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
