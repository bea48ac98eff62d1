from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from accounts.access import admin_required, current_user
from accounts.models import User
from cases.access import managed, managed_collection, managed_file
from cases.models import Collection, Patient
from common.errors import Refusal
from common.text import counted, listed, quoted
from endoquiz.erasure import services
from endoquiz.erasure.reporting import report_erasure


@admin_required
@require_POST
def erase_person(request: HttpRequest, user_id: int) -> HttpResponse:
    person = get_object_or_404(User, pk=user_id)
    inherited = services.erase_person(person, heir=current_user(request))
    report_erasure(request, "The person", "The person and their answers are erased.")
    if inherited:
        names = listed([*map(quoted, inherited)])
        messages.warning(request, f"You now own {names}. Hand each over under its Settings.")
    return redirect("accounts:people")


@admin_required
@require_POST
def erase_patient(request: HttpRequest, patient_id: int) -> HttpResponse:
    patient = managed(request, Patient.objects.select_related("collection"), patient_id)
    discarded = services.erase_patient(patient)
    report_erasure(
        request, "The patient", "The patient's cases, files, ratings and answers are erased."
    )
    if discarded:
        files = counted(discarded, "unconfirmed rating file")
        messages.warning(request, f"Also discarded, for naming this patient's cases: {files}.")
    return redirect("cases:cases", patient.collection_id)


@admin_required
@require_POST
def erase_collection(request: HttpRequest, collection_id: int) -> HttpResponse:
    services.erase_collection(get_object_or_404(Collection, pk=collection_id))
    report_erasure(request, "The collection", "The collection is erased.")
    return redirect("cases:collections")


@require_POST
def delete_collection(request: HttpRequest, collection_id: int) -> HttpResponse:
    """Erase a collection for its owner, while nobody else's answers would go with it."""
    collection, user = managed_collection(request, collection_id), current_user(request)
    if not (user.is_admin or collection.owner == user):
        raise Refusal("This collection has no owner, so only an admin can erase it.")
    services.erase_collection(collection, owner=user)
    report_erasure(request, "The collection", "The collection is deleted.")
    return redirect("cases:collections")


@require_POST
def remove_file(request: HttpRequest, media_id: int) -> HttpResponse:
    media = managed_file(request, media_id)
    services.erase_file(media)
    report_erasure(request, "The file", "The file is removed.")
    return redirect("cases:case", media.case_id)
