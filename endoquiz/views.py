from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST
from django.views.defaults import page_not_found

from accounts.access import admin_required, current_user
from accounts.models import User
from cases.models import Collection, Patient
from endoquiz import erasure
from jobs.models import Job


@admin_required
@require_POST
def erase_person(request: HttpRequest, user_id: int) -> HttpResponse:
    erasure.erase_person(get_object_or_404(User, pk=user_id), heir=current_user(request))
    messages.success(request, "The person and their answers are erased.")
    return redirect("accounts:people")


@admin_required
@require_POST
def erase_patient(request: HttpRequest, patient_id: int) -> HttpResponse:
    found = get_object_or_404(Patient.objects.select_related("collection"), pk=patient_id)
    erasure.erase_patient(found)
    messages.success(request, "The patient's cases, files, ratings and answers are erased.")
    return redirect(found.collection)


@admin_required
@require_POST
def erase_collection(request: HttpRequest, collection_id: int) -> HttpResponse:
    erasure.erase_collection(get_object_or_404(Collection, pk=collection_id))
    messages.success(request, "The collection is erased.")
    return redirect("cases:collections")


@login_not_required
def healthz(request: HttpRequest) -> HttpResponse:
    Job.objects.exists()  # a database error becomes a 503
    return HttpResponse("ok", content_type="text/plain")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": "No such route. Routes end in a slash."}, status=404)
    return page_not_found(request, exception)
