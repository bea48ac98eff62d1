from copy import copy
from dataclasses import asdict
from typing import Any, TypeVar

from django.contrib import messages
from django.db import transaction
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from accounts.access import current_user, instructor_required
from cases.access import managed_collection, open_collection
from cases.collections.forms import CollectionForm, CriteriaForm, NewCollectionForm, ParametersForm
from cases.collections.services import create_collection, lock_collection, rebuild_with
from cases.models import Collection, RadiusChoice
from common.web.forms import form_errors, posted
from common.web.pages import paginate

Form = TypeVar("Form", CollectionForm, CriteriaForm)


@instructor_required
def collections(request: HttpRequest) -> HttpResponse:
    user = current_user(request)
    form = NewCollectionForm(posted(request))
    if form.is_valid():
        choice = RadiusChoice.FIXED if form.cleaned_data["preset"] else RadiusChoice.AUTOMATIC
        with form_errors(form):
            collection = create_collection(owner=user, radius_choice=choice, **form.cleaned_data)
            return redirect("cases:uploads", collection.pk)
    active = Q(cases__retired=False)
    managed = (
        Collection.objects.managed_by(user)
        .annotate(
            case_count=Count("cases", filter=active),
            patient_count=Count("cases__patient", filter=active, distinct=True),
        )
        .prefetch_related("labels")
        .order_by("name")
    )
    context = {"form": form, "page": paginate(request, managed, 20)}
    return render(request, "cases/collections.html", context)


def criteria(request: HttpRequest, collection_id: int) -> HttpResponse:
    find = managed_collection if request.method == "POST" else open_collection
    collection = find(request, collection_id)
    form = CriteriaForm(instance=collection)
    if request.method == "POST" and (form := _save(request, CriteriaForm, collection)).is_valid():
        messages.success(request, "The criteria are saved.")
        return redirect("cases:criteria", collection.pk)
    return render(request, "cases/criteria.html", {"collection": collection, "form": form})


def settings(request: HttpRequest, collection_id: int) -> HttpResponse:
    collection, user = managed_collection(request, collection_id), current_user(request)
    about = CollectionForm(instance=collection, user=user)
    method = ParametersForm(initial=asdict(collection.method))
    if "rebuild" in request.POST:
        with transaction.atomic():
            lock_collection(collection)
            method = ParametersForm(request.POST, initial=asdict(collection.method))
            if method.is_valid():
                with form_errors(method):
                    rebuild_with(collection, method.changes)
        if method.is_valid():
            messages.success(request, "Saved. Quizzes go on while the collection is rebuilt.")
            return redirect("cases:settings", collection.pk)
    elif request.method == "POST":
        about = _save(request, CollectionForm, collection, user=user)
        if about.is_valid():
            messages.success(request, "Saved.")
            return redirect("cases:settings", collection.pk)
    context = {"collection": collection, "about": about, "method": method}
    return render(request, "cases/settings.html", context)


@transaction.atomic
def _save(request: HttpRequest, kind: type[Form], collection: Collection, **options: Any) -> Form:
    """Bind a form to the collection as it is now, and save the user's changes if it is valid."""
    lock_collection(collection)
    # A copy, so that the rest of the page does not show what was refused.
    form = kind(request.POST, instance=copy(collection), **options)
    if form.is_valid():
        form.instance.save(update_fields=form.changes)
    return form
