from django.contrib import messages
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from accounts.access import current_user
from cases.access import managed_case, managed_collection
from cases.editing.forms import CaseForm, TrimForm
from cases.editing.services import edit_case, latest_trim, lock_case, request_trim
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
        .defer("features")
        .order_by("name")
    )
    context = {"collection": collection, "page": paginate(request, found), "shown": shown}
    return render(request, "cases/cases.html", context)


def case(request: HttpRequest, case_id: int) -> HttpResponse:
    found = managed_case(request, case_id)
    form, trim = CaseForm(None, found), TrimForm(initial=latest_trim(found))
    if "trim" in request.POST:
        trim = TrimForm(request.POST)
        if trim.is_valid():
            with form_errors(trim):
                request_trim(found, **trim.cleaned_data)
                return redirect(found)
    elif request.method == "POST":
        with transaction.atomic():
            lock_case(found)
            form = CaseForm(request.POST, found)
            if form.is_valid():
                with form_errors(form):
                    edit_case(found, current_user(request), **form.changes)
        if form.is_valid():
            messages.success(request, "The case is saved.")
            return redirect(found)
    context = {
        "collection": found.collection,
        "case": found,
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
    return send_file(request, managed_case(request, case_id).poster_path)


def original(request: HttpRequest, case_id: int) -> HttpResponseBase:
    found = managed_case(request, case_id)
    return as_attachment(
        send_file(request, found.original_path), found.name + found.original_path.suffix
    )
