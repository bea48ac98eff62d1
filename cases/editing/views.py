from django.contrib import messages
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from accounts.access import current_user
from cases.access import chosen_media, managed_case, managed_collection, managed_media
from cases.editing.converting import latest_trim, request_trim
from cases.editing.forms import CaseForm, TrimForm
from cases.editing.services import edit_case, lock_case
from cases.models import Subtype
from common.web.files import send_file
from common.web.forms import form_errors
from common.web.pages import as_attachment, paginate

SHOWN = {
    "": Q(retired=False),
    "positive": Q(retired=False, label__positive=True),
    "negative": Q(retired=False, label__positive=False),
    "unexplained": Q(retired=False, explanation=""),
    "reserved": Q(retired=False, patient__reserved=True),
    "retired": Q(retired=True),
}


def cases(request: HttpRequest, collection_id: int) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    text, shown = request.GET.get("q", "").strip(), request.GET.get("show", "")
    found = (
        collection.cases.filter(SHOWN.get(shown, SHOWN[""]))
        .filter(Q(name__icontains=text) | Q(patient__pseudonym__icontains=text))
        .select_related("patient", "label", "subtype")
        .prefetch_related("media")
        .defer("features")
        .order_by("name")
    )
    context = {"collection": collection, "page": paginate(request, found), "shown": shown}
    return render(request, "cases/cases.html", context)


def case(request: HttpRequest, case_id: int) -> HttpResponse:
    found = managed_case(request, case_id)
    media = chosen_media(request, found)
    form, trim = CaseForm(None, found, media), TrimForm(initial=latest_trim(media) if media else {})
    if "trim" in request.POST and media:
        trim = TrimForm(request.POST)
        if trim.is_valid():
            with form_errors(trim):
                request_trim(media, **trim.cleaned_data)
                return redirect(request.get_full_path())
    elif request.method == "POST":
        with transaction.atomic():
            lock_case(found)
            media = chosen_media(request, found)
            form = CaseForm(request.POST, found, media)
            if form.is_valid():
                with form_errors(form):
                    edit_case(found, current_user(request), media=media, **form.changes)
        if form.is_valid():
            messages.success(request, "The case is saved.")
            return redirect(request.get_full_path())
    context = {
        "collection": found.collection,
        "case": found,
        "media": media,
        "form": form,
        "trim": trim,
        "subtypes": Subtype.objects.filter(label__collection=found.collection),
        "corrections": found.corrections.select_related(
            "old_label", "new_label", "old_subtype", "new_subtype", "user"
        ),
    }
    return render(request, "cases/case.html", context)


@require_POST
def retire(request: HttpRequest, case_id: int) -> HttpResponse:
    found = managed_case(request, case_id)
    edit_case(found, current_user(request), retired="restore" not in request.POST)
    return redirect(found)


def poster(request: HttpRequest, case_id: int) -> HttpResponseBase:
    return send_file(request, managed_media(request, case_id).poster_path)


def original(request: HttpRequest, case_id: int) -> HttpResponseBase:
    media = managed_media(request, case_id)
    return as_attachment(
        send_file(request, media.original_path), media.case.name + media.original_path.suffix
    )
