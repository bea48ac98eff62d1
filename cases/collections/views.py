from dataclasses import asdict

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from accounts.access import current_user, instructor_required
from cases.access import managed_collection, open_collection
from cases.collections.forms import CollectionForm, CriteriaForm, NewCollectionForm, ParametersForm
from cases.collections.services import create_collection, rebuild_with
from cases.models import Collection
from common.web.forms import form_errors, posted
from common.web.pages import paginate


@instructor_required
def collections(request: HttpRequest) -> HttpResponse:
    user = current_user(request)
    form = NewCollectionForm(posted(request))
    if form.is_valid():
        with form_errors(form):
            return redirect("cases:uploads", create_collection(owner=user, **form.cleaned_data).pk)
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
    form = CriteriaForm(posted(request), instance=collection)
    if form.is_valid():
        collection.save(update_fields=["criteria"])
        messages.success(request, "The criteria are saved.")
        return redirect("cases:criteria", collection.pk)
    return render(request, "cases/criteria.html", {"collection": collection, "form": form})


def settings(request: HttpRequest, collection_id: int) -> HttpResponse:
    collection = managed_collection(request, collection_id)
    rebuilding = "rebuild" in request.POST
    # A copy, so that a refused name does not show in the page's heading.
    edited = Collection.objects.get(pk=collection.pk)
    about = CollectionForm(
        None if rebuilding else posted(request), instance=edited, user=current_user(request)
    )
    method = ParametersForm(request.POST if rebuilding else None, initial=asdict(collection.method))
    if about.is_valid():
        edited.save(update_fields=about.fields)
        messages.success(request, "Saved.")
        return redirect("cases:settings", collection.pk)
    if method.is_valid():
        with form_errors(method):
            rebuild_with(collection, method.cleaned_data)
            messages.success(request, "Saved. Quizzes go on while the collection is rebuilt.")
            return redirect("cases:settings", collection.pk)
    context = {"collection": collection, "about": about, "method": method}
    return render(request, "cases/settings.html", context)
